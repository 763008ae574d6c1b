"""The CK kernels that flash-attention can never call, as far as its bindings' source shows it.

CK's dispatchers choose a kernel by a struct of traits. Where every binding fills in a trait with
one constant, the kernels for the other value are dead. A source that reads otherwise loses none.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...keys.include_scan import read_code

_BINDINGS = "csrc/flash_attn_ck"
_HEADER = "csrc/composable_kernel/example/ck_tile/01_fmha/fmha_fwd.hpp"
_TRAITS = r"fmha_fwd(?:_splitkv)?_traits"
_GETTER = re.compile(
    rf"\b({_TRAITS})\s+(\w+)\(([^()]*)\)\s*\{{\s*return\s+\1\{{([^{{}}]*)\}};\s*\}}"
)


class _Use(NamedTuple):
    """A call of a function that makes traits."""

    struct: str
    values: dict[str, str]  # By member: "true", "false", or any other expression.
    is_paged: bool


def _items(text: str) -> list[str]:
    """Split at the commas that stand outside of parentheses."""
    return [item.strip() for item in re.findall(r"(?:[^,()]|\([^()]*\))+", text)]


def _constant(expression: str, code: str) -> str:
    """Its value, if it names a flag that is only ever set where it is declared."""
    if not expression.isidentifier():
        return expression
    settings = re.findall(rf"(bool\s+|&\s*)?\b{expression}\s*[|&^]?=(?!=)\s*([^;]*);", code)
    fixed = len(settings) == 1 and "bool" in settings[0][0] and f"&{expression}" not in code
    return str(settings[0][1]) if fixed else expression


def _uses(code: str, header: str) -> Iterator[_Use]:
    for struct, getter, declared, given in _GETTER.findall(code):
        body = re.search(rf"struct {struct}\s*\{{(.*?)\}};", header, re.DOTALL)
        members = re.findall(r"(\w+)\s*(?:=[^;]*)?;", body[1] if body else "")
        parameters = [re.split(r"\W", item)[-1] for item in _items(declared)]
        for call in list(re.finditer(rf"\b{getter}\b(\(((?:[^()]|\([^()]*\))*)\))?", code))[1:]:
            arguments = dict(zip(parameters, _items(call[2] or "")))
            values = [_constant(arguments[v], code) if v in arguments else v for v in _items(given)]
            before = code[: call.start()]
            is_paged = re.search(r"if \(paged_KV\)\s*\{\s*auto traits =\s*$", before[-200:])
            yield _Use(struct, dict(zip(members, values)), bool(is_paged))


def never_called(source: Path) -> re.Pattern[str] | None:
    """Finds such kernels' names."""
    # setup.py and hipify put copies beside these.
    paths = [path for path in source.glob(f"{_BINDINGS}/*") if path.suffix in (".cpp", ".hpp")]
    if not (source / _HEADER).is_file():
        return None
    header = read_code(str(source / _HEADER))
    uses: list[_Use] = []
    for code in map(read_code, map(str, paths)):
        elsewhere = _GETTER.sub("", code)
        if re.search(rf"\b{_TRAITS}\b|traits\.\w+\s*=[^=]", elsewhere):
            return None
        uses += _uses(code, header)

    def always(member: str, value: str) -> bool:
        return bool(uses) and all(use.values.get(member) == value for use in uses)

    dead = [r"\w*_logits_"] if always("has_logits_soft_cap", "false") else []
    dead += [r"\w*_nlse_"] if always("has_lse", "true") else []
    split = [use for use in uses if "splitkv" in use.struct]
    if split and all(use.is_paged or use.values.get("is_group_mode") == "false" for use in split):
        dead.append(r"_splitkv_d\w*_group_\w*_npagedkv")
    return re.compile(f"fmha_fwd(?:{'|'.join(dead)})") if dead else None
