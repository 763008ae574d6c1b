"""`verify` against NVIDIA's and PyPA's own tools, on wheels that others built.

FAWHEEL_WHEELS may name a folder of fawheel's own real wheels, to compare those too.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.wheels import pack_wheel

pytestmark = pytest.mark.real

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
# By its address, so that nothing has to solve for its torch.
CONDA_FLASH_ATTN = (
    "https://conda.anaconda.org/conda-forge/linux-64/flash-attn-2.8.3-py311ha762dbf_3.conda"
)
PROJECTS = ["numpy", "pillow", "cryptography", "pyarrow", "lxml", "pydantic-core", "pyzmq"]
PLATFORMS = {
    "win_amd64": [*PROJECTS, "cupy-cuda12x", "pywin32"],
    "win32": ["numpy", "pillow"],
    "win_arm64": ["numpy"],
    "manylinux_2_28_x86_64": [*PROJECTS, "cupy-cuda12x", "setuptools", "uv"],
    "manylinux_2_28_aarch64": PROJECTS,
    "musllinux_1_2_x86_64": ["numpy"],
    "macosx_14_0_arm64": ["numpy", "pillow"],
}


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    if not shutil.which("micromamba"):
        pytest.skip("conda-forge needs micromamba")
    prefix = tmp_path_factory.mktemp("tools") / "prefix"
    options = ["--yes", "--quiet", "--no-deps", "--no-pyc", "--override-channels", "-cconda-forge"]
    for package, place in (("cuda-cuobjdump=13.0", prefix), (CONDA_FLASH_ATTN, prefix / "other")):
        subprocess.run(["micromamba", "create", "--prefix", place, *options, package], check=True)
    subprocess.run([*PIP, "install", "--target", prefix / "pypi", "auditwheel"], check=True)
    return prefix


def compare_with_tools(fawheel, tools, wheel):
    (verdict,) = fawheel("verify", "--json", wheel, code=0).json()["wheels"]
    with zipfile.ZipFile(wheel) as archive:
        extension = archive.extract(verdict["extensions"][0], fawheel.cwd)
    for member, option in (("targets", "--list-elf"), ("ptx", "--list-ptx")):
        command = [tools / "bin/cuobjdump", option, extension]
        listing = subprocess.run(command, capture_output=True, text=True).stdout
        assert set(verdict[member]) == set(re.findall(r"\.sm_(\w+)\.(?:cubin|ptx)", listing))
    assert verdict["targets"]

    # With torch's libraries missing, auditwheel names the floor in its remark on symbol versions.
    command = [sys.executable, "-m", "auditwheel", "show", wheel]
    report = subprocess.check_output(command, env={"PYTHONPATH": tools / "pypi"}, text=True)
    floors = re.findall(r'"manylinux_(\d+)_(\d+)_', report)
    assert verdict["manylinux"] == ".".join(floors[-1]), report
    print(wheel.name, json.dumps({k: verdict[k] for k in ("targets", "ptx", "glibc", "manylinux")}))


def test_the_extension_of_conda_forge(fawheel, tools):
    (extension,) = tools.rglob("flash_attn_2_cuda*.so")
    path = fawheel.cwd / "flash_attn-2.8.3-cp311-cp311-linux_x86_64.whl"
    compare_with_tools(fawheel, tools, pack_wheel(path, {extension.name: extension.read_bytes()}))


@pytest.mark.skipif("FAWHEEL_WHEELS" not in os.environ, reason="FAWHEEL_WHEELS is not set")
def test_our_own_wheels(fawheel, tools):
    wheels = sorted(Path(os.environ["FAWHEEL_WHEELS"]).glob("*.whl"))
    assert wheels
    for wheel in wheels:
        compare_with_tools(fawheel, tools, wheel)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_wheels_from_pypi_raise_no_alarm(fawheel, tmp_path, platform):
    older = re.sub(r"manylinux_2_28", "manylinux2014", platform)
    glibc_24 = platform.replace("2_28", "2_24")
    platforms = [f"--platform={name}" for name in (platform, glibc_24, older)]
    options = ["--no-deps", "--no-cache-dir", "--only-binary=:all:", "--python-version=3.12"]
    download = [*PIP, "download", *options, *platforms, "--dest", tmp_path]
    subprocess.run([*download, *PLATFORMS[platform]], check=True)
    verdicts = fawheel("verify", "--json", tmp_path, timeout=900).json()["wheels"]
    assert len(verdicts) == len(PLATFORMS[platform])
    assert {one["path"]: one["problems"] for one in verdicts if not one["ok"]} == {}
    assert "macosx" in platform or any(one["extensions"] for one in verdicts)


def test_a_real_wheel_that_breaks_its_tag_is_caught(fawheel, tmp_path):
    """objdump shows the same symbol version in its libraries for Intel's GPUs."""
    options = ["--no-deps", "--platform=manylinux_2_24_x86_64", "--dest", tmp_path]
    subprocess.run([*PIP, "download", *options, "bitsandbytes==0.50.2"], check=True)
    (verdict,) = fawheel("verify", "--json", tmp_path, code=1).json()["wheels"]
    assert verdict["problems"] == ["it needs GLIBC_2.32, which is too new for its tag's glibc 2.24"]
