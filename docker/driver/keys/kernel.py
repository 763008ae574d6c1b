"""A kernel in its cache group: finding its key, and storing only what a key covers."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from ..cache.group import CacheGroup, Entry, note_kernel_group
from ..cache.layout import KERNELS, Cache
from ..cache.step_store import StepStore
from ..compilers.kernel_command import Compiled
from ..compilers.units import Unit
from ..protocol import events
from ..protocol.job import Job
from ..system import hashing
from . import miss_reasons
from .inputs import Inputs, UncacheableError
from .key_builder import GroupKeys

_SAMPLES_MISLED = "a sample did not hold"


@dataclass(eq=False)
class Kernel:
    """Its methods answer from the cache group's last refresh()."""

    unit: Unit
    keys: GroupKeys
    group: CacheGroup
    steps: StepStore
    explainer: miss_reasons.Explainer
    rejection: str | None = None  # Once an unchecked entry has been checked: why it is not used.

    @property
    def scan_key(self) -> str:
        return self.keys.scan_keys[self.unit]

    def key(self) -> str | None:
        """The checked key that holds for the files as they are now."""
        group, coverage, scan_key = self.group, self.keys.coverage, self.scan_key
        keys = [key for key, read in group.checks(scan_key) if coverage.key(scan_key, read) == key]
        return next(filter(group.usable, keys), keys[0] if keys else None)

    def entry(self) -> Entry | None:
        key = self.key()
        return self.group.usable(key) if key else None

    def awaits_comparison(self) -> bool:
        key = self.key()
        return bool(key and self.group.awaits_comparison(key))

    def unchecked(self) -> list[Entry]:
        """The entries that were stored under the scan key alone."""
        entries = self.group.entries.get(self.scan_key, [])
        return [] if not entries or self.group.is_checked(self.scan_key) else entries

    def awaits_check(self) -> bool:
        return self.rejection is None and bool(self.unchecked()) and not self.key()

    def why_missed(self) -> str:
        return self.rejection or self.explainer.why(self.key(), self.scan_key)

    def check(self, listing: Compiled) -> None:
        """Takes over the unchecked entries if their key covers what the compiler now lists."""
        group, entries = self.group, self.unchecked()
        self.rejection = ""
        try:
            inputs, key = self._inputs(listing)
        except UncacheableError:
            return  # Compiling it will say what is wrong.
        if inputs.extra:
            uncovered = self.keys.coverage.beyond_scan_key(inputs.encode())
            self.rejection = miss_reasons.UNCOVERED.format(uncovered)
            for entry in entries:
                group.remove(entry)
            return
        group.note_check(key, inputs.encode())
        for entry in entries:
            if inputs.all_of_torch and entry.maker != group.maker:
                continue
            if key == entry.key:
                group.added.append(entry)
            elif (content := group.read(entry)) is not None:
                group.add(key, content, entry.maker)
                group.remove(entry)

    def check_sampled(self, key: str, compiled: Compiled) -> None:
        """Ends sampling for good if it has given this kernel other bytes than a real compile."""
        group, digest = self.group, hashlib.sha256(compiled.content).hexdigest()
        sampled = (one for one in group.entries.get(key, ()) if group.is_sampled(one))
        wrong = any(one.maker == group.maker and one.digest != digest for one in sampled)
        if wrong and not compiled.sampled:
            self.steps.note(_SAMPLES_MISLED)
            group.takes_sampled = False
            events.warn(
                f"a sample did not hold for {self.unit.name}, so this cache derives no more; "
                "build its wheels again with --force, and please report this to fawheel"
            )

    def store(self, compiled: Compiled) -> None:
        group = self.group
        inputs, key = self._inputs(compiled)
        self.check_sampled(key, compiled)
        for entry in self.unchecked():  # The check would vouch for them too.
            if entry.key == key and entry.maker == group.maker:
                group.remove(entry)
        group.note_check(key, inputs.encode())
        group.add(key, compiled.content, sampled=compiled.sampled)

    def _inputs(self, compiled: Compiled) -> tuple[Inputs, str]:
        if compiled.outcome.code or not set(compiled.listed) - {self.unit.source}:
            raise UncacheableError(f"{self.unit.compiler} does not list what it read")
        keys = self.keys
        inputs = keys.coverage.inputs(self.unit.source, keys.scanned[self.unit], compiled.listed)
        key = keys.coverage.key(self.scan_key, inputs.encode())
        assert key
        return inputs, key


def open_kernels(
    keys: GroupKeys, units: Iterable[Unit], cache: Cache, job: Job, *, sampled: bool
) -> list[Kernel]:
    """Without `sampled`, no object is used that rests on a sample."""
    group = cache.group(keys.name, keys.maker)
    steps = cache.steps(KERNELS, hashing.of_value(keys.step_ingredients)[:32])
    group.takes_sampled = sampled and not steps.has_note(_SAMPLES_MISLED)
    explainer = miss_reasons.Explainer(cache, keys, group)
    group.describe(keys.ingredients)
    for folder, name in ((group.folder, job.kernel_group), (steps.folder, job.step_group)):
        if name:
            note_kernel_group(folder, name)
    return [Kernel(unit, keys, group, steps, explainer) for unit in units]
