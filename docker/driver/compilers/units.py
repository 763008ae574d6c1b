"""A compile command taken apart, so that what shapes the object is known."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from .. import system
from .targets import with_targets

INCLUDE_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter", "--include-path", "--system-include")
FORCED_INCLUDE_FLAGS = ("-include", "--pre-include", "-imacros")
_DEPENDENCY_FLAGS = {"-MD", "-MMD", "--generate-dependencies-with-compile"}
_DEPENDENCY_OPTIONS = {"-MF", "--dependency-output"}
_THREAD_OPTIONS = {"--threads", "-t"}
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


def with_absolute_paths(flags: Sequence[str], cwd: Path) -> list[str]:
    """Include paths as from `cwd`. A folder that is not there is dropped: nothing is found in it,
    and its path would hold Python's version."""
    options = (*INCLUDE_FLAGS, *FORCED_INCLUDE_FLAGS)
    kept: list[str] = []
    for flag in (words := iter(flags)):
        option = next((option for option in options if flag.startswith(option)), "")
        whole = [flag, next(words, "")] if flag in options else [flag]
        path = next(values_of(whole, options), os.sep)
        if kept[-1:] in (["-Xcompiler"], ["--compiler-options"]):
            kept += whole
        elif not os.path.isabs(path) and os.path.exists(cwd / path):
            real = os.path.realpath(cwd / path)
            kept += [option + real] if option == "-I" else [option, real]
        elif PureWindowsPath(path).root or option in FORCED_INCLUDE_FLAGS or "," in path:
            kept += whole
    return kept


def without_preprocessing(flags: Sequence[str]) -> list[str]:
    """Without include folders and macros, whose whole effect is in the preprocessed text, and
    without two flags by which conda's Pythons differ, where those have no effect."""
    levels = [flag for flag in flags if flag.startswith("-g")]
    if levels[-1:] in ([], ["-g0"]):
        flags = [flag for flag in flags if not flag.startswith("-fdebug-prefix-map=")]
    options = (*INCLUDE_FLAGS, "-D", "-U")
    kept, words = [], iter(flags)
    for flag in words:
        if flag in options:
            next(words, None)
        elif flag == "-B":
            folder = next(words, "")
            for_linker = os.path.isdir(folder) and {*os.listdir(folder)} <= {"ld", "README"}
            kept += [] if for_linker else [flag, folder]
        elif not flag.startswith(options) or "-g3" in flags:  # That keeps macros for debuggers.
            kept.append(flag)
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


@functools.cache
def _adjusted(flags: tuple[str, ...], cwd: Path, targets: tuple[str, ...]) -> tuple[str, ...]:
    absolute = with_absolute_paths(flags, cwd)
    return tuple(with_targets(absolute, targets) if targets else absolute)


def from_command(
    command: str,
    inputs: Sequence[str],
    output: str,
    cwd: Path,
    defines: Sequence[str],
    targets: Sequence[str] = (),
) -> Unit:
    """GPU code gets the `targets`, if there are any, in place of its own."""
    source = inputs[0]
    extra = "".join(f" {system.quote('-D' + name)}" for name in defines)
    command = command.replace(" /showIncludes ", " ")  # Only ninja wants that list of cl's.
    # Thousands of units differ only in their files, so each template is split once.
    template = command.replace(system.quote(output), "\0OUT")
    template = template.replace(system.quote(source), "\0IN") + extra
    plain = len(inputs) == 1 and " -c \0IN " in template and not _SHELL_SYNTAX.search(template)
    compiler, flags, threads = _split(template) if plain else ("", (), 1)
    path = os.path.normpath(cwd / source)
    unit = Unit(path, cwd / output, command + extra, compiler, flags, threads)
    adjusted = _adjusted(flags, cwd, tuple(targets) if plain and unit.is_gpu_code else ())
    if adjusted == flags:
        return unit
    command = system.join([compiler, *adjusted, "-c", source, "-o", output])
    return replace(unit, command=command, flags=adjusted)
