"""The job's log, with secrets hidden: on standard error, or in a file with the gist there."""

from __future__ import annotations

import contextlib
import re
import sys
import threading
import time
from pathlib import Path

_URL_LOGIN = re.compile(r"(?<=://)[^/\s]+@")
_URL_QUERY = re.compile(r"""(://[^\s?"']*)\?[^\s"'<][^\s"']*""")
_lock = threading.Lock()
_hidden: dict[str, str] = {}
file: Path | None = None


def hide(value: str, name: str) -> None:
    """From now on `value` is shown as <name>."""
    _hidden[value] = f"<{name}>"


def redact(text: str) -> str:
    for value in sorted(_hidden, key=len, reverse=True):
        text = text.replace(value, _hidden[value])
    return _URL_QUERY.sub(r"\1?***", _URL_LOGIN.sub("***@", text))


def divert(path: Path) -> None:
    global file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("")
    file = path


def write(text: str) -> None:
    with _lock:
        if not file:
            print(redact(text), file=sys.stderr, flush=True)
            return
        with contextlib.suppress(OSError), file.open("a", encoding="utf-8") as stream:
            print(redact(text), file=stream)  # A full disk must not hide the error that it causes.


def show(text: str) -> None:
    """For whoever watches a job whose log is in a file."""
    if file:
        with _lock:
            print(time.strftime("%H:%M:%S"), redact(text), file=sys.stderr, flush=True)


def tell(text: str) -> None:
    write(text)
    show(text)
