"""How a kernel is compiled: a command that gives the same bytes for the same key."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .. import system
from ..system import hashing, process
from ..system.files import FIXED_TIME, is_inside
from .toolchain import is_nvcc

# Part of every key. Raise it when this file changes what comes out of a compiler.
VERSION = 1

# /Brepro keeps the time of day out of cl's objects. There, symbols are hidden anyway.
_REPEATABLE = ["-Xcompiler", "/Brepro"] if system.MSVC else []
_HIDDEN = "" if system.MSVC else '__attribute__((visibility("hidden"))) '


class Compiled(NamedTuple):
    outcome: process.Outcome
    content: bytes
    listed: list[str]  # What the compiler says it read, in all its passes. Empty if it does not.


def parse_dependencies(text: str) -> list[str]:
    """Reads what nvcc writes for make: a file on each line, in which only spaces are escaped."""
    lines = (line.removesuffix("\\").strip() for line in text.partition(" : ")[2].split("\n"))
    return [line.strip('"').replace("\\ ", " ") for line in lines if line]


@dataclass(frozen=True)
class KernelCommand:
    words: tuple[str, ...]
    env: dict[str, str]
    work: Path

    @property
    def uses_nvcc(self) -> bool:
        return is_nvcc(self.words[0])

    def compile(self, source: str, threads: int = 1, *, list_only: bool = False) -> Compiled:
        """Every path is fixed, because paths get into objects. `list_only` makes no object."""
        stem = re.sub(r"\W", "_", Path(source).stem, flags=re.ASCII)[:64]
        name = f"{stem}_{hashing.of_value(source)[:8]}"
        folder = self.work / "obj" / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        command = [*self.words, *self._nvcc_flags(folder, name, threads)]
        output, listing = folder / "unit.o", folder / "unit.d"
        variables = {}
        if not self.uses_nvcc:
            # clang's -MD would list only the host's pass, and change the object's symbols.
            variables = {"CC_PRINT_HEADERS": "1", "CC_PRINT_HEADERS_FILE": str(listing)}
            command += ["-E" if list_only else "-c", source, "-o", str(output)]
        elif list_only:
            command += ["-M", source, "-o", str(listing)]
        else:
            command += ["-MD", "-MF", str(listing), "-c", source, "-o", str(output)]
        outcome = self.run(command, folder, **variables)

        content = b"" if outcome.code or list_only else output.read_bytes()
        text = listing.read_text("utf-8", "surrogateescape") if listing.exists() else ""
        names = parse_dependencies(text) if self.uses_nvcc else text.splitlines()
        paths = (os.path.join(folder, name) for name in names)
        listed = [path for path in paths if not is_inside(os.path.normpath(path), [str(folder)])]
        shutil.rmtree(folder)
        return Compiled(outcome, content, listed)

    def run(self, command: Sequence[str], folder: Path, **variables: str) -> process.Outcome:
        env = {**self.env, **dict.fromkeys(system.TEMP_VARIABLES, str(folder)), **variables}
        return process.run(command, env=env, cwd=folder)

    def _nvcc_flags(self, folder: Path, name: str, threads: int) -> list[str]:
        if not self.uses_nvcc:
            return []
        # nvcc puts its process id into symbols, unless its temporary files have fixed names and
        # the unit defines an ordinary function to name them after.
        seed = folder / "seed.h"
        seed.write_text(f'extern "C" {_HIDDEN}void fawheel_{name}() {{}}\n')
        os.utime(seed, (FIXED_TIME, FIXED_TIME))
        fixed = [*_REPEATABLE, "--objdir-as-tempdir", "-include", str(seed)]
        return [*fixed, "--threads", str(threads)]
