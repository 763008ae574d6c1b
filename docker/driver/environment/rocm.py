"""Where a machine may have ROCm, and which version is there."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..protocol.job import Job
from ..system import process
from ..system.files import home_of

# PyTorch's images with ROCm from pip keep its variables here, and set them only in a shell.
ENV_SCRIPT = Path("/etc/rocm_env.sh")
_SET_BY_THE_SHELL = ("_", "SHLVL", "PWD", "OLDPWD")


class Place(NamedTuple):
    home: str | None
    env: Mapping[str, str] = {}  # What the ROCm there needs beside the machine's variables.


def places(job: Job) -> Iterator[Place]:
    """The likeliest first. The later ones cost time, so take no more than are needed."""
    yield from map(Place, (job.variable("ROCM_HOME"), job.variable("ROCM_PATH"), "/opt/rocm"))
    env = _variables_of_script(job) if ENV_SCRIPT.exists() else {}
    yield Place(env.get("ROCM_HOME") or env.get("ROCM_PATH"), env)
    # Before hipcc, since the one that pip puts on PATH lies outside ROCm's tree.
    asked = process.run(["rocm-sdk", "path", "--root"], env={**os.environ, **env})
    if asked.code == 0:
        yield Place(asked.output.strip().rpartition("\n")[2], env)
    yield Place(home_of("hipcc"))


def _variables_of_script(job: Job) -> dict[str, str]:
    """Those that it changes and that the cell does not set."""
    show = "import json, os; print(); print(json.dumps(dict(os.environ)))"
    script = '. "$0"; exec "$1" -I -c "$2"'
    command = [shutil.which("bash") or "sh", "-c", script, str(ENV_SCRIPT), sys.executable, show]
    output = process.check(f"cannot read {ENV_SCRIPT}", command, hint="mend it in the image")
    return {
        # An empty entry, as "folder:$UNSET" leaves one, would mean the current folder.
        name: ":".join(filter(None, value.split(":"))) if name.endswith("PATH") else value
        for name, value in json.loads(output.splitlines()[-1]).items()
        if value != os.environ.get(name) and name not in (*job.env, *_SET_BY_THE_SHELL)
    }


def version(home: Path) -> str | None:
    if not (home / "bin" / "hipcc").exists():
        return None
    release = home / ".info" / "version"
    if release.exists():
        return release.read_text().strip().partition("-")[0]
    output = process.run([home / "bin" / "hipconfig", "--version"]).output
    match = re.search(r"^\d+\.\d+[\d.]*", output, re.MULTILINE)
    return match[0] if match else None


def clang_version(home: Path, env: Mapping[str, str]) -> str:
    output = process.run([home / "bin" / "hipcc", "--version"], env={**os.environ, **env}).output
    return next((line.strip() for line in output.splitlines() if "clang version" in line), "")
