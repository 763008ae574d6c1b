"""A kernel in its group's store: finding its key, and storing only what a key covers."""

from __future__ import annotations

from dataclasses import dataclass

from ..cache import shipping
from ..cache.folder import KERNELS
from ..cache.store import Entry, Store
from ..context import Context
from . import misses
from .inputs import Inputs, UncacheableError
from .keys import Group
from .recipe import Compiled
from .units import Unit


class Shelf:
    """A group with its place in the cache."""

    def __init__(self, context: Context, group: Group) -> None:
        self.group = group
        self.store = Store(context.kernel_cache.use(KERNELS, group.name), group.maker)
        self.explainer = misses.Explainer(context.kernel_cache, group, self.store)
        self.store.describe(group.ingredients)
        self._context = context
        if context.job.kernel_group:
            shipping.note_forecast(self.store.folder, context.job.kernel_group)

    def note_new(self, entry: Entry) -> None:
        """So that it is sent to other machines."""
        self._context.compiled.setdefault(self.store.folder, []).append(entry)


@dataclass(eq=False)
class Kernel:
    """Its methods answer from the store's last refresh()."""

    unit: Unit
    shelf: Shelf
    rejection: str | None = None  # Once an unchecked entry has been checked: why it is not used.

    @property
    def forecast(self) -> str:
        return self.shelf.group.keys[self.unit]

    def key(self) -> str | None:
        """The checked key that holds for the files as they are now."""
        store, coverage, forecast = self.shelf.store, self.shelf.group.coverage, self.forecast
        keys = [key for key, read in store.checks(forecast) if coverage.key(forecast, read) == key]
        return next(filter(store.usable, keys), keys[0] if keys else None)

    def entry(self) -> Entry | None:
        key = self.key()
        return self.shelf.store.usable(key) if key else None

    def awaits_comparison(self) -> bool:
        key = self.key()
        return bool(key and self.shelf.store.awaits_comparison(key))

    def unchecked(self) -> list[Entry]:
        """The entries that were stored under the forecast alone."""
        entries = self.shelf.store.entries.get(self.forecast, [])
        return [] if not entries or self.shelf.store.is_checked(self.forecast) else entries

    def awaits_check(self) -> bool:
        return self.rejection is None and bool(self.unchecked()) and not self.key()

    def why_missed(self) -> str:
        return self.rejection or self.shelf.explainer.why(self.key(), self.forecast)

    def check(self, listing: Compiled) -> None:
        """Takes over the unchecked entries if their key covers what the compiler now lists."""
        store, entries = self.shelf.store, self.unchecked()
        self.rejection = ""
        try:
            inputs, key = self._inputs(listing)
        except UncacheableError:
            return  # Compiling it will say what is wrong.
        if inputs.extra:
            uncovered = self.shelf.group.coverage.beyond_forecast(inputs.encode())
            self.rejection = misses.UNCOVERED.format(uncovered)
            for entry in entries:
                store.remove(entry)
            return
        store.note_check(key, inputs.encode())
        for entry in entries:
            if inputs.all_of_torch and entry.maker != store.maker:
                continue
            if key == entry.key:
                self.shelf.note_new(entry)
            elif (content := store.read(entry)) is not None:
                self.shelf.note_new(store.add(key, content, entry.maker))
                store.remove(entry)

    def store(self, compiled: Compiled) -> Entry:
        store = self.shelf.store
        inputs, key = self._inputs(compiled)
        for entry in self.unchecked():  # The check would vouch for them too.
            if entry.key == key and entry.maker == store.maker:
                store.remove(entry)
        store.note_check(key, inputs.encode())
        entry = store.add(key, compiled.content)
        self.shelf.note_new(entry)
        return entry

    def _inputs(self, compiled: Compiled) -> tuple[Inputs, str]:
        if compiled.outcome.code or not set(compiled.listed) - {self.unit.source}:
            raise UncacheableError(f"{self.unit.compiler} does not list what it read")
        group = self.shelf.group
        inputs = group.coverage.inputs(self.unit.source, group.foreseen[self.unit], compiled.listed)
        key = group.coverage.key(self.forecast, inputs.encode())
        assert key
        return inputs, key
