"""Compiling similar units as one, which reads their headers and makes their templates only once.

A batch is fixed by its units' names, so subsets, shards and resumed builds make the same ones. A
kind of unit is joined only if a batch of it gives the same GPU code as its units do alone.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import math
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from .. import system
from ..compilers import amd_code
from ..compilers.kernel_command import Compiled
from ..compilers.targets import without_targets
from ..compilers.units import Unit
from ..keys.kernel import Kernel
from ..protocol import events
from ..system import log
from ..system.files import FIXED_TIME
from .scheduler import Scheduler
from .unit_compiler import UnitCompiler

_EVERY = 5  # Of a compared batch, each such unit is compiled alone too.


class Family(NamedTuple):
    """Units that can be joined. A wheel holds all of them or none."""

    kind: str
    name: str  # Begins the names of its batches.
    largest: int  # The most units in one.


class Joining(NamedTuple):
    """How a project's units are joined."""

    family: Callable[[str], Family | None] = lambda _: None  # Of the unit with this name.
    join: Callable[[Sequence[str]], str] = lambda _: ""  # One source for these.


class Batch(NamedTuple):
    kind: str
    unit: Unit  # Its object takes the place of the first member's.
    members: list[Unit]


def form(units: Iterable[Unit], joining: Joining) -> list[Batch]:
    """Writes each batch's source beside those of its members."""
    families: dict[tuple[Family, str, object], list[Unit]] = {}
    for unit in sorted(units, key=lambda unit: unit.source):
        if family := joining.family(unit.name):
            alike = (family, os.path.dirname(unit.source), (unit.compiler, unit.flags))
            families.setdefault(alike, []).append(unit)
    batches = []
    for (family, folder, _), all_members in families.items():
        count, size = math.ceil(len(all_members) / family.largest), len(all_members)
        for number in range(count):
            members = all_members[number * size // count : (number + 1) * size // count]
            path = Path(folder, f"{family.name}_{number + 1}{Path(members[0].source).suffix}")
            if len(members) > 1:
                path.write_text(joining.join([Path(unit.source).read_text() for unit in members]))
                os.utime(path, (FIXED_TIME, FIXED_TIME))
                first = members[0]
                command = first.command.replace(system.quote(first.source), system.quote(str(path)))
                unit = dataclasses.replace(
                    first, source=str(path), command=command, files=len(members)
                )
                batches.append(Batch(family.kind, unit, members))
    return batches


def _statement(batch: Batch, kernel: Kernel) -> list[object]:
    words = kernel.keys.command.words
    targets = sorted(set(words).difference(without_targets(words)))
    return ["batches of", batch.kind, kernel.keys.context, targets]


class Batches:
    """Decides for each batch whether it or its members are compiled."""

    def __init__(self, batches: list[Batch], scheduler: Scheduler, compiler: UnitCompiler) -> None:
        self._batches, self._scheduler, self._compiler = batches, scheduler, compiler
        self._apart: set[Unit] = set()
        self._failed: set[str] = set()  # Kinds; the cause may pass, so no note is kept.

    @property
    def replaced(self) -> set[Unit]:
        """The members that a batch stands for, and the batches that are given up."""
        joined = (batch for batch in self._batches if batch.unit not in self._apart)
        return self._apart.union(*(batch.members for batch in joined))

    def with_members(self, units: Iterable[Unit]) -> set[Unit]:
        found = set(units)
        return found.union(*(batch.members for batch in self._batches if batch.unit in found))

    def choose(self, kernels: list[Kernel]) -> list[Kernel]:
        """Those of the kernels that the wheel is made of. It compiles what it must compare."""
        of = {kernel.unit: kernel for kernel in kernels}
        uncached: dict[str, Batch] = {}
        wanted = [batch for batch in self._batches if batch.unit in of]
        for batch in (batch for batch in wanted if not of[batch.unit].entry()):
            if any(of[unit].entry() or of[unit].awaits_check() for unit in batch.members):
                self._apart.add(batch.unit)
            else:
                uncached.setdefault(batch.kind, batch)
        self._compare([uncached[kind] for kind in sorted(uncached)], of)
        for kind, batch in {batch.kind: batch for batch in wanted}.items():
            kernel = of[batch.unit]
            if kind in self._failed or kernel.steps.has_note(
                "different", *_statement(batch, kernel)
            ):
                log.write(f"the units of {kind} are compiled one by one")
                self._apart.update(batch.unit for batch in self._batches if batch.kind == kind)
        replaced = self.replaced
        return [kernel for kernel in kernels if kernel.unit not in replaced]

    def _compare(self, batches: list[Batch], of: dict[Unit, Kernel]) -> None:
        def is_open(batch: Batch) -> bool:
            kernel = of[batch.unit]
            statement = _statement(batch, kernel)
            return not any(kernel.steps.has_note(x, *statement) for x in ("same", "different"))

        with contextlib.ExitStack() as locks:
            for batch in filter(is_open, batches):  # Another job may be at it.
                locks.enter_context(of[batch.unit].steps.lock(batch.kind))
            samples = [(batch, batch.members[::-_EVERY]) for batch in filter(is_open, batches)]
            units = [unit for batch, alone in samples for unit in (batch.unit, *alone)]
            made: dict[Unit, Compiled] = {}
            events.detail("comparing joined units with single ones" if units else "")
            for unit in units:
                keep = functools.partial(made.__setitem__, unit)
                self._compiler.start_kernel(of[unit], keep, may_fail=True)
            while len(made) < len(units):
                self._scheduler.wait()
            for batch, alone in samples:
                if any(made[unit].outcome.code for unit in (batch.unit, *alone)):
                    self._failed.add(batch.kind)
                    events.warn(f"the units of {batch.kind} are not joined: a compiler failed")
                    continue
                difference = _difference(made[batch.unit], {one.name: made[one] for one in alone})
                kernel = of[batch.unit]
                kernel.steps.note("different" if difference else "same", *_statement(batch, kernel))
                if difference:
                    events.warn(f"the units of {batch.kind} are not joined: {difference}")
                else:
                    log.write(f"{batch.unit.name} has the GPU code of {len(alone)} units alone")
        events.detail("")


def _difference(joined: Compiled, alone: dict[str, Compiled]) -> str:
    together = amd_code.functions(joined.content)
    for name, compiled in alone.items():
        if not (functions := amd_code.functions(compiled.content)):
            return f"the GPU code of {name} cannot be read"
        if not functions.items() <= together.items():
            return f"that would change the GPU code of {name}"
    return ""
