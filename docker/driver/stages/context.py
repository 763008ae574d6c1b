"""What every stage of a job works with."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..cache.layout import Cache
from ..environment.workspace import Workspace
from ..protocol.job import Job
from ..protocol.options import Shard
from ..protocol.result import BuildResult
from ..protocol.rules import Rules
from ..resources.budget import Budget


@dataclass
class Context:
    job: Job
    rules: Rules
    workspace: Workspace
    cache: Cache
    kernel_cache: Cache  # `cache`, or a throw-away one.
    budget: Budget
    audit: int = 0  # If set, recompile this many cached kernels and make no wheel.
    gpu_test: bool = False
    sampling: bool = True  # Whether reuse may rest on a sample, if the project allows that.
    shard: Shard | None = None  # If set, compile only this share of the kernels, and no wheel.
    env: dict[str, str] = field(default_factory=dict)  # That of setup.py, once it is known.
    result: BuildResult = field(default_factory=BuildResult)
