"""Microsoft's compiler, and a CUDA toolkit made ready for it."""

from __future__ import annotations

import os
import re
import shutil
import sys
from pathlib import Path

from ..cache.layout import Cache
from ..protocol.job import Job, major_minor
from ..system import process
from ..system.errors import Cause, JobError
from . import packages
from .workspace import Workspace

PTXAS_VERSION = "12.8.93"
_HINT = "install Visual Studio's Build Tools with the C++ tools for x64, and start with run.ps1"


def usual_homes(job: Job) -> list[str | None]:
    """Where NVIDIA's installer puts a toolkit, and the variables in which it says so."""
    version = major_minor(job.toolkit)
    programs = job.variable("PROGRAMFILES") or r"C:\Program Files"
    return [
        job.variable(f"CUDA_PATH_V{version.replace('.', '_')}"),
        job.variable("CUDA_PATH"),
        rf"{programs}\NVIDIA GPU Computing Toolkit\CUDA\v{version}",
    ]


def find_compiler(job: Job, workspace: Workspace) -> tuple[dict[str, str], str]:
    """The variables that it needs, and its version. Its banner is translated; macros are not."""
    probe = workspace.folder("tmp") / "probe.c"
    probe.write_text("#include <stdlib.h>\n#ifdef _M_X64\nfawheel_x64 _MSC_FULL_VER\n#endif\n")
    command: list[str | Path] = ["cl", "/nologo", "/EP", probe]
    output = process.check("MSVC is missing or lacks its headers", command, hint=_HINT)
    if not (version := re.search(r"fawheel_x64 (\d\d)(\d\d)(\d+)", output)):
        raise JobError("the cl on PATH does not compile for x64", _HINT)
    env = {}
    if job.python.endswith("t"):
        # Without it, Python's headers ask for the library and layout of the ordinary build.
        env["CL"] = f"/DPy_GIL_DISABLED=1 {job.variable('CL')}"
    return env, ".".join(version.groups())


def check_compiler(job: Job, version: str, home: Path) -> None:
    """Each toolkit states in a header which versions it takes."""
    header = (home / "include" / "crt" / "host_config.h").read_text(errors="replace")
    limits = re.search(r"_MSC_VER < (\d\d)(\d\d) \|\| _MSC_VER >= (\d\d)(\d\d)", header)
    if not limits:
        return
    least, beyond = f"{limits[1]}.{limits[2]}", f"{limits[3]}.{limits[4]}"
    if not least <= version < beyond:
        raise JobError(
            f"CUDA {job.toolkit} takes MSVC from {least} to before {beyond}, and this is {version}",
            "run the bundle from the x64 prompt of a Visual Studio that fits",
            cause=Cause.COMPILER_TOO_NEW if version >= beyond else None,
        )


def needs_other_ptxas(toolkit: str) -> bool:
    """Before 12.8, ptxas crashes on sm_90 kernels here. 12.8's cannot read the PTX of 12.9, and
    its code would not load with the drivers of CUDA 11."""
    major, minor = map(int, major_minor(toolkit).split("."))
    return major == 12 and minor < 8


def own_toolkit(job: Job, cache: Cache, workspace: Workspace, home: Path) -> Path:
    """The toolkit again, in the work folder. There its path is short and the same on every
    machine, and neither a patch nor another ptxas changes what the user has installed."""
    own = workspace.work / "cuda"
    for part in ("bin", "include", "lib", "nvvm"):
        shutil.copytree(home / part, own / part, ignore=_large_libraries, copy_function=_link)
    if needs_other_ptxas(job.toolkit):
        wanted = [f"nvidia-cuda-nvcc-cu12=={PTXAS_VERSION}"]
        title = f"ptxas {PTXAS_VERSION}"
        folder = packages.provide_tools(cache, title, sys.executable, "", wanted)
        (own / "bin" / "ptxas.exe").unlink()
        _link(
            str(folder / "nvidia" / "cuda_nvcc" / "bin" / "ptxas.exe"), str(own / "bin/ptxas.exe")
        )
    return own


def _large_libraries(_folder: str, names: list[str]) -> list[str]:
    """No compiler needs them, and torch brings its own."""
    return [name for name in names if re.fullmatch(r"(?!cudart|nvvm).*(\.dll|_static\.lib)", name)]


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
