"""Which of CK's generated units can be joined, and how."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...compile.batches import Family

# Joined, forward and combine units get other code. A kind of six units would gain nothing.
_KINDS = re.compile(r"fmha_(bwd|bwd_convert_dq|fwd_appendkv|fwd_splitkv)(_d\d+_[a-z]+\d+)_")
_LARGEST = 20
# What each unit declares outside of any function or class.
_ALIAS = re.compile(r"^using (\w+_0)\b", re.MULTILINE)
_LOCAL = {"instance", "run_instance"}


def family(name: str) -> Family | None:
    found = _KINDS.match(name)
    return Family(found[1], f"fmha_joined_{found[1]}{found[2]}", _LARGEST) if found else None


def join(sources: Sequence[str]) -> str:
    """All units use the same names, so each gets its own. No kernel's symbol holds one of them."""
    parts = []
    for number, text in enumerate(sources):
        names = "|".join(sorted({*_ALIAS.findall(text), *_LOCAL}))
        parts.append(re.sub(rf"\b(?:{names})\b", rf"\g<0>_{number}", text))
    return "\n".join(parts)
