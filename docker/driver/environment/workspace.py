"""The folders that a job works in."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .. import system
from ..protocol import events
from ..system.errors import JobError
from ..system.locks import Lock


@dataclass(frozen=True)
class Workspace:
    bundle: Path
    work: Path  # Compilers write this path into objects, so it is the same for every job.

    @property
    def source(self) -> Path:
        return self.work / "src"

    def folder(self, name: str) -> Path:
        path = self.work / name
        path.mkdir(parents=True, exist_ok=True)
        return path


@contextmanager
def work_folder(parent: Path) -> Iterator[Path]:
    """An empty folder at a fixed path, which only one job of this machine has at a time."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not system.is_ours(parent):
        raise JobError(f"{parent} belongs to another user", "remove it, or pass --work")
    lock = Lock(parent / "lock")
    if not lock.acquire(wait=False):
        events.detail(f"waiting for the job that uses {parent}")
        lock.acquire()
    work = parent.resolve() / "work"
    # An old compiler would write to the very file names that the new ones use.
    system.end_leftovers(work)
    shutil.rmtree(system.deep_path(work), ignore_errors=True)
    work.mkdir()
    try:
        yield work
    finally:
        lock.release()
