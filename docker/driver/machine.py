"""Defaults for a bundle on a bare machine. In a container, fawheel passes all of these."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import report
from .cache.budget import GIB
from .cache.locks import Lock
from .report import JobError

WORK = Path("/tmp/fawheel")
_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def cpus() -> int:
    count = len(os.sched_getaffinity(0))
    quota = Path("/sys/fs/cgroup/cpu.max")
    if quota.exists() and (match := re.match(r"(\d+) (\d+)", quota.read_text())):
        return max(min(count, int(match[1]) // int(match[2])), 1)
    return count


def memory() -> int:
    """What compilers may use: all but a reserve."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    texts = (path.read_text().strip() for path in map(Path, _MEMORY_LIMITS) if path.exists())
    total = min(limits + [int(text) for text in texts if text.isdigit()])
    return max(total - max(total // 10, 2 * GIB), total // 2)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "fawheel", "engine")


@contextmanager
def work_folder(parent: Path) -> Iterator[Path]:
    """An empty folder at a fixed path, which only one job of this machine has at a time."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if parent.lstat().st_uid != os.getuid():
        raise JobError(f"{parent} belongs to another user", "remove it, or pass --work")
    lock = Lock(parent / "lock")
    if not lock.acquire(wait=False):
        report.detail(f"waiting for the job that uses {parent}")
        lock.acquire()
    work = parent.resolve() / "work"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    try:
        yield work
    finally:
        lock.release()
