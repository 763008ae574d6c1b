"""Installing a CUDA toolkit into the cache: from NVIDIA's wheels, or from conda-forge before 13."""

from __future__ import annotations

import os
import platform
import sys
from pathlib import Path

from .. import system
from ..cache.layout import DOWNLOADS, Cache
from ..protocol.job import Job, major_minor
from ..system import process
from ..system.causes import NETWORK_HINT
from ..system.files import FIXED_TIME, GIB, files_under
from . import disk, packages

_FIRST_ON_PYPI = 13  # Earlier wheels lack nvcc itself.
_FIRST_ON_CONDA_FORGE = 12
_COMPILER = ("nvcc", "crt", "nvvm", "cccl", "cudart")
_FOR_TORCH = ("cublas", "cusparse", "cusolver")  # Its headers include theirs.
_RATTLER = "py-rattler>=0.14,<=0.30.0"


def is_possible(job: Job) -> bool:
    return _major(job) >= (_FIRST_ON_PYPI if system.MSVC else _FIRST_ON_CONDA_FORGE)


def _major(job: Job) -> int:
    return int(job.toolkit.split(".")[0])


def install(job: Job, cache: Cache, lack: str) -> Path:
    """Gives the toolkit's home. `lack` says why it is needed."""
    version, own = major_minor(job.toolkit), job.project.get("toolkit_libraries", [])
    on_pypi = _major(job) >= _FIRST_ON_PYPI
    inside = Path("nvidia", f"cu{_major(job)}") if on_pypi else Path()
    parts = ",".join(dict.fromkeys([*_COMPILER, *_FOR_TORCH, *own]))

    def fill(folder: Path) -> None:
        disk.require_space(folder.parent, 2 * GIB, f"CUDA {version}")
        if on_pypi:
            requirement = f"cuda-toolkit[{parts}]=={version}.*"
            outcome = packages.install(cache, sys.executable, folder, [requirement])
        else:
            outcome = _from_conda_forge(cache, folder, version, own)
        if outcome.code:
            origin = "NVIDIA's wheels" if on_pypi else "conda-forge's packages"
            raise outcome.error(f"{lack}, and {origin} cannot be installed", NETWORK_HINT)
        if not system.MSVC:
            (_add_library_links if on_pypi else _add_usual_folders)(folder / inside)
        for header in files_under(folder / inside / "include"):
            os.utime(header, (FIXED_TIME, FIXED_TIME))  # -lineinfo records file times.

    return packages.provide(cache, f"CUDA {version}", parts, fill) / inside


def _add_library_links(home: Path) -> None:
    """Wheels cannot hold the links that a linker looks for."""
    (home / "lib64").symlink_to("lib")
    for library in list(home.glob("lib/lib*.so.*")):
        link = library.with_name(library.name.partition(".so.")[0] + ".so")
        if not link.exists():
            link.symlink_to(library.name)


def _from_conda_forge(cache: Cache, folder: Path, version: str, own: list[str]) -> process.Outcome:
    tag = sys.implementation.cache_tag
    tools = packages.provide_tools(cache, "rattler", sys.executable, tag, [_RATTLER])
    headers = (f"lib{name}-dev" for name in (*_FOR_TORCH, *own))
    # The rest are gigabytes of libraries that torch brings, and a runtime for conda's own gcc.
    kept = "|".join([r"cuda-(?!nvrtc$).*", r"lib.*-dev.*", *(f"lib{name}" for name in own)])
    script = Path(__file__).with_name("conda_install.py")
    command = [sys.executable, script, folder, kept, f"cuda-version {version}.*", "cuda-nvcc-impl"]
    downloads = cache.use(DOWNLOADS, "conda")
    env = {**os.environ, "PYTHONPATH": str(tools), "RATTLER_CACHE_DIR": str(downloads)}
    return process.run([*map(str, command), *headers], env=env, echo=True)


def _add_usual_folders(home: Path) -> None:
    """Where NVIDIA's installer has them, and torch looks."""
    target = "targets/sbsa-linux" if platform.machine() == "aarch64" else "targets/x86_64-linux"
    for link, place in (("include", "include"), ("lib64", "lib")):
        (home / link).symlink_to(f"{target}/{place}")
    if not (home / target / "nvvm").exists():
        (home / target / "nvvm").symlink_to("../../nvvm")
