"""Which of torch's names some code uses. A doubtful use counts as a use."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .include_scan import read_code

_LINE_MARKER = re.compile(r'^# \d+ "(.*)".*$', re.MULTILINE)
_CL_LINE_MARKER = re.compile(r'^[ \t]*#(?:line)? \d+ "(.*)".*$', re.MULTILINE)
_DEFINE = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)", re.MULTILINE)
_LITERAL = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n]){1,4}'""")
_TOKEN = re.compile(r"[A-Za-z_]\w*|::|[{}()\[\];=:,<>]")
_WORD = re.compile(r"\w+", re.ASCII)
# What comes before a namespace that is used whole, aliased, reopened or made a macro's value.
_OPENING = r"(?:\bnamespace\s+(?:\w+\s*=\s*)?(?:::\s*)?|#\s*define\s+\w+\s+)"
_INCLUDE_LINE = re.compile(r"#[ \t]*include.*")
_AFTER_A_NAME = {"(", "=", ";", "{", "[", ":", ",", "}", "final"}
_NOT_NAMES = {
    *("__attribute__", "__declspec", "alignas", "const", "decltype", "enum", "extern", "final"),
    *("namespace", "noexcept", "operator", "sizeof", "static_assert", "std", "struct", "void"),
    "__pragma",
}
ANYTHING = "using namespace"


def like_gcc(listing: str, torch_folders: Sequence[str]) -> str:
    """Turns the output of `cl -E` into that of `gcc -E -dD`. cl lists no macros, so all that
    torch's files define under any condition count."""
    seen = set()

    def marker(match: re.Match[str]) -> str:
        path = os.path.normpath(match[1].replace("\\\\", "\\"))
        for folder in torch_folders:
            if os.path.normcase(path).startswith(os.path.normcase(folder)):
                macros = [] if path in seen else _DEFINE.findall(read_code(path))
                seen.add(path)
                return f'# 1 "{folder}"' + "".join(f"\n#define {name}" for name in macros)
        return '# 1 ""'

    return _CL_LINE_MARKER.sub(marker, listing)


def torch_code(preprocessed: str, torch_folders: Sequence[str]) -> str:
    """The part of a preprocessor's output that comes from torch's files."""
    pieces = _LINE_MARKER.split(preprocessed)
    inside = tuple(torch_folders)
    return "".join(c for path, c in zip(pieces[1::2], pieces[2::2]) if path.startswith(inside))


@functools.cache
def _code_and_words(text: str) -> tuple[str, set[str]]:
    code = _LITERAL.sub("", _INCLUDE_LINE.sub("", text))
    return code, set(_WORD.findall(code))


def _body(code: str, head: str) -> list[str]:
    """The tokens between the braces of the definition whose beginning matches `head`."""
    tokens: list[str] = []
    depth = 1
    start = re.search(head + r"[^;{]*\{", code)
    for match in re.finditer(r"\w+|::|\S", code[start.end() :] if start else ""):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if not depth:
            break
        tokens.append(match[0])
    return tokens


def unshown_state(code: str, *, unpacked: bool) -> str:
    """The definition of PhiloxCudaState, if the ABI probe does not show all of it. That shows
    only the members which `unpack` reads, and a kernel can reach the others under any name."""
    tokens = _body(code, r"\b(?:struct|class)\s+PhiloxCudaState\b")
    shown = set(_body(code, r"\bunpack\s*\(")) if unpacked else set()
    members, hidden = set(), 0
    for before, token, after in zip([";", *tokens], tokens, [*tokens[1:], ";"]):
        if token == "(" or (token == "{" and (hidden or before in (")", "const", "noexcept"))):
            hidden += 1
        elif hidden:
            hidden -= token in (")", "}")
        elif after in _AFTER_A_NAME and before not in ("=", "{", ":", "union", "struct"):
            members.add(token)
    members = set(filter(str.isidentifier, members)) - _NOT_NAMES - {"PhiloxCudaState", "public"}
    return " ".join(tokens) if members - shown else ""


@dataclass
class TorchNames:
    """What torch's headers make visible: namespaces, and macros and names outside them."""

    namespaces: set[str] = field(default_factory=set)
    plain: set[str] = field(default_factory=set)

    @staticmethod
    def declared_in(preprocessed: str, torch_folders: Sequence[str]) -> TorchNames:
        """Reads the output of `-E -dD`."""
        text = torch_code(preprocessed, torch_folders)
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
        # These overloads of sqrt and its like take a c10::complex, which has to be named first.
        if statement[:2] == ["using", "c10_complex_math"]:
            return False
        return before != "::" or (statement[0] == "using" and "=" not in statement)

    def used_by(self, files: Iterable[str]) -> set[str]:
        """The names in the given code. A namespace alone means that any of its names may be."""
        used = self.plain & {ANYTHING}
        codes = list(map(_code_and_words, files))
        states = set()
        for code, identifiers in codes:
            used |= self.plain & identifiers
            for space in self.namespaces & identifiers:
                paths = re.findall(rf"\b{space}\s*::(?:\s*\w+\s*::)*\s*\w*", code)
                used.update("".join(path.split()) for path in paths)
                used.update(re.findall(rf"{_OPENING}({space})\b(?!\s*::)", code))
            if "PhiloxCudaState" in identifiers:
                states.update(re.findall(r"\bPhiloxCudaState\b[\s&*]*(\w+)", code))
        # The ABI probe shows the size of that struct, but not where each member lies.
        for code, identifiers in codes:
            for state in states & identifiers:
                members = re.findall(rf"\b{state}\s*(?:\.|->)\s*(\w+)", code)
                used.update(f"at::PhiloxCudaState::{member}" for member in members)
        return used
