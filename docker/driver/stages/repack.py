"""Writing a wheel whose bytes depend only on its content, compressing each member only once."""

from __future__ import annotations

import base64
import csv
import io
import shutil
import stat
import time
import zipfile
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ..system import hashing
from ..system.files import FIXED_TIME
from .deflate import Deflater, pieces


class Member(NamedTuple):
    name: str
    digest: str
    size: int
    executable: bool


@dataclass(frozen=True)
class Packed:
    path: Path
    members: list[Member]


def repack(raw: Path, folder: Path, deflater: Deflater, like: Packed | None = None) -> Packed:
    """Writes `raw` into `folder`. Leading members that `like` has too are copied from it."""
    target = folder / raw.name
    with zipfile.ZipFile(raw) as source:
        record = next(name for name in source.namelist() if name.endswith(".dist-info/RECORD"))
        infos = [i for i in source.infolist() if not i.is_dir() and i.filename != record]
        members = sorted((_describe(source, info) for info in infos), key=_place)
        pairs = zip(members, like.members if like else ())
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        with _open_after(target, like, shared) as wheel:
            for member in members[shared:]:
                info = _header(member.name, member.executable)
                info.file_size = member.size
                with source.open(member.name) as reader, wheel.open(info, "w") as writer:
                    if member.name.endswith((".so", ".pyd")):
                        vars(writer)["_compressor"] = deflater  # zipfile offers no other way.
                    writer.writelines(pieces(reader))
            wheel.writestr(_header(record, False), _record(members, record))
    return Packed(target, members)


def _describe(source: zipfile.ZipFile, info: zipfile.ZipInfo) -> Member:
    with source.open(info) as stream:
        digest = hashing.of_stream(stream)
    executable = bool(info.external_attr >> 16 & 0o100) or info.filename.endswith(".so")
    return Member(info.filename, digest, info.file_size, executable)


def _place(member: Member) -> tuple[bool, bool, str]:
    """What a repair adds or changes comes last, so that twins begin alike."""
    top = member.name.partition("/")[0]
    return top.endswith(".dist-info"), top.endswith(".libs"), member.name


def _open_after(target: Path, like: Packed | None, count: int) -> zipfile.ZipFile:
    """A zip for writing that already holds the first `count` members of `like`."""
    if not like:
        return zipfile.ZipFile(target, "w")
    shutil.copyfile(like.path, target)
    wheel = zipfile.ZipFile(target, "a")
    # zipfile cannot drop members, but it appends at start_dir and lists only filelist.
    wheel.start_dir = wheel.filelist[count].header_offset
    del wheel.filelist[count:]
    wheel.NameToInfo = {info.filename: info for info in wheel.filelist}
    return wheel


def _header(name: str, executable: bool) -> zipfile.ZipInfo:
    info = zipfile.ZipInfo(name, time.gmtime(FIXED_TIME)[:6])
    info.compress_type = zipfile.ZIP_DEFLATED
    info.create_system = 3  # Unix, so that the mode counts.
    info.external_attr = (stat.S_IFREG | (0o755 if executable else 0o644)) << 16
    return info


def _record(members: list[Member], own_name: str) -> str:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for member in members:
        digest = base64.urlsafe_b64encode(bytes.fromhex(member.digest)).rstrip(b"=").decode()
        rows.writerow([member.name, f"sha256={digest}", member.size])
    rows.writerow([own_name, "", ""])
    return text.getvalue()
