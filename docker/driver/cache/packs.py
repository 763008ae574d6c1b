"""Packs: the kernels of one group as a file, for moving them between caches.

A pack is a gzipped tar of pack.json, which has the format, the group, its ingredients and the
number of objects, and then those under their names in the cache. Format 2 adds, before each
object, the files that say how it was made; and packs of steps.
"""

from __future__ import annotations

import contextlib
import gzip
import hashlib
import io
import json
import re
import tarfile
import zlib
from collections.abc import Iterable
from pathlib import Path

from ..system import hashing, log
from ..system.errors import JobError
from ..system.files import replacing, write_atomically
from .group import (
    CHECK_NAME,
    INPUTS_NAME,
    OBJECT,
    SAMPLED_NAME,
    CacheGroup,
    Entry,
    count_objects,
    entries_in,
    read_manifest,
)
from .layout import KERNELS, Cache

FORMAT = 2
SUFFIX = ".fawpack"
UNITS = "units.json"  # In a group; becomes `units` in its packs.
LARGEST_MEMBER = 1 << 30
_BAD_JSON = (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError)
# tarfile lets the last four out when it parses extended headers.
_DAMAGE = (
    tarfile.TarError,
    EOFError,
    gzip.BadGzipFile,
    zlib.error,
    ValueError,
    IndexError,
    OverflowError,
    RecursionError,
)


def _add(tar: tarfile.TarFile, name: str, content: bytes) -> None:
    info = tarfile.TarInfo(name)
    info.size = len(content)
    tar.addfile(info, io.BytesIO(content))


def export(cache: Cache, groups: Iterable[Path], folder: Path) -> dict[str, object]:
    """Writes a pack for each group that has entries. The same entries give the same bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    packs = []
    for group in groups:
        with cache.guard(group, shared=True):
            if group.exists() and (pack := _export_group(group, folder)):
                packs.append(pack)
    return {"packs": packs}


def _export_group(group: Path, folder: Path) -> dict[str, object] | None:
    store = CacheGroup(group)
    entries = [entry for entry in entries_in(group) if store.read(entry) is not None]
    if not entries:
        return None
    path = folder / f"{'kernels' if count_objects(entries) else 'steps'}-{group.name}{SUFFIX}"
    counts = _counts(write(group, entries, path))
    return {"name": path.name, **counts, "sha256": hashing.of_file(path)}


def _counts(entries: list[Entry]) -> dict[str, int]:
    return {"kernels": count_objects(entries), "steps": len(entries) - count_objects(entries)}


def write(group: Path, entries: list[Entry], path: Path) -> list[Entry]:
    """Leaves out what another job removes meanwhile, and returns the entries that it wrote."""
    try:
        _write(group, entries, path)
    except FileNotFoundError:
        left = [entry for entry in entries if (group / entry.name).exists()]
        if left == entries:
            raise
        return write(group, left, path)
    return entries


def _write(group: Path, entries: list[Entry], path: Path) -> None:
    header = {
        "format": FORMAT,
        "group": group.name,
        "entries": _counts(entries)["kernels"],
        "steps": _counts(entries)["steps"],
        "ingredients": read_manifest(group),
    }
    with contextlib.suppress(FileNotFoundError, ValueError):
        header["units"] = json.loads((group / UNITS).read_bytes())
    store = CacheGroup(group)
    names = dict.fromkeys(name for entry in entries for name in store.files(entry))
    with replacing(path) as partial, partial.open("wb") as file:
        stream = gzip.GzipFile("", "wb", 3, file, mtime=0)
        with stream, tarfile.open(fileobj=stream, mode="w|") as tar:
            _add(tar, "pack.json", json.dumps(header, sort_keys=True).encode())
            for name in names:
                _add(tar, name, (group / name).read_bytes())


def import_all(cache: Cache, paths: Iterable[Path]) -> list[dict[str, object]]:
    """Goes on after a bad pack. Its sound entries up to the fault are kept."""
    results: list[dict[str, object]] = []
    for path in paths:
        counts = {"added": 0, "present": 0, "steps": 0}
        problem = None
        try:
            _import(cache, path, counts)
        except JobError as error:
            problem = str(error)
        except _DAMAGE as error:
            problem = f"it is cut short, damaged or no pack ({error})"
        found = "{added} kernels added, {present} already there, and {steps} steps"
        outcome = problem or found.format_map(counts)
        log.write(f"{path.name}: {outcome}")
        results.append({"name": path.name, **counts, "error": problem})
    return results


def _read(tar: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    stream = tar.extractfile(member) if member.isreg() and member.size <= LARGEST_MEMBER else None
    if not stream:
        raise JobError(f"'{member.name}' is not a regular file of at most 1 GiB")
    return stream.read()


def _read_header(tar: tarfile.TarFile) -> tuple[str, int, dict[str, str], object]:
    first = tar.next()
    if not first or first.name != "pack.json":
        raise JobError("it is no pack: it does not begin with pack.json")
    try:
        header = json.loads(_read(tar, first))
        if header["format"] not in (1, FORMAT):
            raise JobError(f"it has format {header['format']}; a newer fawheel can read it")
        if not re.fullmatch(r"[0-9a-f]{32}", header["group"]):
            raise ValueError("the group's name is not valid")
        ingredients = {name: str(value) for name, value in header["ingredients"].items()}
        count = int(header["entries"]) + int(header.get("steps", 0))
        return header["group"], count, ingredients, header.get("units")
    except _BAD_JSON as error:
        raise JobError(f"its pack.json is damaged ({error})") from error


def _is_sound(name: str, content: bytes) -> bool:
    digest = hashlib.sha256(content).hexdigest()
    if entry := Entry.parse(name):
        return entry.digest == digest
    if inputs := INPUTS_NAME.fullmatch(name):
        return inputs[1] == digest
    return bool(CHECK_NAME.fullmatch(name) or SAMPLED_NAME.fullmatch(name)) and not content


def _import(cache: Cache, path: Path, counts: dict[str, int]) -> None:
    with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        group, expected, ingredients, units = _read_header(tar)
        folder = cache.use(KERNELS, group)
        if not read_manifest(folder):
            CacheGroup(folder).describe(ingredients)
        if units and not (folder / UNITS).exists():
            write_atomically(folder / UNITS, json.dumps(units).encode())
        while member := tar.next():
            content = _read(tar, member)
            if not _is_sound(member.name, content):
                raise JobError(f"its member '{member.name[:44]}' is damaged")
            known = (folder / member.name).exists()
            write_atomically(folder / member.name, content)
            if entry := Entry.parse(member.name):
                counts["steps" if entry.suffix != OBJECT else "present" if known else "added"] += 1
            cache.grew = True
    if sum(counts.values()) != expected:
        raise JobError(f"it is cut short: {sum(counts.values())} of {expected} entries are there")
