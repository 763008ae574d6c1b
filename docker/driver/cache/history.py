"""How long units took and how much memory they needed: for the order, the budget, the time left."""

from __future__ import annotations

import json
import statistics
from pathlib import Path
from typing import NamedTuple

from .budget import GIB

HEADROOM = 1.15


class Cost(NamedTuple):
    seconds: float  # CPU time.
    memory: int  # Of one compiler thread.


# For one GPU target, by a part of the unit's name; measured with v2.8.3 and nvcc 13.0.
_FIRST_GUESSES = (
    ("split", Cost(345, int(4.0 * GIB))),
    ("bwd", Cost(230, int(6.3 * GIB))),
    ("fwd", Cost(150, int(3.4 * GIB))),
    ("", Cost(60, int(3.4 * GIB))),
)
_CAUSAL_SHARE = 0.65  # A causal kernel has fewer variants than its sibling.


def _guess(name: str) -> Cost:
    return next(cost for part, cost in _FIRST_GUESSES if part in name)


def weight(name: str) -> float:
    """A unit's relative cost, which is the same on every machine."""
    return _guess(name).seconds * (_CAUSAL_SHARE if "causal" in name else 1)


class History:
    """One file of JSON lines that jobs append to; the last line for a name counts."""

    def __init__(self, path: Path, targets: int) -> None:
        self._path = path
        self._targets = targets
        self._known: dict[str, Cost] = {}
        self._siblings: dict[Cost, list[Cost]] = {}
        self._typical: dict[Cost, Cost] = {}
        for line in path.read_bytes().splitlines() if path.exists() else ():
            try:
                name, seconds, memory = json.loads(line)
                self._learn(name, Cost(float(seconds), int(memory)))
            except (ValueError, TypeError):
                continue  # A line that a killed job left half written.

    def cost(self, name: str) -> Cost:
        """As last measured; else like the units of its kind; else a first guess."""
        guess = _guess(name)
        if known := self._known.get(name) or self._typical_of(guess):
            return Cost(known.seconds, int(known.memory * HEADROOM))
        return Cost(guess.seconds * self._pace(), guess.memory)

    def record(self, name: str, cost: Cost) -> None:
        self._learn(name, cost)
        with self._path.open("a") as lines:
            lines.write(json.dumps([name, round(cost.seconds, 2), cost.memory]) + "\n")

    def _learn(self, name: str, cost: Cost) -> None:
        self._known[name] = cost
        self._siblings.setdefault(_guess(name), []).append(cost)
        self._typical = {}

    def _pace(self) -> float:
        """How much longer than guessed the kinds of kernel measured so far have taken."""
        kinds = (kind for part, kind in _FIRST_GUESSES if part)
        paces = [cost.seconds / kind.seconds for kind in kinds if (cost := self._typical_of(kind))]
        return statistics.mean(paces) if paces else self._targets

    def _typical_of(self, kind: Cost) -> Cost | None:
        typical = self._typical
        if kind not in typical and (siblings := self._siblings.get(kind)):
            seconds = statistics.median(cost.seconds for cost in siblings)
            typical[kind] = Cost(seconds, max(cost.memory for cost in siblings))
        return typical.get(kind)
