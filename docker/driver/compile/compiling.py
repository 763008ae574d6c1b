"""Running one compiler within the engine's budget, and again with more room if memory runs out."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..cache.layout import NOTES
from ..compilers.units import Unit
from ..protocol import events
from ..resources.budget import Amount
from ..resources.costs import Cost, History
from ..stages.context import Context
from ..system import hashing, log, process
from ..system.errors import Cause, JobError
from ..system.files import GIB

_HEAD_START = 1e6  # Seconds; longer than any unit.


class Compilers:
    def __init__(self, context: Context) -> None:
        job = context.job
        profile = hashing.of_value([job.backend, job.package, job.archs, job.defines])[:16]
        timings = context.cache.use(NOTES, "timings") / f"{profile}.jsonl"
        self._targets = max(len(job.archs), 1)
        self._history = History(timings, self._targets)
        self._budget = context.budget
        self._started: dict[Unit, float] = {}

    def cost(self, unit: Unit) -> Cost:
        return self._history.cost(unit.name)

    def seconds_left(self, unfinished: list[Unit]) -> float:
        """If this job had the engine to itself."""
        now, limit = time.monotonic(), self._budget.limit
        costs = [self.cost(unit) for unit in unfinished]
        spent = [now - self._started.get(unit, now) for unit in unfinished]
        # A unit that has overrun its estimate is seldom about to end.
        left = [max(cost.seconds - past, past / 5) for cost, past in zip(costs, spent)]
        by_memory = sum(time * cost.memory for time, cost in zip(left, costs)) / limit.memory
        return max(sum(left) / limit.cpus, min(by_memory, sum(left)), *left, 0)

    def run(
        self, unit: Unit, attempt: Callable[[int], process.Outcome], *, urgent: bool = False
    ) -> None:
        """Calls `attempt` with a number of threads until it succeeds; raises if it cannot.
        An `urgent` unit may be all that keeps a wheel from being done, and goes first."""
        limit, cost = self._budget.limit, self.cost(unit)
        threads = min(unit.threads, self._targets, limit.cpus)
        need = Amount(threads, cost.memory * threads)
        while True:
            with self._budget.lease(need, cost.seconds + urgent * _HEAD_START):
                self._started[unit] = time.monotonic()
                outcome = attempt(threads)
            if outcome.output.strip():
                log.write(outcome.output.rstrip())
            if outcome.code == 0:
                break
            if not outcome.ran_out_of_memory:
                raise outcome.error(f"compiling {unit.name} failed")
            if threads == 1 and need.cpus >= limit.cpus:
                raise JobError(
                    f"out of memory: {unit.name} does not fit even alone, with one thread",
                    "give the engine more memory or raise --memory; finished kernels are kept",
                    outcome.excerpt(),
                    Cause.OUT_OF_MEMORY,
                )
            # Taking more of the budget than it uses leaves room for fewer neighbours.
            threads = 1
            need = Amount(min(need.cpus * 4, limit.cpus), min(need.memory * 2, limit.memory))
            events.warn(
                f"out of memory in {unit.name}; trying again with fewer threads",
                Cause.OUT_OF_MEMORY,
            )
        self._history.record(unit.name, Cost(outcome.cpu_seconds, outcome.peak_memory))
        log.write(
            f"compiled {unit.name} in {outcome.wall_seconds:.1f} s "
            f"({outcome.cpu_seconds:.1f} s of CPU, {outcome.peak_memory / GIB:.1f} GiB)"
        )
