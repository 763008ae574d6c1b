"""Measuring and shrinking a cache. Nothing that a job is using is ever removed."""

from __future__ import annotations

import contextlib
import os
import shutil
import uuid
from collections import Counter
from pathlib import Path

from ..system import hashing
from .group import OBJECT, entries_in
from .layout import BINDINGS, DOWNLOADS, KERNELS, KINDS, PACKAGES, Cache


def _file_sizes(item: Path) -> dict[int, int]:
    """The size of each inode, since installed packages are hard links to downloads."""
    sizes = {}
    for parent, _, files in os.walk(item):
        for name in files:
            try:
                status = os.lstat(os.path.join(parent, name))
            except FileNotFoundError:
                continue
            sizes[status.st_ino] = status.st_size
    return sizes


def size(cache: Cache) -> dict[str, object]:
    """Bytes by kind. What packages and downloads share counts for the packages."""
    seen: set[int] = set()
    sizes = dict.fromkeys(KINDS, 0)
    for kind in KINDS:
        for inodes in map(_file_sizes, cache.items(kind)):
            sizes[kind] += sum(length for inode, length in inodes.items() if inode not in seen)
            seen.update(inodes)
    counts = [
        len({entry.key for entry in entries_in(group) if entry.suffix == OBJECT})
        for group in cache.items(KERNELS)
    ]
    return {
        "bytes": sum(sizes.values()),
        "kinds": sizes,
        "groups": sum(map(bool, counts)),
        "kernels": sum(counts),
    }


def prune(cache: Cache, limit: int) -> dict[str, object]:
    """Removes what was used longest ago until the rest fits `limit`; a limit of 0 removes all."""
    items = sorted((item for kind in KINDS for item in cache.items(kind)), key=cache.last_use)
    inodes = {item: _file_sizes(item) for item in items}
    owners = Counter(inode for sizes in inodes.values() for inode in sizes)
    before = total = sum({i: n for sizes in inodes.values() for i, n in sizes.items()}.values())
    removed = in_use = 0
    while items and (total > limit or not limit):
        item = items.pop(0)
        if not remove_if_unused(cache, item):
            in_use += 1
            continue
        removed += 1
        owners.subtract(inodes[item].keys())
        total -= sum(length for inode, length in inodes[item].items() if not owners[inode])
        if item.parent.name == PACKAGES:
            # Its space is free only when the downloads go too. Other packages keep their links.
            items.sort(key=lambda other: other.parent.name != DOWNLOADS)
    if not cache.items(KERNELS):
        with contextlib.suppress(FileNotFoundError):
            cache.unchecked_note.unlink()
    shutil.rmtree(cache.root / "trash", ignore_errors=True)  # What a killed prune has left.
    return {"freed": before - total, "bytes": total, "removed": removed, "in_use": in_use}


def remove_if_unused(cache: Cache, item: Path) -> bool:
    guard, trash = cache.guard(item, shared=False), cache.root / "trash" / uuid.uuid4().hex
    if not guard.acquire(wait=False):
        return False
    try:
        # One rename, so that a killed prune leaves no half item that looks whole.
        trash.parent.mkdir(exist_ok=True)
        item.rename(trash)
    except FileNotFoundError:
        pass  # Another prune was quicker.
    except PermissionError:
        return False  # Windows moves no folder in which a file is open.
    finally:
        guard.release()
    shutil.rmtree(trash, ignore_errors=True)
    return True


def check_hashes(cache: Cache) -> dict[str, object]:
    """Removes every kernel and step whose bytes are not the ones that were stored."""
    checked = damaged = 0
    for group in (*cache.items(KERNELS), *cache.items(BINDINGS)):
        with cache.guard(group, shared=True):
            for entry in entries_in(group) if group.exists() else ():
                with contextlib.suppress(FileNotFoundError):  # A job has given it another key.
                    if hashing.of_file(group / entry.name) != entry.digest:
                        (group / entry.name).unlink()
                        damaged += 1
                    checked += entry.suffix == OBJECT
    return {"checked": checked, "damaged": damaged}
