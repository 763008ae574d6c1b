"""The programs, libraries and system headers that a compile command really uses."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import string
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..cache import digests
from ..system import hashing, process
from ..system.files import is_inside, outermost
from .units import INCLUDE_FLAGS, unpredictable, values_of

_SYSTEM_INCLUDE_FLAGS = (*INCLUDE_FLAGS, "-internal-isystem", "-internal-externc-isystem")
_HOST_COMPILER = re.compile(r"(^|-)(gcc|g\+\+|cc|c\+\+|clang|clang\+\+)(-[\d.]+)?$")
_TEMPORARY = re.compile(r"""[^\s"=]*tmpxft_[0-9a-f]+_[0-9a-f]+(-\d+)?""")  # Named by process id.


def is_nvcc(compiler: str) -> bool:
    return os.path.basename(compiler).startswith("nvcc")


class Toolchain:
    """Found by a dry run, since projects and users swap in parts of their own."""

    def __init__(
        self, command: Sequence[str], source: str, env: Mapping[str, str], *, for_gpu: bool = True
    ) -> None:
        self._env = dict(env)
        self._programs: set[str] = set()
        self.files: set[str] = set()
        self._folders: set[str] = set()
        self._host_compilers: set[str] = set()
        self._wrapped: dict[str, str] = {}
        self.default_cxx11_abi: str | None = None
        self.problem = ""  # Why nothing that it compiles can be cached.
        self.wrapper = ""  # Why its dry run may not be all that it does.

        compiler = self._add_program(command[0])
        if not for_gpu:
            self._add_host_compiler(command[0])
            self._add_folders(values_of(command, INCLUDE_FLAGS))
            return
        nvcc = is_nvcc(command[0])
        dry_run = [*command, "--dryrun" if nvcc else "-###", "-c", source, "-o", "unit.o"]
        output = process.check(f"{command[0]} refuses its flags", dry_run, env=env)
        for line in output.splitlines():
            if line.startswith("#$ " if nvcc else ' "'):
                self._read_step(line.removeprefix("#$ ").strip())
        real = compiler
        if nvcc and "_HERE_" in self._env:
            real = self._add_program(os.path.join(self._env["_HERE_"], "nvcc")) or compiler
        if real != compiler:  # A script stands before it, and may add flags from anywhere.
            self.wrapper = f"{command[0]} is a wrapper, which may do more than its dry run shows"
            self._wrapped[f"command of {compiler}"] = hashing.of_value(_TEMPORARY.sub("", output))
        for program in filter(None, (compiler, real)):
            profile = os.path.join(os.path.dirname(program), "nvcc.profile")
            # Up to ROCm 6, hipcc only starts one of the other two.
            self.files.update(filter(os.path.isfile, [profile, f"{program}.pl", f"{program}.bin"]))
        self.files.discard(source)
        if not self._understood():
            self.problem = f"{command[0]} does not tell what it runs"

    def _understood(self) -> bool:
        return len(self._programs) > 1 and bool(self._folders)

    def folders(self, project: str, *, inside: bool) -> set[str]:
        """Where the compiler looks for headers, in the project or outside it."""
        return {path for path in self._folders if is_inside(path, [project]) == inside}

    def ingredients(self, project: str) -> dict[str, str]:
        """A digest of each part, but for what lies in the project."""
        files = self._programs | self.files | self._libraries()
        folders = self.folders(project, inside=False)
        return {
            **self._wrapped,
            **{f"compiler {path}": digests.of_file(path) for path in files},
            **{f"system headers {p}": digests.of_folder(p) for p in outermost(folders)},
        }

    def _libraries(self) -> set[str]:
        linked = process.run(["ldd", *sorted(self._programs)], env=self._env).output
        return set(map(os.path.realpath, re.findall(r"=> (/\S+)", linked)))

    def _read_step(self, line: str) -> None:
        if setting := re.match(r"(\w+)=(.*)", line):
            self._env[setting[1]] = setting[2]
            return
        try:
            words = shlex.split(string.Template(line).safe_substitute(self._env))
        except ValueError:
            return
        if not words or words[0] in ("rm", "--"):
            return
        self._add_program(words[0])
        if "c++" in values_of(words, ["-x"]) and "-cc1" not in words:
            self._add_host_compiler(words[0])
            # Here the flags that -Xcompiler has carried stand by themselves.
            self.problem = self.problem or unpredictable(words, INCLUDE_FLAGS)
        self.files.update(w for w in words[1:] if os.path.isabs(w) and os.path.isfile(w))
        self._add_folders(values_of(words, _SYSTEM_INCLUDE_FLAGS))

    def _add_folders(self, paths: Iterable[str]) -> None:
        self._folders.update(os.path.realpath(path) for path in paths if os.path.isdir(path))

    def _add_program(self, name: str) -> str | None:
        path = shutil.which(name, path=self._env.get("PATH"))
        if path and os.path.realpath(path) not in self._programs:
            self._programs.add(os.path.realpath(path))
            if _HOST_COMPILER.search(os.path.basename(path)):
                self._add_host_compiler(path)
        return path and os.path.realpath(path)

    def _add_host_compiler(self, name: str) -> None:
        path = shutil.which(name, path=self._env.get("PATH")) or name
        if os.path.realpath(path) in self._host_compilers:
            return
        self._host_compilers.add(os.path.realpath(path))
        self._look_behind(path)
        for part in ("cc1plus", "as"):
            asked = process.run([path, f"-print-prog-name={part}"], env=self._env)
            self._add_program(asked.output.strip())
        probe = [path, "-x", "c++", "-E", "-dM", "-v", "-include", "cstddef", os.devnull]
        output = process.run(probe, env=self._env).output
        self._add_folders(re.findall(r"^ (/\S+)$", output, re.MULTILINE))
        if abi := re.search(r"#define _GLIBCXX_USE_CXX11_ABI (\d)", output):
            self.default_cxx11_abi = abi[1]

    def _look_behind(self, path: str) -> None:
        """If the host compiler is a wrapper, adds the real one and the flags that it is given."""
        dry_run = [path, "-###", "-E", "-x", "c++", os.devnull]
        output = process.run(dry_run, env=self._env, cwd=Path(os.sep)).output
        steps = re.findall(r"^ .*/.*", output, re.MULTILINE)
        names = re.findall(r'^COLLECT_GCC=(.*)|^ "(/.*?)" "-cc1"', output, re.MULTILINE)
        real = next((self._add_program(gcc or clang) for gcc, clang in names), None)
        if not real or not steps:
            self.problem = f"the host compiler {path} does not tell what it runs"
        elif real != os.path.realpath(path):
            self._wrapped[f"command of {path}"] = hashing.of_value(steps)
