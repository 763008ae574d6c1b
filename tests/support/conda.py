"""Programs from conda-forge, kept in build/."""

import fcntl
import shutil
import subprocess
from pathlib import Path

import pytest

BUILD = Path(__file__).resolve().parents[2] / "build"


def install(name, *packages):
    """The folder with the packages' programs. Skips the test if there is no way to get them."""
    prefix = BUILD / name
    BUILD.mkdir(exist_ok=True)
    with open(prefix.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "complete").exists():
            if not shutil.which("micromamba"):
                pytest.skip(f"{name} comes from conda-forge, and micromamba is not on PATH")
            create = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
            subprocess.run(
                [*create, "--override-channels", "-c", "conda-forge", *packages], check=True
            )
            (prefix / "complete").touch()
    return prefix / "bin"
