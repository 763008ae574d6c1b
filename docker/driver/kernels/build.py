"""Doing what `ninja` was asked to do."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from .. import process, report, system
from ..context import Context
from ..job import Job
from ..report import JobError
from ..stages.python import Python
from . import ninja_file, shards, subset, units
from .audit import audit
from .keys import Family
from .scheduler import Kernel, Scheduler, Shelf, Tally
from .units import Unit


class NinjaBuild:
    def __init__(self, context: Context, python: Python, cwd: Path, env: Mapping[str, str]) -> None:
        self._context = context
        self._cwd, self._env = cwd, env
        edges = ninja_file.parse((cwd / "build.ninja").read_text(encoding="utf-8"))
        made = {output for edge in edges for output in edge.outputs}
        self._links = [edge for edge in edges if made.intersection(edge.inputs)]
        self._units = [
            units.from_edge(edge, cwd, context.job.defines)
            for edge in edges
            if not made.intersection(edge.inputs)
        ]
        self._families: dict[tuple[str, tuple[str, ...]], Family] = {}
        with context.budget.step():
            self._uncached = [unit for unit in self._units if not self._adopt(python, unit)]

    def run(self, tally: Tally) -> None:
        job = self._context.job
        kept = [unit for unit in self._units if subset.is_wanted(job, unit)]
        left_out = [unit for unit in self._units if not subset.is_wanted(job, unit)]
        if left_out and not any(unit.is_gpu_code for unit in kept):
            raise JobError(
                "this source has no kernel for the chosen head dimensions and dtypes",
                f"choose others, as in the name {left_out[0].name}",
            )
        scheduler = Scheduler(self._context, self._cwd, self._env, tally)
        for unit in self._wanted(self._uncached):
            scheduler.start_uncached(unit)  # While the keys are computed.
        kernels, unkeyed = self._kernels()
        for unit in unkeyed:
            scheduler.start_uncached(unit)
        scheduler.finish(kernels)

        with self._context.budget.step():
            if left_out:
                subset.write_stubs(job, kept, left_out, self._context.folder("stubs"), self._env)
            for edge in self._links:
                command = system.shell(edge.command)
                process.check("device linking failed", command, env=self._env, cwd=self._cwd)

    def run_shard(self, shard: shards.Shard, tally: Tally) -> None:
        kernels = {Path(kernel.unit.source).as_posix(): kernel for kernel in self._kernels()[0]}
        names = shards.divide(kernels, shard.total, self._context.job.kernel_group)
        own = [kernels[name] for name in names[shard.number - 1]]
        # What another torch has cached is compared once, by a wheel's job, and not in each shard.
        cold = [kernel for kernel in own if not kernel.shelf.store.awaits_comparison(kernel.key)]
        tally.total = tally.hits = len(own) - len(cold)
        Scheduler(self._context, self._cwd, self._env, tally).finish(cold)

    def audit(self) -> dict[str, object]:
        return audit(self._context, self._kernels()[0])

    def _adopt(self, python: Python, unit: Unit) -> bool:
        if not unit.is_gpu_code:
            return False
        command = (unit.compiler, unit.flags)
        if command not in self._families:
            self._families[command] = Family(self._context, python, self._env, unit)
        return self._families[command].adopt(unit)

    def _wanted(self, candidates: list[Unit]) -> list[Unit]:
        job, shard = self._context.job, self._context.shard
        selections: list[Job | shards.Selection] = [job, *(shard.selections if shard else ())]
        return [u for u in candidates if any(subset.is_wanted(one, u) for one in selections)]

    def _kernels(self) -> tuple[list[Kernel], list[Unit]]:
        """The wanted kernels with their keys, and those that cannot have one."""
        kernels: list[Kernel] = []
        unkeyed: list[Unit] = []
        for family in self._families.values():
            if not (wanted := self._wanted(list(family.kernels))):
                continue
            with self._context.budget.step():
                group = family.group()
            if group:
                report.log(f"kernel group {group.name}: {' '.join(group.recipe.command)}")
                shelf = Shelf(self._context, group)
                kernels += [Kernel(unit, group.keys[unit.source], shelf) for unit in wanted]
            else:
                report.warn(
                    f"{wanted[0].compiler} does not tell what it runs, so nothing is cached"
                )
                unkeyed += wanted
        report.detail("")
        return kernels, unkeyed
