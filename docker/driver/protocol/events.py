"""What a job tells fawheel as it runs: JSON lines on standard output."""

from __future__ import annotations

import json
import threading

from ..system import log
from ..system.errors import JobError

_lock = threading.Lock()
_events_wanted = False


def enable_events() -> None:
    global _events_wanted
    _events_wanted = True


def event(kind: str, **fields: object) -> None:
    if _events_wanted:
        with _lock:
            print(json.dumps({"event": kind, **fields}), flush=True)


def detail(text: str) -> None:
    """Says what the current stage is busy with."""
    if text:
        log.write(f"--- {text}")
    event("detail", text=log.redact(text))


def warn(text: str) -> None:
    log.write(f"warning: {text}")
    event("warning", text=log.redact(text))


def fail(error: JobError) -> None:
    log.write(f"error: {error}" + (f"\nhint: {error.hint}" if error.hint else ""))
    event(
        "error",
        message=log.redact(str(error)),
        hint=error.hint and log.redact(error.hint),
        excerpt=[log.redact(line) for line in error.excerpt],
    )
