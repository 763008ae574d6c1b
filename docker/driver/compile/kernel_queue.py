"""Getting each kernel's object: from the cache, from another job's compiler, or from our own."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Sequence

from ..cache.group import CacheGroup
from ..compilers.kernel_command import Compiled
from ..compilers.units import Unit
from ..keys import miss_reasons
from ..keys.inputs import UncacheableError
from ..keys.kernel import Kernel
from ..protocol import events
from ..protocol.events import KernelsEvent
from ..protocol.rules import Rules
from ..resources.costs import History
from ..system import log
from ..system.locks import Lock
from ..system.process import Outcome
from . import steps
from .cache_counts import CacheCounts
from .scheduler import Scheduler, Step
from .steps import NinjaCall
from .unit_compiler import UnitCompiler


def _release(locks: list[Lock]) -> None:
    for lock in locks:
        lock.release()


class KernelQueue:
    """Decides which kernels become steps, and stores what they make."""

    def __init__(
        self,
        scheduler: Scheduler,
        compiler: UnitCompiler,
        history: History,
        counts: CacheCounts,
        rules: Rules,
        call: NinjaCall,
        *,
        is_shard: bool,
    ) -> None:
        self._scheduler = scheduler
        self._compiler = compiler
        self._history = history
        self._counts = counts
        self._rules = rules
        self._call = call
        self._is_shard = is_shard
        self._pending: list[Kernel] = []
        self._scheduled: dict[Unit, CacheGroup | None] = {}  # None if it bypasses the cache.
        self._kinds: set[str] = set()  # Those of which a unit has begun.
        self._reported = (-1, 0.0)

    def finish(self, kernels: list[Kernel], uncached: Sequence[Unit]) -> None:
        """Returns when these units have their objects, and the scheduler has no step left."""
        self._counts.total += sum(kernel.unit.files for kernel in kernels) + len(uncached)
        self._pending = sorted(kernels, key=lambda one: -self._seconds(one))
        self._scheduler.add(*map(self._uncached_step, uncached))
        groups = {kernel.group for kernel in kernels}
        while self._pending or self._scheduler.busy:
            for group in groups:
                group.refresh()
            self._pending = [kernel for kernel in self._pending if not self._fetch(kernel)]
            self._start_misses()
            for group in groups:
                self._start_comparison(group)
            self._report()
            if self._pending or self._scheduler.busy:
                self._scheduler.wait()
        self._report()
        for group in groups:
            group.refresh()

    def _seconds(self, kernel: Kernel) -> float:
        expected = self._history.expected(kernel.unit.name)
        return sum(one.cost.seconds * one.runs for one in expected)

    def _fetch(self, kernel: Kernel) -> bool:
        while entry := kernel.entry():
            if (content := kernel.group.read(entry)) is not None:
                kernel.unit.write_object(content)
                self._counts.hits += kernel.unit.files
                return True
        # What another torch has cached is compared once, by a wheel's job, and not in each shard.
        done = self._is_shard and kernel.awaits_comparison()
        self._counts.hits += done * kernel.unit.files
        return done

    def _start_misses(self) -> None:
        """Locks only as many as can start, so that other jobs take the rest."""
        room = self._scheduler.slots - len(self._scheduled)
        locks: dict[Kernel, list[Lock]] = {}
        for kernel in self._in_order() if room > 0 else ():
            if len(locks) >= room:
                break
            if kernel.awaits_comparison():
                continue
            # A job for other targets or another torch would run many of the same steps.
            wanted = [kernel.group.lock(kernel.scan_key), kernel.steps.lock(kernel.scan_key)]
            if all(lock.acquire(wait=False) for lock in wanted):  # Else another job has it.
                locks[kernel] = wanted
            else:
                _release(wanted)
        for group in {kernel.group for kernel in locks}:
            group.refresh()
        for kernel, held in locks.items():
            if kernel.entry() or kernel.awaits_comparison():
                _release(held)
            elif kernel.awaits_check():
                self._start_check(kernel, held)
            else:
                self._start_compiler(kernel, held, kernel.why_missed())

    def _in_order(self) -> list[Kernel]:
        """The longest first; but before them one of each kind, whose sample the others await."""
        firsts = {self._history.kind(one.unit.name): one for one in reversed(self._pending)}
        new = [kernel for kind, kernel in firsts.items() if kind not in self._kinds]
        return list(dict.fromkeys([*reversed(new), *self._pending]))

    def _start_comparison(self, group: CacheGroup) -> None:
        """Compiles one kernel that another torch has cached. It waits until all are there, so
        that it can pick a cheap one."""
        waiting = [kernel for kernel in self._pending if kernel.group is group]
        lock = group.lock("comparison")

        def all_await_it() -> bool:
            return bool(waiting) and all(kernel.awaits_comparison() for kernel in waiting)

        busy = group in self._scheduled.values()
        if busy or self._is_shard or not all_await_it() or not lock.acquire(wait=False):
            return
        group.refresh()
        if not all_await_it():
            lock.release()
            return
        part = self._rules.compared_part
        cheapest = min(waiting, key=lambda one: (part not in one.unit.name, self._seconds(one)))
        self._start_compiler(cheapest, [lock], miss_reasons.COMPARISON)

    def _start_check(self, kernel: Kernel, locks: list[Lock]) -> None:
        def check(listing: Compiled) -> None:
            del self._scheduled[kernel.unit]
            kernel.check(listing)
            _release(locks)
            log.write(f"checked {kernel.unit.name} in {listing.outcome.cpu_seconds:.1f} s of CPU")
            self._pending.insert(0, kernel)

        self._take(kernel)
        self._scheduler.add(
            steps.repeatable(kernel.unit, kernel.keys.command, check, list_only=True)
        )

    def _start_compiler(self, kernel: Kernel, locks: list[Lock], reason: str) -> None:
        def store(compiled: Compiled) -> None:
            del self._scheduled[kernel.unit]
            self._store(kernel, compiled)
            _release(locks)

        self._counts.miss(kernel.unit, reason)
        self._kinds.add(self._history.kind(kernel.unit.name))
        self._take(kernel)
        self._compiler.start_kernel(kernel, store, urgent=reason == miss_reasons.COMPARISON)

    def _take(self, kernel: Kernel) -> None:
        self._pending.remove(kernel)
        self._scheduled[kernel.unit] = kernel.group

    def _store(self, kernel: Kernel, compiled: Compiled) -> None:
        try:
            if header := steps.missing_header(compiled.outcome):
                reason = f"it needs {header}, which no plain #include names"
                raise UncacheableError(reason, needs_own_command=True)
            kernel.store(compiled)
        except UncacheableError as error:
            self._counts.bypass(kernel.unit, str(error))
            if error.needs_own_command:
                if not self._is_shard:
                    self._scheduler.add(self._uncached_step(kernel.unit))
                return
        kernel.unit.write_object(compiled.content)

    def _uncached_step(self, unit: Unit) -> Step:
        def done(_outcome: Outcome) -> None:
            del self._scheduled[unit]

        self._scheduled[unit] = None
        return dataclasses.replace(steps.as_asked(unit, self._call), then=done)

    def _report(self) -> None:
        counts, units = self._counts, [*(one.unit for one in self._pending), *self._scheduled]
        left = sum(unit.files for unit in units)
        done = counts.total - left
        last_done, last_time = self._reported
        # The estimate passes over every kernel, so thousands of them are reported less often.
        if time.monotonic() - last_time < (15 if done == last_done else left // 1000):
            return
        self._reported = (done, time.monotonic())
        cold = (
            k.unit.name for k in self._pending if not (k.awaits_comparison() or k.awaits_check())
        )
        seconds = round(self._scheduler.seconds_left(cold))
        events.kernels(KernelsEvent(done, counts.total, counts.hits, len(counts.uncached), seconds))
