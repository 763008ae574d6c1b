"""The compiled kernels of one group.

An entry is the file KEY.MAKER.SHA256.o. The maker names the torch headers that it was compiled
with. Whether two makers may share is never recorded, only read off their entries: they may if
they compiled one key to the same bytes, and none to different bytes. So caches merge by copying
files, and if the entries of a comparison are lost, it is made again.

SHA256.inputs is a list of what a compiler read, and the empty KEY.SHA256.checked says that the key
covers that list. An entry without one is from release 0.1.0, and is checked before it is used.
The empty KEY.SHA256.sampled says that the object with this hash rests on a compared sample.
"""

from __future__ import annotations

import errno
import hashlib
import json
import os
import re
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from ..system.files import write_atomically
from ..system.locks import Lock

MANIFEST = "group.json"
NAME_PART = 12  # A key begins with this many digits that depend only on the unit's path.
INPUTS_NAME = re.compile(r"([0-9a-f]{64})\.inputs")
CHECK_NAME = re.compile(r"([0-9a-f]{44})\.([0-9a-f]{64})\.checked")
SAMPLED_NAME = re.compile(r"[0-9a-f]{44}\.[0-9a-f]{64}\.sampled")
OBJECT, STEP = "o", "step"
_ENTRY_NAME = re.compile(r"([0-9a-f]{44})\.([0-9a-f]{32})\.([0-9a-f]{64})\.(o|step)")


class Entry(NamedTuple):
    key: str
    maker: str
    digest: str
    suffix: str = OBJECT

    @staticmethod
    def parse(name: str) -> Entry | None:
        match = _ENTRY_NAME.fullmatch(name)
        return Entry(*match.groups()) if match else None

    @property
    def name(self) -> str:
        return f"{self.key}.{self.maker}.{self.digest}.{self.suffix}"

    @property
    def sampled_mark(self) -> str:
        return f"{self.key}.{self.digest}.sampled"


def entries_in(folder: Path) -> list[Entry]:
    return list(filter(None, map(Entry.parse, sorted(os.listdir(folder)))))


def count_objects(entries: Iterable[Entry]) -> int:
    return sum(entry.suffix == OBJECT for entry in entries)


def read_checked(path: Path, digest: str) -> bytes | None:
    """None if the file is gone or damaged."""
    try:
        content = path.read_bytes()
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.EIO):
            raise
        return None
    return content if hashlib.sha256(content).hexdigest() == digest else None


def read_manifest(folder: Path) -> dict[str, str]:
    """What went into the group's name, or nothing if that is lost."""
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes())["ingredients"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def kernel_group_mark(folder: Path, name: str) -> Path:
    """Exists if a job of the plan's kernel group `name` has used the cache group."""
    return folder / "forecasts" / name


def note_kernel_group(folder: Path, name: str) -> None:
    mark = kernel_group_mark(folder, name)
    mark.parent.mkdir(exist_ok=True)
    mark.touch()


def relate(entries: dict[str, list[Entry]], maker: str) -> tuple[set[str], set[str]]:
    """The makers that are shown to compile like `maker`, and those shown to differ."""
    pairs = [pair for same_key in entries.values() for pair in combinations(same_key, 2)]
    agreements = {frozenset((a.maker, b.maker)) for a, b in pairs if a.digest == b.digest}
    conflicts = {frozenset((a.maker, b.maker)) for a, b in pairs if a.digest != b.digest}

    def with_equals(makers: set[str]) -> set[str]:
        while more := {one for pair in agreements if pair & makers for one in pair} - makers:
            makers = makers | more
        return makers

    alike = with_equals({maker})
    different = with_equals({one for pair in conflicts if pair & alike for one in pair - alike})
    if any(len(pair) == 2 and pair <= alike for pair in conflicts):
        return {maker}, (alike | different) - {maker}
    return alike, different


class CacheGroup:
    """A group as one maker sees it. Queries answer from the last refresh()."""

    def __init__(self, folder: Path, maker: str = "", added: list[Entry] | None = None) -> None:
        self.added = [] if added is None else added  # What other machines may lack.
        self.folder = folder
        self.maker = maker
        self.takes_sampled = True
        self.entries: dict[str, list[Entry]] = {}
        self.alike, self.different = relate({}, maker)
        self._listed: set[str] = set()
        self._checks: dict[str, set[tuple[str, ...]]] = {}  # Key and list, by NAME_PART.
        self._inputs: dict[str, bytes] = {}
        self.refresh()

    def refresh(self) -> None:
        """Reads only what has changed, since a group may have thousands of entries."""
        listed = set(os.listdir(self.folder))
        changed = list(filter(None, map(Entry.parse, listed ^ self._listed)))
        for match in filter(None, map(CHECK_NAME.fullmatch, listed - self._listed)):
            self._checks.setdefault(match[1][:NAME_PART], set()).add(match.groups())
        self._listed = listed
        for entry in changed:
            if same_key := sorted({entry}.symmetric_difference(self.entries.pop(entry.key, ()))):
                self.entries[entry.key] = same_key
        if changed:
            contested = {key: found for key, found in self.entries.items() if len(found) > 1}
            self.alike, self.different = relate(contested, self.maker)

    def describe(self, ingredients: dict[str, str]) -> None:
        if read_manifest(self.folder) != ingredients:
            document = json.dumps({"ingredients": ingredients}, sort_keys=True)
            write_atomically(self.folder / MANIFEST, document.encode())

    def checks(self, key: str) -> list[tuple[str, bytes]]:
        """Every checked key of this key's unit, with the list that it covers."""
        found = sorted(self._checks.get(key[:NAME_PART], ()))
        return [(one, inputs) for one, digest in found if (inputs := self._read_inputs(digest))]

    def is_checked(self, key: str) -> bool:
        return any(one == key for one, _ in self.checks(key))

    def note_check(self, key: str, inputs: bytes) -> None:
        """Comes before add(), so that no new entry is ever without its check."""
        digest = hashlib.sha256(inputs).hexdigest()
        if self._read_inputs(digest) is None:
            write_atomically(self.folder / f"{digest}.inputs", inputs)
        (self.folder / f"{key}.{digest}.checked").touch()

    def files(self, entry: Entry) -> list[str]:
        """The names of all that belongs to the entry; its own comes last."""
        names = []
        for key, digest in sorted(self._checks.get(entry.key[:NAME_PART], ())):
            if key == entry.key and self._read_inputs(digest):
                names += [f"{digest}.inputs", f"{key}.{digest}.checked"]
        names += [entry.sampled_mark] if self.is_sampled(entry) else []
        return [*names, entry.name]

    def _read_inputs(self, digest: str) -> bytes | None:
        if digest not in self._inputs and (content := self._read(f"{digest}.inputs", digest)):
            self._inputs[digest] = content
        return self._inputs.get(digest)

    def usable(self, key: str) -> Entry | None:
        alike = (one for one in self.entries.get(key, ()) if one.maker in self.alike)
        best = min(alike, key=self.is_sampled, default=None)
        return best if best and (self.takes_sampled or not self.is_sampled(best)) else None

    def is_sampled(self, entry: Entry) -> bool:
        return entry.sampled_mark in self._listed

    def awaits_comparison(self, key: str) -> bool:
        """Whether the key is cached, but only by makers not yet compared with this one."""
        makers = {entry.maker for entry in self.entries.get(key, ())}
        return not makers & self.alike and bool(makers - self.different)

    def lock(self, name: str) -> Lock:
        return Lock(self.folder / "locks" / name)

    def read(self, entry: Entry) -> bytes | None:
        """The object; or None if it is gone or damaged, after removing it."""
        if (content := self._read(entry.name, entry.digest)) is None:
            self.remove(entry)
        return content

    def _read(self, name: str, digest: str) -> bytes | None:
        return read_checked(self.folder / name, digest)

    def remove(self, entry: Entry) -> None:
        (self.folder / entry.name).unlink(missing_ok=True)
        self.refresh()

    def add(self, key: str, content: bytes, maker: str = "", *, sampled: bool = False) -> Entry:
        entry = Entry(key, maker or self.maker, hashlib.sha256(content).hexdigest())
        if not sampled:
            (self.folder / entry.sampled_mark).unlink(missing_ok=True)
        elif entry.digest not in {one.digest for one in self.entries.get(key, ())}:
            (self.folder / entry.sampled_mark).touch()
        write_atomically(self.folder / entry.name, content)
        self.added.append(entry)
        return entry
