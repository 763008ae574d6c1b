"""Digests of compilers and header folders, remembered as long as no file's status changes."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from .. import system
from ..system import hashing
from ..system.files import files_under, write_atomically

_SETTLED_NANOSECONDS = 2 * 10**9  # A file that changed just now may change again unseen.

_notes: Path | None = None
_known: dict[str, str] = {}  # A job reads each only once.


def remember_in(folder: Path) -> None:
    """Windows has no time of the last change that a program cannot set."""
    global _notes
    _notes = None if system.MSVC else folder


def of_file(path: str) -> str:
    return _remembered(path, lambda: [path], hashing.of_file)


def of_folder(folder: str) -> str:
    real = os.path.realpath(folder)  # Else each of torch's 9,000 files is reached through links.
    return _remembered(real, lambda: list(files_under(real)), hashing.of_folder)


def _remembered(path: str, files: Callable[[], list[str]], digest: Callable[[str], str]) -> str:
    if path in _known:
        return _known[path]
    note, settled = None, time.time_ns() - _SETTLED_NANOSECONDS
    if _notes:
        states = [(name, os.stat(name)) for name in files()]
        if all(state.st_ctime_ns < settled for _, state in states):
            summary = [(n, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for n, s in states]
            note = _notes / hashing.of_value([path, summary])
    found = note.read_text("ascii", "replace") if note and note.exists() else ""
    if not re.fullmatch("[0-9a-f]{64}", found):
        found = digest(path)
        if note:
            write_atomically(note, found.encode())
    return _known.setdefault(path, found)
