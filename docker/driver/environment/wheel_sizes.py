"""What a wheel takes once unpacked, from the list at its end and without downloading the rest."""

from __future__ import annotations

import http.client
import io
import re
import urllib.request
import zipfile
from typing import IO, NamedTuple, cast
from urllib.parse import urlsplit

BLOCK = 4096  # What a file takes at least.
_FIRST_READ = 1 << 18  # Holds the whole list of most wheels.
_TIMEOUT = 60


class Unpacked(NamedTuple):
    size: int
    record: str  # The path of the wheel's RECORD, which with its CRC identifies the content.
    record_crc: int


class WholeFile(NamedTuple):
    """All that a server tells which sends no parts of files."""

    length: int


class _NoParts(Exception):
    """Its argument is the file's length, or 0."""


class _RemoteFile(io.RawIOBase):
    """The end of a file on a server, fetched backwards as far as it is read."""

    def __init__(self, url: str) -> None:
        self._url, self._position = url, 0
        self._tail, self._size = self._fetch(f"-{_FIRST_READ}")

    def _fetch(self, span: str) -> tuple[bytes, int]:
        headers = {"Range": f"bytes={span}", "User-Agent": "fawheel"}
        request = urllib.request.Request(self._url, headers=headers)
        with urllib.request.urlopen(request, timeout=_TIMEOUT) as response:
            total = re.search(r"/(\d+)$", response.headers.get("Content-Range", ""))
            if total:
                return response.read(), int(total[1])
            # A server may answer with all of a file that is shorter than the span.
            if len(content := response.read(_FIRST_READ + 1)) > _FIRST_READ:
                raise _NoParts(int(response.headers.get("Content-Length", 0)))
            return content, len(content)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("the file is too short")
        self._position = position
        return position

    def read(self, count: int = -1) -> bytes:
        if self._position < (start := self._size - len(self._tail)):
            self._tail = self._fetch(f"{self._position}-{start - 1}")[0] + self._tail
            start = self._position
        content = self._tail[self._position - start :][: count if count >= 0 else None]
        self._position += len(content)
        return content


def measure(location: str) -> Unpacked | WholeFile | None:
    """`location` is a URL or a path. None if nothing can be learned."""
    parts = urlsplit(location)
    path = urllib.request.url2pathname(parts.path) if parts.scheme == "file" else location
    try:
        remote = parts.scheme in ("http", "https")
        with zipfile.ZipFile(cast(IO[bytes], _RemoteFile(location)) if remote else path) as wheel:
            members = wheel.infolist()
    except _NoParts as whole:
        return WholeFile(whole.args[0]) if whole.args[0] else None
    except (
        OSError,
        ValueError,
        NotImplementedError,
        http.client.HTTPException,
        zipfile.BadZipFile,
    ):
        return None
    size = sum(-(-member.file_size // BLOCK) * BLOCK for member in members)
    records = (m for m in members if re.fullmatch(r"[^/]+\.dist-info/RECORD", m.filename))
    return next((Unpacked(size, record.filename, record.CRC) for record in records), None)
