"""The real setup.py of 2.8.3 for ROCm, with PyPI's torch told that it was built for HIP.

No ROCm torch is on PyPI. This one has the real hipify, build.ninja and triton, but cannot link CK.
"""

import json
import os
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.real

ROOT = Path(__file__).resolve().parents[2]
IMAGE = "fawheel-builder:debian12-hip"
CELL = ("--flash-attn", "2.8.3", "--source", "pypi", "--python", "3.11", "--torch", "2.11.0")


def install(folder, *arguments):
    pip = ["pip3", "install", "--quiet", "--no-compile", "--target", folder]
    subprocess.run([*pip, "--python-version=3.11", "--only-binary=:all:", *arguments], check=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """FAWHEEL_TEST_ROCM_SITE names such a folder from an earlier run."""
    if kept := os.environ.get("FAWHEEL_TEST_ROCM_SITE"):
        return Path(kept)
    folder = tmp_path_factory.mktemp("site")
    install(folder, "torch==2.11.0", "setuptools==75.8.0", "wheel", "packaging", "einops")
    with (folder / "torch/version.py").open("a") as version:
        version.write("cuda, hip, rocm = None, '5.2.21153', '5.2.3'\n")
    return folder


@pytest.fixture
def run_bundle(fawheel, site):
    """Gives the log. A bundle, because only its container can mount the gigabytes of torch."""
    subprocess.run([ROOT / "scripts/builder-image", "--hip"], check=True)

    def run(cell, options):
        fawheel("bundle", *CELL, "--rocm", "5.2", *cell, "--out", "job", code=0, timeout=900)
        mounts = [f"--volume={site}:/site:ro", f"--volume={fawheel.cwd}:/work", "--workdir=/work"]
        user = [f"--user={os.getuid()}", "--env=HOME=/tmp", "--env=USER=builder"]
        docker = ["docker", "run", "--rm", "--network=none", "--cpu-shares=512", *mounts, *user]
        command = [*docker, "--env=PYTHONPATH=/work/first:/site", IMAGE, "job/run.sh", *options]
        done = subprocess.run(command, text=True, capture_output=True)
        assert done.returncode == 0, done.stderr[-4000:]
        return done.stderr

    return run


def test_the_triton_wheel_is_built_and_its_backend_imports_without_a_gpu(fawheel, run_bundle):
    # The triton of torch 2.7, which wants a GPU at import, goes before this torch's own.
    install(fawheel.cwd / "first", "--no-deps", "triton==3.3.1")
    log = run_bundle(["--rocm-backend", "triton"], [])
    wheel = fawheel.cwd / "dist/flash_attn-2.8.3+rocm52torch2.11triton-py3-none-any.whl"
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert "flash_attn/flash_attn_triton_amd/fwd_prefill.py" in names
    assert not [name for name in names if name.endswith(".so") or "/cute/" in name]
    assert "loaded flash_attn from" in log


def test_cks_generated_kernels_form_one_group_without_torch(fawheel, run_bundle):
    # An audit stops once it has the keys.
    log = run_bundle(["--archs", "gfx90a", "--head-dims", "32"], ["--audit=1", "--cache=cache"])
    ((group, command),) = re.findall(r"^cache group (\w+): (.*)", log, re.MULTILINE)
    assert "--offload-arch=gfx90a" in command
    assert "/site/" not in command
    manifest = json.loads((fawheel.cwd / f"cache/v1/kernels/{group}/group.json").read_text())
    assert "header csrc/composable_kernel/include/ck_tile/core.hpp" in manifest["ingredients"]
    assert "torch" not in manifest["ingredients"]
