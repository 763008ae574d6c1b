"""Reading the build.ninja that torch writes: variables, rules and build statements.

A bundle must run where ninja is not installed, so the driver cannot ask `ninja -t compdb`.
"""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Callable
from typing import NamedTuple

from .. import system
from ..system.errors import JobError

_ESCAPE = re.compile(r"\$(?:\{([\w.-]+)\}|([\w-]+)|([ :$]))", re.ASCII)
_PATH = re.compile(r"(?:\$.|[^\s:$])+|:")
_BINDING = re.compile(r"\s*([\w.-]+)\s*= *(.*)")


class Edge(NamedTuple):
    inputs: list[str]
    outputs: list[str]
    command: str


def _expand(text: str, lookup: Callable[[str], str | None]) -> str:
    return _ESCAPE.sub(lambda match: match[3] or lookup(match[1] or match[2]) or "", text)


def _statements(text: str) -> list[tuple[str, dict[str, str]]]:
    """Each top-level line with the indented bindings under it."""
    text = re.sub(r"\$\$|\$\r?\n *", lambda match: "$$" if match[0] == "$$" else "", text)
    statements: list[tuple[str, dict[str, str]]] = []
    for line in text.splitlines():
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if line.startswith(" ") and statements and (binding := _BINDING.fullmatch(line)):
            statements[-1][1][binding[1]] = binding[2]
        else:
            statements.append((line, {}))
    return statements


def _edge(paths: str, scope: ChainMap[str, str], rules: dict[str, dict[str, str]]) -> Edge:
    words = _PATH.findall(paths)
    colon = words.index(":")
    rule = rules[words[colon + 1]]
    if "rspfile" in rule or {"|", "||"} & set(words):
        raise ValueError("response files and implicit dependencies are not supported")
    outputs = [_expand(word, scope.get) for word in words[:colon]]
    inputs = [_expand(word, scope.get) for word in words[colon + 2 :]]
    own = {"in": system.join(inputs), "out": system.join(outputs), **scope.maps[0]}

    def lookup(name: str) -> str | None:
        if name not in own and name in rule:
            return _expand(rule[name], lookup)
        return own.get(name, scope.get(name))

    return Edge(inputs, outputs, _expand(rule["command"], lookup))


def parse(text: str) -> list[Edge]:
    variables: dict[str, str] = {}
    rules: dict[str, dict[str, str]] = {}
    edges = []
    for line, bindings in _statements(text):
        keyword, _, rest = line.partition(" ")
        try:
            if keyword == "rule":
                rules[rest.strip()] = bindings
            elif keyword == "build":
                own = {name: _expand(value, variables.get) for name, value in bindings.items()}
                edges.append(_edge(rest, ChainMap(own, variables), rules))
            elif binding := _BINDING.fullmatch(line):
                variables[binding[1]] = _expand(binding[2], variables.get)
            elif keyword not in ("default", "pool"):
                raise ValueError("this kind of statement is not supported")
        except (ValueError, KeyError, IndexError) as error:
            raise JobError(
                f"cannot understand the build.ninja that torch wrote: {error}",
                "please report this to fawheel, with the torch version",
                [line[:400]],
            ) from error
    return edges
