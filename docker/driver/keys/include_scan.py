"""What a unit may include: every #include that spells a name counts, in every folder."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_SPLICE = re.compile(r"\\\r?\n")
_COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|R"([^\s()"]{0,16})\(.*?\)\1"|"(?:\\.|[^"\\\n])*\""""
    r"|'(?:\\.|[^'\\\n]){1,4}'",
    re.DOTALL,
)
_INCLUDE = re.compile(
    r"(?:#[ \t]*(?:include(?:_next)?|import|embed)\b|__has_include(?:_next)?\s*\()"
    r"[ \t]*(?:<([^>\n]+)>|\"([^\"\n]+)\")"
)
_INCLUDE_WORDS = ("include", "import", "embed")
_SPARE = 8  # Comments may stand between such a word and its name.


class Reach(NamedTuple):
    files: frozenset[str]  # The project's.
    outside: frozenset[str]  # Names as written that are not the project's: system or torch.


def read_code(path: str, words: Sequence[str] = ()) -> str:
    """The file without comments and line splices. With `words`, it ends soon after the last
    line that has one of them, which for a header saves most of the time."""
    with open(path, encoding="utf-8", errors="replace") as stream:
        text = _SPLICE.sub("", stream.read())
    if words and (last := text.find("\n", max(0, *map(text.rfind, words)))) >= 0:
        ends = (one.end() for one in _COMMENT_OR_LITERAL.finditer(text) if one.start() > last)
        text = text[: next(itertools.islice(ends, _SPARE, None), None)]
    return _COMMENT_OR_LITERAL.sub(lambda match: " " if match[0][0] == "/" else match[0], text)


class Scanner:
    def __init__(self, folders: Sequence[str]) -> None:
        """`folders` are the include folders inside the project."""
        self._folders = folders
        self._direct: dict[str, Reach] = {}
        self._found: dict[tuple[str, str], list[str]] = {}
        self._closures: dict[Reach, Reach] = {}

    def reach(self, source: str, forced: Iterable[str] = ()) -> Reach:
        """What `source` and the force-included files could include. Sources that include the
        same files get the same object."""
        direct = self._includes_of(source)
        direct = Reach(direct.files.union(forced), direct.outside)
        if direct not in self._closures:
            files, outside = set(direct.files), set(direct.outside)
            unread = list(files)
            while unread:
                more = self._includes_of(unread.pop())
                unread += more.files - files
                files |= more.files
                outside |= more.outside
            self._closures[direct] = Reach(frozenset(files), frozenset(outside))
        return self._closures[direct]

    def _includes_of(self, path: str) -> Reach:
        if path not in self._direct:
            files: set[str] = set()
            outside = set()
            for angled, quoted in _INCLUDE.findall(read_code(path, _INCLUDE_WORDS)):
                if found := self._find(angled or quoted, os.path.dirname(path) if quoted else ""):
                    files.update(found)
                else:
                    outside.add(angled or quoted)
            self._direct[path] = Reach(frozenset(files), frozenset(outside))
        return self._direct[path]

    def _find(self, name: str, beside: str) -> list[str]:
        if (name, beside) not in self._found:
            folders = filter(None, (beside, *self._folders))
            paths = (os.path.join(folder, name) for folder in folders)
            self._found[name, beside] = [os.path.realpath(p) for p in paths if os.path.isfile(p)]
        return self._found[name, beside]
