"""Packs on their way to other engines. fawheel sorts them by the plan's forecast of their group,
which is all that it can know before a job runs."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from . import packs
from .folder import KERNELS, Cache, write_atomically
from .store import Entry, Store, entries_in

LARGEST_PACK = 1 << 30  # Before compression; a release takes no file of 2 GiB.


def _mark(group: Path, forecast: str) -> Path:
    return group / "forecasts" / forecast


def note_forecast(group: Path, forecast: str) -> None:
    mark = _mark(group, forecast)
    mark.parent.mkdir(exist_ok=True)
    mark.touch()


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


def ship(group: Path, entries: Iterable[Entry], folder: Path) -> None:
    """Writes those of the entries that are sound as packs."""
    store, room = Store(group, ""), 0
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


def gather(cache: Cache, known: Mapping[str, Iterable[str]], folder: Path) -> dict[str, object]:
    """Tells the entries that are here, and ships those that are not `known` into a folder for
    each forecast."""
    has: dict[str, bool] = {}
    for forecast in known:
        (folder / forecast).mkdir()
        for group in cache.items(KERNELS):
            with cache.guard(group, shared=True):
                if _mark(group, forecast).exists():
                    store = Store(group, "")
                    here = {
                        f"{group.name}/{name}": entry
                        for entry in entries_in(group)
                        for name in store.files(entry)
                    }
                    news = {here[name] for name in here.keys() - set(known[forecast])}
                    ship(group, news, folder / forecast)
                    has.update(dict.fromkeys(here, True))
    return {"has": has}
