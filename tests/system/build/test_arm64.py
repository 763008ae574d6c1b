"""Cells for arm64, on an x86_64 engine that emulates it."""

import platform
import subprocess
import zipfile
from pathlib import Path

import pytest
from support.sample import ONE_KERNEL, SAMPLE, compiled

ARM64 = ("--platform", "linux_aarch64", "--emulate", *ONE_KERNEL)
EM_AARCH64 = 183

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="this CPU is not x86_64")


def test_an_image_for_another_cpu_is_refused_before_the_job_starts(sample):
    job = sample.job(*ARM64, code=1)
    assert job["error"]["message"].endswith("is for linux_x86_64, and the cell for linux_aarch64")
    assert job["log"] is None


@pytest.mark.real
def test_the_sample_builds_under_emulation(sample):
    if not Path("/proc/sys/fs/binfmt_misc/qemu-aarch64").exists():
        pytest.skip("arm64 programs need the packages qemu-user-static and binfmt-support")
    subprocess.run([SAMPLE.parents[1] / "scripts/builder-image", "--arch", "arm64"], check=True)
    job = sample.job(*ARM64, "--image", f"{sample.image}-arm64", timeout=3600)
    assert len(compiled(job)) == 1
    assert sample.log(job).count("loaded flash_attn_2_cuda from") == 2
    plain, twin = (wheel["name"] for wheel in job["record"]["wheels"])
    assert plain.endswith("-cp311-cp311-linux_aarch64.whl")
    assert "manylinux" in twin and twin.endswith("_aarch64.whl")
    with zipfile.ZipFile(sample.dist / plain) as wheel:
        assert wheel.read("flash_attn_2_cuda.cpython-311-aarch64-linux-gnu.so")[18] == EM_AARCH64
