"""Each kernel is compiled once, and never reused where it could differ."""

import json
import uuid

import pytest
from support.sample import (
    BACKWARD_128,
    CUTLASS,
    FORWARD_64,
    FORWARD_128,
    KERNELS,
    ONE_KERNEL,
    compiled,
    write_torch,
)

COMPARISON = "compared with another torch's"


def digests(job):
    return [wheel["sha256"] for wheel in job["record"]["wheels"]]


def test_a_further_python_compiles_no_kernel(sample, pythons_image):
    jobs = sample.jobs("--python", "3.11,3.12", "--image", pythons_image)
    assert sorted(name for job in jobs for name in compiled(job)) == sorted(
        name.removeprefix(KERNELS) for name in (FORWARD_64, FORWARD_128, BACKWARD_128)
    )
    assert [job["record"]["versions"]["python"][:4] for job in jobs] == ["3.11", "3.12"]


def test_torches_share_within_a_class_and_never_across(sample):
    # Side by side and cold: three kernels, and one comparison for the further torch.
    jobs = sample.jobs("--torch", "2.10.0,2.11.0")
    reasons = [reason for job in jobs for reason in compiled(job).values()]
    assert (len(reasons), reasons.count(COMPARISON)) == (4, 1)

    ((name, reason),) = compiled(sample.job("--torch", "2.12.1")).items()
    assert ("fwd" in name, reason) == (True, COMPARISON)

    # The headers of 2.9, under a version that the facts would put in the same class.
    write_torch(sample.torches, "2.12.0", like="2.9.1")
    other_class = compiled(sample.job("--torch", "2.12.0", "--force", *ONE_KERNEL))
    assert list(other_class.values()) == ["torch differs in what the kernels use of it"]


def test_a_wheel_has_the_same_bytes_cold_cached_and_under_another_name(sample):
    cold = sample.job("--no-cache", *ONE_KERNEL)
    stored = sample.job("--force", *ONE_KERNEL)
    assert len(compiled(stored)) == 1, "--no-cache must store nothing"
    cached = sample.job("--force", *ONE_KERNEL, env={"TZ": "Asia/Tokyo"})
    assert compiled(cached) == {}
    assert digests(cold) == digests(stored) == digests(cached)

    # Another tag with the same kernels, and a complete build, use the same entry.
    sample.edit("flash_attn/__init__.py", "2.8.3", "2.8.2")
    sample.files["csrc/flash_attn/flash_api.cpp"] += "// another binding\n"
    complete = sample.job("--flash-attn", "2.8.2")
    assert len(compiled(complete)) == 2
    assert FORWARD_64.removeprefix(KERNELS) not in compiled(complete)


def test_each_kind_of_change_is_a_miss_that_says_why(sample):
    def reason(*arguments):
        job = sample.job("--force", *ONE_KERNEL, *arguments)
        (why,) = compiled(job).values()
        return why, job

    reason()
    assert reason("--archs", "80")[0].startswith("flags changed (now arch=compute_80,code=sm_80")
    variables = ("--env", "NVCC_APPEND_FLAGS=-DX", "--env", "CFLAGS=-march=native")
    assert "variable NVCC_APPEND_FLAGS is new" in reason(*variables)[0]

    patch = {"name": "double", "file": FORWARD_64, "find": "return", "replace": "return 2 *"}
    (sample.fawheel.cwd / "patched.json").write_text(
        json.dumps({"linux": {"python-version": ["3.11"]}, "patches": [patch]})
    )
    why, job = reason("--matrix", "patched.json")
    assert (why, sample.call(job, "64")) == ("its source changed", "84")
    assert job["record"]["patches"] == [patch]

    sample.edit(CUTLASS, "42", "43")
    why, job = reason()
    assert (why, sample.call(job, "64")) == (f"header {CUTLASS} changed", "43")

    # The same path and version, as when an image is rebuilt with a mended compiler.
    sample.files["setup.py"] = (
        "import os; os.system('echo >> $(g++ -print-prog-name=cc1plus)')\n"
        + sample.files["setup.py"]
    )
    why, _ = reason()
    assert why.startswith("compiler /") and why.endswith("/cc1plus changed")


def test_a_patch_to_the_toolkit_stays_in_its_job(sample):
    header = "include/cuda_runtime.h"
    patch = {"file": f"$CUDA_HOME/{header}", "find": "#define __CUDA_RUNTIME_H__"}
    patch["replace"] = patch["find"] + "\n#define PATCHED 7"
    (sample.fawheel.cwd / "patched.json").write_text(json.dumps({"patches": [patch]}))
    sample.edit(FORWARD_64, "return", "return PATCHED +")
    assert sample.call(sample.job(*ONE_KERNEL, "--matrix", "patched.json"), "64") == "49"
    installed = f"v1/packages/CUDA-13.0-*/files/nvidia/cu13/{header}"
    assert "PATCHED 7" not in sample.in_cache(f"cat {installed}")


def test_a_torch_name_outside_the_witness_ends_sharing(sample):
    # The witnesses are equal, and the comparison would pick a forward kernel.
    write_torch(sample.torches, "2.10.0", header="#define WARP_WIDTH 32")
    write_torch(sample.torches, "2.11.0", header="#define WARP_WIDTH 64")
    sample.edit(BACKWARD_128, "return", "return WARP_WIDTH +")
    jobs = sample.jobs("--torch", "2.10.0,2.11.0", "--head-dims", "128")
    assert [len(compiled(job)) for job in jobs] == [2, 2]
    assert [sample.call(job, "128, True") for job in jobs] == ["74", "106"]
    assert "they use WARP_WIDTH" in sample.log(jobs[0])


def test_a_failed_comparison_ends_sharing_loudly(sample):
    # An overload that argument-dependent lookup finds: no name and no witness shows it.
    tweak = "namespace at { struct PhiloxCudaState; inline int tweak(PhiloxCudaState *) "
    write_torch(sample.torches, "2.10.0", header=tweak + "{ return 1; } }")
    write_torch(sample.torches, "2.11.0", header=tweak + "{ return 2; } }")
    sample.edit(
        KERNELS + "launch.h", "return cutlass", "return tweak(&params.philox_args) + cutlass"
    )
    sample.job("--torch", "2.10.0", "--head-dims", "128")
    result = sample.run("--json", "--torch", "2.11.0", "--head-dims", "128")
    (job,) = result.json()["jobs"]
    assert "so they do not share kernels" in result.stderr
    assert sorted(compiled(job).values()) == [COMPARISON, "this torch compiles it differently"]
    assert sample.call(job, "128, True") == "44"


@pytest.mark.real
def test_a_shard_and_an_audit_reach_every_extension(sample):
    sample.files["second/k.cu"] = "int second() { return 2; }\n"
    flags = f'{{"cxx": [], "nvcc": [*gpu_flags, "-DU{uuid.uuid4().hex}"]}}'
    second = f'CUDAExtension("second", ["second/k.cu"], [], {flags})'
    sample.edit("setup.py", "[extension] if", f"[extension, {second}] if")
    sample.job("--shard=1/1", *ONE_KERNEL)
    job = sample.job(*ONE_KERNEL)
    assert (job["record"]["kernels"]["hits"], compiled(job)) == (2, {})
    options = ("--cache", sample.cache, "--json", *sample.cell(*ONE_KERNEL))
    (job,) = sample.fawheel("cache", "audit", *options, code=0, timeout=900).json()["jobs"]
    assert job["record"]["audit"]["checked"] == ["flash_fwd_hdim64_fp16_sm80.cu", "k.cu"]
