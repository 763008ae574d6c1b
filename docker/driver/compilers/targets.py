"""Giving a compile command the job's GPU targets, whichever ones its setup.py has chosen."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_OPTION = re.compile(
    r"--?(gencode|generate-code|arch|gpu-architecture|code|gpu-code|offload-arch|amdgpu-target)(=.*)?"
)
_TARGET = re.compile(r"(?:sm|compute)_(\d+)([af]?)|(gfx\w+)")


class _Part(NamedTuple):
    words: list[str]
    option: str = ""  # Empty unless it chooses a target.
    target: str = ""  # Without its letter; empty for such as `native`.
    letter: str = ""
    has_several: bool = False


def _parts(flags: Sequence[str]) -> Iterator[_Part]:
    words = iter(flags)
    for flag in words:
        if not (option := _OPTION.fullmatch(flag)):
            yield _Part([flag])
            continue
        whole = [flag] if option[2] else [flag, next(words, "")]
        named = _TARGET.findall(whole[-1].rpartition("code=")[2]) or [("", "", "")]
        number, letter, amd = named[-1]
        yield _Part(whole, option[1], number or amd, letter, len({n or a for n, _, a in named}) > 1)


def without_targets(flags: Sequence[str]) -> list[str]:
    return [part.words[0] for part in _parts(flags) if not part.option]


def with_targets(flags: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The project's own flags stay for the targets that it names, since they may ask for 90a. A
    unit that names only such targets is written for them, and stays as it is."""
    parts = list(_parts(flags))
    own = [part for part in parts if part.option]
    if own and all(part.letter for part in own):
        return list(flags)
    whole = ("gencode", "generate-code", "offload-arch", "amdgpu-target")
    right = [p for p in own if p.option in whole and p.target in wanted and not p.has_several]
    kept = [part for part in parts if not part.option or part in right]
    built = {p.target for p in kept if p.option and re.search("sm_|gfx", p.words[-1])}
    letters = {part.target: part.letter for part in own if part.letter}
    added = (target + letters.get(target, "") for target in wanted if target not in built)
    return [*(word for part in kept for word in part.words), *map(_flag_for, added)]


def _flag_for(target: str) -> str:
    if target.startswith("gfx"):
        return f"--offload-arch={target}"
    return f"-gencode=arch=compute_{target},code=sm_{target}"
