"""What a job finds out before its first compile, and what it prepares."""

import pytest
from support.vendors import write_triton_torch


@pytest.mark.parametrize("options", [(), ("--shard", "1/2")])
def test_a_wheel_that_would_get_another_name_fails_before_compiling(sample, options):
    sample.edit("setup.py", 'version=f"{version}+', 'version=f"{version}b1+')
    result = sample.run(*options, code=1)
    assert "setup.py would make flash_attn-2.8.3b1+cu130torch2.11.sm90-cp311" in result.stdout
    assert "cache group" not in next(sample.dist.glob("logs/*")).read_text()


def test_an_exception_that_the_driver_did_not_expect_is_named(sample):
    # A compiler without a version is nothing that the driver foresees.
    job = sample.job("--env", "CXX=true", code=1)
    assert job["error"]["message"].startswith("the driver met an unexpected ValueError: invalid")
    assert "in _host_compiler" in "".join(job["error"]["excerpt"])
    assert "Traceback (most recent call last)" in sample.log(job)


def test_a_triton_wheel_that_needs_aiter_is_built_without_installing_it(sample):
    kernels = "third_party/aiter/aiter/ops/kernels.py"
    sample.files["third_party/aiter/aiter/__init__.py"] = "raise RuntimeError('no GPU')"
    sample.files[kernels] = "forward = None"
    sample.files["flash_attn/flash_attn_triton_amd.py"] = "from aiter.ops.kernels import forward"
    sample.files["setup.py"] += (
        "import subprocess, sys\n"
        "subprocess.run([sys.executable, '-m', 'pip', 'install', 'third_party/aiter'], check=True)"
    )
    write_triton_torch(sample.fawheel.cwd / "rocm")
    cell = ("--force", "--rocm", "7.2", "--rocm-backend", "triton", "--torch-index", "rocm")
    assert "this wheel imports aiter" in sample.run(*cell).stderr

    del sample.files[kernels]
    assert "No module named 'aiter.ops'" in sample.run(*cell, code=1).stdout
