"""The job's log on standard error, with secrets hidden."""

from __future__ import annotations

import re
import sys
import threading

_URL_LOGIN = re.compile(r"(?<=://)[^/\s]+@")
_URL_QUERY = re.compile(r"""(://[^\s?"']*)\?[^\s"'<][^\s"']*""")
_lock = threading.Lock()
_hidden: dict[str, str] = {}


def hide(value: str, name: str) -> None:
    """From now on `value` is shown as <name>."""
    _hidden[value] = f"<{name}>"


def redact(text: str) -> str:
    for value in sorted(_hidden, key=len, reverse=True):
        text = text.replace(value, _hidden[value])
    return _URL_QUERY.sub(r"\1?***", _URL_LOGIN.sub("***@", text))


def write(text: str) -> None:
    with _lock:
        print(redact(text), file=sys.stderr, flush=True)
