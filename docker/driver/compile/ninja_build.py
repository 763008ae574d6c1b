"""Doing what `ninja` was asked to do: all of it, one shard's share, or an audit."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from ..cache import outgoing_packs
from ..cache.group import NAME_PART
from ..cache.layout import KERNELS, NOTES, Cache
from ..compilers.units import Unit
from ..environment.python import Python
from ..environment.workspace import Workspace
from ..keys.inputs import SourceTree
from ..keys.kernel import Kernel, open_kernels
from ..keys.key_builder import KeySetting, compiler_env
from ..protocol import events
from ..protocol.job import Job, Selection
from ..protocol.options import Shard
from ..protocol.result import AuditResult
from ..protocol.rules import Rules
from ..resources.budget import Budget
from ..resources.costs import History
from ..system import hashing, log
from ..system.errors import JobError
from . import audit, shards, steps
from .cache_counts import CacheCounts
from .kernel_queue import KernelQueue
from .scheduler import Scheduler
from .sorted_units import SortedUnits
from .steps import NinjaCall

# Makes objects for the units that a wheel leaves out, given those that it keeps.
WriteStubs = Callable[[list[Unit], list[Unit], Mapping[str, str]], None]


class NinjaBuilder:
    """Answers all calls of one job; torch makes one for each extension."""

    def __init__(
        self,
        job: Job,
        rules: Rules,
        workspace: Workspace,
        python: Python,
        cache: Cache,
        kernel_cache: Cache,
        budget: Budget,
    ) -> None:
        self._job, self._rules = job, rules
        self._workspace, self._python = workspace, python
        self._cache, self._kernel_cache = cache, kernel_cache
        self._budget = budget
        profile = hashing.of_value([job.backend, job.package, job.archs, job.defines])[:16]
        timings = cache.use(NOTES, "timings") / f"{profile}.jsonl"
        self._history = History(timings, rules, max(len(job.archs), 1))
        self._scheduler = Scheduler(budget, self._history)
        self._selectors: dict[Path, dict[str, str]] = {}
        self.counts = CacheCounts()

    def build(self, call: NinjaCall, write_stubs: WriteStubs) -> None:
        found, selections = self._read(call), [self._job.selection]
        kept = self._wanted(found.all, selections)
        left_out = [u for u in found.all if not selections[0].holds(self._rules.selector(u.name))]
        if left_out and not any(self._rules.selector(unit.name) for unit in kept):
            raise JobError(
                "this source has no kernel for the chosen head dimensions and dtypes",
                f"choose others, as in the name {left_out[0].name}",
            )
        for unit in self._wanted(found.bindings, selections):  # While the keys are computed.
            self._scheduler.add(dataclasses.replace(steps.as_asked(unit, call), urgent=True))
        kernels = self._kernels(found, selections)
        uncached = set(self._count_uncached(found, selections)).difference(found.bindings)
        self._finish(call, kernels, list(uncached), is_shard=False)
        if left_out:
            with self._budget.one_core():
                write_stubs(kept, left_out, call.env)
        self._scheduler.add(*(steps.link(edge, call) for edge in found.links))
        self._scheduler.finish()

    def build_shard(self, call: NinjaCall, shard: Shard) -> None:
        found, selections = self._read(call), [self._job.selection, *shard.selections]
        kernels = {Path(k.unit.source).as_posix(): k for k in self._kernels(found, selections)}
        self._count_uncached(found, selections)
        names = shards.divide(kernels, shard.total, self._job.kernel_group, self._rules)
        self._finish(call, [kernels[name] for name in names[shard.number - 1]], [], is_shard=True)

    def audit(self, call: NinjaCall, count: int) -> AuditResult:
        kernels = self._kernels(self._read(call), [self._job.selection])
        return audit.audit(self._scheduler, kernels, count)

    def _read(self, call: NinjaCall) -> SortedUnits:
        setting = KeySetting(
            SourceTree(os.path.realpath(self._workspace.source), os.path.realpath(call.cwd)),
            self._python,
            compiler_env(call.env, self._job, self._rules),
            self._workspace.work,
            self._cache,
            self._kernel_cache,
        )
        with self._budget.one_core():
            return SortedUnits(call.cwd, self._job, setting)

    def _wanted(self, candidates: Iterable[Unit], selections: list[Selection]) -> list[Unit]:
        selector = self._rules.selector
        return [u for u in candidates if any(one.holds(selector(u.name)) for one in selections)]

    def _kernels(self, found: SortedUnits, selections: list[Selection]) -> list[Kernel]:
        """The wanted kernels that can have a key."""
        kernels: list[Kernel] = []
        for builder in found.key_builders.values():
            if not self._wanted(builder.kernels, selections):
                continue
            with self._budget.one_core():
                groups = builder.groups()
            if builder.problem:
                found.uncached.update(dict.fromkeys(builder.kernels, builder.problem))
            for keys in groups:
                log.write(f"cache group {keys.name}: {' '.join(keys.command.words)}")
                wanted = self._wanted(keys.scan_keys, selections)
                kernels += open_kernels(keys, wanted, self._kernel_cache, self._job.kernel_group)
                selectors = self._selectors.setdefault(
                    self._kernel_cache.use(KERNELS, keys.name), {}
                )
                for unit, key in keys.scan_keys.items():
                    selectors[key[:NAME_PART]] = self._rules.selector(unit.name)
        outgoing_packs.note_units(self._selectors)
        events.detail("")
        return kernels

    def _count_uncached(self, found: SortedUnits, selections: list[Selection]) -> list[Unit]:
        self.counts.gpu_units += sum(u.is_gpu_code for u in self._wanted(found.all, selections))
        uncached = self._wanted(found.uncached, selections)
        for unit in uncached:
            self.counts.bypass(unit, found.uncached[unit])
        return uncached

    def _finish(
        self, call: NinjaCall, kernels: list[Kernel], uncached: list[Unit], *, is_shard: bool
    ) -> None:
        KernelQueue(
            self._scheduler, self._history, self.counts, self._rules, call, is_shard=is_shard
        ).finish(kernels, uncached)
        if any(kernel.group.different for kernel in kernels):
            events.warn(
                f"torch {self._job.torch} compiles a kernel to other bytes than a torch with the "
                "same ABI probe, so they do not share kernels; please report this to fawheel"
            )
