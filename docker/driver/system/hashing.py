"""SHA-256 of values, files and folders, as hex."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import IO

from .files import files_under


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


def of_folder(folder: str | Path) -> str:
    """Depends on the names and bytes in the folder, and not on where it lies."""
    start = len(str(folder))
    return of_value([(path[start:], of_file(path)) for path in files_under(folder)])
