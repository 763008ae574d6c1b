"""nvcc's steps: each runs once, and the objects are those of a whole nvcc."""

import re
import signal
import uuid

import pytest
from support.sample import CUTLASS, FORWARD_64, FORWARD_128, KERNELS, compiled, docker, write_torch
from support.stalling import start_until

LIKE_THRUST = """#pragma once
#include <thrust/detail/config.h>
THRUST_NAMESPACE_BEGIN
__device__ int policy;
THRUST_NAMESPACE_END
"""
ONLY_ON_HOPPER = """
__global__ void generation(int *out) {
#if __CUDA_ARCH__ >= 900
    *out = 9;
#else
    *out = 8;
#endif
}
"""


@pytest.fixture
def forward(sample):
    """Builds the two forward kernels and a backward one, which name a variable as Thrust does."""
    sample.files[KERNELS + "policy.h"] = LIKE_THRUST
    sample.edit(
        KERNELS + "launch.h", '#include "flash.h"', '#include "flash.h"\n#include "policy.h"'
    )
    return sample


def runs(job, step):
    counts = job["record"]["kernels"]["steps"][step]
    return counts["run"], counts["reused"]


def assert_like_whole_nvcc(sample, *arguments):
    """An audit compiles with one call of nvcc, and compares the bytes."""
    options = ("--cache", sample.cache, "--sample", "9", "--json", *sample.cell(*arguments))
    (job,) = sample.fawheel("cache", "audit", *options, code=0).json()["jobs"]
    audit = job["record"]["audit"]
    assert (len(audit["checked"]), audit["wrong"]) == (3, [])


def test_targets_share_one_cicc_and_a_further_one_runs_no_other(forward):
    write_torch(forward.torches, "2.16.0")
    three = forward.job("--archs", "80,90,100")
    # Each kind's first unit runs all three. The other forward unit takes 90 from 80.
    assert (runs(three, "cicc"), runs(three, "ptxas")) == ((8, 1), (9, 0))
    assert "derived the PTX for 90 of flash_fwd_" in forward.log(three)

    four = forward.job("--archs", "80,90,100,120")
    assert (runs(four, "cicc"), runs(four, "ptxas")) == ((2, 10), (12, 0))
    assert re.findall(r"ran cicc (\d+) of", forward.log(four)) == ["120", "120"]
    assert_like_whole_nvcc(forward, "--archs", "80,90,100,120")

    # This torch brings C++20, so no object serves it. Its samples show that the PTX does.
    newer = forward.job("--archs", "80,90,100,120", "--torch", "2.16.0")
    assert newer["record"]["kernels"]["hits"] == 0
    assert (runs(newer, "cicc"), runs(newer, "ptxas")) == ((8, 4), (0, 12))
    assert_like_whole_nvcc(forward, "--archs", "80,90,100,120", "--torch", "2.16.0")


@pytest.mark.parametrize("odd", [FORWARD_64, pytest.param(FORWARD_128, marks=pytest.mark.real)])
def test_a_unit_that_differs_between_targets_gets_the_code_of_each(sample, odd):
    sample.files[odd] += ONLY_ON_HOPPER
    sample.files[KERNELS + "flash_fwd_hdim32_fp16_sm80.cu"] = (
        sample.files[FORWARD_64].replace("64", "32").replace(ONLY_ON_HOPPER, "")
    )
    job = sample.job("--archs", "80,90")
    (derived,) = re.findall(r"derived the PTX for 90 of (\S+)", sample.log(job))
    assert not odd.endswith(derived)
    options = ("--cache", sample.cache, "--sample", "9", *sample.cell("--archs", "80,90"))
    sample.fawheel("cache", "audit", *options, code=0)


@pytest.mark.real
def test_a_torch_with_other_gpu_code_shares_no_ptx(sample):
    sample.job()
    older = sample.job("--torch", "2.9.1")
    assert runs(older, "cicc") == (3, 0)
    assert "differs from that of another torch" in sample.log(older)
    assert_like_whole_nvcc(sample, "--torch", "2.9.1")


@pytest.mark.real
def test_a_library_that_differs_between_targets_turns_deriving_off(sample):
    sample.files[CUTLASS] += f"#ifdef __CUDACC__\nnamespace {{{ONLY_ON_HOPPER}}}\n#endif\n"
    job = sample.job("--archs", "80,90")
    assert runs(job, "cicc") == (6, 0)
    assert_like_whole_nvcc(sample, "--archs", "80,90")


@pytest.mark.real
def test_a_sample_that_did_not_hold_ends_all_deriving(sample):
    # Only one unit uses the library's function, and it is not the longest of its kind.
    library = ONLY_ON_HOPPER.replace("__global__", "template <int> __global__")
    sample.files[CUTLASS] += f"#ifdef __CUDACC__{library}#endif\n"
    odd = KERNELS + "flash_fwd_hdim64_fp16_causal_sm80.cu"
    sample.files[odd] = '#include "launch.h"\ntemplate __global__ void generation<1>(int *);\n'
    misled = sample.job("--archs", "80,90")
    options = ("--cache", sample.cache, "--sample", "9", *sample.cell("--archs", "80,90"))
    assert "derives no more" in sample.fawheel("cache", "audit", *options, code=1).stderr
    mended = sample.job("--archs", "80,90,100")
    assert "derived the PTX" in sample.log(misled)
    assert "derived the PTX" not in sample.log(mended)


def test_without_sampling_nothing_derived_is_used(sample):
    cell = ("--archs", "80,90")
    sampled = sample.job(*cell)
    exact = sample.job(*cell, "--no-sampling")
    assert list(compiled(exact).values()) == ["its cached object rests on a sample"]
    assert (runs(exact, "cicc"), runs(exact, "binding")) == ((1, 1), (0, 1))
    assert exact["record"]["wheels"] == sampled["record"]["wheels"]


def test_a_stopped_build_keeps_its_steps_and_packs_carry_them(sample):
    # The host compiler waits in the unit's last step, unless the cell has three jobs.
    sample.files["hostcxx"] = (
        "#!/bin/sh\n"
        'case "$*" in *flash_fwd*cudafe1.cpp*) test -e /tmp/go || sleep 600;; esac\n'
        'exec g++ "$@"\n'
    )
    sample.edit(
        "setup.py",
        "version = ",
        "os.chmod('hostcxx', 0o755)\nos.environ['NVCC_CCBIN'] = str(HERE / 'hostcxx')\n"
        "if os.environ['MAX_JOBS'] == '3': open('/tmp/go', 'w').close()\nversion = ",
    )
    cell = ("--head-dims", "64", "--dtypes", "fp16")
    process, _ = start_until(sample, lambda log: "ran ptxas" in log, *cell, "--env=MAX_JOBS=2")
    process.send_signal(signal.SIGINT)
    assert process.finish().returncode == 130

    sample.fawheel("cache", "export", "--cache", sample.cache, "--out", "packs", code=0)
    other = f"test-{uuid.uuid4().hex}"
    try:
        options = ("--cache", other, "--image", sample.image, "--json")
        packs = sample.fawheel("cache", "import", "packs", *options, code=0).json()["packs"]
        assert sum(pack["steps"] for pack in packs) >= 3
    finally:
        docker("volume", "rm", "--force", f"fawheel-cache-{other}")
    job = sample.job(*cell, "--env=MAX_JOBS=3")
    assert [runs(job, step) for step in ("cudafe++", "cicc", "ptxas", "host")] == [
        (0, 1),
        (0, 1),
        (0, 1),
        (1, 0),
    ]


def test_a_binding_is_compiled_again_when_anything_that_it_reads_changes(sample):
    cell = ("--head-dims", "64", "--dtypes", "fp16", "--force")
    sample.files["csrc/flash_attn/offset.txt"] = "1"
    sample.edit(
        "csrc/flash_attn/flash_api.cpp", "Long(dispatch", 'Long(\n#include "offset.txt"\n+ dispatch'
    )
    first = sample.job(*cell)
    answer = int(sample.call(first, "64"))
    sample.files["csrc/flash_attn/offset.txt"] = "2"
    changed = sample.job(*cell)
    assert (runs(changed, "binding"), compiled(changed)) == ((1, 0), {})
    assert int(sample.call(changed, "64")) == answer + 1

    # A header appears where the compiler looks first.
    sample.files["csrc/flash_attn/flash.h"] = "#error found first\n"
    assert "found first" in "".join(sample.job(*cell, code=1)["error"]["excerpt"])


@pytest.mark.real
def test_a_dry_run_that_is_not_understood_runs_whole_with_a_notice(sample):
    cell = ("--head-dims", "64", "--dtypes", "fp16", "--env", "NVCC_APPEND_FLAGS=--keep")
    result = sample.run("--json", *cell)
    (job,) = result.json()["jobs"]
    assert "nvcc runs whole, so no step of it is reused" in result.stderr
    assert runs(job, "whole") == (1, 0)
