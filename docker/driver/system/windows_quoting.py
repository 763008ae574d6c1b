"""Command lines as Windows programs read them. Nothing here needs Windows."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterable

# Backslashes matter only before a quote.
_PIECE = re.compile(r'(\\*)"|([ \t]+)|\\+|[^\\" \t]+')


def quote(word: str) -> str:
    return join([word])


def join(words: Iterable[str]) -> str:
    return subprocess.list2cmdline(words)


def split(line: str) -> list[str]:
    """By the rules of the C runtime."""
    words: list[str] = []
    in_word = quoted = False
    closed_at = -1
    for piece in _PIECE.finditer(line):
        if piece[2] and not quoted:
            in_word = False
            continue
        if not in_word:
            words.append("")
            in_word = True
        if piece[1] is None:
            words[-1] += piece[0]
            continue
        backslashes, escaped = divmod(len(piece[1]), 2)
        doubled = not piece[1] and piece.start() == closed_at  # "" inside quotes is one quote.
        words[-1] += "\\" * backslashes + '"' * (escaped or doubled)
        if not escaped:
            quoted = not quoted
            closed_at = -1 if quoted else piece.end()
    return words


def split_command(line: str) -> list[str]:
    """torch leaves the spaces in nvcc's path unquoted. CreateProcess then takes the shortest
    beginning of the line that names a program, and so does this."""
    words = split(line)
    for count in range(1, len(words) + 1):
        program = " ".join(words[:count])
        if os.path.isfile(program if program.lower().endswith(".exe") else f"{program}.exe"):
            return [program, *words[count:]]
    return words
