"""Which of torch's names some code uses. A doubtful use counts as a use."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

_LINE_MARKER = re.compile(r'^# \d+ "(.*)".*$', re.MULTILINE)
_LITERAL = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n]){1,4}'""")
_TOKEN = re.compile(r"[A-Za-z_]\w*|::|[{}()\[\];=:,<>]")
_IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*")
_INCLUDE_LINE = re.compile(r"^[ \t]*#[ \t]*include.*$", re.MULTILINE)
_AFTER_A_NAME = {"(", "=", ";", "{", "[", ":", ",", "}"}
_NOT_NAMES = {
    *("__attribute__", "__declspec", "alignas", "const", "decltype", "enum", "extern", "final"),
    *("namespace", "noexcept", "operator", "sizeof", "static_assert", "std", "struct", "void"),
}
ANYTHING = "using namespace"


@dataclass
class TorchNames:
    """What torch's headers make visible: namespaces, and macros and names outside them."""

    namespaces: set[str] = field(default_factory=set)
    plain: set[str] = field(default_factory=set)

    @staticmethod
    def declared_in(preprocessed: str, torch_folders: Sequence[str]) -> TorchNames:
        """Reads the output of `-E -dD`."""
        pieces = _LINE_MARKER.split(preprocessed)
        inside = tuple(torch_folders)
        text = "".join(c for path, c in zip(pieces[1::2], pieces[2::2]) if path.startswith(inside))
        names = TorchNames()
        for action, macro in re.findall(r"^#(define|undef) (\w+)", text, re.MULTILINE):
            (names.plain.add if action == "define" else names.plain.discard)(macro)
        code = _LITERAL.sub("", re.sub(r"^\s*#.*$", "", text, flags=re.MULTILINE))
        names._read_declarations([";", *_TOKEN.findall(code), ";"])
        return names

    def _read_declarations(self, tokens: list[str]) -> None:
        hidden = 0  # How deep inside brackets whose names are not global.
        statement: list[str] = []
        for before, token, after in zip(tokens, tokens[1:], tokens[2:]):
            # The braces of `extern "C"` and of a plain enum hide nothing.
            open_scope = token == "{" and (
                before == "extern" or ("enum" in statement and "class" not in statement)
            )
            if token in ("(", "[", "{") and (hidden or not open_scope):
                hidden += 1
            elif hidden:
                hidden -= token in (")", "]", "}")
            elif before == "namespace" and "using" in statement:
                self.plain.add(ANYTHING)
            elif token in _NOT_NAMES or not token.isidentifier():
                pass
            elif before == "namespace":
                self.namespaces.add(token)
            elif after in _AFTER_A_NAME and self._declares(statement, before):
                self.plain.add(token)
            if not hidden:
                statement = [] if token in (";", "}") else [*statement, token]

    @staticmethod
    def _declares(statement: list[str], before: str) -> bool:
        if statement.count("<") > statement.count(">") and "operator" not in statement:
            return False
        return before != "::" or (statement[0] == "using" and "=" not in statement)

    def used_by(self, files: Iterable[str]) -> set[str]:
        """The names in the given code. A namespace alone means that any of its names may be."""
        code = _LITERAL.sub("", _INCLUDE_LINE.sub("", "\n".join(files)))
        identifiers = set(_IDENTIFIER.findall(code))
        used = self.plain & (identifiers | {ANYTHING})
        for space in map(re.escape, self.namespaces & identifiers):
            for path in re.findall(rf"\b{space}\s*::(?:\s*\w+\s*::)*\s*\w*", code):
                used.add("".join(path.split()))
            # `using namespace at`, an alias, reopening it, or handing it to a macro as its value.
            bare = rf"(?:\bnamespace\s+(?:\w+\s*=\s*)?(?:::\s*)?|#\s*define\s+\w+\s+)({space})\b"
            used.update(re.findall(bare + r"(?!\s*::)", code))
        # The witness shows the size of this struct, but not where each member lies.
        for variable in set(re.findall(r"\bPhiloxCudaState\b[\s&*]*(\w+)", code)):
            for member in re.findall(rf"\b{variable}\s*(?:\.|->)\s*(\w+)", code):
                used.add(f"at::PhiloxCudaState::{member}")
        return used
