"""How long units took and how much memory they needed: for the order, the budget, the time left."""

from __future__ import annotations

import json
import statistics
from pathlib import Path
from typing import NamedTuple

from ..system.files import GIB

HEADROOM = 1.15
_SPREAD = 1.55  # The most memory that a kernel needs, over the least of its kind.


class Cost(NamedTuple):
    seconds: float  # CPU time.
    memory: int  # Of one compiler thread.


# For one GPU target, by a part of the unit's name; a usual time and the highest peak,
# measured with v2.8.3 and nvcc 13.0.
_FIRST_GUESSES = (
    ("split", Cost(345, int(4.0 * GIB))),
    ("bwd", Cost(230, int(6.6 * GIB))),
    ("fwd", Cost(150, int(4.6 * GIB))),
    ("", Cost(60, int(3.4 * GIB))),
)
_CAUSAL_SHARE = 0.65  # A causal kernel has fewer variants than its sibling.


def _guess(name: str) -> Cost:
    return next(cost for part, cost in _FIRST_GUESSES if part in name)


def _share(name: str) -> float:
    return _CAUSAL_SHARE if "causal" in name else 1


def weight(name: str) -> float:
    """A unit's relative cost, which is the same on every machine."""
    return _guess(name).seconds * _share(name)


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
        if known := self._known.get(name):
            return Cost(known.seconds, int(known.memory * HEADROOM))
        guess = _guess(name)
        if not (typical := self._typical_of(guess)):
            return Cost(weight(name) * self._pace(), guess.memory)
        # The units measured so far may all be small ones.
        possible = min(guess.memory, typical.memory * _SPREAD)
        return Cost(typical.seconds * _share(name), int(max(typical.memory * HEADROOM, possible)))

    def record(self, name: str, cost: Cost) -> None:
        self._learn(name, cost)
        with self._path.open("a") as lines:
            lines.write(json.dumps([name, round(cost.seconds, 2), cost.memory]) + "\n")

    def _learn(self, name: str, cost: Cost) -> None:
        self._known[name] = cost
        uncausal = Cost(cost.seconds / _share(name), cost.memory)
        self._siblings.setdefault(_guess(name), []).append(uncausal)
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
