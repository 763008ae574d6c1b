"""The nvcc and ptxas that FlashAttention-3's setup.py downloads for CUDA 12, kept in the cache."""

from __future__ import annotations

import re
from pathlib import Path

from ...cache.layout import Cache
from ...environment import packages
from ...environment.python import Python
from ...environment.workspace import Workspace
from ...protocol import events
from ...protocol.job import Job, major_minor
from ...system import hashing, log, process
from ...system.causes import NETWORK_HINT

_HOME = "FLASH_ATTENTION_HOME"


def provide(
    job: Job, cache: Cache, workspace: Workspace, python: Python, env: dict[str, str]
) -> None:
    """Points `env` at a folder with all that setup.py would download.

    setup.py unpacks in place, and trusts whatever it finds. So one job fills the folder, by a run
    of setup.py that builds nothing, and the others only read. setup.py copies the compilers into
    the source, so no path in a kernel's key depends on this folder.
    """
    setup = workspace.source / job.directory / "setup.py"
    if _HOME in job.env or _HOME.encode() not in setup.read_bytes():
        return

    def fill(folder: Path) -> None:
        folder.mkdir()
        script = Path(__file__).with_name("check_downloads.py").read_text()
        command = [python.executable, "-c", script, str(setup)]
        outcome = process.run(command, env={**env, _HOME: str(folder)}, cwd=setup.parent)
        log.write(outcome.output.rstrip())
        if outcome.code and "downloading" in outcome.output:
            hint = f"CUDA 12.8 and 13 need no such download; {NETWORK_HINT}"
            raise outcome.error("setup.py cannot download its compilers", hint)
        if outcome.code:
            raise outcome.error("setup.py failed")
        for warning in re.findall(r"^unchecked: (.*)", outcome.output, re.MULTILINE):
            events.warn(f"setup.py downloaded a file that fawheel has no checksum for: {warning}")

    title = f"FlashAttention-3 compilers for CUDA {major_minor(job.toolkit)}"
    identity = [hashing.of_file(setup), job.env.get("FLASH_ATTENTION_OFFLINE_BUILD")]
    env[_HOME] = str(packages.provide(cache, title, identity, fill))
