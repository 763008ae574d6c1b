"""The job's Python with the job's torch: what the machine has, and the rest from the cache."""

from __future__ import annotations

import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import system
from ..cache.layout import Cache
from ..protocol.job import Job
from ..system import process
from ..system.errors import JobError
from . import packages, torch_package
from .workspace import Workspace

# Pinned, because setuptools writes itself into the wheel and newer ones break older tags.
BUILD_TOOLS = ("setuptools<=75.8.0", "wheel<=0.45.1", "packaging", "einops")
# Those of today's projects need a setuptools that reads a licence as PEP 639 writes it.
LATER_TOOLS = ("setuptools<=80.9.0", "wheel<=0.45.1", "packaging")
USERS_OWN = "interpreter.json"  # In the bundle.
COMMAND_PACKAGE = "fawheel_commands"  # Where setup.py finds our commands.

Description = dict[str, Any]  # What inspect_python.py prints.


@dataclass(frozen=True)
class Python:
    executable: str
    version: str
    include_folders: list[str]
    torch_version: str
    torch_folder: str
    setuptools_folder: str


def prepare(job: Job, cache: Cache, workspace: Workspace) -> Python:
    named = workspace.bundle / USERS_OWN
    own = json.loads(named.read_bytes()) if named.exists() else None
    present = [own] if own and own["has_headers"] else _interpreters(job.python)
    found = [one for one in present if one["version"] == job.python and one["has_headers"]]
    serving = (one for one in found if one["torch"] and torch_package.serves(job, one["torch"]))
    own = own or next(serving, None)
    base = own if own in found else found[0] if found else _install_interpreter(job, cache)
    assert base
    folders = own["site_folders"] if own else [_install_torch(job, cache, workspace, base, present)]
    if not (own and own["has_tools"] and (own["has_einops"] or job.backend != "triton")):
        title = f"build tools for Python {job.python}"
        wanted = LATER_TOOLS if job.is_ordinary else BUILD_TOOLS
        tools = packages.provide_tools(cache, title, base["executable"], "", wanted)
        folders = [str(tools), *folders]
    if requirements := job.project.get("build_requires"):
        title = f"what {job.project['name']} needs to build"
        tools = packages.provide_tools(cache, title, base["executable"], job.python, requirements)
        folders = [str(tools), *folders]

    ready = _make_environment(workspace, base["executable"], folders)
    torch = ready["torch"]
    if problem := torch_package.mismatch(job, torch) if torch else "the index gave no torch":
        raise JobError(problem, "choose a torch-index that has this torch for this toolkit")
    return Python(
        ready["executable"],
        ready["full_version"],
        ready["include_folders"],
        torch["__version__"],
        torch["folder"],
        ready["setuptools"],
    )


def _inspect(executable: str, *options: str, isolated: bool = False) -> Description | None:
    script = Path(__file__).with_name("inspect_python.py").read_text()
    command = [executable, *(["-E"] if isolated else []), "-c", script, *options]
    outcome = process.run(command, cwd=Path(os.sep))
    return None if outcome.code else json.loads(outcome.output.splitlines()[-1])


def _interpreters(version: str) -> list[Description]:
    """The machine's usual interpreters, and those that may have this version."""
    paths = dict.fromkeys(
        filter(None, map(shutil.which, (*system.pythons(version), sys.executable)))
    )
    return list(filter(None, (_inspect(path, "--tools") for path in paths)))


def _install_interpreter(job: Job, cache: Cache) -> Description:
    version = job.python

    def fill(folder: Path) -> None:
        arguments: list[str | Path] = ["python", "install", "--no-bin", "-i", folder, version]
        outcome = packages.run_uv(cache, arguments)
        if outcome.code:
            raise outcome.error(
                f"{job.place} has no Python {version} with headers, and uv cannot install one",
                f"install them there, as with python{version}-dev; or set "
                "UV_PYTHON_INSTALL_MIRROR, since uv's Pythons come from GitHub",
            )

    folder = packages.provide(cache, f"Python {version}", None, fill)
    described = _inspect(str(max(folder.glob(system.UV_PYTHON))))
    if not described:
        raise JobError(f"uv's Python {version} does not run here", "use an image that has it")
    return described


def _install_torch(
    job: Job, cache: Cache, workspace: Workspace, python: Description, present: list[Description]
) -> str:
    try:
        folder = torch_package.install(job, cache, workspace, python["executable"])
    except JobError as error:
        # A vendor's torch is on no index, so the cell may have meant the one that is here.
        if not (other := next((one for one in present if one["torch"]), None)):
            raise
        has = f"{torch_package.describe(job, other['torch'])} for Python {other['version']}"
        raise JobError(
            f"{error}; {job.place} has {has}{'' if other['has_headers'] else ' without Python.h'}",
            f"to use that one, name those versions in the cell; otherwise {error.hint}",
            error.excerpt,
            error.cause,
        ) from error
    # The binding holds the path of torch's headers, which must not vary with the index.
    return str(system.link_folder(workspace.work / "site", folder))


def _make_environment(workspace: Workspace, base: str, folders: list[str]) -> Description:
    venv = workspace.work / "venv"
    process.check("cannot make a virtual environment", [base, "-m", "venv", "--without-pip", venv])
    site = next(venv.glob(system.VENV_PACKAGES))
    lines = [f"import site; site.addsitedir({folder!a})\n" for folder in folders]
    # Searching torch's objects for garbage takes a quarter of a run that only imports it.
    lines.append("import atexit, gc; gc.set_threshold(100000); atexit.register(gc.freeze)\n")
    for hook in system.VENV_HOOKS:
        shutil.copy(hook, site)
        lines.append(f"import {hook.stem}\n")
    (site / "job.pth").write_text("".join(lines), encoding="utf-8")
    (site / COMMAND_PACKAGE).mkdir()
    for name in ("name_wheel.py", "skip_linking.py"):
        shutil.copy(Path(__file__).with_name(name), site / COMMAND_PACKAGE)
    # setup.py would download these two. The driver is its ninja, and MAX_JOBS replaces psutil.
    for name in ("ninja", "psutil"):
        (site / f"{name}-0.dist-info").mkdir()
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 0\n"
        (site / f"{name}-0.dist-info" / "METADATA").write_text(metadata)
    described = _inspect(str(venv / system.VENV_PYTHON), isolated=True)  # As in the build.
    if not described:
        raise JobError(f"the virtual environment made from {base} does not run")
    return described
