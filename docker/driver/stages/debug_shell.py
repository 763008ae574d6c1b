"""--keep-failed: a failed job that can be entered where it stood."""

from __future__ import annotations

import os
import shlex
import time
from pathlib import Path

from .context import Context

SHELL = "shell"


def leave_shell(context: Context, folder: Path) -> None:
    # The stand-in for ninja would wait for a driver that is gone.
    for standin in context.workspace.work.glob("bin/ninja"):
        standin.unlink()
    variables = [f"{name}={value}" for name, value in (context.env or os.environ).items()]
    place = (
        context.workspace.source if context.workspace.source.is_dir() else context.workspace.work
    )
    lines = [f"cd {shlex.quote(str(place))}", "shell=$(command -v bash || echo sh)"]
    lines.append(f'exec env {shlex.join(variables)} "$shell" "$@"')
    (folder / SHELL).write_text("\n".join([*lines, ""]), errors="surrogateescape")


def remove_shell(folder: Path) -> None:
    """That of an earlier job, whose files are gone."""
    (folder / SHELL).unlink(missing_ok=True)


def wait_if_restarted(folder: Path) -> None:
    while (folder / SHELL).exists():
        time.sleep(3600)
