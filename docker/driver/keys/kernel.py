"""A kernel in its group's store: finding its key, and storing only what a key covers."""

from __future__ import annotations

from dataclasses import dataclass

from ..cache import outgoing_packs
from ..cache.group import CacheGroup, Entry
from ..cache.layout import KERNELS
from ..compilers.kernel_command import Compiled
from ..compilers.units import Unit
from ..stages.context import Context
from . import miss_reasons
from .inputs import Inputs, UncacheableError
from .key_builder import GroupKeys


class Shelf:
    """A group with its place in the cache."""

    def __init__(self, context: Context, group: GroupKeys) -> None:
        self.group = group
        self.store = CacheGroup(context.kernel_cache.use(KERNELS, group.name), group.maker)
        self.explainer = miss_reasons.Explainer(context.kernel_cache, group, self.store)
        self.store.describe(group.ingredients)
        self._context = context
        if context.job.kernel_group:
            outgoing_packs.note_kernel_group(self.store.folder, context.job.kernel_group)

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
    def scan_key(self) -> str:
        return self.shelf.group.keys[self.unit]

    def key(self) -> str | None:
        """The checked key that holds for the files as they are now."""
        store, coverage, scan_key = self.shelf.store, self.shelf.group.coverage, self.scan_key
        keys = [key for key, read in store.checks(scan_key) if coverage.key(scan_key, read) == key]
        return next(filter(store.usable, keys), keys[0] if keys else None)

    def entry(self) -> Entry | None:
        key = self.key()
        return self.shelf.store.usable(key) if key else None

    def awaits_comparison(self) -> bool:
        key = self.key()
        return bool(key and self.shelf.store.awaits_comparison(key))

    def unchecked(self) -> list[Entry]:
        """The entries that were stored under the scan key alone."""
        entries = self.shelf.store.entries.get(self.scan_key, [])
        return [] if not entries or self.shelf.store.is_checked(self.scan_key) else entries

    def awaits_check(self) -> bool:
        return self.rejection is None and bool(self.unchecked()) and not self.key()

    def why_missed(self) -> str:
        return self.rejection or self.shelf.explainer.why(self.key(), self.scan_key)

    def check(self, listing: Compiled) -> None:
        """Takes over the unchecked entries if their key covers what the compiler now lists."""
        store, entries = self.shelf.store, self.unchecked()
        self.rejection = ""
        try:
            inputs, key = self._inputs(listing)
        except UncacheableError:
            return  # Compiling it will say what is wrong.
        if inputs.extra:
            uncovered = self.shelf.group.coverage.beyond_scan_key(inputs.encode())
            self.rejection = miss_reasons.UNCOVERED.format(uncovered)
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
        inputs = group.coverage.inputs(self.unit.source, group.scanned[self.unit], compiled.listed)
        key = group.coverage.key(self.scan_key, inputs.encode())
        assert key
        return inputs, key
