"""job.json: what to build. fawheel writes it; docs/protocol.md describes it."""

from __future__ import annotations

import dataclasses
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..system.errors import JobError

FORMAT = 1


class Selection(NamedTuple):
    """The kernels of one wheel; an empty list allows any."""

    head_dims: list[int]
    dtypes: list[str]

    def holds(self, selector: str) -> bool:
        """`selector` is such as "128/bf16"; every wheel holds an empty one."""
        head_dim, _, dtype = selector.partition("/")
        return not selector or (
            (not self.head_dims or int(head_dim) in self.head_dims)
            and (not self.dtypes or dtype in self.dtypes)
        )


@dataclass(frozen=True)
class Job:
    wheel: str
    backend: str
    platform: str
    python: str
    torch: str
    toolkit: str
    torch_index: dict[str, Any]
    package: str
    module: str | None = None
    directory: str = "."
    kernel_group: str = ""  # The plan's name for the jobs that it expects to share kernels.
    step_group: str = ""  # The same for their steps.
    max_gcc: int | None = None
    archs: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    defines: list[str] = field(default_factory=list)
    head_dims: list[int] = field(default_factory=list)
    dtypes: list[str] = field(default_factory=list)
    submodules: list[str] = field(default_factory=list)
    pin_torch: bool = False
    remove: list[str] = field(default_factory=list)
    patches: list[dict[str, str]] = field(default_factory=list)
    compiler_patches: list[dict[str, str]] = field(default_factory=list)
    repair_excludes: list[str] = field(default_factory=list)
    project: dict[str, Any] = field(default_factory=dict)  # Part of its project file.
    costs: list[dict[str, Any]] = field(default_factory=list)  # First guesses, by kind of unit.

    choices: dict[str, list[str]] = field(default_factory=dict)  # By flag, what trims the wheel.

    record: dict[str, object] = field(default_factory=dict)  # The start of the wheel's record.

    # These do not come from the file.
    place: str = "the image"  # What messages call it.
    is_local: bool = False  # The cache's path differs from user to user.

    @property
    def selection(self) -> Selection:
        return Selection(self.head_dims, self.dtypes)

    @property
    def modules(self) -> list[str]:
        return list(self.project.get("modules", []))

    @property
    def setup_writes_label(self) -> bool:
        return "label" in self.project.get("variables", {})

    @property
    def is_ordinary(self) -> bool:
        """Its project has no way of its own to choose GPU targets."""
        return bool(self.project.get("variables", {}).get("cuda_archs") == "TORCH_CUDA_ARCH_LIST")

    def variable(self, name: str) -> str:
        """The cell's value, else this machine's, else nothing."""
        return self.env.get(name, os.environ.get(name, ""))

    @staticmethod
    def load(path: Path) -> Job:
        hint = "write the bundle again with `fawheel bundle`"
        try:
            document = json.loads(path.read_text(encoding="utf-8-sig"))
            if document["format"] != FORMAT:
                raise JobError(f"{path} has format {document['format']}, not {FORMAT}", hint)
            names = {member.name for member in dataclasses.fields(Job)}
            return Job(**{name: document[name] for name in names & document.keys()})
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise JobError(f"cannot read {path}: {error}", hint) from error


def major_minor(version: str) -> str:
    return ".".join(version.split(".")[:2])
