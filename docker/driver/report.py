"""What a job tells the outside: a log on stderr and, for fawheel, JSON lines on stdout."""

from __future__ import annotations

import json
import re
import sys
import threading
from collections.abc import Sequence

_URL_LOGIN = re.compile(r"(?<=://)[^/\s]+@")
_URL_QUERY = re.compile(r"""(://[^\s?"']*)\?[^\s"'<][^\s"']*""")
_lock = threading.Lock()
_hidden: dict[str, str] = {}
_events_wanted = False


class JobError(Exception):
    """A failure that a person can act on. `excerpt` holds the relevant lines of the log."""

    def __init__(self, message: str, hint: str | None = None, excerpt: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.hint = hint
        self.excerpt = list(excerpt)


def enable_events() -> None:
    global _events_wanted
    _events_wanted = True


def hide(value: str, name: str) -> None:
    """From now on `value` is shown as <name>."""
    _hidden[value] = f"<{name}>"


def redact(text: str) -> str:
    for value in sorted(_hidden, key=len, reverse=True):
        text = text.replace(value, _hidden[value])
    return _URL_QUERY.sub(r"\1?***", _URL_LOGIN.sub("***@", text))


def log(text: str) -> None:
    with _lock:
        print(redact(text), file=sys.stderr, flush=True)


def event(kind: str, **fields: object) -> None:
    if _events_wanted:
        with _lock:
            print(json.dumps({"event": kind, **fields}), flush=True)


def detail(text: str) -> None:
    """Says what the current stage is busy with."""
    if text:
        log(f"--- {text}")
    event("detail", text=redact(text))


def warn(text: str) -> None:
    log(f"warning: {text}")
    event("warning", text=redact(text))


def fail(error: JobError) -> None:
    log(f"error: {error}" + (f"\nhint: {error.hint}" if error.hint else ""))
    event(
        "error",
        message=redact(str(error)),
        hint=error.hint and redact(error.hint),
        excerpt=[redact(line) for line in error.excerpt],
    )
