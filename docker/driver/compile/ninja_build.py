"""Doing what `ninja` was asked to do: all of it, one shard's share, or an audit."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from ..cache import outgoing_packs
from ..cache.group import NAME_PART
from ..cache.layout import KERNELS, NOTES, Cache
from ..compilers.units import Unit
from ..environment.python import Python
from ..environment.workspace import Workspace
from ..keys.inputs import SourceTree
from ..keys.kernel import Kernel, open_kernels
from ..keys.key_builder import GroupKeys, KeySetting, compiler_env
from ..protocol import events
from ..protocol.job import Job, Selection
from ..protocol.options import Shard
from ..protocol.result import AuditResult
from ..protocol.rules import Rules
from ..resources.budget import Budget
from ..resources.costs import History
from ..system import hashing, log
from ..system.errors import JobError
from . import audit, batches, shards, steps
from .batches import Batches, Joining
from .cache_counts import CacheCounts
from .kernel_queue import KernelQueue
from .scheduler import Scheduler
from .sorted_units import SortedUnits
from .steps import NinjaCall
from .stubs import write_stubs
from .unit_compiler import UnitCompiler


class Hooks(NamedTuple):
    """What the project's own code adds; projects/project_code.py describes each."""

    stubs: Callable[[bool, set[str]], str]
    never_called: Callable[[Path], re.Pattern[str] | None] = lambda _: None
    joining: Joining = Joining()


class _Found(NamedTuple):
    """What one call asks for."""

    setting: KeySetting
    units: SortedUnits
    never_called: set[Unit]
    batches: Batches
    groups: list[GroupKeys]  # Filled once the keys are computed.


class NinjaBuilder:
    """Answers all calls of one job; torch makes one for each extension."""

    def __init__(
        self,
        job: Job,
        rules: Rules,
        hooks: Hooks,
        workspace: Workspace,
        python: Python,
        cache: Cache,
        kernel_cache: Cache,
        budget: Budget,
    ) -> None:
        self._job, self._rules, self._hooks = job, rules, hooks
        self._workspace, self._python = workspace, python
        self._cache, self._kernel_cache = cache, kernel_cache
        self._budget = budget
        profile = hashing.of_value([job.backend, job.package, job.defines])[:16]
        timings = cache.use(NOTES, "timings") / f"{profile}.jsonl"
        self.history = History(timings, rules, job.costs, max(len(job.archs), 1))
        self._scheduler = Scheduler(budget, self.history)
        self._selectors: dict[Path, dict[str, str]] = {}
        self.counts = CacheCounts()
        self._compiler = UnitCompiler(self._scheduler, self.history, self.counts, rules)

    def build(self, call: NinjaCall) -> None:
        found, selections = self._read(call), [self._job.selection]
        wanted = self._wanted(found.units.all, selections)
        if len(wanted) < len(found.units.all) and not any(map(self._selector, wanted)):
            example = next(filter(self._selector, found.units.all))
            raise JobError(
                "this source has no kernel for the chosen head dimensions and dtypes",
                f"choose others, as in the name {example.name}",
            )
        bindings = self._wanted(found.units.bindings, selections)
        self._compiler.start_bindings(bindings, call, found.setting)
        kernels = found.batches.choose(self._kernels(found, selections))
        uncached = set(self._count_uncached(found, selections)).difference(found.units.bindings)
        self._finish(call, found, kernels, list(uncached), is_shard=False)

        made = {
            unit.output for unit in (*bindings, *uncached, *(kernel.unit for kernel in kernels))
        }
        if left_out := [unit for unit in found.units.all if unit.output not in made]:
            source = functools.partial(self._hooks.stubs, bool(found.never_called))
            with self._budget.one_core():
                folder = self._workspace.folder("stubs")
                write_stubs(source, folder, sorted(made), left_out, call.env)
        self._scheduler.add(*(steps.link(edge, call) for edge in found.units.links))
        self._scheduler.finish()

    def build_shard(self, call: NinjaCall, shard: Shard) -> None:
        found, selections = self._read(call), [self._job.selection, *shard.selections]
        kernels = self._kernels(found, selections)
        self._count_uncached(found, selections)
        joined = found.batches.replaced
        units = {Path(k.unit.source).as_posix(): k.unit for k in kernels if k.unit not in joined}
        weights = {name: self.history.weight(unit.name) for name, unit in units.items()}
        names = shards.divide(weights, shard.total, self._job.kernel_group)[shard.number - 1]
        share = found.batches.with_members(units[name] for name in names)
        chosen = found.batches.choose([kernel for kernel in kernels if kernel.unit in share])
        self._finish(call, found, chosen, [], is_shard=True)

    def audit(self, call: NinjaCall, count: int) -> AuditResult:
        kernels = self._kernels(self._read(call), [self._job.selection])
        return audit.audit(self._scheduler, kernels, count)

    def _read(self, call: NinjaCall) -> _Found:
        setting = KeySetting(
            SourceTree(os.path.realpath(self._workspace.source), os.path.realpath(call.cwd)),
            self._python,
            compiler_env(call.env, self._job, self._rules),
            self._workspace.work,
            self._cache,
            self._kernel_cache,
        )
        with self._budget.one_core():
            units = SortedUnits(call, self._job, setting)
            dead = self._hooks.never_called(self._workspace.source)
            never_called = {unit for unit in units.all if dead and dead.match(unit.name)}
            alive = (unit for unit in units.kernels if unit not in never_called)
            formed = batches.form(alive if self._rules.sampled else (), self._hooks.joining)
            for batch in formed:
                units.add_kernel(batch.unit)
        if never_called:
            log.write(f"{len(never_called)} units are left out, as nothing can call them")
        chooser = Batches(formed, self._scheduler, self._compiler)
        return _Found(setting, units, never_called, chooser, [])

    def _selector(self, unit: Unit) -> str:
        return self._rules.selector(unit.name)

    def _wanted(self, candidates: Iterable[Unit], selections: list[Selection]) -> list[Unit]:
        return [u for u in candidates if any(one.holds(self._selector(u)) for one in selections)]

    def _kernels(self, found: _Found, selections: list[Selection]) -> list[Kernel]:
        """The wanted kernels that can have a key: batches, and their members too."""
        kernels: list[Kernel] = []
        for builder in found.units.key_builders.values():
            if not self._wanted(builder.kernels, selections):
                continue
            groups = self._scheduler.alongside("the keys", builder.groups)
            if builder.problem:
                single = (unit for unit in builder.kernels if unit.files == 1)
                found.units.uncached.update(dict.fromkeys(single, builder.problem))
            found.groups.extend(groups)
            for keys in groups:
                log.write(f"cache group {keys.name}: {' '.join(keys.command.words)}")
                alive = (unit for unit in keys.scan_keys if unit not in found.never_called)
                kernels += open_kernels(
                    keys,
                    self._wanted(alive, selections),
                    self._kernel_cache,
                    self._job,
                    sampled=self._rules.sampled,
                )
        events.detail("")
        return kernels

    def _count_uncached(self, found: _Found, selections: list[Selection]) -> list[Unit]:
        wanted = set(self._wanted(found.units.all, selections)) - found.never_called
        self.counts.gpu_units += sum(unit.is_gpu_code for unit in wanted)
        uncached = [unit for unit in found.units.uncached if unit in wanted]
        for unit in uncached:
            self.counts.bypass(unit, found.units.uncached[unit])
        return uncached

    def _note_units(self, found: _Found) -> None:
        absent = found.never_called | found.batches.replaced
        for keys in found.groups:
            selectors = self._selectors.setdefault(self._kernel_cache.use(KERNELS, keys.name), {})
            for unit in keys.scan_keys.keys() - absent:
                selectors[keys.scan_keys[unit][:NAME_PART]] = self._selector(unit)
        outgoing_packs.note_units(self._selectors)

    def _finish(
        self,
        call: NinjaCall,
        found: _Found,
        kernels: list[Kernel],
        uncached: list[Unit],
        *,
        is_shard: bool,
    ) -> None:
        self._note_units(found)
        KernelQueue(
            self._scheduler,
            self._compiler,
            self.history,
            self.counts,
            self._rules,
            call,
            is_shard=is_shard,
        ).finish(kernels, uncached)
        if any(kernel.group.different for kernel in kernels):
            events.warn(
                f"torch {self._job.torch} compiles a kernel to other bytes than a torch with the "
                "same ABI probe, so they do not share kernels; please report this to fawheel"
            )
