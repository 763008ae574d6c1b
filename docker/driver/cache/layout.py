"""The layout of a cache: ROOT/v1/KIND/NAME is an item, which is used and evicted as a whole."""

from __future__ import annotations

import os
from pathlib import Path

from .. import system
from ..system.locks import Lock
from .group import CacheGroup, Entry
from .step_store import StepStore

FORMAT = 1
KERNELS = "kernels"  # One item for each cache group, and for each group of steps.
BINDINGS = "bindings"  # And compressed pieces of wheels. Neither is worth a place in a pack.
PACKAGES = "packages"  # Installed Pythons, torches, toolkits and tools.
DOWNLOADS = "downloads"  # uv's own cache; PACKAGES are hard links into it.
NOTES = "notes"  # Timings and measurements of torch: small, and cheap to lose.
KINDS = (KERNELS, BINDINGS, PACKAGES, DOWNLOADS, NOTES)


class Cache:
    def __init__(self, root: Path) -> None:
        self.root = system.deep_path(root) / f"v{FORMAT}"
        # Exists while kernels may be here that came in a pack whose signature nobody checked.
        self.unchecked_note = self.root / "unchecked-packs"
        self.grew = False
        self.added: dict[Path, list[Entry]] = {}  # By the folder of each group.
        self._in_use: dict[Path, Lock] = {}

    def use(self, kind: str, name: str) -> Path:
        """The item's folder, made if need be, and safe from eviction until close()."""
        item = self.root / kind / name
        if item not in self._in_use:
            lock = self._in_use[item] = self.guard(item, shared=True)
            lock.acquire()
            os.utime(lock.path)
            item.mkdir(parents=True, exist_ok=True)
        return item

    def group(self, name: str, maker: str) -> CacheGroup:
        folder = self.use(KERNELS, name)
        return CacheGroup(folder, maker, self.added.setdefault(folder, []))

    def steps(self, kind: str, name: str) -> StepStore:
        folder = self.use(kind, name)
        return StepStore(folder, self.added.setdefault(folder, []))

    def used(self, kind: str) -> list[Path]:
        return [item for item in self._in_use if item.parent.name == kind]

    def items(self, kind: str) -> list[Path]:
        return sorted((self.root / kind).glob("*"))

    def guard(self, item: Path, *, shared: bool) -> Lock:
        """Users of an item share this lock. Its file's time is the item's last use."""
        return Lock(self.root / "locks" / f"{item.parent.name}.{item.name}", shared=shared)

    def last_use(self, item: Path) -> float:
        try:
            return self.guard(item, shared=True).path.stat().st_mtime
        except FileNotFoundError:
            return 0

    def close(self) -> None:
        while self._in_use:
            _, lock = self._in_use.popitem()
            os.utime(lock.path)
            lock.release()
