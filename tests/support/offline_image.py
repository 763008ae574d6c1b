"""The builder image with all that a sample job downloads, for empty caches and closed networks."""

import fcntl
import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from driver.environment.packages import UV_VERSION
from driver.environment.python import BUILD_TOOLS
from driver.stages.repair import REQUIREMENTS
from support.sample import docker

CUDA = "cuda-toolkit[nvcc,crt,nvvm,cccl,cudart]==13.0.*"
UV = f"uv=={UV_VERSION}"
NAME = "fawheel-builder:debian12-offline"
LABEL = "io.fawheel.offline"


def _fill(root):
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    wheels = ["--python-version=3.11", "--only-binary=:all:"]
    subprocess.run(
        [*pip, "download", *wheels, "-d", root / "wheels", *BUILD_TOOLS, *REQUIREMENTS], check=True
    )
    site = root / "site"
    install = ["install", "--root-user-action=ignore", *wheels, "--target", site, CUDA, UV]
    subprocess.run([*pip, *install], check=True)
    (root / "usr/local/bin").mkdir(parents=True)
    (site / "bin/uv").rename(root / "usr/local/bin/uv")
    cuda = (site / "nvidia/cu13").rename(root / "usr/local/cuda")
    (cuda / "lib64").symlink_to("lib")
    (cuda / "lib/libcudart.so").symlink_to("libcudart.so.13")
    shutil.rmtree(site)


def make(base):
    source = Path(__file__).read_text()
    parts = [
        docker("image", "inspect", "--format={{.Id}}", base),
        source,
        UV,
        *BUILD_TOOLS,
        *REQUIREMENTS,
    ]
    recipe = hashlib.sha256(repr(parts).encode()).hexdigest()
    with open(__file__) as lock, tempfile.TemporaryDirectory() as scratch:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not docker("images", "--quiet", f"--filter=label={LABEL}={recipe}", NAME):
            _fill(Path(scratch))
            container = docker("create", base)
            try:
                for name in ("usr", "wheels"):
                    docker("cp", f"{scratch}/{name}", f"{container}:/")
                changes = ["ENV UV_OFFLINE=1 UV_FIND_LINKS=/wheels", f"LABEL {LABEL}={recipe}"]
                docker("commit", *(f"--change={one}" for one in changes), container, NAME)
            finally:
                docker("rm", container)
    return NAME
