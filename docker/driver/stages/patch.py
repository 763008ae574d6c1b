"""Unpacking the source and editing it as the job says."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from .. import system
from ..environment.toolkit import IN_TOOLKIT, Toolkit
from ..system import log, process
from ..system.errors import JobError
from ..system.files import FIXED_TIME
from .context import Context


def unpack(context: Context) -> None:
    command = system.unpack_command(context.workspace.bundle / "source.tar")
    process.check("cannot unpack the source", command, cwd=context.workspace.folder("src"))
    if not (context.workspace.source / context.job.directory / "setup.py").exists():
        raise JobError(
            f"the source has no {Path(context.job.directory, 'setup.py')}",
            f"check that `source` is {context.job.project['title']}",
        )


def apply(context: Context, toolkit: Toolkit) -> None:
    for name in context.job.remove:
        shutil.rmtree(_inside(context.workspace.source, name), ignore_errors=True)
    for patch in context.job.patches:
        root = context.workspace.source
        if patch["file"].startswith(IN_TOOLKIT) and toolkit.home and context.job.backend == "cuda":
            root = toolkit.home
        _edit(_inside(root, patch["file"].removeprefix(IN_TOOLKIT)), patch)
    _apply_for_compiler(context, toolkit.versions.get("clang", ""))


def _apply_for_compiler(context: Context, compiler: str) -> None:
    """Such a patch whose text is gone has nothing to do: the user's own may have come first."""
    applied = []
    for patch in context.job.compiler_patches:
        path = _inside(context.workspace.source, patch["file"])
        has_text = path.is_file() and patch["find"].encode() in path.read_bytes()
        if patch["compiler"] in compiler and has_text:
            _edit(path, patch)
            applied.append(patch)
    if applied:
        context.result.compiler_patches = applied


def _inside(root: Path, name: str) -> Path:
    path = (root / name).resolve()
    if root.resolve() not in path.parents:
        raise JobError(f"'{name}' is not inside {root}", "give a path from the top of the source")
    return path


def _edit(path: Path, patch: dict[str, str]) -> None:
    hint = "mend the patch, or narrow its conditions"
    if not path.is_file():
        raise JobError(f"patch '{patch['name']}': there is no file {patch['file']}", hint)
    content, old, new = path.read_bytes(), patch["find"].encode(), patch["replace"].encode()
    if b"\r\n" in content:
        old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
    if old not in content:
        message = f"patch '{patch['name']}' matches nothing in {patch['file']}"
        raise JobError(message, hint, patch["find"].splitlines())
    mode = path.stat().st_mode
    path.unlink()  # It may be a hard link into the downloads.
    path.write_bytes(content.replace(old, new))
    path.chmod(mode)
    os.utime(path, (FIXED_TIME, FIXED_TIME))
    log.write(f"patch '{patch['name']}': {content.count(old)} edits in {patch['file']}")
