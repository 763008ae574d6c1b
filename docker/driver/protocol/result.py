"""result.json: what a call of the driver has done."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..system.files import write_atomically

FORMAT = 1


@dataclass
class KernelsResult:
    total: int = 0  # Without bindings.
    hits: int = 0
    misses: dict[str, str] = field(default_factory=dict)  # The reason, by the unit's name.
    uncached: dict[str, str] = field(default_factory=dict)
    steps: dict[str, dict[str, int]] = field(default_factory=dict)  # `run` and `reused` of each.


@dataclass
class AuditResult:
    cached: int = 0
    checked: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)

    def add(self, other: AuditResult) -> None:
        self.cached += other.cached
        self.checked += other.checked
        self.wrong += other.wrong


@dataclass(frozen=True)
class WheelFile:
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class StageTime:
    seconds: float
    cpu_seconds: float


@dataclass
class BuildResult:
    """Of a wheel, a shard or an audit."""

    versions: dict[str, str] = field(default_factory=dict)
    gpu_test: dict[str, object] | None = None
    compiler_patches: list[dict[str, str]] | None = None
    audit: AuditResult | None = None
    kernels: KernelsResult | None = None
    sampling: bool | None = None
    pace: float | None = None
    twin_error: str | None = None
    wheels: list[WheelFile] | None = None
    evicted: bool | None = None
    stages: dict[str, StageTime] = field(default_factory=dict)
    seconds: float = 0
    cpu_seconds: float = 0

    def after(self, record: Mapping[str, object]) -> dict[str, object]:
        """The job's `record`, completed. A member that is None is left out."""
        members = dataclasses.asdict(self).items()
        return {**record, **{name: value for name, value in members if value is not None}}


def write_result(members: Mapping[str, object], path: Path) -> None:
    write_atomically(path, (json.dumps({"format": FORMAT, **members}, indent=2) + "\n").encode())
