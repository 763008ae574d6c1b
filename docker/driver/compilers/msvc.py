"""The toolchain on Windows, from what nvcc prints there."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from .. import system
from ..system.files import files_under
from .toolchain import Toolchain
from .units import INCLUDE_FLAGS, values_of

_INCLUDE_FLAGS = (*INCLUDE_FLAGS, "/I", "-external:I", "/external:I")


class MsvcToolchain(Toolchain):
    """nvcc with cl. A program counts with the DLLs beside it, which hold nearly all of cl."""

    def __init__(self, command: Sequence[str], source: str, env: Mapping[str, str]) -> None:
        super().__init__(command, source, env)
        # nvcc hides a long command of cl's in a file, so the steps may not show all flags.
        for name in ("INCLUDES", "SYSTEM_INCLUDES", "CL", "_CL_"):
            self._add_inputs(system.split(self._env.get(name, "")))
        self._add_inputs(command[1:])
        for name in ("INCLUDE", "EXTERNAL_INCLUDE"):
            self._add_folders(self._env.get(name, "").split(";"))
        if device_libraries := self._env.get("NVVMIR_LIBRARY_DIR"):
            self._add_inputs(list(files_under(device_libraries)))
        self.files.discard(os.path.realpath(source))

    def _understood(self) -> bool:
        return any(Path(path).name.lower() == "cl.exe" for path in self._programs)

    def _libraries(self) -> set[str]:
        return {str(dll) for path in self._programs for dll in Path(path).parent.glob("*.dll")}

    def _read_step(self, line: str) -> None:
        if setting := re.match(r"(\w+)=(.*)", line):
            self._env[setting[1]] = setting[2]
            return
        line = re.sub(r"%(\w+)%", lambda name: self._env.get(name[1], name[0]), line)
        # cmd takes off the outer quotes of a line that begins with two.
        if words := system.split(line[1:-1] if line.startswith('""') else line):
            self._add_program(words[0])
            self._add_inputs(words[1:])

    def _add_inputs(self, words: Sequence[str]) -> None:
        paths = filter(os.path.isabs, (*words, *values_of(words, ("-FI", "/FI"))))
        self.files.update(map(os.path.realpath, filter(os.path.isfile, paths)))
        self._add_folders(values_of(words, _INCLUDE_FLAGS))

    def _add_program(self, name: str) -> str | None:
        return super()._add_program(name if name.lower().endswith(".exe") else f"{name}.exe")
