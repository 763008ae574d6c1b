"""What a job tells fawheel as it runs: one JSON line on standard output for each event."""

from __future__ import annotations

import datetime
import json
import threading
import time
from dataclasses import dataclass
from typing import ClassVar

from ..system import log
from ..system.errors import Cause, JobError

_lock = threading.Lock()
_enabled = False
_COUNT_SECONDS = 30
_counted = 0.0


class Event:
    KIND: ClassVar[str]


@dataclass(frozen=True)
class StageEvent(Event):
    KIND = "stage"
    stage: str


@dataclass(frozen=True)
class DetailEvent(Event):
    KIND = "detail"
    text: str


@dataclass(frozen=True)
class KernelsEvent(Event):
    KIND = "kernels"
    done: int
    total: int
    hits: int = 0
    uncached: int = 0
    seconds_left: int = 0


@dataclass(frozen=True)
class WarningEvent(Event):
    KIND = "warning"
    text: str
    cause: Cause | None


@dataclass(frozen=True)
class ErrorEvent(Event):
    KIND = "error"
    message: str
    hint: str | None
    excerpt: list[str]
    cause: Cause | None


def enable() -> None:
    global _enabled
    _enabled = True


def send(event: Event) -> None:
    if _enabled:
        with _lock:
            print(json.dumps({"event": event.KIND, **vars(event)}), flush=True)


def stage(name: str) -> None:
    log.write(f"=== {name}")
    log.show(name)
    send(StageEvent(name))


def detail(text: str) -> None:
    """Says what the current stage is busy with."""
    if text:
        log.write(f"--- {text}")
    send(DetailEvent(log.redact(text)))


def kernels(event: KernelsEvent) -> None:
    global _counted
    if event.done == event.total or time.monotonic() - _counted > _COUNT_SECONDS:
        _counted = time.monotonic()
        left = f", {datetime.timedelta(seconds=event.seconds_left)} left"
        counts = f"{event.done}/{event.total} kernels, {event.hits} cached"
        log.show(counts + (left if event.done < event.total else ""))
    send(event)


def warn(text: str, cause: Cause | None = None) -> None:
    log.tell(f"warning: {text}")
    send(WarningEvent(log.redact(text), cause))


def fail(error: JobError) -> None:
    advice = [f"hint: {error.hint}"] if error.hint else []
    log.write("\n".join([f"error: {error}", *advice]))
    quoted = (f"| {line}" for line in error.excerpt)
    log.show("\n  ".join([f"error: {error}", *quoted, *advice, f"log: {log.file}"]))
    hint, excerpt = error.hint and log.redact(error.hint), list(map(log.redact, error.excerpt))
    send(ErrorEvent(log.redact(str(error)), hint, excerpt, error.cause))
