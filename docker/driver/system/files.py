"""Paths, folders, and files that appear whole or not at all."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import system

# The time that sources, toolkit headers and wheel members get: 2020-01-01 UTC.
FIXED_TIME = 1577836800
GIB = 1 << 30


def is_inside(path: str, folders: Iterable[str]) -> bool:
    inside = tuple(os.path.normcase(os.path.join(folder, "")) for folder in folders)
    return os.path.normcase(path + os.sep).startswith(inside)


def outermost(folders: set[str]) -> list[str]:
    """The folders that do not lie inside another of them."""
    return sorted(a for a in folders if not any(a.startswith(b + os.sep) for b in folders))


def files_under(folder: str | Path) -> Iterator[str]:
    """Every file that a compiler could reach there, through links too, in a fixed order."""
    seen, unread = set(), [(os.fspath(folder), os.path.realpath(folder))]
    while unread:
        parent, real = unread.pop()
        if real in seen:
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(parent), key=lambda entry: entry.name)
        except OSError:
            continue
        for entry in entries:  # Only a link costs a call of the system.
            if os.path.isfile(entry) if entry.is_symlink() else entry.is_file():
                yield entry.path
        for entry in reversed(entries):
            if entry.name != "__pycache__" and (entry.is_symlink() or entry.is_dir()):
                unread.append((entry.path, os.path.realpath(os.path.join(real, entry.name))))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a name to write to, which becomes `path` at once if the block succeeds."""
    partial = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield partial
        system.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def home_of(program: str) -> str | None:
    """The folder that holds the `bin` of a program on PATH."""
    path = shutil.which(program)
    return path and str(Path(path).resolve().parent.parent)
