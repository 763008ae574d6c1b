"""Getting every unit's object: from the cache, from another job's compiler, or from our own."""

from __future__ import annotations

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .. import process, report, system
from ..cache import shipping
from ..cache.folder import KERNELS
from ..cache.locks import Lock
from ..cache.store import Store
from ..context import Context
from . import misses
from .compiling import Compilers
from .keys import Group
from .units import Unit

POLL_SECONDS = 0.25


@dataclass(eq=False)
class Kernel:
    unit: Unit
    key: str
    shelf: Shelf


class Shelf:
    """A group with its place in the cache."""

    def __init__(self, context: Context, group: Group) -> None:
        self.group = group
        self.store = Store(context.kernel_cache.use(KERNELS, group.name), group.maker)
        self.explainer = misses.Explainer(context.kernel_cache, group, self.store)
        self.store.describe(group.ingredients)
        if context.job.kernel_group:
            shipping.note_forecast(self.store.folder, context.job.kernel_group)


@dataclass
class Tally:
    total: int = 0
    hits: int = 0
    misses: dict[str, str] = field(default_factory=dict)  # The reason, by unit name.


class Scheduler:
    """The calling thread decides; each compiler runs on a thread of its own."""

    def __init__(self, context: Context, cwd: Path, env: Mapping[str, str], tally: Tally) -> None:
        self._context = context
        self._cwd, self._env = cwd, env
        self._tally = tally
        self.compilers = Compilers(context)
        self._finished: queue.Queue[tuple[Unit, BaseException | None]] = queue.Queue()
        self._in_flight: dict[Unit, Kernel | None] = {}
        self._pending: list[Kernel] = []
        self._reported = (-1, 0.0)

    def start_uncached(self, unit: Unit) -> None:
        """Starts a binding, or any other unit that is compiled as torch asks."""
        command = unit.command
        # Python's own flags ask for debug information, which is much of a binding's time and size.
        if "-g" in unit.flags and not {"CFLAGS", "CXXFLAGS"} & self._context.job.env.keys():
            command += "" if unit.is_gpu_code else " -g0"

        def attempt(_threads: int) -> process.Outcome:
            unit.output.parent.mkdir(parents=True, exist_ok=True)
            return process.run(system.shell(command), env=self._env, cwd=self._cwd)

        self._start(unit, None, lambda: self.compilers.run(unit, attempt, urgent=True))

    def finish(self, kernels: list[Kernel]) -> None:
        """Returns when these kernels and all started units have their objects."""
        self._tally.total += len(kernels)
        self._pending = sorted(kernels, key=lambda one: -self.compilers.cost(one.unit).seconds)
        shelves = {kernel.shelf for kernel in kernels}
        while self._pending or self._in_flight:
            for shelf in shelves:
                shelf.store.refresh()
            self._pending = [kernel for kernel in self._pending if not self._fetch(kernel)]
            self._start_misses()
            for shelf in shelves:
                self._start_comparison(shelf)
            self._report()
            if self._pending or self._in_flight:
                self._collect()
        self._report()
        for shelf in shelves:
            shelf.store.refresh()
        if any(shelf.store.different for shelf in shelves):
            report.warn(
                f"torch {self._context.job.torch} compiles a kernel to other bytes than a torch "
                "with the same witness, so they do not share kernels; please report this to fawheel"
            )

    def _fetch(self, kernel: Kernel) -> bool:
        store = kernel.shelf.store
        while entry := store.usable(kernel.key):
            if (content := store.read(entry)) is not None:
                _write(kernel.unit.output, content)
                self._tally.hits += 1
                return True
        return False

    def _start_misses(self) -> None:
        # One more than can run, so that a unit already waits when a core comes free.
        room = self._context.budget.limit.cpus + 1 - sum(map(bool, self._in_flight.values()))
        locks: dict[Kernel, Lock] = {}
        for kernel in self._pending:
            if len(locks) >= room:
                break
            store = kernel.shelf.store
            if store.awaits_comparison(kernel.key):
                continue
            if (lock := store.lock(kernel.key)).acquire(wait=False):  # Else another job has it.
                locks[kernel] = lock
        for shelf in {kernel.shelf for kernel in locks}:
            shelf.store.refresh()
        for kernel, lock in locks.items():
            store = kernel.shelf.store
            if store.usable(kernel.key) or store.awaits_comparison(kernel.key):
                lock.release()
            else:
                self._start_kernel(kernel, lock, kernel.shelf.explainer.why(kernel.key))

    def _start_comparison(self, shelf: Shelf) -> None:
        """Compiles one kernel that another torch has cached. It waits until all are there, so
        that it can pick a cheap one."""
        waiting = [kernel for kernel in self._pending if kernel.shelf is shelf]
        lock = shelf.store.lock("comparison")

        def all_await_it() -> bool:
            return bool(waiting) and all(shelf.store.awaits_comparison(k.key) for k in waiting)

        if not all_await_it() or not lock.acquire(wait=False):
            return
        shelf.store.refresh()
        if not all_await_it():
            lock.release()
            return
        # Forward kernels use all that kernels use of torch.
        cheapest = min(
            waiting,
            key=lambda one: ("fwd" not in one.unit.name, self.compilers.cost(one.unit).seconds),
        )
        self._start_kernel(cheapest, lock, misses.COMPARISON)

    def _start_kernel(self, kernel: Kernel, lock: Lock, reason: str) -> None:
        def attempt(threads: int) -> process.Outcome:
            outcome, content = kernel.shelf.group.recipe.compile(kernel.unit.source, threads)
            if outcome.code == 0:
                store = kernel.shelf.store
                entry = store.add(kernel.key, content)
                self._context.compiled.setdefault(store.folder, []).append(entry)
                _write(kernel.unit.output, content)
            return outcome

        def work() -> None:
            try:
                self.compilers.run(kernel.unit, attempt, urgent=reason == misses.COMPARISON)
            finally:
                lock.release()

        report.log(f"miss {kernel.unit.name}: {reason}")
        self._context.kernel_cache.grew = True
        self._tally.misses[kernel.unit.name] = reason
        self._pending.remove(kernel)
        self._start(kernel.unit, kernel, work)

    def _start(self, unit: Unit, kernel: Kernel | None, work: Callable[[], None]) -> None:
        def main() -> None:
            try:
                work()
                self._finished.put((unit, None))
            except Exception as error:
                self._finished.put((unit, error))

        self._in_flight[unit] = kernel
        threading.Thread(target=main, daemon=True).start()

    def _collect(self) -> None:
        # With all our cores spoken for, only a finished unit can change anything.
        busy = len(self._in_flight) > self._context.budget.limit.cpus
        with contextlib.suppress(queue.Empty):
            timeout = 5 if busy else POLL_SECONDS
            while True:  # All that have finished, since each round passes over every kernel.
                unit, error = self._finished.get(timeout=timeout)
                if error:
                    raise error
                del self._in_flight[unit]
                timeout = 0

    def _report(self) -> None:
        kernels = [*self._pending, *filter(None, self._in_flight.values())]
        done = self._tally.total - len(kernels)
        last_done, last_time = self._reported
        # The estimate passes over every kernel, so thousands of them are reported less often.
        if time.monotonic() - last_time < (15 if done == last_done else len(kernels) // 1000):
            return
        self._reported = (done, time.monotonic())
        expected = [k.unit for k in self._pending if not k.shelf.store.awaits_comparison(k.key)]
        report.event(
            "kernels",
            done=done,
            total=self._tally.total,
            hits=self._tally.hits,
            seconds_left=round(self.compilers.seconds_left([*self._in_flight, *expected])),
        )


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
