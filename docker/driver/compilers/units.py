"""A compile command taken apart, so that what shapes the object is known."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import system

INCLUDE_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter", "--include-path", "--system-include")
FORCED_INCLUDE_FLAGS = ("-include", "--pre-include", "-imacros")
_DEPENDENCY_FLAGS = {"-MD", "-MMD", "--generate-dependencies-with-compile"}
_DEPENDENCY_OPTIONS = {"-MF", "--dependency-output"}
_THREAD_OPTIONS = {"--threads", "-t"}
_TARGET_OPTION = re.compile(
    r"--?(gencode|generate-code|arch|gpu-architecture|code|gpu-code|offload-arch|amdgpu-target)(=.*)?"
)
_SHELL_SYNTAX = re.compile(r"[`$;&|<>*?]")
# Flags whose effect depends on something that no key holds.
_UNPREDICTABLE = re.compile(
    r"(^|[=,])@|^--?(options-file|optf|specs|fplugin|wrapper|fprofile-use|include-pch)"
    r"|^-B(?!symbolic|static|dynamic)|[=,]native\b|^native$"
)


@dataclass(frozen=True)
class Unit:
    """`flags` lacks the source, the output, the dependency flags and the thread count."""

    source: str
    output: Path
    command: str
    compiler: str  # Empty if the command is not one plain compiler call.
    flags: tuple[str, ...]
    threads: int
    files: int = 1  # How many of the project's units it stands for.

    @property
    def name(self) -> str:
        return os.path.basename(self.source)

    @property
    def is_gpu_code(self) -> bool:
        return self.source.endswith((".cu", ".hip"))

    def write_object(self, content: bytes) -> None:
        self.output.parent.mkdir(parents=True, exist_ok=True)
        self.output.write_bytes(content)


def values_of(flags: Sequence[str], options: Sequence[str]) -> Iterator[str]:
    """The values of `-I x`, `-Ix` and `--option=x`."""
    for index, flag in enumerate(flags):
        if flag in options:
            yield from flags[index + 1 : index + 2]
        elif option := next((option for option in options if flag.startswith(option)), None):
            yield flag[len(option) :].removeprefix("=")


def without_targets(flags: Sequence[str]) -> list[str]:
    kept, words = [], iter(flags)
    for flag in words:
        if not (option := _TARGET_OPTION.fullmatch(flag)):
            kept.append(flag)
        elif not option[2]:
            next(words, None)
    return kept


def unpredictable(flags: Sequence[str], path_options: Sequence[str]) -> str:
    """Why no key can describe these flags; empty if one can."""
    reasons = [f"no key can describe the flag {f}" for f in flags if _UNPREDICTABLE.search(f)]
    paths = values_of(flags, path_options)
    reasons += [f"the include path {p} is relative" for p in paths if not os.path.isabs(p)]
    return reasons[0] if reasons else ""


@functools.cache
def _split(template: str) -> tuple[str, tuple[str, ...], int]:
    """The compiler, flags and threads of a command in which IN and OUT stand for its files."""
    words = iter(system.split_command(template))
    compiler, flags, threads = next(words), [], 1
    for word in words:
        if word in _DEPENDENCY_OPTIONS or word == "-o":
            next(words)
        elif word in _THREAD_OPTIONS:
            threads = max(int(next(words)), 1)
        elif word == "-I":
            flags.append(word + next(words))
        elif word not in _DEPENDENCY_FLAGS and word not in ("-c", "\0IN"):
            flags.append(word)
    return compiler, tuple(flags), threads


def from_command(
    command: str, inputs: Sequence[str], output: str, cwd: Path, defines: Sequence[str]
) -> Unit:
    source = inputs[0]
    extra = "".join(f" {system.quote('-D' + name)}" for name in defines)
    command = command.replace(" /showIncludes ", " ")  # Only ninja wants that list of cl's.
    # Thousands of units differ only in their files, so each template is split once.
    template = command.replace(system.quote(output), "\0OUT")
    template = template.replace(system.quote(source), "\0IN") + extra
    plain = len(inputs) == 1 and " -c \0IN " in template and not _SHELL_SYNTAX.search(template)
    compiler, flags, threads = _split(template) if plain else ("", (), 1)
    path = os.path.normpath(cwd / source)
    return Unit(path, cwd / output, command + extra, compiler, flags, threads)
