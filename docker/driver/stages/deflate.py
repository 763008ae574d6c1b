"""Compressing a large extension in pieces, so that wheels with the same GPU code share the work."""

from __future__ import annotations

import hashlib
import re
import zlib
from collections.abc import Iterator
from typing import IO

from ..cache.step_store import StepStore, step_key

# Each kernel file's GPU code begins with one of these, wherever the linker has put it.
_GPU_CODE = re.compile(rb"\x50\xed\x55\xba|__CLANG_OFFLOAD_BUNDLE__|CCOB")
_SMALLEST, _LARGEST = 1 << 16, 1 << 24


def pieces(stream: IO[bytes]) -> Iterator[bytes]:
    block, start = b"", 0
    while True:
        if len(block) - start < _LARGEST and (more := stream.read(2 * _LARGEST)):
            block, start = block[start:] + more, 0
        if start >= len(block):
            return
        found = _GPU_CODE.search(block, start + _SMALLEST, start + _LARGEST)
        end = found.start() if found else start + _LARGEST
        yield block[start:end]
        start = end


class Deflater:
    """Has the methods of zlib's compressor. Each call of compress() stands by itself."""

    def __init__(self, store: StepStore) -> None:
        self._store = store

    def compress(self, piece: bytes) -> bytes:
        key = step_key(hashlib.sha256(piece).hexdigest(), zlib.ZLIB_RUNTIME_VERSION)
        if files := self._store.find(key):
            return files["deflated"]
        compressor = zlib.compressobj(wbits=-zlib.MAX_WBITS)
        deflated = compressor.compress(piece) + compressor.flush(zlib.Z_FULL_FLUSH)
        self._store.add(key, {"deflated": deflated}, level=0)
        return deflated

    def flush(self) -> bytes:
        return zlib.compressobj(wbits=-zlib.MAX_WBITS).flush()
