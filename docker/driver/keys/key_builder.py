"""Scan keys: cache keys from content, before anything is compiled.

Kernels with one command and one need of torch form a group, named by all that they have in common:
the toolchain, the flags, the project's headers, and that need. A kernel's key adds its own source.
inputs.py then adds whatever else the compiler read.
"""

from __future__ import annotations

import functools
import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .. import system
from ..cache import digests
from ..cache.group import NAME_PART
from ..cache.layout import KERNELS, NOTES, Cache
from ..compilers import kernel_command
from ..compilers.kernel_command import KernelCommand
from ..compilers.msvc import MsvcToolchain
from ..compilers.targets import without_targets
from ..compilers.toolchain import Toolchain
from ..compilers.units import (
    FORCED_INCLUDE_FLAGS,
    INCLUDE_FLAGS,
    Unit,
    unpredictable,
    values_of,
)
from ..environment.python import Python
from ..protocol import events
from ..protocol.job import Job
from ..protocol.rules import Rules
from ..system import hashing, log
from ..system.files import files_under, is_inside, outermost, write_atomically
from ..system.locks import Lock
from . import abi_probe
from .include_scan import Reach, Scanner, read_code
from .inputs import Coverage, SourceTree, Torch

_NO_TORCH = "0" * 32
_HEADER_SUFFIXES = {"", ".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".ipp", ".tcc", ".def"}
_PYTHON_HEADERS = re.compile(r"Python\.h|pybind11/|torch/(extension|python)\.h")
_HAS_KERNELS = re.compile(r"\b__global__\b|<<<")
_PYTHON_DEFINES = ("-DPYBIND11_", "-DPy_LIMITED_API")
_SET_BY_TORCH = ("-std=", "-D_GLIBCXX_USE_CXX11_ABI=")

# A kernel's compiler sees only the job's own variables, those that act as flags, and those that
# find programs. The first two are in the key; the programs found are in it by content.
_ACTS_AS_FLAG = re.compile(
    r"(NVCC|CUDAFE|PTXAS|NVVM|CICC|HIP|HIPCC|ROCM|GCC|CCC)_\w+|CPATH|\w+_INCLUDE_PATH"
    r"|INCLUDES|SYSTEM_INCLUDES|COMPILER_PATH|DEVICE_LIB_PATH|SOURCE_DATE_EPOCH"
)
_HOLDS_FOLDERS = re.compile(r"CPATH|(C|CPLUS)_INCLUDE_PATH")
_FINDS_PROGRAMS = system.SEARCH_VARIABLES


def compiler_env(env: Mapping[str, str], job: Job, rules: Rules) -> dict[str, str]:
    """Those of ninja's variables that a kernel's compiler gets."""
    named = (*job.env, *system.FLAG_VARIABLES)
    return {
        name: value
        for name, value in env.items()
        if name in _FINDS_PROGRAMS
        or (
            (_ACTS_AS_FLAG.fullmatch(name) or name in named)
            and not rules.setup_variables.fullmatch(name)
        )
    }


def flags_in(env: Mapping[str, str]) -> list[str]:
    """The flags that a compiler takes from these variables."""
    names = [n for n in env if n in ("CL", "_CL_") or ("FLAGS" in n and _ACTS_AS_FLAG.fullmatch(n))]
    return [flag for name in names for flag in system.split(env[name])]


def folders_in(env: Mapping[str, str]) -> list[str]:
    """As flags, the folders that these variables make a compiler search."""
    lists = (value.split(os.pathsep) for n, value in env.items() if _HOLDS_FOLDERS.fullmatch(n))
    return [f"-I{path}" for paths in lists for path in paths if path]


class KeySetting(NamedTuple):
    """What the keys of one build.ninja have in common."""

    tree: SourceTree
    python: Python
    env: dict[str, str]  # From compiler_env().
    work: Path
    cache: Cache  # Keeps the findings of ABI probes.
    kernel_cache: Cache


@dataclass(frozen=True)
class GroupKeys:
    """The name of a cache group, and how its kernels are keyed and compiled."""

    name: str
    ingredients: dict[str, str]
    maker: str
    command: KernelCommand
    coverage: Coverage
    scan_keys: dict[Unit, str]
    scanned: dict[Unit, frozenset[str]]  # The files that each scan key holds.
    root: str  # Of the source.
    runs_whole: str  # Why its compiler cannot be taken apart, if that is known beforehand.
    # Name its steps, which it shares with the groups of other targets and other torch versions.
    step_ingredients: dict[str, str]
    context: str  # What sets it apart among those, besides the targets.


class KeyBuilder:
    """The GPU units of one build.ninja that have the same compiler and flags."""

    def __init__(self, setting: KeySetting, unit: Unit) -> None:
        self._setting = setting
        self._python = python = setting.python
        self._tree = tree = setting.tree
        self._compiler = unit.compiler
        self._flags = unit.flags
        self._env = setting.env
        self._variables = {n: value for n, value in self._env.items() if n not in _FINDS_PROGRAMS}
        flags, searched = [*unit.flags, *flags_in(self._variables)], folders_in(self._variables)
        # Why none of its kernels can be cached, if that is so.
        self.problem = unpredictable(flags + searched, (*INCLUDE_FLAGS, *FORCED_INCLUDE_FLAGS))
        folders = [os.path.realpath(path) for path in values_of(flags, INCLUDE_FLAGS)]
        self._folders = [path for path in folders if is_inside(path, [tree.root])]
        self._forced = list(filter(os.path.isfile, values_of(flags, FORCED_INCLUDE_FLAGS)))
        self._scanner = Scanner(self._folders)
        self._torch_folders = self._include_folders([python.torch_folder])
        self._in_torch = functools.cache(self._headers_of_torch)
        self.kernels: dict[Unit, Reach] = {}

    def add(self, unit: Unit) -> str:
        """Takes the unit as a kernel; or, if it is a binding, gives the header that shows it."""
        reach = self._scanner.reach(unit.source, self._forced)
        header = _python_header(reach.outside)
        if header and not (
            self._in_torch(reach.outside) and _HAS_KERNELS.search(read_code(unit.source))
        ):
            return header
        self.kernels[unit] = reach
        return ""

    def groups(self) -> list[GroupKeys]:
        """None if there is a `problem`."""
        if self.problem:
            return []
        kind = MsvcToolchain if system.MSVC else Toolchain
        command = self._command(torch=False, python=False)
        self._toolchain = kind(command, next(iter(self.kernels)).source, self._env)
        if problem := self._toolchain.problem:
            self.problem = problem
            return []
        self._name_common_parts()
        tied = [unit for unit, reach in self.kernels.items() if _python_header(reach.outside)]
        free = [unit for unit in self.kernels if unit not in tied]
        groups = list(self._divide(free))
        groups = self._prefer_undivided(groups, free) if len(groups) > 1 else groups
        finding = abi_probe.Finding(None, "they include Python's headers", needs_python=True)
        return [*groups, self._group(tied, finding)] if tied else groups

    def _name_common_parts(self) -> None:
        tree = self._tree
        default_abi = f"-D_GLIBCXX_USE_CXX11_ABI={self._toolchain.default_cxx11_abi}"
        if sum("_GLIBCXX_USE_CXX11_ABI" in flag for flag in set(self._flags)) == 1:
            self._flags = tuple(flag for flag in self._flags if flag != default_abi)
        # Those that no unit names count too: one could stand in for a system header.
        folders = outermost(set(self._folders))
        paths = (path for folder in folders for path in files_under(folder))
        self._headers = {path for path in paths if os.path.splitext(path)[1] in _HEADER_SUFFIXES}
        self._ingredients = {
            "recipe": str(kernel_command.VERSION),
            "folder": tree.root,
            "flags": shlex.join(self._command(torch=False, python=False)),
            **{f"variable {name}": hashing.of_value(v) for name, v in self._variables.items()},
            **self._toolchain.ingredients(tree.root),
            **{f"header {tree.relative(path)}": tree.digest(path) for path in self._headers},
        }

        @functools.cache
        def beyond_headers(files: frozenset[str]) -> str:
            return hashing.of_value({path: tree.digest(path) for path in files - self._headers})

        def key(source: str, files: frozenset[str]) -> str:
            content = hashing.of_value([source, tree.digest(source), beyond_headers(files)])
            return hashing.of_value(tree.relative(source))[:NAME_PART] + content[:32]

        self._keys = {unit: key(unit.source, reach.files) for unit, reach in self.kernels.items()}

    def _divide(self, units: list[Unit]) -> Iterator[GroupKeys]:
        """By what each unit needs of torch, so that one unit's need costs the others nothing."""
        rest = [unit for unit in units if self._in_torch(self.kernels[unit].outside)]
        if len(rest) < len(units):
            yield self._group(
                [u for u in units if not self._in_torch(self.kernels[u].outside)], None
            )
        while rest:
            finding = self._measure(rest)
            blamed = set(finding.blamed) or {unit.source for unit in rest}
            yield self._group([unit for unit in rest if unit.source in blamed], finding)
            rest = [unit for unit in rest if unit.source not in blamed]

    def _prefer_undivided(self, groups: list[GroupKeys], units: list[Unit]) -> list[GroupKeys]:
        """Release 0.1.0 kept all in one group. What it cached there stays there."""
        whole = self._group(units, self._measure(units))
        folder = self._setting.kernel_cache.root / KERNELS / whole.name
        cached = {path.name[:NAME_PART] for path in folder.glob("*.o")}
        for group in groups:
            for unit, key in list(group.scan_keys.items()):
                stays = key[:NAME_PART] in cached and group.name != whole.name
                del (group if stays else whole).scan_keys[unit]
        return [group for group in (*groups, whole) if group.scan_keys]

    def _group(self, units: list[Unit], finding: abi_probe.Finding | None) -> GroupKeys:
        """Without a finding, the units name nothing of torch."""
        ingredients = dict(self._ingredients)
        folders = self._toolchain.folders(self._tree.root, inside=False)
        if finding and finding.digest:
            ingredients["torch"] = f"witness {finding.digest}"
        elif finding:
            log.write(
                f"{len(units)} kernels are not shared with other torch versions: {finding.reason}"
            )
            ingredients["torch"] = f"headers {self._torch}"
        python = bool(finding and finding.needs_python)
        if python:
            python_folders = self._include_folders(self._python.include_folders)
            ingredients["Python"] = _digest_of_folders(python_folders)
            folders.update(python_folders)
            if macros := [flag for flag in self._flags if flag.startswith(_PYTHON_DEFINES)]:
                ingredients["Python"] = hashing.of_value([ingredients["Python"], macros])

        def covers(of_torch: set[str], unscanned: set[str]) -> bool:
            if not finding or not finding.digest:
                return bool(finding) or not of_torch
            return finding.covers(abi_probe.paths_in(self._torch_folders, of_torch), unscanned)

        coverage = Coverage(
            self._tree,
            self._headers | self._toolchain.files,
            folders,
            self._toolchain.folders(self._tree.root, inside=True),
            Torch(self._torch_folders, lambda: self._torch, bool(finding), covers),
        )
        maker = self._torch[:32] if finding else _NO_TORCH
        flags = without_targets(self._command(torch=False, python=False))
        return GroupKeys(
            hashing.of_value(ingredients)[:32],
            ingredients,
            maker,
            self._kernel_command(torch=bool(finding), python=python),
            coverage,
            {unit: self._keys[unit] for unit in units},
            {unit: self.kernels[unit].files for unit in units},
            self._tree.root,
            "cl's steps are not known" if system.MSVC else self._toolchain.wrapper,
            {
                # Each step's key holds the device libraries of its own target.
                **{name: v for name, v in self._ingredients.items() if not name.endswith(".bc")},
                "flags": shlex.join(flag for flag in flags if not flag.startswith(_SET_BY_TORCH)),
                "holds": "steps",
            },
            hashing.of_value([flags, maker, ingredients.get("Python")])[:32],
        )

    def _measure(self, units: list[Unit]) -> abi_probe.Finding:
        keys = sorted(self._keys[unit] for unit in units)
        subject = [self._ingredients, keys, self._torch, abi_probe.USES, abi_probe.HEADERS]
        note = self._setting.cache.use(NOTES, "torch") / hashing.of_value(subject)
        with Lock(note.with_suffix(".lock")):
            try:
                return abi_probe.Finding(*json.loads(note.read_bytes()))
            except (OSError, ValueError, TypeError):
                events.detail("measuring torch")
            reaches = {unit.source: self.kernels[unit] for unit in units}
            needs = {
                s: abi_probe.Need(self._in_torch(r.outside), r.files) for s, r in reaches.items()
            }
            how = self._kernel_command(torch=True, python=False)
            finding = abi_probe.measure(how, needs, self._torch_folders)
            if finding.certain:
                write_atomically(note, json.dumps(finding).encode())
            return finding

    @functools.cached_property
    def _torch(self) -> str:
        return _digest_of_folders(self._torch_folders)

    def _headers_of_torch(self, names: frozenset[str]) -> frozenset[str]:
        paths = ((name, os.path.join(top, name)) for name in names for top in self._torch_folders)
        return frozenset(name for name, path in paths if os.path.isfile(path))

    def _include_folders(self, parents: Sequence[str]) -> list[str]:
        return [flag[2:] for flag in self._flags if _adds_folder_in(flag, parents)]

    def _command(self, *, torch: bool, python: bool) -> tuple[str, ...]:
        """What a key leaves out is left out of the command too, so it cannot shape the object."""
        unwanted = [] if python else list(self._python.include_folders)
        unwanted += [] if torch else [self._python.torch_folder]
        flags = [flag for flag in self._flags if not _adds_folder_in(flag, unwanted)]
        return (self._compiler, *(f for f in flags if python or not f.startswith(_PYTHON_DEFINES)))

    def _kernel_command(self, *, torch: bool, python: bool) -> KernelCommand:
        return KernelCommand(
            self._command(torch=torch, python=python), self._env, self._setting.work
        )


@functools.cache
def _python_header(headers: frozenset[str]) -> str:
    return min(filter(_PYTHON_HEADERS.match, headers), default="")


def _adds_folder_in(flag: str, folders: Sequence[str]) -> bool:
    return flag.startswith("-I") and is_inside(os.path.normpath(flag[2:]), folders)


def _digest_of_folders(folders: Sequence[str]) -> str:
    return hashing.of_value(list(map(digests.of_folder, outermost(set(folders)))))
