"""The cell's torch: telling it from others, and installing it into the cache."""

from __future__ import annotations

import importlib.metadata
import os
import re
import shutil
from pathlib import Path
from typing import Any

from ..cache.layout import Cache
from ..protocol.job import Job, major_minor
from ..system import hashing, process
from ..system.causes import NETWORK_HINT
from ..system.files import GIB
from . import disk, packages
from .workspace import Workspace

# ROCm's libraries hold code for every GPU, which compresses well.
_USUAL_FOR_CUDA, _USUAL_FOR_ROCM = disk.Usual(3, 6 * GIB), disk.Usual(6, 16 * GIB)

Torch = dict[str, Any]  # As inspect_python.py describes it.


def mismatch(job: Job, torch: Torch) -> str | None:
    """Why this torch is not the job's, if it is not."""
    version = torch["__version__"]
    # A vendor's wheel may spell its local label otherwise than the torch in it does.
    labels = [[], _label(version), *map(_label, torch["distributions"])]
    if _release(version) != _release(job.torch) or _label(job.torch) not in labels:
        return f"the cell asks for torch {job.torch}, but torch {version} was installed"
    name, built_for = _toolkit(job, torch)
    # Any minor version of the toolkit serves: PyTorch builds for few of them.
    if built_for.split(".")[0] == job.toolkit.split(".")[0]:
        return None
    actual = f"{name} {built_for}" if built_for else f"no {name}"
    return f"the cell asks for {name} {job.toolkit}, but torch {version} is built for {actual}"


def serves(job: Job, torch: Torch) -> bool:
    """Whether the machine's own torch does. Each minor version of ROCm has its own build."""
    same_minor = _toolkit(job, torch)[1] == major_minor(job.toolkit)
    return not mismatch(job, torch) and (job.backend == "cuda" or same_minor)


def describe(job: Job, torch: Torch) -> str:
    name, built_for = _toolkit(job, torch)
    return (
        f"torch {torch['__version__']} with {f'{name} {built_for}' if built_for else f'no {name}'}"
    )


def _toolkit(job: Job, torch: Torch) -> tuple[str, str]:
    """The kind of the job's toolkit, and the minor version of it that this torch is built for."""
    if job.backend == "cuda":
        return "CUDA", major_minor(torch["cuda"] or "")
    return "ROCm", major_minor(torch["rocm"] or torch["hip"] or "")


def _release(version: str) -> str:
    return re.sub(r"(\.0)+(?=$|\.?[a-z])", "", version.partition("+")[0].lower())


def _label(version: str) -> list[int | str]:
    """The local part as PEP 440 compares it, where nv25.05 is nv25.5."""
    parts = re.findall(r"[a-z0-9]+", version.partition("+")[2].lower())
    return [int(part) if part.isdigit() else part for part in parts]


def install(job: Job, cache: Cache, workspace: Workspace, python: str) -> Path:
    """The folder that holds the cell's torch for this interpreter, with its dependencies."""
    title = f"torch {job.torch} for Python {job.python}"
    kind, location = job.torch_index["kind"], job.torch_index["location"]
    identity, usual = location, _USUAL_FOR_CUDA if job.backend == "cuda" else _USUAL_FOR_ROCM
    sources = {"flat": [f"--find-links={location}"], "index": ["--index", location]}.get(kind, [])
    if kind == "folder":
        folders = _wheel_folders(workspace)
        identity = {name: folder.name for name, folder in folders.items()}
        sources = [f"--find-links={folder}" for folder in folders.values()]
    sources += ["--prerelease=allow"] if "dev" in job.torch else []

    def fill(folder: Path) -> None:
        def add(requirements: list[str], *options: str) -> process.Outcome:
            arguments = [*sources, *options]
            outcome, wheels = packages.resolve(cache, python, requirements, arguments)
            if outcome.code:
                return outcome
            # Once torch itself is there, most of the usual total is.
            rest = usual._replace(total=usual.total // 4) if folder.exists() else usual
            with disk.room_for(cache, f"torch {job.torch}", wheels, rest):
                return packages.install(cache, python, folder, [*arguments, "--", *requirements])

        wanted = [f"torch=={job.torch}"]
        if kind in ("index", "pypi"):
            outcome = add(wanted)
        # Links rank no higher than the default index, which has other builds of the same version.
        # So that index is asked only for what torch depends on.
        elif (outcome := add(wanted, "--no-index")).code:
            outcome = add(wanted, "--no-index", "--no-deps")
            outcome = outcome if outcome.code else add(_dependencies(folder))
        if outcome.code:
            raise outcome.error(
                f"cannot install {title}", f"check that torch-index has it; {NETWORK_HINT}"
            )

    return packages.provide(cache, title, [kind, identity], fill)


def _wheel_folders(workspace: Workspace) -> dict[str, Path]:
    """Each of the bundle's wheels in a folder named by its hash. uv knows a cached wheel by its
    path, and would take the old bytes for a file that was replaced."""
    folders = {}
    for wheel in sorted((workspace.bundle / "wheels").glob("*.whl")):
        folder = folders[wheel.name] = workspace.folder(f"wheels/{hashing.of_file(wheel)[:32]}")
        try:
            os.link(wheel, folder / wheel.name)
        except OSError:
            shutil.copyfile(wheel, folder / wheel.name)
    return folders


def _dependencies(folder: Path) -> list[str]:
    """Those of the packages in the folder, without their extras."""
    installed = importlib.metadata.distributions(path=[str(folder)])
    lines = (line for package in installed for line in package.requires or ())
    return [line for line in lines if not re.search(r"\bextra *==", line)]
