"""Making the manylinux twin with auditwheel."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from ..environment import packages
from ..system import process
from ..system.errors import JobError
from .context import Context

REQUIREMENTS = ("auditwheel>=6.4,<=6.8.2", "patchelf")


def repair(context: Context, raw: Path, env: dict[str, str]) -> Path:
    """The twin, uncompressed."""
    tag = sys.implementation.cache_tag
    tools = packages.provide_tools(context.cache, "auditwheel", sys.executable, tag, REQUIREMENTS)
    path = os.pathsep.join([str(tools / "bin"), env["PATH"]])
    folder = context.workspace.folder("repaired")
    command = [sys.executable, "-m", "auditwheel", "repair", "--zip-compression-level=0"]
    command += [f"--exclude={pattern}" for pattern in context.job.repair_excludes]
    with context.budget.one_core():
        process.check(
            "auditwheel failed",
            [*command, "--wheel-dir", folder, raw],
            env={**env, "PYTHONPATH": str(tools), "PATH": path},
            echo=True,
        )
    twins = list(folder.glob("*manylinux*.whl"))
    if len(twins) != 1:
        raise JobError("auditwheel found no manylinux tag that fits the wheel")
    return twins[0]
