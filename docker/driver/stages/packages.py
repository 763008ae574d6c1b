"""Installing Python packages and interpreters into the cache, once for all jobs."""

from __future__ import annotations

import importlib.util
import os
import platform
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from .. import hashing, process, report, system
from ..cache.budget import GIB
from ..cache.folder import DOWNLOADS, PACKAGES, Cache
from ..cache.locks import Lock
from ..causes import DISK_HINT, NETWORK_HINT
from ..report import JobError


def require_space(folder: Path, needed: int, purpose: str) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise JobError(
            f"too little disk: {purpose} needs about {needed / GIB:.1f} GiB, "
            f"and {free / GIB:.1f} GiB are free",
            DISK_HINT,
        )


def _item(cache: Cache, title: str, identity: object) -> Path:
    machine = (platform.system(), platform.machine(), platform.libc_ver())
    digest = hashing.of_value([identity, machine])
    return system.plain_path(cache.use(PACKAGES, f"{title.replace(' ', '-')}-{digest[:12]}"))


def provide(cache: Cache, title: str, identity: object, fill: Callable[[Path], None]) -> Path:
    """The folder for `title` and `identity`, which `fill` makes if no job has done so."""
    item = _item(cache, title, identity)
    files, complete = item / "files", item / "complete"
    if not complete.exists():
        report.detail(f"installing {title}")
        with Lock(item / "lock"):
            if not complete.exists():
                shutil.rmtree(files, ignore_errors=True)
                cache.grew = True
                try:
                    fill(files)
                except BaseException:
                    shutil.rmtree(files, ignore_errors=True)
                    raise
                complete.touch()
    return files


def find_pip() -> list[str] | None:
    """A virtual environment may have no pip while the machine has one."""
    own = [sys.executable, "-m", "pip"] if importlib.util.find_spec("pip") else None
    other = shutil.which("pip3")
    pip = own or ([other] if other else None)
    return pip and [*pip, "--disable-pip-version-check", "--no-cache-dir"]


def has_uv(cache: Cache) -> bool:
    """Whether find_uv() needs no download."""
    return bool(shutil.which("uv")) or (_item(cache, "uv", None) / "complete").exists()


def find_uv(cache: Cache) -> str:
    def fill(folder: Path) -> None:
        if not (pip := find_pip()):
            raise JobError("neither uv nor pip is installed", "use an image that has one of them")
        command = [*pip, "install", "--only-binary=:all:", "--target", str(folder), "uv"]
        process.check("cannot install uv", command, hint=NETWORK_HINT, echo=True)

    return shutil.which("uv") or str(provide(cache, "uv", None, fill) / "bin" / "uv")


def run_uv(cache: Cache, arguments: Sequence[str | Path]) -> process.Outcome:
    env = {
        **os.environ,
        "UV_CACHE_DIR": str(system.plain_path(cache.use(DOWNLOADS, "uv"))),
        "UV_LINK_MODE": "hardlink",
        "UV_HTTP_TIMEOUT": os.environ.get("UV_HTTP_TIMEOUT", "300"),
        "UV_LOCK_TIMEOUT": "7200",  # Another job may be downloading the same gigabytes.
    }
    return process.run([find_uv(cache), "--no-config", *arguments], env=env, echo=True)


def install(cache: Cache, python: str, folder: Path, arguments: Sequence[str]) -> process.Outcome:
    return run_uv(cache, ["pip", "install", "--python", python, "--target", folder, *arguments])


def provide_tools(
    cache: Cache, title: str, python: str, python_tag: str, requirements: Sequence[str]
) -> Path:
    """A folder with the requirements from the default index."""

    def fill(folder: Path) -> None:
        outcome = install(cache, python, folder, requirements)
        if outcome.code:
            raise outcome.error(f"cannot install {title}", NETWORK_HINT)

    return provide(cache, title, [python_tag, list(requirements)], fill)
