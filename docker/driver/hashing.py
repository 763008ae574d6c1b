"""SHA-256 of values, files and folders, as hex."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO


def of_value(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def of_stream(stream: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while block := stream.read(1 << 18):
        digest.update(block)
    return digest.hexdigest()


def of_file(path: str | Path) -> str:
    with open(path, "rb", buffering=0) as stream:
        return of_stream(stream)


def files_under(folder: str | Path) -> Iterator[str]:
    """Every file that a compiler could reach there, through links too, in a fixed order."""
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        paths = (os.path.join(parent, name) for name in sorted(files))
        yield from filter(os.path.isfile, paths)


def of_folder(folder: str | Path) -> str:
    """Depends on the names and bytes in the folder, and not on where it lies."""
    start = len(str(folder))
    return of_value([(path[start:], of_file(path)) for path in files_under(folder)])


def outermost(folders: set[str]) -> list[str]:
    """The folders that do not lie inside another of them."""
    return sorted(a for a in folders if not any(a.startswith(b + os.sep) for b in folders))
