"""How long units took and how much memory they needed: for the order, the budget, the time left."""

from __future__ import annotations

import json
import statistics
from pathlib import Path
from typing import NamedTuple

from ..protocol.rules import CostGuess, Rules

HEADROOM = 1.15
_SPREAD = 1.55  # The most memory that a kernel needs, over the least of its kind.


class Cost(NamedTuple):
    seconds: float  # CPU time.
    memory: int  # Of one compiler thread.


class History:
    """One file of JSON lines that jobs append to; the last line for a name counts."""

    def __init__(self, path: Path, rules: Rules, targets: int) -> None:
        self._path = path
        self._rules = rules
        self.targets = targets  # How many GPU targets a compiler works for.
        self._known: dict[str, Cost] = {}
        self._siblings: dict[CostGuess, list[Cost]] = {}
        self._typical: dict[CostGuess, Cost] = {}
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
        guess = self._rules.guess(name)
        if not (typical := self._typical_of(guess)):
            return Cost(self._rules.weight(name) * self._pace(), guess.memory)
        # The units measured so far may all be small ones.
        possible = min(guess.memory, typical.memory * _SPREAD)
        return Cost(
            typical.seconds * self._rules.time_share(name),
            int(max(typical.memory * HEADROOM, possible)),
        )

    def record(self, name: str, cost: Cost) -> None:
        self._learn(name, cost)
        with self._path.open("a") as lines:
            lines.write(json.dumps([name, round(cost.seconds, 2), cost.memory]) + "\n")

    def _learn(self, name: str, cost: Cost) -> None:
        self._known[name] = cost
        whole = Cost(cost.seconds / self._rules.time_share(name), cost.memory)
        self._siblings.setdefault(self._rules.guess(name), []).append(whole)
        self._typical = {}

    def _pace(self) -> float:
        """How much longer than guessed the kinds of kernel measured so far have taken."""
        kinds = (kind for kind in self._rules.guesses if kind.part)
        paces = [cost.seconds / kind.seconds for kind in kinds if (cost := self._typical_of(kind))]
        return statistics.mean(paces) if paces else self.targets

    def _typical_of(self, kind: CostGuess) -> Cost | None:
        typical = self._typical
        if kind not in typical and (siblings := self._siblings.get(kind)):
            seconds = statistics.median(cost.seconds for cost in siblings)
            typical[kind] = Cost(seconds, max(cost.memory for cost in siblings))
        return typical.get(kind)
