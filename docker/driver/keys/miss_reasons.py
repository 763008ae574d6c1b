"""Saying why a kernel was not in the cache."""

from __future__ import annotations

import re
import shlex

from ..cache.group import MANIFEST, NAME_PART, CacheGroup, entries_in, read_manifest
from ..cache.layout import KERNELS, Cache
from .key_builder import GroupKeys

FIRST_TIME = "not compiled before"
DAMAGED = "its cache entry was damaged"
SAMPLED = "its cached object rests on a sample"
COMPARISON = "compared with another torch's"
TORCH_DIFFERS = "this torch compiles it differently"
UNCOVERED = "its cache entry did not cover {}"
_GROUPS_TO_CONSIDER = 40


class Explainer:
    """Explains by the cache as it was before the job added to it."""

    def __init__(self, cache: Cache, keys: GroupKeys, group: CacheGroup) -> None:
        self._group = group
        self._keys = keys
        self._cached = set(group.entries)
        self._names = {key[:NAME_PART] for key in group.entries}
        self._others = [] if group.entries else _other_groups(cache, keys)

    def why(self, key: str | None, scan_key: str) -> str:
        """`key` is None if no checked key of the unit holds now."""
        if key is None:
            for _, inputs in self._group.checks(scan_key):
                if change := self._keys.coverage.beyond_scan_key(inputs):
                    return f"its source or {change} changed"
            key = scan_key
        if any(entry.maker in self._group.different for entry in self._group.entries.get(key, ())):
            return TORCH_DIFFERS
        if not self._group.takes_sampled and any(
            map(self._group.is_sampled, self._group.entries.get(key, ()))
        ):
            return SAMPLED
        if key in self._cached:
            return DAMAGED
        if key[:NAME_PART] in self._names:
            return "its source changed"
        # One build has a group for each set of flags, and those explain nothing of each other.
        had_it = (changes for changes, names in self._others if key[:NAME_PART] in names)
        changes: list[str] = min(had_it, key=len, default=[])
        more = f"; and {len(changes) - 2} more changes" if len(changes) > 2 else ""
        return "; ".join(changes[:2]) + more or FIRST_TIME


def _other_groups(cache: Cache, keys: GroupKeys) -> list[tuple[list[str], set[str]]]:
    """For each recent group of this project: what differs from it, and the units that it has."""
    described = (folder for folder in cache.items(KERNELS) if (folder / MANIFEST).exists())
    others = [folder for folder in described if folder.name != keys.name]
    recent = sorted(others, key=cache.last_use, reverse=True)[:_GROUPS_TO_CONSIDER]
    new = keys.ingredients
    return [
        (differences(old, new), {entry.key[:NAME_PART] for entry in entries_in(folder)})
        for folder in recent
        if _related(old := read_manifest(folder), new)
    ]


def _related(old: dict[str, str], new: dict[str, str]) -> bool:
    """Between the groups of two different projects, a list of changes explains nothing."""
    modules = {tuple(re.findall(r"EXTENSION_NAME=\w+", one.get("flags", ""))) for one in (old, new)}
    return len(modules) == 1 and 2 * len(old.keys() & new.keys()) >= max(len(old), len(new))


def differences(old: dict[str, str], new: dict[str, str]) -> list[str]:
    changes: list[str] = []
    for name in sorted({name for name, _ in old.items() ^ new.items()}):
        if name == "flags":
            changes.insert(0, _flag_change(shlex.split(old.get(name, "")), shlex.split(new[name])))
        elif name != "torch":
            verb = "is new" if name not in old else "changed" if name in new else "is gone"
            changes.append(f"{name} {verb}")
    # Other flags or compilers give another ABI probe too, so torch is to blame only by itself.
    if not changes and old != new:
        return ["torch differs in what the kernels use of it"]
    return changes


def _flag_change(old: list[str], new: list[str]) -> str:
    added = [f"now {flag}" for flag in new if flag not in old]
    removed = [f"no longer {flag}" for flag in old if flag not in new]
    return f"flags changed ({', '.join([*added[:2], *removed[:2]]) or 'their order'})"
