"""The job's Python with the job's torch: what the machine has, and the rest from the cache."""

from __future__ import annotations

import importlib.metadata
import json
import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import hashing, process, system
from ..cache.budget import GIB
from ..causes import NETWORK_HINT
from ..context import Context
from ..job import Job, major_minor
from ..report import JobError
from . import packages

# Pinned, because setuptools writes itself into the wheel and newer ones break older tags.
BUILD_TOOLS = ("setuptools<=75.8.0", "wheel<=0.45.1", "packaging", "einops")
TORCH_SIZE = 6 * GIB
COMMAND_PACKAGE = "fawheel_commands"  # Where setup.py finds name_wheel.

Description = dict[str, Any]  # What inspect_python.py prints.


@dataclass(frozen=True)
class Python:
    executable: str
    version: str
    include_folders: list[str]
    torch_version: str
    torch_folder: str
    setuptools_folder: str


def prepare(context: Context) -> Python:
    job = context.job
    found = _interpreters(job.python)
    own = next((one for one in found if one["torch"] and _is_wanted(job, one["torch"])), None)
    base = own or (found[0] if found else _install_interpreter(context))
    folders = own["site_folders"] if own else [_fixed_path(context, _install_torch(context, base))]
    if not (own and own["has_tools"] and (own["has_einops"] or job.backend != "triton")):
        title = f"build tools for Python {job.python}"
        tools = packages.provide_tools(context.cache, title, base["executable"], "", BUILD_TOOLS)
        folders = [str(tools), *folders]

    ready = _make_environment(context, base["executable"], folders)
    torch = ready["torch"]
    if problem := _mismatch(job, torch) if torch else "the index gave no torch":
        raise JobError(problem, "choose a torch-index that has this torch for this toolkit")
    return Python(
        ready["executable"],
        ready["full_version"],
        ready["include_folders"],
        torch["__version__"],
        torch["folder"],
        ready["setuptools"],
    )


def _inspect(executable: str, *options: str) -> Description | None:
    script = Path(__file__).with_name("inspect_python.py").read_text()
    outcome = process.run([executable, "-c", script, *options], cwd=Path(os.sep))
    return None if outcome.code else json.loads(outcome.output.splitlines()[-1])


def _interpreters(version: str) -> list[Description]:
    """The machine's interpreters of this version that can build an extension."""
    paths = dict.fromkeys(
        filter(None, map(shutil.which, (*system.pythons(version), sys.executable)))
    )
    described = filter(None, (_inspect(path, "--tools") for path in paths))
    return [one for one in described if one["version"] == version and one["has_headers"]]


def _install_interpreter(context: Context) -> Description:
    version = context.job.python

    def fill(folder: Path) -> None:
        arguments: list[str | Path] = ["python", "install", "--no-bin", "-i", folder, version]
        outcome = packages.run_uv(context.cache, arguments)
        if outcome.code:
            raise outcome.error(
                f"the image has no Python {version} with headers, and uv cannot install one",
                "use an image that has it, or set UV_PYTHON_INSTALL_MIRROR: uv's come from GitHub",
            )

    folder = packages.provide(context.cache, f"Python {version}", None, fill)
    described = _inspect(str(max(folder.glob(system.UV_PYTHON))))
    if not described:
        raise JobError(f"uv's Python {version} does not run here", "use an image that has it")
    return described


def _mismatch(job: Job, torch: Description) -> str | None:
    """Why this torch is not the job's, if it is not."""
    version = torch["__version__"]
    if _release(version) != _release(job.torch):
        return f"the cell asks for torch {job.torch}, but torch {version} was installed"
    cuda = job.backend == "cuda"
    name, built_for = ("CUDA", torch["cuda"]) if cuda else ("ROCm", torch["rocm"] or torch["hip"])
    # Any minor version of the toolkit serves: PyTorch builds for few of them.
    if built_for and built_for.split(".")[0] == job.toolkit.split(".")[0]:
        return None
    actual = f"{name} {major_minor(built_for)}" if built_for else f"no {name}"
    return f"the cell asks for {name} {job.toolkit}, but torch {version} is built for {actual}"


def _is_wanted(job: Job, torch: Description) -> bool:
    """Whether the machine's own torch serves. Each minor version of ROCm has its own build."""
    rocm = major_minor(torch["rocm"] or torch["hip"] or "")
    return not _mismatch(job, torch) and (job.backend == "cuda" or rocm == major_minor(job.toolkit))


def _release(version: str) -> str:
    return re.sub(r"(\.0)+$", "", version.partition("+")[0])


def _wheel_folders(context: Context) -> dict[str, Path]:
    """Each of the bundle's wheels in a folder named by its hash. uv knows a cached wheel by its
    path, and would take the old bytes for a file that was replaced."""
    folders = {}
    for wheel in sorted((context.bundle / "wheels").glob("*.whl")):
        folder = folders[wheel.name] = context.folder(f"wheels/{hashing.of_file(wheel)[:32]}")
        try:
            os.link(wheel, folder / wheel.name)
        except OSError:
            shutil.copyfile(wheel, folder / wheel.name)
    return folders


def _install_torch(context: Context, python: Description) -> Path:
    job = context.job
    kind, location = job.torch_index["kind"], job.torch_index["location"]
    identity, size = location, TORCH_SIZE
    links = [f"--find-links={location}"] if kind == "flat" else []
    if kind == "folder":
        folders = _wheel_folders(context)
        identity = {name: folder.name for name, folder in folders.items()}
        size = 3 * sum((folder / name).stat().st_size for name, folder in folders.items())
        links = [f"--find-links={folder}" for folder in folders.values()]

    def fill(folder: Path) -> None:
        def install(*arguments: str) -> process.Outcome:
            return packages.install(
                context.cache, python["executable"], folder, [*links, *arguments]
            )

        packages.require_space(folder.parent, size, f"torch {job.torch}")
        wanted = [f"torch=={job.torch}", *(["--prerelease=allow"] if "dev" in job.torch else [])]
        if kind in ("index", "pypi"):
            outcome = install(*(["--index", location] if kind == "index" else []), *wanted)
        # Links rank no higher than the default index, which has other builds of the same version.
        # So that index is asked only for what torch depends on.
        elif (outcome := install("--no-index", *wanted)).code:
            outcome = install("--no-index", "--no-deps", *wanted)
            outcome = outcome if outcome.code else install("--", *_dependencies(folder))
        if outcome.code:
            raise outcome.error(
                f"cannot install torch {job.torch} for Python {job.python}",
                f"check that torch-index has it; {NETWORK_HINT}",
            )

    title = f"torch {job.torch} for Python {job.python}"
    return packages.provide(context.cache, title, [kind, identity], fill)


def _dependencies(folder: Path) -> list[str]:
    """Those of the packages in the folder, without their extras."""
    installed = importlib.metadata.distributions(path=[str(folder)])
    lines = (line for package in installed for line in package.requires or ())
    return [line for line in lines if not re.search(r"\bextra *==", line)]


def _fixed_path(context: Context, folder: Path) -> str:
    """The binding holds the path of torch's headers, which must not vary with the index."""
    return str(system.link_folder(context.work / "site", folder))


def _make_environment(context: Context, base: str, folders: list[str]) -> Description:
    venv = context.work / "venv"
    process.check("cannot make a virtual environment", [base, "-m", "venv", "--without-pip", venv])
    site = next(venv.glob(system.VENV_PACKAGES))
    lines = [f"import site; site.addsitedir({folder!a})\n" for folder in folders]
    for hook in system.VENV_HOOKS:
        shutil.copy(hook, site)
        lines.append(f"import {hook.stem}\n")
    (site / "job.pth").write_text("".join(lines), encoding="utf-8")
    (site / COMMAND_PACKAGE).mkdir()
    shutil.copy(Path(__file__).with_name("name_wheel.py"), site / COMMAND_PACKAGE)
    # setup.py would download these two. The driver is its ninja, and MAX_JOBS replaces psutil.
    for name in ("ninja", "psutil"):
        (site / f"{name}-0.dist-info").mkdir()
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 0\n"
        (site / f"{name}-0.dist-info" / "METADATA").write_text(metadata)
    described = _inspect(str(venv / system.VENV_PYTHON))
    if not described:
        raise JobError(f"the virtual environment made from {base} does not run")
    return described
