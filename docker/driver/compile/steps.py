"""The steps that run a whole compiler or a link."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from .. import system
from ..compilers.kernel_command import Compiled, KernelCommand
from ..compilers.units import Unit
from ..resources.costs import Cost
from ..system import process
from ..system.files import GIB
from ..system.process import Outcome
from .ninja_file import Edge
from .scheduler import Step

_LISTING = Cost(1, GIB // 2)
_LINKING = Cost(1, GIB)
# As gcc, clang and cl say it.
_MISSING_HEADER = re.compile(
    r"error: (.+): No such file|error: '(.+)' file not found|Cannot open include file: '(.+)'"
)


class NinjaCall(NamedTuple):
    """Where ninja was called, with which variables, and its build.ninja."""

    cwd: Path
    env: Mapping[str, str]
    text: str


def missing_header(outcome: Outcome) -> str:
    """The header that a compiler failed for lack of, if any."""
    found = _MISSING_HEADER.search(outcome.output) if outcome.code else None
    return next(filter(None, found.groups())) if found else ""


def as_asked(unit: Unit, call: NinjaCall) -> Step:
    """Compiles with torch's own command."""

    def run(_threads: int) -> Outcome:
        unit.output.parent.mkdir(parents=True, exist_ok=True)
        return process.run(system.shell(unit.command), env=call.env, cwd=call.cwd)

    return Step(unit.name, run, [Path(unit.source)], [unit.output], threads=unit.threads)


def repeatable(
    unit: Unit,
    command: KernelCommand,
    then: Callable[[Compiled], None],
    *,
    list_only: bool = False,
    own_id: bool = False,
) -> Step:
    """Compiles for the cache, or only lists what that would read. `then` gets the object."""
    attempts = []

    def run(threads: int) -> Outcome:
        attempts.append(command.compile(unit.source, threads, list_only=list_only, own_id=own_id))
        return attempts[-1].outcome

    step = Step(unit.name, run, [Path(unit.source)], then=lambda _: then(attempts.pop()))
    if list_only:
        return dataclasses.replace(step, cost=_LISTING, urgent=True, tolerates=lambda _: True)
    return dataclasses.replace(step, outputs=[unit.output], threads=unit.threads)


def link(edge: Edge, call: NinjaCall) -> Step:
    return Step(
        Path(edge.outputs[0]).name,
        lambda _: process.run(system.shell(edge.command), env=call.env, cwd=call.cwd),
        [call.cwd / name for name in edge.inputs],
        [call.cwd / name for name in edge.outputs],
        _LINKING,
        urgent=True,
        failure="device linking failed",
    )
