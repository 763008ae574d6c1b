"""A binding's key: its whole command, the compiler, all of torch's and Python's headers, and what
the compiler says it read of the project. So it serves one Python and one torch. Host code is also
kept by its preprocessed text, which Pythons share unless it includes their headers."""

from __future__ import annotations

from ..cache.group import NAME_PART
from ..cache.layout import BINDINGS
from ..cache.step_store import step_key
from ..compilers.dry_run import NotUnderstoodError
from ..compilers.kernel_command import Compiled, KernelCommand
from ..compilers.toolchain import Toolchain
from ..compilers.units import (
    FORCED_INCLUDE_FLAGS,
    INCLUDE_FLAGS,
    Unit,
    unpredictable,
    without_preprocessing,
)
from ..system import hashing
from .inputs import Coverage, Torch, UncacheableError
from .key_builder import KeySetting, flags_in, folders_in

_NO_TORCH = Torch([], str, searched=True, covers=lambda *_: True)  # Its folders count as any other.


class BindingKeys:
    """For the bindings that have this unit's command. Raises NotUnderstoodError if no key can
    describe that."""

    def __init__(self, setting: KeySetting, unit: Unit) -> None:
        tree, env = setting.tree, setting.env
        if not unit.compiler:
            raise NotUnderstoodError("its command is more than one call of a compiler")
        words = (unit.compiler, *unit.flags)
        flags = [*unit.flags, *flags_in(env), *folders_in(env)]
        if problem := unpredictable(flags, (*INCLUDE_FLAGS, *FORCED_INCLUDE_FLAGS)):
            raise NotUnderstoodError(problem)
        toolchain = Toolchain(words, unit.source, env, for_gpu=unit.is_gpu_code)
        if problem := toolchain.problem or toolchain.wrapper:
            raise NotUnderstoodError(problem)
        self.command = KernelCommand(words, env, setting.work, unit.is_gpu_code)
        self._tree = tree
        self._coverage = Coverage(
            tree,
            toolchain.files,
            toolchain.folders(tree.root, inside=False),
            toolchain.folders(tree.root, inside=True),
            _NO_TORCH,
        )
        ingredients = toolchain.ingredients(tree.root)
        self._common = hashing.of_value([words, env, ingredients])
        programs = {
            name: one for name, one in ingredients.items() if not name.startswith("system ")
        }
        name = hashing.of_value([unit.compiler, without_preprocessing(unit.flags), env, programs])
        self.by_text = None if unit.is_gpu_code else setting.kernel_cache.steps(BINDINGS, name[:32])
        self.store = setting.kernel_cache.steps(BINDINGS, self._common[:32])

    def scan_key(self, unit: Unit) -> str:
        """All but what the source includes."""
        return step_key([self._common, unit.source, self._tree.digest(unit.source)], "")

    def find(self, unit: Unit) -> bytes | None:
        scan_key = self.scan_key(unit)
        for entry in self.store.entries(scan_key[:NAME_PART]):
            files = self.store.read(entry) or {}
            if self._coverage.key(scan_key, files.get("inputs", b"")) == entry.key:
                return files.get("object")
        return None

    def keep(self, unit: Unit, compiled: Compiled) -> None:
        """Raises UncacheableError if no key covers what it read."""
        if not compiled.listed:
            raise UncacheableError(f"{unit.compiler} does not list what it read")
        inputs = self._coverage.inputs(unit.source, frozenset(), compiled.listed).encode()
        key = self._coverage.key(self.scan_key(unit), inputs)
        assert key
        self.store.add(key, {"inputs": inputs, "object": compiled.content})
