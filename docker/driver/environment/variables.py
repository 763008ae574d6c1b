"""The variables that setup.py runs with: the image's, less what would leak into the wheel."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path

from .. import system
from ..protocol.job import Job
from ..protocol.rules import Rules
from ..system import log
from ..system.files import FIXED_TIME
from .python import Python
from .toolkit import Toolkit
from .workspace import Workspace

# These would quietly change what the wheel holds.
_NOT_INHERITED = re.compile(
    r"TORCH_CUDA_ARCH_LIST|PYTORCH_NVCC|PYTHON(PATH|HOME)|LD_RUN_PATH|GH_\w*TOKEN|GITHUB_TOKEN"
)
_LIBRARY_PATHS = ("LD_LIBRARY_PATH", "LIBRARY_PATH")


def for_setup(
    job: Job, rules: Rules, workspace: Workspace, python: Python, toolkit: Toolkit
) -> dict[str, str]:
    env = {
        name: value
        for name, value in os.environ.items()
        if not (_NOT_INHERITED.fullmatch(name) or rules.switches.fullmatch(name))
    }
    if "LDFLAGS" in env and not system.MSVC:
        env["LDFLAGS"] = without_run_paths(env["LDFLAGS"])
    env.update(
        TORCH_NO_COMPILER_WRAPPER="1",
        SOURCE_DATE_EPOCH=str(FIXED_TIME),
        PYTHONHASHSEED="0",
        PYTHONUNBUFFERED="1",
        **dict.fromkeys(system.TEMP_VARIABLES, str(workspace.folder("tmp"))),
        **system.VARIABLES,
    )
    if job.is_ordinary:
        env["FORCE_CUDA"] = "1"  # The usual word for building without a GPU.
    env.update({**job.env, **toolkit.env})
    for name in filter(env.get, _LIBRARY_PATHS):
        env[name] = _without_other_torches(name, env[name], python)
    folders = [workspace.folder("bin"), Path(python.executable).parent]
    folders += [toolkit.home / "bin"] if toolkit.home else []
    env["PATH"] = os.pathsep.join([*map(str, folders), env.get("PATH", os.defpath)])
    return env


def without_run_paths(flags: str) -> str:
    """setuptools links with LDFLAGS, whose -rpath would name the builder's folders in the wheel."""
    kept, skip_next = [], False

    def keeps(option: str) -> bool:
        nonlocal skip_next
        is_value, skip_next = skip_next, option in ("-rpath", "--rpath", "-R")
        return not (is_value or skip_next or re.match(r"--?rpath=|-R", option))

    words = iter(shlex.split(flags))
    for word in words:
        if word == "-Xlinker":
            option = next(words, "")
            kept += [word, option] if keeps(option) else []
        elif word.startswith("-Wl,"):
            options = list(filter(keeps, word.split(",")[1:]))
            kept += [",".join(["-Wl", *options])] if options else []
        else:
            kept.append(word)
    return shlex.join(kept)


def _without_other_torches(name: str, path: str, python: Python) -> str:
    """The loader looks there before torch's own folder, and would mix the libraries of two."""
    own, kept = Path(python.torch_folder, "lib").resolve(), []
    for folder in path.split(os.pathsep):
        lib = Path(folder).resolve()
        if lib != own and lib.parent.name == "torch" and (lib / "libc10.so").exists():
            log.write(f"{name} loses {folder}, which is of another torch")
        else:
            kept.append(folder)
    return os.pathsep.join(kept)
