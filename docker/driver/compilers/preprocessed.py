"""What a preprocessor's output tells: the files that it read, and the text that each gave."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable

_MARKER = re.compile(rb'\n# (\d+) "((?:[^"\\\n]+(?=["\\])|\\.)*)"( 1\b)?[^\n]*')
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")


def _path(written: bytes) -> str:
    def plain(escape: re.Match[bytes]) -> bytes:
        return bytes([int(escape[1], 8)]) if len(escape[1]) > 1 else escape[1]

    return os.fsdecode(_ESCAPE.sub(plain, written))


class Preprocessed:
    def __init__(self, text: bytes) -> None:
        # For each line marker: its line, its file, whether it enters that file, and the text after.
        parts = _MARKER.split(b"\n" + text)
        self._pieces = list(zip(parts[1::4], parts[2::4], parts[3::4], parts[4::4]))

    def included(self) -> set[str]:
        names = {name for _, name, enters, _ in self._pieces if enters}
        return {_path(name) for name in names if not name.startswith(b"<")}

    def digests(self, wanted: Callable[[str], bool]) -> dict[str, str]:
        """Of the text of each wanted file, with its line numbers."""
        names = {name for _, name, _, _ in self._pieces}
        texts: dict[bytes, list[bytes]] = {name: [] for name in names if wanted(_path(name))}
        for line, name, _, text in self._pieces:
            if name in texts and text.strip():
                texts[name] += [line, text.rstrip()]
        return {
            _path(name): hashlib.sha256(b"\0".join(text)).hexdigest()[:32]
            for name, text in texts.items()
            if text
        }
