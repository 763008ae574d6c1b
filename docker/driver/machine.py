"""The machine that a job runs on: its memory, its cache and the folder to work in."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import report, system
from .cache.budget import GIB
from .cache.locks import Lock
from .report import JobError


def memory() -> int:
    """What compilers may use: all but a reserve."""
    total = system.total_memory()
    return max(total - max(total // 10, GIB), total // 2)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or system.cache_home(), "fawheel", "engine")


@contextmanager
def work_folder(parent: Path) -> Iterator[Path]:
    """An empty folder at a fixed path, which only one job of this machine has at a time."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not system.is_ours(parent):
        raise JobError(f"{parent} belongs to another user", "remove it, or pass --work")
    lock = Lock(parent / "lock")
    if not lock.acquire(wait=False):
        report.detail(f"waiting for the job that uses {parent}")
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
