"""How a kernel is compiled: a command that gives the same bytes for the same key."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .. import system
from ..system import hashing, process
from ..system.files import FIXED_TIME, is_inside
from . import dry_run
from .dry_run import DryRun, NotUnderstoodError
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
    sampled: bool = False  # Whether the object rests on a compared sample.


def parse_dependencies(text: str) -> list[str]:
    """Reads what nvcc writes for make: a file on each line, in which only spaces are escaped."""
    lines = (line.removesuffix("\\").strip() for line in text.partition(" : ")[2].split("\n"))
    return [line.strip('"').replace("\\ ", " ") for line in lines if line]


@dataclass(frozen=True)
class KernelCommand:
    words: tuple[str, ...]
    env: dict[str, str]
    work: Path
    for_gpu: bool = True  # Else it is the host's compiler, which only has a dry run.

    @property
    def uses_nvcc(self) -> bool:
        return is_nvcc(self.words[0])

    def folder_of(self, source: str) -> Path:
        """Every path is fixed, because paths get into objects."""
        stem = re.sub(r"\W", "_", Path(source).stem, flags=re.ASCII)[:64]
        return self.work / "obj" / f"{stem}_{hashing.of_value(source)[:8]}"

    def dry_run(self, source: str) -> DryRun:
        """The commands that make unit.o in the source's folder, just as compile() would."""
        folder = self._empty_folder(source)
        output = folder / "unit.o"
        if not self.for_gpu:
            return dry_run.of_host_compiler(self.words, source, output)
        words = [*self.words, *self._fixing_flags(folder, 1), "-c", source, "-o", str(output)]
        outcome = self.run([*words, "--dryrun" if self.uses_nvcc else "-###"], folder)
        if outcome.code:
            raise NotUnderstoodError("its dry run fails")
        return (dry_run.of_nvcc if self.uses_nvcc else dry_run.of_clang)(outcome.output, output)

    def compile(
        self, source: str, threads: int = 1, *, list_only: bool = False, own_id: bool = False
    ) -> Compiled:
        """`list_only` makes no object. With `own_id`, clang names the unit as it does by itself."""
        folder = self._empty_folder(source)
        fixing = [] if own_id and not self.uses_nvcc else self._fixing_flags(folder, threads)
        command = [*self.words, *fixing]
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
        shutil.rmtree(folder)
        return Compiled(outcome, content, self.outside(folder, names))

    @staticmethod
    def outside(folder: Path, names: Iterable[str]) -> list[str]:
        """The paths of what a compiler in `folder` has listed, without that folder's own files."""
        paths = (os.path.join(folder, name) for name in names)
        return [path for path in paths if not is_inside(os.path.normpath(path), [str(folder)])]

    def run(self, command: Sequence[str], folder: Path, **variables: str) -> process.Outcome:
        env = {**self.env, **dict.fromkeys(system.TEMP_VARIABLES, str(folder)), **variables}
        return process.run(command, env=env, cwd=folder)

    def _empty_folder(self, source: str) -> Path:
        folder = self.folder_of(source)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def _fixing_flags(self, folder: Path, threads: int) -> list[str]:
        name = folder.name
        if not self.uses_nvcc:
            # clang's own id for a unit is a hash of the flags, which hold the other targets too.
            return [f"-cuid={name}"]
        # nvcc puts its process id into symbols, unless its temporary files have fixed names and
        # the unit defines an ordinary function to name them after.
        seed = folder / "seed.h"
        seed.write_text(f'extern "C" {_HIDDEN}void fawheel_{name}() {{}}\n')
        os.utime(seed, (FIXED_TIME, FIXED_TIME))
        fixed = [*_REPEATABLE, "--objdir-as-tempdir", "-include", str(seed)]
        return [*fixed, "--threads", str(threads)]
