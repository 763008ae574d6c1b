"""Installing Python packages and interpreters into the cache, once for all jobs."""

from __future__ import annotations

import functools
import importlib.util
import os
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from .. import system
from ..cache.layout import DOWNLOADS, PACKAGES, Cache
from ..protocol import events
from ..system import hashing, process
from ..system.causes import NETWORK_HINT
from ..system.errors import JobError
from ..system.locks import Lock

UV_VERSION = "0.13.15"  # Each uv knows a fixed list of Python builds, and installs from no other.
_CONSTRAINTS = re.compile(r"(PIP|UV)_((BUILD_)?CONSTRAINT|OVERRIDE|EXCLUDE|TORCH_BACKEND)")


def _item(cache: Cache, title: str, identity: object) -> Path:
    machine = (platform.system(), platform.machine(), platform.libc_ver())
    digest = hashing.of_value([identity, machine])
    return system.plain_path(cache.use(PACKAGES, f"{title.replace(' ', '-')}-{digest[:12]}"))


def provide(cache: Cache, title: str, identity: object, fill: Callable[[Path], None]) -> Path:
    """The folder for `title` and `identity`, which `fill` makes if no job has done so."""
    item = _item(cache, title, identity)
    files, complete = item / "files", item / "complete"
    if not complete.exists():
        events.detail(f"installing {title}")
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


def drop_constraints() -> None:
    """An image's pins are for its own packages, and would refuse the job's."""
    for name in filter(_CONSTRAINTS.fullmatch, list(os.environ)):
        del os.environ[name]


def find_pip() -> list[str] | None:
    """A virtual environment may have no pip while the machine has one."""
    own = [sys.executable, "-m", "pip"] if importlib.util.find_spec("pip") else None
    other = shutil.which("pip3")
    pip = own or ([other] if other else None)
    return pip and [*pip, "--disable-pip-version-check", "--no-cache-dir"]


def installer(cache: Cache, python: str) -> list[str]:
    """uv where it is at hand, since it is faster; else pip, so that no download is needed."""
    uv = shutil.which("uv")
    if (
        not uv
        and not (_item(cache, "uv", UV_VERSION) / "complete").exists()
        and (pip := find_pip())
    ):
        return [*pip, "--python", python, "install", "--no-compile"]
    return [
        uv or _pinned_uv(cache),
        "--no-config",
        "--no-cache",
        "pip",
        "install",
        "--python",
        python,
    ]


@functools.cache
def _pinned_uv(cache: Cache) -> str:
    """Where that cannot be had, the machine's own serves, with a warning."""

    def fill(folder: Path) -> None:
        if pip := find_pip():
            command = [*pip, "install", "--retries=2"]
        elif own:
            command = [
                own,
                "--no-config",
                "--no-cache",
                "pip",
                "install",
                "--python",
                sys.executable,
            ]
        else:
            raise JobError("there is no pip to install uv with", "install pip or uv there")
        command += ["--only-binary=:all:", "--target", str(folder), f"uv=={UV_VERSION}"]
        process.check(f"cannot install uv {UV_VERSION}", command, hint=NETWORK_HINT, echo=True)

    own = shutil.which("uv")
    version = process.run([own, "--version"]).output.split()[:2] if own else []
    if own and UV_VERSION in version:
        return own
    try:
        return str(provide(cache, "uv", UV_VERSION, fill) / "bin" / "uv")
    except JobError as error:
        if not own:
            raise
        events.warn(
            f"{error}; the machine's {' '.join(version)} serves, and may choose otherwise",
            error.cause,
        )
        return own


def run_uv(cache: Cache, arguments: Sequence[str | Path]) -> process.Outcome:
    env = {
        **os.environ,
        "UV_CACHE_DIR": str(system.plain_path(cache.use(DOWNLOADS, "uv"))),
        "UV_LINK_MODE": "hardlink",
        "UV_HTTP_TIMEOUT": os.environ.get("UV_HTTP_TIMEOUT", "300"),
        "UV_LOCK_TIMEOUT": "7200",  # Another job may be downloading the same gigabytes.
    }
    return process.run([_pinned_uv(cache), "--no-config", *arguments], env=env, echo=True)


def resolve(
    cache: Cache, python: str, requirements: Sequence[str], options: Sequence[str]
) -> tuple[process.Outcome, list[str]]:
    """The URL or path of each wheel that install() would take; none if this uv cannot tell."""
    with tempfile.TemporaryDirectory() as folder:
        wanted, lock = Path(folder, "wanted.txt"), Path(folder, "pylock.toml")
        wanted.write_text("\n".join(requirements), encoding="utf-8")
        command: list[str | Path] = ["pip", "compile", "--quiet", "--python", python, *options]
        outcome = run_uv(cache, [*command, "--output-file", lock, wanted])
        text = lock.read_text(encoding="utf-8") if lock.exists() else ""
        # A package has several only if they differ in their tags, and then they are alike in size.
        firsts = re.findall(
            r"""^wheels = \[\s*\{[^}]*?\b(?:url|path) = ["'](.*?)["']""", text, re.M
        )
        return outcome, [
            one if "://" in one else str(Path(folder, one).resolve()) for one in firsts
        ]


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
