"""A binding's key: its whole command, the compiler, and every file that preprocessing read."""

from __future__ import annotations

import os

from ..compilers.dry_run import NotUnderstoodError
from ..compilers.kernel_command import KernelCommand
from ..compilers.toolchain import Toolchain
from ..compilers.units import FORCED_INCLUDE_FLAGS, INCLUDE_FLAGS, Unit, unpredictable
from ..system import hashing
from .key_builder import KeySetting, flags_in, folders_in


class BindingKeys:
    """Raises NotUnderstoodError if no key can describe the unit."""

    def __init__(self, setting: KeySetting, unit: Unit) -> None:
        if not unit.compiler:
            raise NotUnderstoodError("its command is more than one call of a compiler")
        flags = [*unit.flags, *flags_in(setting.env), *folders_in(setting.env)]
        if problem := unpredictable(flags, (*INCLUDE_FLAGS, *FORCED_INCLUDE_FLAGS)):
            raise NotUnderstoodError(problem)
        self._setting, self._unit = setting, unit
        words = (unit.compiler, *unit.flags)
        self.command = KernelCommand(words, setting.env, setting.work, unit.is_gpu_code)

    def identity(self, listed: list[str]) -> str:
        """Runs programs, and may raise too."""
        unit, (tree, _, env, *_) = self._unit, self._setting
        toolchain = Toolchain(self.command.words, unit.source, env)
        if problem := toolchain.problem or toolchain.wrapper:
            raise NotUnderstoodError(problem)
        # Only a GPU compiler's last step reads headers that preprocessing has not listed.
        parts = toolchain.ingredients(tree.root) if unit.is_gpu_code else toolchain.programs()
        files = {path: tree.digest(path) for path in (unit.source, *listed) if os.path.isfile(path)}
        return hashing.of_value([parts, env, files])
