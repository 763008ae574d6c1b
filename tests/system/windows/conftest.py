import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.wine import Wine

ROOT = Path(__file__).resolve().parents[3]


def need_micromamba():
    if not shutil.which("micromamba"):
        pytest.skip("needs micromamba, to install programs from conda-forge")


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    """Naming a folder in FAWHEEL_TEST_WINE keeps the machine for the next run."""
    need_micromamba()
    install = "source scripts/common.sh && need_packages wine"
    subprocess.run(["bash", "-c", install], cwd=ROOT, check=True)
    folder = Path(os.environ.get("FAWHEEL_TEST_WINE") or tmp_path_factory.mktemp("wine"))
    with contextlib.closing(Wine(folder.resolve())) as machine:
        yield machine


@pytest.fixture(scope="session")
def conda_program(tmp_path_factory):
    """Finds a program for Linux, installing its package if need be."""

    def find(name, package):
        if path := shutil.which(name):
            return path
        need_micromamba()
        prefix = tmp_path_factory.mktemp(package) / "env"
        options = ["--yes", "--quiet", "--channel=conda-forge", "--prefix", prefix]
        subprocess.run(["micromamba", "create", *options, package], check=True)
        return prefix / "bin" / name

    return find
