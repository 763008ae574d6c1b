"""One budget of CPUs and memory for all jobs that share a cache.

Each job keeps a file of what it runs and what it waits for, beside a lock that shows it to be
alive. Under one mutex, a job reads all such files and starts whatever is its turn.
"""

from __future__ import annotations

import json
import math
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..system.files import GIB
from ..system.locks import Lock

POLL_SECONDS = 0.1
MEASURE_SECONDS = 0.5
STALE_SECONDS = 5  # A paused job must not keep the others waiting for its turn.


class Amount(NamedTuple):
    cpus: int
    memory: int


class Request(NamedTuple):
    priority: float
    need: Amount
    limit: Amount  # The budget as the asking job was given it.


def grant(running: list[Amount], requests: list[Request]) -> list[int]:
    """The indices of the requests that start now: by priority, as far as each fits.

    An idle engine starts one request whatever its size, so that nothing waits for ever. Free CPUs
    are kept for a request that needs more of them, or smaller ones would take each as it came.
    """
    cpus, memory = sum(one.cpus for one in running), sum(one.memory for one in running)
    granted = []
    for index in sorted(range(len(requests)), key=lambda index: -requests[index].priority):
        _, need, limit = requests[index]
        if not cpus or (cpus + need.cpus <= limit.cpus and memory + need.memory <= limit.memory):
            cpus, memory = cpus + need.cpus, memory + need.memory
            granted.append(index)
        elif cpus < limit.cpus < cpus + need.cpus:
            break
    return granted


@dataclass(eq=False)
class _Lease:
    request: Request
    memory_now: Callable[[], int] | None
    decided: threading.Event = field(default_factory=threading.Event)

    def need(self) -> Amount:
        need = self.request.need
        return Amount(need.cpus, self.memory_now()) if self.memory_now else need


class Budget:
    def __init__(self, folder: Path, limit: Amount) -> None:
        self.limit = limit
        self._folder = folder
        self._state_file = folder / f"{uuid.uuid4().hex}.json"
        self._alive = Lock(self._state_file.with_suffix(".alive"))
        self._leases: list[_Lease] = []
        self._changed = threading.Condition()
        self._failure: OSError | None = None
        self._closed = False
        with Lock(folder / "mutex"):
            self._alive.acquire()
        self._arbiter = threading.Thread(target=self._arbitrate, daemon=True)
        self._arbiter.start()

    @contextmanager
    def lease(
        self, need: Amount, priority: float, memory_now: Callable[[], int] | None = None
    ) -> Iterator[None]:
        """Waits for the turn of `need`, and holds it for the block. `memory_now` takes the
        place of its memory, and is asked by another thread while it waits and while it runs."""
        lease = _Lease(Request(priority, need, self.limit), memory_now)
        with self._changed:
            self._leases.append(lease)
            self._changed.notify()
        try:
            while not lease.decided.wait(1):
                if self._failure:
                    raise self._failure
            yield
        finally:
            with self._changed:
                self._leases.remove(lease)
                self._changed.notify()

    @contextmanager
    def one_core(self) -> Iterator[None]:
        """For short serial work. It goes first, because the rest of its job waits for it."""
        with self.lease(Amount(1, GIB), math.inf):
            yield

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._arbiter.join()
        with Lock(self._folder / "mutex"):
            self._alive.release()
            _forget(self._state_file)

    def _arbitrate(self) -> None:
        try:
            with self._changed:
                while not self._closed:
                    with Lock(self._folder / "mutex"):
                        self._take_turn()
                    # Other jobs may wait for the memory that one of ours gives back.
                    idle = MEASURE_SECONDS if any(one.memory_now for one in self._leases) else None
                    self._changed.wait(POLL_SECONDS if self._waiting() else idle)
        except OSError as error:
            self._failure = error

    def _waiting(self) -> list[_Lease]:
        return [lease for lease in self._leases if not lease.decided.is_set()]

    def _running(self) -> list[Amount]:
        return [lease.need() for lease in self._leases if lease.decided.is_set()]

    def _take_turn(self) -> None:
        waiting = self._waiting()
        running, requests = self._read_others() if waiting else ([], [])
        own = [lease.request._replace(need=lease.need()) for lease in waiting]
        for index in grant(running + self._running(), own + requests):
            if index < len(waiting):
                waiting[index].decided.set()
        requests = [one for one, lease in zip(own, waiting) if not lease.decided.is_set()]
        state = {"time": time.time(), "running": self._running(), "wishes": requests}
        self._state_file.write_text(json.dumps(state))

    def _read_others(self) -> tuple[list[Amount], list[Request]]:
        running: list[Amount] = []
        requests: list[Request] = []
        for path in set(self._folder.glob("*.alive")) - {self._alive.path}:
            alive = Lock(path)
            if alive.acquire(wait=False):
                alive.release()
                _forget(path)
                continue
            try:
                state = json.loads(path.with_suffix(".json").read_text())
            except (FileNotFoundError, ValueError):
                continue
            running += [Amount(*need) for need in state["running"]]
            if abs(time.time() - state["time"]) < STALE_SECONDS:
                requests += [
                    Request(p, Amount(*n), Amount(*limit)) for p, n, limit in state["wishes"]
                ]
        return running, requests


def _forget(path: Path) -> None:
    for suffix in (".json", ".alive"):
        path.with_suffix(suffix).unlink(missing_ok=True)
