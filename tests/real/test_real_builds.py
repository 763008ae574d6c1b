"""The real flash-attention with the real torch: `scripts/test -m real`. It downloads about 9 GB."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support.sample import ONE_KERNEL, Sample, compiled

pytestmark = pytest.mark.real

IMAGE = "fawheel-builder:debian12"
HOUR = 3600


@pytest.fixture(scope="module", autouse=True)
def _image():
    subprocess.run([Path(__file__).resolve().parents[2] / "scripts/builder-image"], check=True)


def test_a_further_torch_compiles_only_the_comparison(fawheel, engine_cache, tmp_path):
    def build(torch, out):
        cell = ["--flash-attn", "2.8.3", "--python", "3.11", "--torch", torch, "--cuda", "13.0"]
        places = ["--source", "pypi", "--torch-index", "pypi", "--image", IMAGE, "--out", out]
        small = ["--archs", "90", "--head-dims", "32", "--dtypes", "fp16"]
        small += ["--disable", "alibi,softcap,local"]
        # The variable is part of the key, so that a cache that is kept starts cold too.
        cache = ["--cache", engine_cache, "--env", f"RUN={tmp_path}"]
        result = fawheel("build", "--json", *cell, *places, *small, *cache, code=0, timeout=HOUR)
        (job,) = result.json()["jobs"]
        return job

    cold = build("2.13.0", "cold")
    assert len(compiled(cold)) == 6
    further = build("2.11.0", "further")
    assert (len(compiled(further)), further["record"]["kernels"]["hits"]) == (1, 5)
    again = build("2.13.0", "again")
    assert not compiled(again)
    assert again["record"]["wheels"] == cold["record"]["wheels"]


def give_real_headers(sample_torch, version, downloads):
    """PyPI has these versions only for CUDA 12, but a witness needs only their headers."""
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-cache-dir", "--quiet"]
    subprocess.run([*pip, "--dest", downloads, f"torch=={version}"], check=True)
    (real,) = downloads.glob("*.whl")
    with zipfile.ZipFile(sample_torch) as wheel:
        files = {name: wheel.read(name) for name in wheel.namelist()}
    folders = tuple(f"torch/include/{name}/" for name in ("ATen", "c10", "torch/headeronly"))
    with zipfile.ZipFile(real) as wheel:
        files |= {name: wheel.read(name) for name in wheel.namelist() if name.startswith(folders)}
    real.unlink()
    with zipfile.ZipFile(sample_torch, "w") as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)


def test_the_witness_separates_torch_2_9_from_2_10(fawheel, engine_cache, tmp_path):
    sample = Sample(fawheel, IMAGE, engine_cache)
    logs = []
    for version in ("2.9.1", "2.10.0"):
        give_real_headers(sample.torches / f"torch-{version}-py3-none-any.whl", version, tmp_path)
    for version in ("2.9.1", "2.10.0"):
        # The kernel compiles, but the extension cannot load without torch's libraries.
        logs.append(sample.log(sample.job(*ONE_KERNEL, "--torch", version, code=1)))
    assert all("compiled flash_fwd" in log and "not shared" not in log for log in logs)
    groups = {log.partition("cache group ")[2].partition(":")[0] for log in logs}
    assert len(groups) == 2
