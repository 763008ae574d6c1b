"""Getting every unit's object: from the cache, from another job's compiler, or from our own."""

from __future__ import annotations

import contextlib
import functools
import math
import queue
import re
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from .. import system
from ..compilers.kernel_command import Compiled
from ..compilers.units import Unit
from ..keys import miss_reasons
from ..keys.inputs import UncacheableError
from ..keys.kernel import Kernel, Shelf
from ..protocol import events
from ..protocol.events import KernelsEvent
from ..resources.budget import Amount
from ..stages.context import Context
from ..system import log, process
from ..system.files import GIB
from ..system.locks import Lock
from .cache_counts import CacheCounts
from .compiling import Compilers

POLL_SECONDS = 0.25
_LISTING = Amount(1, GIB // 2)
# As gcc, clang and cl say it.
_MISSING_HEADER = re.compile(
    r"error: (.+): No such file|error: '(.+)' file not found|Cannot open include file: '(.+)'"
)

Sequel = Callable[[], None]  # What the deciding thread does once a compiler has ended.


class Scheduler:
    """The calling thread decides, and alone uses the stores; each compiler has a thread."""

    def __init__(
        self, context: Context, cwd: Path, env: Mapping[str, str], counts: CacheCounts
    ) -> None:
        self._context = context
        self._cwd, self._env = cwd, env
        self._counts = counts
        self.compilers = Compilers(context)
        self._finished: queue.Queue[tuple[Unit, Sequel | Exception]] = queue.Queue()
        self._in_flight: dict[Unit, bool] = {}  # Whether it is a kernel.
        self._pending: list[Kernel] = []
        self._uncached: list[Unit] = []  # Kernels that wait for a compiler.
        self._reported = (-1, 0.0)

    def start_binding(self, unit: Unit) -> None:
        self._start_as_asked(unit, is_kernel=False)

    def finish(self, kernels: list[Kernel], uncached: list[Unit]) -> None:
        """Returns when these kernels and all started units have their objects."""
        self._counts.total += len(kernels) + len(uncached)
        self._pending = sorted(kernels, key=lambda one: -self.compilers.cost(one.unit).seconds)
        self._uncached = sorted(uncached, key=lambda one: self.compilers.cost(one).seconds)
        shelves = {kernel.shelf for kernel in kernels}
        while self._pending or self._uncached or self._in_flight:
            for shelf in shelves:
                shelf.store.refresh()
            self._pending = [kernel for kernel in self._pending if not self._fetch(kernel)]
            while self._uncached and self._room() > 0:
                self._start_as_asked(self._uncached.pop(), is_kernel=True)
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
            events.warn(
                f"torch {self._context.job.torch} compiles a kernel to other bytes than a torch "
                "with the same ABI probe, so they do not share kernels; "
                "please report this to fawheel"
            )

    def _fetch(self, kernel: Kernel) -> bool:
        while entry := kernel.entry():
            if (content := kernel.shelf.store.read(entry)) is not None:
                _write(kernel.unit.output, content)
                self._counts.hits += 1
                return True
        # What another torch has cached is compared once, by a wheel's job, and not in each shard.
        done = bool(self._context.shard) and kernel.awaits_comparison()
        self._counts.hits += done
        return done

    def _room(self) -> int:
        """One more than can run, so that a unit already waits when a core comes free."""
        return self._context.budget.limit.cpus + 1 - sum(self._in_flight.values())

    def _start_misses(self) -> None:
        room = self._room()
        locks: dict[Kernel, Lock] = {}
        for kernel in self._pending:
            if len(locks) >= room:
                break
            if kernel.awaits_comparison():
                continue
            lock = kernel.shelf.store.lock(kernel.scan_key)
            if lock.acquire(wait=False):  # Else another job has it.
                locks[kernel] = lock
        for shelf in {kernel.shelf for kernel in locks}:
            shelf.store.refresh()
        for kernel, lock in locks.items():
            if kernel.entry() or kernel.awaits_comparison():
                lock.release()
            elif kernel.awaits_check():
                self._start_check(kernel, lock)
            else:
                self._start_kernel(kernel, lock, kernel.why_missed())

    def _start_comparison(self, shelf: Shelf) -> None:
        """Compiles one kernel that another torch has cached. It waits until all are there, so
        that it can pick a cheap one."""
        waiting = [kernel for kernel in self._pending if kernel.shelf is shelf]
        lock = shelf.store.lock("comparison")

        def all_await_it() -> bool:
            return bool(waiting) and all(kernel.awaits_comparison() for kernel in waiting)

        busy = any(unit in shelf.group.keys for unit in self._in_flight)
        if busy or self._context.shard or not all_await_it() or not lock.acquire(wait=False):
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
        self._start_kernel(cheapest, lock, miss_reasons.COMPARISON)

    def _start_check(self, kernel: Kernel, lock: Lock) -> None:
        def work() -> Sequel:
            with self._context.budget.lease(_LISTING, math.inf):
                listing = kernel.shelf.group.command.compile(kernel.unit.source, list_only=True)
            return functools.partial(sequel, listing)

        def sequel(listing: Compiled) -> None:
            kernel.check(listing)
            lock.release()
            log.write(f"checked {kernel.unit.name} in {listing.outcome.cpu_seconds:.1f} s of CPU")
            self._pending.insert(0, kernel)

        self._pending.remove(kernel)
        self._start(kernel.unit, work, is_kernel=True)

    def _start_kernel(self, kernel: Kernel, lock: Lock, reason: str) -> None:
        unit, results = kernel.unit, []

        def attempt(threads: int) -> process.Outcome:
            compiled = kernel.shelf.group.command.compile(unit.source, threads)
            results.append(compiled)
            if compiled.outcome.code and (found := _MISSING_HEADER.search(compiled.outcome.output)):
                name = next(filter(None, found.groups()))
                raise UncacheableError(f"it needs {name}, which no plain #include names")
            return compiled.outcome

        def work() -> Sequel:
            try:
                self.compilers.run(unit, attempt, urgent=reason == miss_reasons.COMPARISON)
            except UncacheableError as error:
                return functools.partial(bypass, str(error), None)
            return store

        def store() -> None:
            try:
                kernel.store(results[-1])
            except UncacheableError as error:
                bypass(str(error), None if error.needs_own_command else results[-1].content)
            else:
                lock.release()
                _write(unit.output, results[-1].content)

        def bypass(why: str, content: bytes | None) -> None:
            lock.release()
            self._counts.bypass(unit, why)
            if content is not None:
                _write(unit.output, content)
            elif not self._context.shard:
                self._uncached.append(unit)

        self._counts.miss(unit, reason)
        self._context.kernel_cache.grew = True
        self._pending.remove(kernel)
        self._start(unit, work, is_kernel=True)

    def _start_as_asked(self, unit: Unit, *, is_kernel: bool) -> None:
        """With torch's own command."""
        command = unit.command
        # Python's own flags ask for debug information, which is much of a binding's time and size.
        if "-g" in unit.flags and not {"CFLAGS", "CXXFLAGS"} & self._context.job.env.keys():
            command += "" if unit.is_gpu_code else " -g0"

        def attempt(_threads: int) -> process.Outcome:
            unit.output.parent.mkdir(parents=True, exist_ok=True)
            return process.run(system.shell(command), env=self._env, cwd=self._cwd)

        def work() -> Sequel:
            self.compilers.run(unit, attempt, urgent=not is_kernel)
            return lambda: None

        self._start(unit, work, is_kernel=is_kernel)

    def _start(self, unit: Unit, work: Callable[[], Sequel], *, is_kernel: bool) -> None:
        def main() -> None:
            try:
                self._finished.put((unit, work()))
            except Exception as error:
                self._finished.put((unit, error))

        self._in_flight[unit] = is_kernel
        threading.Thread(target=main, daemon=True).start()

    def _collect(self) -> None:
        # With all our cores spoken for, only a finished unit can change anything.
        busy = len(self._in_flight) > self._context.budget.limit.cpus
        errors = []
        with contextlib.suppress(queue.Empty):
            timeout = 5 if busy else POLL_SECONDS
            while True:  # All that have finished, since each round passes over every kernel.
                unit, result = self._finished.get(timeout=timeout)
                del self._in_flight[unit]
                timeout = 0
                if isinstance(result, Exception):
                    errors.append(result)  # Kernels that finished beside it are still stored.
                else:
                    result()
        if errors:
            raise errors[0]

    def _report(self) -> None:
        waiting = len(self._pending) + len(self._uncached) + sum(self._in_flight.values())
        done = self._counts.total - waiting
        last_done, last_time = self._reported
        # The estimate passes over every kernel, so thousands of them are reported less often.
        if time.monotonic() - last_time < (15 if done == last_done else waiting // 1000):
            return
        self._reported = (done, time.monotonic())
        cold = [k.unit for k in self._pending if not (k.awaits_comparison() or k.awaits_check())]
        unfinished = [*self._in_flight, *self._uncached, *cold]
        events.send(
            KernelsEvent(
                done=done,
                total=self._counts.total,
                hits=self._counts.hits,
                uncached=len(self._counts.uncached),
                seconds_left=round(self.compilers.seconds_left(unfinished)),
            )
        )


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
