"""The time and memory of compiler steps: for their order, the budget and the time left.

The first guesses are the plan's, from job.json. What a cache has measured replaces them.
"""

from __future__ import annotations

import json
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..protocol.rules import Rules
from .budget import Amount

WHOLE = "whole"  # The step of a compiler that is not taken apart.
HEADROOM = 1.05
_SPREAD = 1.55  # The most memory that a kernel needs, over the least of its kind.
_ENOUGH_SECONDS = 120
_UNKNOWN = {"seconds": 60, "mib": 3482, "count": 0}


class Cost(NamedTuple):
    seconds: float  # CPU time.
    memory: int  # Of one compiler thread.
    held: float = 1  # The share of that memory which it holds on average.

    def fitting(self, memory: int) -> float:
        """How many run at a time in this memory. Half of one is unused on average."""
        own = max(self.memory, 1)
        overlapping = (memory - own / 2) / (own * self.held) if self.held < 1 else 0
        return max(memory // own, overlapping, 1)


def duration(work: Iterable[tuple[Cost, float]], limit: Amount) -> float:
    """The seconds that steps take on a budget, given how many there are of each. The plan has
    the same formula."""
    work = [(cost, count) for cost, count in work if count]
    by_cpus = sum(cost.seconds * count for cost, count in work) / limit.cpus
    by_memory = sum(
        cost.seconds * count / cost.fitting(limit.memory)
        for cost, count in work
        if cost.memory * limit.cpus > limit.memory  # Smaller ones run beside these.
    )
    return max(by_cpus, by_memory, *(cost.seconds * min(count, 1) for cost, count in work), 0)


class Work(NamedTuple):
    """A step of a unit."""

    unit: str
    step: str = WHOLE
    target: str = ""

    def __str__(self) -> str:
        return self.unit if self.step == WHOLE else f"{self.label} of {self.unit}"

    @property
    def label(self) -> str:
        return f"{self.step} {self.target}".strip()


class Expected(NamedTuple):
    step: str
    cost: Cost
    runs: float  # How many times it is likely to run.


class History:
    """One file of JSON lines that jobs append to; the last line for a step counts."""

    def __init__(
        self, path: Path, rules: Rules, guesses: Sequence[Mapping[str, Any]], targets: int = 1
    ) -> None:
        self.targets = targets  # A whole compiler's time holds only for as many.
        self.runs_whole = False  # Once it is known that this job's compiler does.
        self._path = path
        self._rules = rules
        self._guesses = {kind["part"]: kind["steps"] for kind in guesses}
        self._lock = threading.Lock()
        self._known: dict[Work, Cost] = {}
        # By nothing, by step, and by step and kind.
        self._measured: dict[tuple[str, ...], float] = defaultdict(float)
        self._guessed: dict[tuple[str, ...], float] = defaultdict(float)
        self._peaks: Counter[tuple[str, ...]] = Counter()
        self._early_peaks: dict[Work, int] = {}
        self._decided: Counter[str] = Counter()
        self._run: Counter[str] = Counter()
        for line in path.read_bytes().splitlines() if path.exists() else ():
            try:
                *work, seconds, memory = json.loads(line)
                if (known := Work(*map(str, work))).step != WHOLE or known.target == str(targets):
                    self._learn(known, Cost(float(seconds), int(memory)))
            except (ValueError, TypeError):
                continue  # A line that a killed job left half written.

    def kind(self, unit: str) -> str:
        return next((part for part in self._guesses if part in unit), "")

    def cost(self, work: Work) -> Cost:
        """As last measured, if need be for another target; else the first guess, corrected by the
        steps that are most like it."""
        guess, classes, pace = self._guess(work), self._classes(work), 1.0
        if known := self._known.get(work) or self._known.get(work._replace(target="")):
            return Cost(known.seconds, int(known.memory * HEADROOM), guess.held)
        for one in classes:  # A wider class counts like a third of one step of a narrower.
            weight = guess.seconds / 3
            pace = (self._measured[one] + pace * weight) / (self._guessed[one] + weight)
        peak = self._peaks[classes[-1]]
        # The units measured so far may all be small ones.
        memory = max(peak * HEADROOM, min(guess.memory, peak * _SPREAD)) if peak else guess.memory
        if early := self._early_peaks.get(work._replace(target="")):
            memory = early * HEADROOM
        return Cost(guess.seconds * pace, int(memory), guess.held)

    def note_peak(self, work: Work, memory: int) -> None:
        """Of a step that is still running, for the unit's other targets."""
        self._early_peaks[work._replace(target="")] = memory

    def record(self, work: Work, cost: Cost) -> None:
        work = work._replace(target=str(self.targets)) if work.step == WHOLE else work
        with self._lock, self._path.open("a") as lines:
            self._learn(work, cost)
            lines.write(json.dumps([*work, round(cost.seconds, 2), cost.memory]) + "\n")

    def count(self, work: Work, *, run: bool) -> None:
        """Tells whether a step of this job had to run, or was reused."""
        with self._lock:
            self._decided[work.step] += 1
            self._run[work.step] += run

    def chance_to_run(self, work: Work) -> float:
        guess = self._steps(work.unit).get(work.step, _UNKNOWN)
        expected = guess["runs"] / guess["count"] if guess["count"] else 1
        return (self._run[work.step] + expected) / (self._decided[work.step] + 1)

    def expected(self, unit: str) -> list[Expected]:
        """The steps of a unit that has not begun."""
        works = [(Work(unit, step), guess["count"]) for step, guess in self._steps(unit).items()]
        return [
            Expected(work.step, self.cost(work), count * self.chance_to_run(work))
            for work, count in works
            if count and not self.runs_whole
        ] or [Expected(WHOLE, self.cost(Work(unit)), 1)]

    def pace(self) -> float | None:
        """All measured time over its first guess, once there is enough of it."""
        guessed = self._guessed[()]
        return round(self._measured[()] / guessed, 4) if guessed >= _ENOUGH_SECONDS else None

    def weight(self, unit: str) -> float:
        """A unit's relative cost, which is the same on every machine."""
        return self._guess(Work(unit)).seconds

    def _steps(self, unit: str) -> Mapping[str, Mapping[str, float]]:
        steps: Mapping[str, Mapping[str, float]] = self._guesses.get(self.kind(unit), {})
        return steps

    def _guess(self, work: Work) -> Cost:
        guess = self._steps(work.unit).get(work.step, _UNKNOWN)
        fixed = guess.get("fixed", 0)
        seconds = fixed + (guess["seconds"] - fixed) * self._rules.time_share(work.unit)
        return Cost(max(seconds, 0.01), int(guess["mib"]) << 20, guess.get("held", 1))

    def _classes(self, work: Work) -> list[tuple[str, ...]]:
        return [(), (work.step,), (work.step, self.kind(work.unit))]

    def _learn(self, work: Work, cost: Cost) -> None:
        self._known[work] = cost
        self._known[work._replace(target="")] = cost
        for one in self._classes(work):
            self._measured[one] += cost.seconds
            self._guessed[one] += self._guess(work).seconds
            self._peaks[one] = max(self._peaks[one], cost.memory)
