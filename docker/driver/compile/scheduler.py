"""Running a graph of steps within the budget, with more room if memory runs out."""

from __future__ import annotations

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ..compilers.dry_run import CICC
from ..protocol import events
from ..resources import cicc_memory
from ..resources.budget import Amount, Budget
from ..resources.costs import WHOLE, Cost, History, Work, duration
from ..system import log, process
from ..system.errors import Cause, JobError
from ..system.files import GIB
from ..system.process import Outcome

POLL_SECONDS = 0.25
_HEAD_START = 1e6  # Seconds; longer than any step.
T = TypeVar("T")


@dataclass(eq=False)
class Step:
    """It starts once no unfinished step has one of its inputs as an output."""

    name: str
    command: Callable[[int], Outcome]  # Runs with this many threads, on a thread of its own.
    inputs: Sequence[Path] = ()
    outputs: Sequence[Path] = ()
    cost: Cost | None = None  # None for a compiler, whose cost is measured and kept.
    threads: int = 1  # The most that it can use.
    urgent: bool = False  # It may be all that keeps a wheel from being done, and goes first.
    failure: str = ""  # How its error begins, unless it is a compiler.
    tolerates: Callable[[Outcome], object] = lambda _: False  # The failures that `then` deals with.
    then: Callable[[Outcome], None] = lambda _: None  # Called by wait(); it may add steps.
    step: str = WHOLE  # Which of the unit's steps it is.
    target: str = ""
    # Makes the outputs without the command if it can. It may wait, as it holds no core.
    reuse: Callable[[], bool] | None = None
    after: float = 0  # The seconds of the longest chain of steps that wait for it.
    later: Sequence[tuple[Cost, float]] = ()  # The steps that `then` will add, and how many.

    @property
    def work(self) -> Work:
        return Work(self.name, self.step, self.target)


def _takes_a_slot(step: Step) -> bool:
    """The steps of a unit take none: those that need little memory must be able to go first."""
    return step.step == WHOLE and not step.urgent


class Scheduler:
    """Only one thread may call it."""

    def __init__(self, budget: Budget, history: History) -> None:
        self._budget = budget
        self._history = history
        self._waiting: list[Step] = []  # The longest first.
        self._running: set[Step] = set()
        self._must_run: set[Step] = set()
        self._started: dict[Step, float] = {}
        self._finished: queue.Queue[tuple[Step, Outcome | Exception]] = queue.Queue()
        # One more than can run, so that a step already asks for the core that comes free.
        self.slots = budget.limit.cpus + 1

    @property
    def busy(self) -> bool:
        return bool(self._waiting or self._running)

    def add(self, *steps: Step) -> None:
        """A step must not be added before those that make its inputs."""
        self._waiting += steps
        self._waiting.sort(key=lambda step: -self.rank(step))
        self._start_ready()

    def rank(self, step: Step) -> float:
        return self._cost(step).seconds + step.after

    def wait(self) -> None:
        """Returns when steps have finished, or after a while. Raises if one has failed."""
        if self._waiting and not self._running:
            raise JobError(f"the inputs of {self._waiting[0].name} depend on each other")
        # With all our cores spoken for, only a finished step can change anything.
        timeout = 5 if len(self._must_run) >= self.slots else POLL_SECONDS
        errors = []
        with contextlib.suppress(queue.Empty):
            while True:  # All that have finished, since a caller may pass over every kernel next.
                step, result = self._finished.get(timeout=timeout)
                timeout = 0
                if isinstance(result, Exception):
                    errors.append(result)  # What finished beside it is still kept.
                else:
                    step.then(result)
                    self._running.remove(step)
                    self._must_run.discard(step)
                    self._started.pop(step, None)
        if errors:
            raise errors[0]
        self._start_ready()

    def finish(self) -> None:
        while self.busy:
            self.wait()

    def alongside(self, name: str, function: Callable[[], T]) -> T:
        """Runs our own code as a step, so that the others go on meanwhile."""
        results: list[T] = []

        def run(_threads: int) -> Outcome:
            results.append(function())
            return Outcome(0, "", 0, 0, 0)

        step = Step(name, run, cost=Cost(1, GIB), urgent=True, after=_HEAD_START)
        self.add(step)
        while step in self._running:
            self.wait()
        return results[0]

    def seconds_left(self, to_come: Iterable[str]) -> float:
        """With the units of these names, if this job had the engine to itself."""
        now, limit = time.monotonic(), self._budget.limit
        work = [(one.cost, one.runs) for name in to_come for one in self._history.expected(name)]
        for step in (*self._running, *self._waiting):
            cost, past = self._cost(step), now - self._started.get(step, now)
            certain = not step.reuse or step in self._must_run
            # A step that has overrun its estimate is seldom about to end.
            left = cost._replace(seconds=max(cost.seconds - past, past / 5))
            work += [(left, 1 if certain else self._history.chance_to_run(step.work)), *step.later]
        return duration(work, limit)

    def _cost(self, step: Step) -> Cost:
        return step.cost or self._history.cost(step.work)

    def _follow_cicc(self, step: Step) -> Callable[[], int]:
        """Its memory, for the thread that will run it. The unit's other targets correct the guess
        while it waits."""
        thread = threading.current_thread()

        def memory_now() -> int:
            resident = process.resident(thread)
            if cicc_memory.is_past_its_peak(resident):
                self._history.note_peak(step.work, resident.peak)
            return cicc_memory.still_needed(self._cost(step).memory, resident)

        return memory_now

    def _start_ready(self) -> None:
        unmade = {path for step in (*self._waiting, *self._running) for path in step.outputs}
        room = self.slots - sum(map(_takes_a_slot, self._running))
        for step in self._waiting:
            if (not _takes_a_slot(step) or room > 0) and unmade.isdisjoint(step.inputs):
                room -= _takes_a_slot(step)
                self._running.add(step)
                threading.Thread(target=self._work, args=[step], daemon=True).start()
        self._waiting = [step for step in self._waiting if step not in self._running]

    def _work(self, step: Step) -> None:
        try:
            self._finished.put((step, self._run(step)))
        except Exception as error:
            self._finished.put((step, error))

    def _run(self, step: Step) -> Outcome:
        if step.reuse and step.reuse():
            return Outcome(0, "", 0, 0, 0, reused=True)
        self._must_run.add(step)
        limit, cost = self._budget.limit, self._cost(step)
        threads = min(step.threads, self._history.targets, limit.cpus)
        need = Amount(threads, cost.memory * threads)
        memory_now = self._follow_cicc(step) if step.step == CICC else None
        while True:
            with self._budget.lease(need, self.rank(step) + step.urgent * _HEAD_START, memory_now):
                self._started[step] = time.monotonic()
                outcome = step.command(threads)
            if outcome.code and step.tolerates(outcome):
                return outcome
            if outcome.output.strip():
                log.write(outcome.output.rstrip())
            if outcome.code == 0:
                break
            if not outcome.ran_out_of_memory:
                raise outcome.error(step.failure or f"compiling {step.name} failed")
            if threads == 1 and need.cpus >= limit.cpus:
                raise JobError(
                    f"out of memory: {step.name} does not fit even alone, with one thread",
                    "give the engine more memory or raise --memory; finished kernels are kept",
                    outcome.excerpt(),
                    Cause.OUT_OF_MEMORY,
                )
            # Taking more of the budget than it uses leaves room for fewer neighbours.
            threads, memory_now = 1, None
            need = Amount(min(need.cpus * 4, limit.cpus), min(need.memory * 2, limit.memory))
            retry = f"out of memory in {step.name}; trying again with fewer threads"
            events.warn(retry, Cause.OUT_OF_MEMORY)
        if not step.cost:
            self._history.record(step.work, Cost(outcome.cpu_seconds, outcome.peak_memory))
            verb = "compiled" if step.step == WHOLE else "ran"
            log.write(
                f"{verb} {step.work} in {outcome.wall_seconds:.1f} s "
                f"({outcome.cpu_seconds:.1f} s of CPU, {outcome.peak_memory / GIB:.1f} GiB)"
            )
        return outcome
