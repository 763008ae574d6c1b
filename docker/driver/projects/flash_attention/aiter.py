"""Triton wheels whose kernels are in AMD's aiter, which the source has as a submodule.

Their setup.py installs it with pip. That adds nothing to the wheel, replaces the job's Triton,
and needs ROCm and git's history. So the job's pip skips it, and Python finds it in the source.
"""

from __future__ import annotations

from ... import system
from ...environment.workspace import Workspace
from ...protocol import events
from ...protocol.job import Job

SUBMODULE = "third_party/aiter"
_PIP = """import os, sys
if not any(os.path.basename(word.rstrip("/")) == "aiter" for word in sys.argv):
    sys.exit("error: setup.py may not install packages: pip " + " ".join(sys.argv[1:]))
print("aiter is not installed, but imported from the source")
"""


def provide(job: Job, workspace: Workspace, env: dict[str, str]) -> None:
    root = workspace.source / SUBMODULE
    if job.backend != "triton" or not (root / "aiter").is_dir():
        return
    site = next((workspace.work / "venv").glob(system.VENV_PACKAGES))
    (site / "pip").mkdir()
    (site / "pip" / "__init__.py").touch()
    (site / "pip" / "__main__.py").write_text(_PIP)
    (site / "aiter.pth").write_text(f"{root}\n", encoding="utf-8")  # Read before job.pth.
    env.setdefault("AITER_TRITON_ONLY", "1")  # Else importing it compiles its HIP parts.
    events.warn(
        "this wheel imports aiter, and neither holds nor requires it: its users must also run "
        f"`pip install --no-build-isolation {SUBMODULE}` in this source (PyPI's aiter is unrelated)"
    )
