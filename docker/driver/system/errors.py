"""The error that ends a job, and the causes that fawheel can tell apart."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum


class Cause(str, Enum):
    """The values are part of the protocol."""

    OUT_OF_MEMORY = "out-of-memory"
    DISK_FULL = "disk-full"
    COMPILER_TOO_NEW = "compiler-too-new"
    UNKNOWN_GPU_TARGET = "unknown-gpu-target"
    INDEX_UNREACHABLE = "index-unreachable"
    NO_SUCH_TORCH = "no-such-torch"


class JobError(Exception):
    """A failure that a person can act on. `excerpt` holds the relevant lines of the log."""

    def __init__(
        self,
        message: str,
        hint: str | None = None,
        excerpt: Sequence[str] = (),
        cause: Cause | None = None,
    ) -> None:
        super().__init__(message)
        self.hint = hint
        self.excerpt = list(excerpt)
        self.cause = cause
