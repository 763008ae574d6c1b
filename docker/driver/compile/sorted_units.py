"""The statements of a build.ninja, sorted by how each is built."""

from __future__ import annotations

import dataclasses

from ..compilers import units
from ..compilers.units import Unit
from ..keys.key_builder import KeyBuilder, KeySetting
from ..protocol.job import Job
from . import ninja_file
from .steps import NinjaCall


class SortedUnits:
    def __init__(self, call: NinjaCall, job: Job, setting: KeySetting) -> None:
        edges = ninja_file.parse(call.text)
        targets = job.archs if job.is_ordinary else ()
        made = {output for edge in edges for output in edge.outputs}
        self.links = [edge for edge in edges if made.intersection(edge.inputs)]
        self.all = [
            units.from_command(
                edge.command, edge.inputs, edge.outputs[0], call.cwd, job.defines, targets
            )
            for edge in edges
            if not made.intersection(edge.inputs)
        ]
        self.bindings: list[Unit] = []  # With all other host code.
        self.uncached: dict[Unit, str] = {}  # GPU code that bypasses the cache, and why.
        self.key_builders: dict[tuple[str, tuple[str, ...]], KeyBuilder] = {}  # Hold the kernels.
        for unit in self.all:
            if not unit.is_gpu_code:
                self.bindings.append(_without_debug_information(unit, job))
            elif not unit.compiler:
                self.uncached[unit] = "its command is more than one call of a compiler"
            else:
                command = (unit.compiler, unit.flags)
                if command not in self.key_builders:
                    self.key_builders[command] = KeyBuilder(setting, unit)
                if header := self.key_builders[command].add(unit):
                    self.bindings.append(unit)
                    self.uncached[unit] = f"it is a binding, as it includes {header}"

    @property
    def kernels(self) -> list[Unit]:
        return [unit for builder in self.key_builders.values() for unit in builder.kernels]

    def add_kernel(self, unit: Unit) -> None:
        """One that the file lacks, with the command of one that it has."""
        self.key_builders[unit.compiler, unit.flags].add(unit)


def _without_debug_information(unit: Unit, job: Job) -> Unit:
    """Python's own flags ask for it, and it is much of a binding's time and size."""
    if "-g" in unit.flags and not {"CFLAGS", "CXXFLAGS"} & job.env.keys():
        return dataclasses.replace(unit, command=f"{unit.command} -g0", flags=(*unit.flags, "-g0"))
    return unit
