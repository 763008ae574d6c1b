"""Packs on their way to other engines. fawheel sorts them by the plan's kernel group,
which is all that it can know before a job runs."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..system.files import write_atomically
from . import packs
from .group import CacheGroup, Entry, count_objects, entries_in, kernel_group_mark
from .layout import KERNELS, Cache

LARGEST_PACK = 1 << 30  # Before compression; a release takes no file of 2 GiB.


def note_units(groups: Mapping[Path, Mapping[str, str]]) -> None:
    """Leaves in each group, for its packs, the list of all kernels of a complete build. By it
    fawheel tells whether packs hold what a job asks for. `groups` has each kernel's selector,
    by the digits of its key that name its unit."""
    units: dict[str, dict[str, list[str]]] = {}
    for group, selectors in groups.items():
        for digits, selector in sorted(selectors.items()):
            units.setdefault(group.name, {}).setdefault(selector, []).append(digits)
    for group in groups:
        write_atomically(group / packs.UNITS, json.dumps(units, sort_keys=True).encode())


def write(group: Path, entries: Iterable[Entry], folder: Path) -> None:
    """Writes those of the entries that are sound as packs."""
    store, room = CacheGroup(group), 0
    batches: list[list[Entry]] = []
    for entry in sorted(entries):
        if (content := store.read(entry)) is None:
            continue
        if not batches or len(content) > room:
            batches.append([])
            room = LARGEST_PACK
        batches[-1].append(entry)
        room -= len(content)
    for number, batch in enumerate(batches):
        packs.write(group, batch, folder / f"{group.name}-{number}{packs.SUFFIX}")


def ship(cache: Cache, step_group: str, folder: Path) -> None:
    """Packs what this job has added. Steps get a folder of their own."""
    for group, added in list(cache.added.items()):
        if (entries := list(added)) and group.parent.name == KERNELS:
            place = folder if count_objects(entries) else folder / step_group
            place.mkdir(exist_ok=True)
            write(group, entries, place)


def gather(cache: Cache, known: Mapping[str, Iterable[str]], folder: Path) -> dict[str, object]:
    """Tells the entries that are here, and packs those that are not `known` into a folder for
    each kernel group."""
    has: dict[str, bool] = {}
    for kernel_group in known:
        (folder / kernel_group).mkdir()
        for group in cache.items(KERNELS):
            with cache.guard(group, shared=True):
                if kernel_group_mark(group, kernel_group).exists():
                    store = CacheGroup(group)
                    here = {
                        f"{group.name}/{name}": entry
                        for entry in entries_in(group)
                        for name in store.files(entry)
                    }
                    news = {here[name] for name in here.keys() - set(known[kernel_group])}
                    write(group, news, folder / kernel_group)
                    has.update(dict.fromkeys(here, True))
    return {"has": has}
