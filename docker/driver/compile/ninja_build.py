"""Doing what `ninja` was asked to do."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from .. import system
from ..cache import outgoing_packs
from ..cache.group import NAME_PART
from ..compilers import units
from ..compilers.units import Unit
from ..environment.python import Python
from ..keys.inputs import SourceTree
from ..keys.kernel import Kernel, Shelf
from ..keys.key_builder import KeyBuilder
from ..projects.flash_attention import subset
from ..protocol import events
from ..protocol.job import Job
from ..protocol.options import Selection, Shard
from ..protocol.result import AuditResult
from ..stages.context import Context
from ..system import log, process
from ..system.errors import JobError
from . import audit, ninja_file, shards
from .cache_counts import CacheCounts
from .scheduler import Scheduler


class NinjaBuild:
    def __init__(self, context: Context, python: Python, cwd: Path, env: Mapping[str, str]) -> None:
        self._context = context
        self._python = python
        self._cwd, self._env = cwd, env
        edges = ninja_file.parse((cwd / "build.ninja").read_text(encoding="utf-8"))
        made = {output for edge in edges for output in edge.outputs}
        self._links = [edge for edge in edges if made.intersection(edge.inputs)]
        self._units = [
            units.from_edge(edge, cwd, context.job.defines)
            for edge in edges
            if not made.intersection(edge.inputs)
        ]
        self._tree = SourceTree(os.path.realpath(context.source), os.path.realpath(cwd))
        self._key_builders: dict[tuple[str, tuple[str, ...]], KeyBuilder] = {}
        self._bindings: list[Unit] = []  # With all other host code.
        self._uncached: dict[Unit, str] = {}  # GPU code that bypasses the cache, and why.
        with context.budget.step():
            for unit in self._units:
                self._sort(unit)

    def run(self, counts: CacheCounts) -> None:
        job = self._context.job
        kept = [unit for unit in self._units if subset.is_wanted(job, unit)]
        left_out = [unit for unit in self._units if not subset.is_wanted(job, unit)]
        if left_out and not any(map(subset.selector, kept)):
            raise JobError(
                "this source has no kernel for the chosen head dimensions and dtypes",
                f"choose others, as in the name {left_out[0].name}",
            )
        scheduler = Scheduler(self._context, self._cwd, self._env, counts)
        for unit in self._wanted(self._bindings):
            scheduler.start_binding(unit)  # While the keys are computed.
        kernels = self._kernels()
        uncached = set(self._report_uncached(counts)).difference(self._bindings)
        scheduler.finish(kernels, list(uncached))

        with self._context.budget.step():
            if left_out:
                subset.write_stubs(job, kept, left_out, self._context.folder("stubs"), self._env)
            for edge in self._links:
                command = system.shell(edge.command)
                process.check("device linking failed", command, env=self._env, cwd=self._cwd)

    def run_shard(self, shard: Shard, counts: CacheCounts) -> None:
        kernels = {Path(kernel.unit.source).as_posix(): kernel for kernel in self._kernels()}
        self._report_uncached(counts)
        names = shards.divide(kernels, shard.total, self._context.job.kernel_group)
        own = [kernels[name] for name in names[shard.number - 1]]
        Scheduler(self._context, self._cwd, self._env, counts).finish(own, [])

    def audit(self) -> AuditResult:
        return audit.audit(self._context, self._kernels())

    def _sort(self, unit: Unit) -> None:
        if not unit.is_gpu_code:
            self._bindings.append(unit)
        elif not unit.compiler:
            self._uncached[unit] = "its command is more than one call of a compiler"
        else:
            command = (unit.compiler, unit.flags)
            if command not in self._key_builders:
                builder = KeyBuilder(self._context, self._python, self._tree, self._env, unit)
                self._key_builders[command] = builder
            if header := self._key_builders[command].add(unit):
                self._bindings.append(unit)
                self._uncached[unit] = f"it is a binding, as it includes {header}"

    def _wanted(self, candidates: Iterable[Unit]) -> list[Unit]:
        job, shard = self._context.job, self._context.shard
        selections: list[Job | Selection] = [job, *(shard.selections if shard else ())]
        return [u for u in candidates if any(subset.is_wanted(one, u) for one in selections)]

    def _kernels(self) -> list[Kernel]:
        """The wanted kernels that can have a key."""
        kernels: list[Kernel] = []
        selectors: dict[Path, dict[str, str]] = {}
        for builder in self._key_builders.values():
            if not self._wanted(builder.kernels):
                continue
            with self._context.budget.step():
                groups = builder.groups()
            if builder.problem:
                self._uncached.update(dict.fromkeys(builder.kernels, builder.problem))
            for group in groups:
                log.write(f"kernel group {group.name}: {' '.join(group.command.words)}")
                shelf = Shelf(self._context, group)
                kernels += [Kernel(unit, shelf) for unit in self._wanted(group.keys)]
                selectors.setdefault(shelf.store.folder, {}).update(
                    {key[:NAME_PART]: subset.selector(unit) for unit, key in group.keys.items()}
                )
        outgoing_packs.note_units(selectors)
        events.detail("")
        return kernels

    def _report_uncached(self, counts: CacheCounts) -> list[Unit]:
        counts.gpu_units += sum(unit.is_gpu_code for unit in self._wanted(self._units))
        uncached = self._wanted(self._uncached)
        for unit in uncached:
            counts.bypass(unit, self._uncached[unit])
        return uncached
