"""Cache keys, computed from content before anything is compiled. In doubt, a key holds more.

Kernels with one command form a group, named by all that they have in common: the toolchain, the
flags, the project's headers, and what they need of torch. A kernel's key adds its own source.
"""

from __future__ import annotations

import functools
import json
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .. import hashing, report, system
from ..cache.folder import NOTES, write_atomically
from ..cache.locks import Lock
from ..context import Context
from ..stages.python import Python
from . import recipe, witness
from .includes import Reach, Scanner
from .msvc import MsvcToolchain
from .recipe import Recipe
from .toolchain import Toolchain
from .units import FORCED_INCLUDE_FLAGS, INCLUDE_FLAGS, Unit, is_predictable, values_of

NAME_PART = 12  # A key begins with this many digits that depend only on the unit's path.
_NO_TORCH = "0" * 32
_HEADER_SUFFIXES = {"", ".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".ipp", ".tcc", ".def"}
_PYTHON_HEADERS = re.compile(r"Python\.h|pybind11/|torch/(extension|python)\.h")
_PYTHON_DEFINES = ("-DPYBIND11_", "-DPy_LIMITED_API")

# A kernel's compiler sees only the job's own variables, those that act as flags, and those that
# find programs. The first two are in the key; the programs found are in it by content.
_ACTS_AS_FLAG = re.compile(
    r"(NVCC|CUDAFE|PTXAS|NVVM|CICC|HIP|HIPCC|ROCM|GCC|CCC)_\w+|CPATH|\w+_INCLUDE_PATH"
    r"|INCLUDES|SYSTEM_INCLUDES|COMPILER_PATH|DEVICE_LIB_PATH|SOURCE_DATE_EPOCH"
)
_FINDS_PROGRAMS = system.SEARCH_VARIABLES
_READ_BY_SETUP_ALONE = re.compile(
    r"FLASH_ATT(N|ENTION)_\w+|MAX_JOBS|NVCC_THREADS|BUILD_TARGET|OPT_DIM|GPU_ARCHS"
    r"|PYTORCH_ROCM_ARCH"
)


@dataclass(frozen=True)
class Group:
    name: str
    ingredients: dict[str, str]
    maker: str
    recipe: Recipe
    keys: dict[str, str]  # By source.


class Family:
    """The GPU units of one build.ninja that have the same compiler and flags."""

    def __init__(self, context: Context, python: Python, env: Mapping[str, str], unit: Unit):
        self._context = context
        self._python = python
        self._root = os.path.realpath(context.source)
        self._compiler = unit.compiler
        self._flags = unit.flags
        self._variables = {
            name: value
            for name, value in env.items()
            if (_ACTS_AS_FLAG.fullmatch(name) or name in (*context.job.env, *system.FLAG_VARIABLES))
            and not _READ_BY_SETUP_ALONE.fullmatch(name)
            and name not in _FINDS_PROGRAMS
        }
        self._env = {**self._variables, **{n: env[n] for n in _FINDS_PROGRAMS if n in env}}
        flags = list(unit.flags)
        for name, value in self._variables.items():
            if name in ("CL", "_CL_") or ("FLAGS" in name and _ACTS_AS_FLAG.fullmatch(name)):
                flags += system.split(value)
        self._predictable = is_predictable(flags)
        if not self._predictable:
            report.warn("nothing is cached: a flag has a relative path, a response file or native")
        folders = [os.path.realpath(path) for path in values_of(flags, INCLUDE_FLAGS)]
        self._folders = [path for path in folders if _is_inside(path, [self._root])]
        self._forced = list(filter(os.path.isfile, values_of(flags, FORCED_INCLUDE_FLAGS)))
        self._scanner = Scanner(self._root, self._folders)
        self._digest = functools.cache(hashing.of_file)
        self.kernels: dict[Unit, Reach] = {}

    def adopt(self, unit: Unit) -> bool:
        """Takes the unit as a kernel, unless it binds to Python or no key could describe it."""
        reach = self._scanner.reach(unit.source, self._forced)
        if self._predictable and not _binds_to_python(reach.outside):
            self.kernels[unit] = reach
        return unit in self.kernels

    def group(self) -> Group | None:
        """None if the compiler does not tell what it uses, so that nothing can be cached."""
        command = self._command(torch=False, python=False)
        kind = MsvcToolchain if system.MSVC else Toolchain
        toolchain = kind(command, next(iter(self.kernels)).source, self._env)
        if not toolchain.understood:
            return None
        default_abi = f"-D_GLIBCXX_USE_CXX11_ABI={toolchain.default_cxx11_abi}"
        if sum("_GLIBCXX_USE_CXX11_ABI" in flag for flag in set(self._flags)) == 1:
            self._flags = tuple(flag for flag in self._flags if flag != default_abi)
        headers = self._project_headers()
        ingredients = {
            "recipe": str(recipe.VERSION),
            "folder": self._root,
            "flags": shlex.join(self._command(torch=False, python=False)),
            **{f"variable {name}": hashing.of_value(v) for name, v in self._variables.items()},
            **toolchain.ingredients(self._root),
            **{f"header {self._relative(path)}": self._digest(path) for path in headers},
        }
        keys = self._unit_keys(headers)
        maker, how = self._add_torch(ingredients, keys)
        return Group(hashing.of_value(ingredients)[:32], ingredients, maker, how, keys)

    def _project_headers(self) -> set[str]:
        # Those that no unit names count too: one could stand in for a system header.
        folders = hashing.outermost(set(self._folders))
        paths = (path for folder in folders for path in hashing.files_under(folder))
        return {path for path in paths if os.path.splitext(path)[1] in _HEADER_SUFFIXES}

    def _unit_keys(self, headers: set[str]) -> dict[str, str]:
        @functools.cache
        def beyond_headers(files: frozenset[str]) -> str:
            return hashing.of_value({path: self._digest(path) for path in files - headers})

        return {
            unit.source: hashing.of_value(self._relative(unit.source))[:NAME_PART]
            + hashing.of_value([unit.source, self._digest(unit.source), beyond_headers(files)])[:32]
            for unit, (files, _) in self.kernels.items()
        }

    def _add_torch(self, ingredients: dict[str, str], keys: dict[str, str]) -> tuple[str, Recipe]:
        """Adds what the kernels need of torch; gives the maker, and the recipe to compile with."""
        reaches = set(self.kernels.values())
        torch_folders = self._include_folders([self._python.torch_folder])
        wanted = {
            name
            for name in set().union(*(reach.outside for reach in reaches))
            if any(os.path.isfile(os.path.join(folder, name)) for folder in torch_folders)
        }
        if not wanted:
            return _NO_TORCH, self._recipe(torch=False, python=False)

        torch = _digest_of_folders(torch_folders)
        files = {unit.source for unit in self.kernels}.union(*(reach.files for reach in reaches))
        notes = self._context.cache.use(NOTES, "torch")
        note = notes / hashing.of_value([ingredients, keys, torch, witness.USES, witness.HEADERS])
        with Lock(note.with_suffix(".lock")):
            try:
                finding = witness.Finding(*json.loads(note.read_bytes()))
            except (OSError, ValueError, TypeError):
                report.detail("measuring torch")
                how = self._recipe(torch=True, python=False)
                finding = witness.measure(how, wanted, sorted(files), torch_folders)
                if finding.certain:
                    write_atomically(note, json.dumps(finding).encode())

        if finding.witness:
            ingredients["torch"] = f"witness {finding.witness}"
        else:
            report.log(f"these kernels are not shared with other torch versions: {finding.reason}")
            ingredients["torch"] = f"headers {torch}"
        if finding.needs_python:
            python_folders = self._include_folders(self._python.include_folders)
            ingredients["Python"] = _digest_of_folders(python_folders)
        return torch[:32], self._recipe(torch=True, python=finding.needs_python)

    def _include_folders(self, parents: Sequence[str]) -> list[str]:
        return [flag[2:] for flag in self._flags if _adds_folder_in(flag, parents)]

    def _command(self, *, torch: bool, python: bool) -> tuple[str, ...]:
        """What a key leaves out is left out of the command too, so it cannot shape the object."""
        unwanted = [] if python else list(self._python.include_folders)
        unwanted += [] if torch else [self._python.torch_folder]
        flags = [flag for flag in self._flags if not _adds_folder_in(flag, unwanted)]
        return (self._compiler, *(f for f in flags if python or not f.startswith(_PYTHON_DEFINES)))

    def _recipe(self, *, torch: bool, python: bool) -> Recipe:
        return Recipe(self._command(torch=torch, python=python), self._env, self._context.work)

    def _relative(self, path: str) -> str:
        return path.removeprefix(self._root + os.sep)


@functools.cache
def _binds_to_python(headers: frozenset[str]) -> bool:
    return any(map(_PYTHON_HEADERS.match, headers))


def _is_inside(path: str, folders: Sequence[str]) -> bool:
    inside = tuple(os.path.normcase(folder + os.sep) for folder in folders)
    return os.path.normcase(path + os.sep).startswith(inside)


def _adds_folder_in(flag: str, folders: Sequence[str]) -> bool:
    return flag.startswith("-I") and _is_inside(os.path.normpath(flag[2:]), folders)


def _digest_of_folders(folders: Sequence[str]) -> str:
    return hashing.of_value(list(map(hashing.of_folder, hashing.outermost(set(folders)))))
