"""The job's GPU toolkit and host compiler, checked against the cell before anything compiles."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .. import system
from ..cache.layout import Cache
from ..protocol.job import Job, major_minor
from ..system import process
from ..system.causes import COMPILER_HINT
from ..system.errors import Cause, JobError
from ..system.files import home_of
from . import cuda_download, msvc_toolkit, rocm
from .workspace import Workspace

IN_TOOLKIT = "$CUDA_HOME/"  # Begins the file of a patch to the toolkit.


@dataclass(frozen=True)
class Toolkit:
    home: Path | None = None
    env: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)


def prepare(job: Job, cache: Cache, workspace: Workspace) -> Toolkit:
    if job.backend == "triton":
        return Toolkit()
    if system.MSVC:
        return _cuda_with_msvc(job, cache, workspace)
    env, gcc = _host_compiler(job)
    if job.backend == "cuda":
        usual = (f"/usr/local/cuda-{major_minor(job.toolkit)}", "/usr/local/cuda")
        home, version = _cuda(job, cache, usual)
        # Keys hold the toolkit's path, and packs should serve whoever has the same work folder.
        moves = job.is_local and cache.root in home.parents
        if moves or any(patch["file"].startswith(IN_TOOLKIT) for patch in job.patches):
            home = _own_copy(home, workspace.work / "cuda")
        env.update(CUDA_HOME=str(home), CUDA_PATH=str(home))
        return Toolkit(home, env, {"cuda": version, "gcc": gcc})
    home, version, needs = _rocm(job)
    env = {**needs, **env, "ROCM_HOME": str(home)}
    # Under ROCM_PATH, clang expects AMD's layout. A distribution's own clang knows a different one.
    if home != Path("/usr"):
        env["ROCM_PATH"] = str(home)
    return Toolkit(home, env, {"rocm": version, "gcc": gcc, "clang": rocm.clang_version(home, env)})


def _own_copy(home: Path, own: Path) -> Path:
    """The installed toolkit is shared with other jobs, or is the user's."""

    def copy(source: str, target: str) -> None:
        large = re.search(r"\.(a|so[.\d]*)$", source)
        (os.symlink if large else shutil.copy2)(source, target)

    shutil.copytree(home, own, symlinks=True, copy_function=copy)
    return own


def _cuda_with_msvc(job: Job, cache: Cache, workspace: Workspace) -> Toolkit:
    env, compiler = msvc_toolkit.find_compiler(job, workspace)
    installed, version = _cuda(job, cache, msvc_toolkit.usual_homes(job))
    if not _allows_any_compiler(job):
        msvc_toolkit.check_compiler(job, compiler, installed)
    home = msvc_toolkit.own_toolkit(job, cache, workspace, installed)
    env.update(CUDA_HOME=str(home), CUDA_PATH=str(home))
    return Toolkit(home, env, {"cuda": version, "msvc": compiler})


def _allows_any_compiler(job: Job) -> bool:
    return "allow-unsupported-compiler" in job.variable("NVCC_APPEND_FLAGS")


def _host_compiler(job: Job) -> tuple[dict[str, str], str]:
    cc, cxx = job.variable("CC") or "gcc", job.variable("CXX") or "g++"
    hint = "install g++ there, or name a compiler in CC and CXX under `env`"
    version = process.check("no C++ compiler", [cxx, "-dumpfullversion", "-dumpversion"], hint=hint)
    version = version.strip()
    too_new = job.max_gcc and int(version.split(".")[0]) > job.max_gcc
    if too_new and job.backend == "cuda" and "clang" not in cxx and not _allows_any_compiler(job):
        raise JobError(
            f"gcc {version} is too new for CUDA {job.toolkit}, which takes up to gcc {job.max_gcc}",
            COMPILER_HINT,
            cause=Cause.COMPILER_TOO_NEW,
        )
    # Python's own link line would leave its folder on this machine in the wheel's RUNPATH.
    link = f"{cxx} -shared -pthread -Wl,-O1"
    return {"CC": cc, "CXX": cxx, "LDSHARED": link, "LDCXXSHARED": link}, version


def _survey(
    homes: Iterable[str | None], version_of: Callable[[Path], str | None]
) -> dict[Path, str]:
    versions = {Path(home): version_of(Path(home)) for home in dict.fromkeys(homes) if home}
    return {home: version for home, version in versions.items() if version}


def _choose(job: Job, found: dict[Path, str]) -> tuple[Path, str] | None:
    wanted = major_minor(job.toolkit)
    return next((pair for pair in found.items() if major_minor(pair[1]) == wanted), None)


def _not_found(name: str, job: Job, found: dict[Path, str]) -> JobError:
    has = ", ".join(f"{name} {version} in {home}" for home, version in found.items())
    return JobError(
        f"the cell asks for {name} {job.toolkit}, "
        f"but {job.place} has {has or f'no {name} compiler'}",
        f"set `image` to one with {name} {major_minor(job.toolkit)}, or put its compiler on PATH",
    )


def _nvcc_version(home: Path) -> str | None:
    match = re.search(r", V(\d[\d.]+)", process.run([home / "bin" / "nvcc", "--version"]).output)
    return match[1] if match else None


def _is_bare_compiler(home: Path) -> bool:
    """A conda environment may have nvcc without the headers that torch's include."""
    return (home / "conda-meta").is_dir() and not [
        *home.glob("include/cusparse.h"),
        *home.glob("targets/*/include/cusparse.h"),
    ]


def _cuda(job: Job, cache: Cache, usual: Iterable[str | None]) -> tuple[Path, str]:
    found = _survey((job.variable("CUDA_HOME"), home_of("nvcc"), *usual), _nvcc_version)
    found = {home: version for home, version in found.items() if not _is_bare_compiler(home)}
    if not _choose(job, found) and cuda_download.is_possible(job):
        others = "".join(f" ({home} has {version})" for home, version in found.items())
        lack = f"{job.place} has no CUDA {major_minor(job.toolkit)}{others}"
        found.update(_survey([str(cuda_download.install(job, cache, lack))], _nvcc_version))
    if chosen := _choose(job, found):
        return chosen
    raise _not_found("CUDA", job, found)


def _rocm(job: Job) -> tuple[Path, str, Mapping[str, str]]:
    """Its home and version, and the variables that it needs."""
    found: dict[Path, str] = {}
    for place in rocm.places(job):
        found.update(_survey([place.home], rocm.version))
        if chosen := _choose(job, found):
            return (*chosen, place.env)
    raise _not_found("ROCm", job, found)
