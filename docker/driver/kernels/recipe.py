"""How a kernel is compiled: a command that gives the same bytes for the same key."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import hashing, process, system
from ..context import FIXED_TIME
from .toolchain import is_nvcc

# Part of every key. Raise it when this file changes what comes out of a compiler.
VERSION = 1

# /Brepro keeps the time of day out of cl's objects. There, symbols are hidden anyway.
_REPEATABLE = ["-Xcompiler", "/Brepro"] if system.MSVC else []
_HIDDEN = "" if system.MSVC else '__attribute__((visibility("hidden"))) '


@dataclass(frozen=True)
class Recipe:
    command: tuple[str, ...]
    env: dict[str, str]
    work: Path

    @property
    def uses_nvcc(self) -> bool:
        return is_nvcc(self.command[0])

    def compile(self, source: str, threads: int = 1) -> tuple[process.Outcome, bytes]:
        """The outcome and the object. Every path is fixed, because paths get into objects."""
        stem = re.sub(r"\W", "_", Path(source).stem, flags=re.ASCII)[:64]
        name = f"{stem}_{hashing.of_value(source)[:8]}"
        folder = self.work / "obj" / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        command = [*self.command, *self._nvcc_flags(folder, name, threads)]
        output = folder / "unit.o"
        outcome = self.run([*command, "-c", source, "-o", str(output)], folder)
        content = b"" if outcome.code else output.read_bytes()
        shutil.rmtree(folder)
        return outcome, content

    def run(self, command: Sequence[str], folder: Path) -> process.Outcome:
        env = {**self.env, **dict.fromkeys(system.TEMP_VARIABLES, str(folder))}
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
