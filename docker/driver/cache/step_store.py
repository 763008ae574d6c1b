"""The outputs of compiler steps, as the entries of a group. Any thread may call it.

An entry is the file KEY.MAKER.SHA256.step, a zip of what the step made. The first digits of KEY
name the step of one unit, so its results under other keys can be listed.
"""

from __future__ import annotations

import hashlib
import io
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from ..system import hashing
from ..system.files import write_atomically
from ..system.locks import Lock
from .group import NAME_PART, STEP, Entry, read_checked

NO_MAKER = "0" * 32


def step_key(family: object, details: object) -> str:
    """Keys of one `family` begin alike."""
    return hashing.of_value(family)[:NAME_PART] + hashing.of_value([family, details])[:32]


class StepStore:
    def __init__(self, folder: Path, added: list[Entry]) -> None:
        self.folder = folder
        self._added = added

    def entries(self, start: str) -> list[Entry]:
        """Those whose keys begin so."""
        names = sorted(name for name in os.listdir(self.folder) if name.startswith(start))
        return list(filter(None, map(Entry.parse, names)))

    def read(self, entry: Entry) -> dict[str, bytes] | None:
        """Its files; or None if it is gone or damaged, after removing it."""
        content = read_checked(self.folder / entry.name, entry.digest)
        try:
            with zipfile.ZipFile(io.BytesIO(content or b"")) as archive:
                return {name: archive.read(name) for name in archive.namelist()}
        except (zipfile.BadZipFile, zlib.error):
            self.remove(entry)
            return None

    def find(self, key: str) -> dict[str, bytes] | None:
        return next(filter(None, map(self.read, self.entries(key))), None)

    def add(
        self, key: str, files: Mapping[str, bytes], maker: str = NO_MAKER, level: int = 1
    ) -> None:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, content in files.items():
                info = zipfile.ZipInfo(name)
                info.create_system = 3  # The same bytes on every system.
                archive.writestr(info, content, zipfile.ZIP_DEFLATED, level)
        entry = Entry(key, maker, hashlib.sha256(buffer.getvalue()).hexdigest(), STEP)
        write_atomically(self.folder / entry.name, buffer.getvalue())
        self._added.append(entry)

    def remove(self, entry: Entry) -> None:
        (self.folder / entry.name).unlink(missing_ok=True)

    def note(self, *statement: object) -> None:
        """Keeps what a comparison has shown. Notes only add up, so caches merge by copying."""
        self.add(step_key("note", statement), {})

    def has_note(self, *statement: object) -> bool:
        return bool(self.entries(step_key("note", statement)))

    def lock(self, name: str) -> Lock:
        return Lock(self.folder / "locks" / name)
