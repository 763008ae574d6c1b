"""Subsets of CK's kernels, and patches that depend on the compiler."""

import json

import pytest


@pytest.mark.parametrize(("tag", "units"), [("2.7.4.post1", 274), ("2.8.3", 346)])
def test_a_subset_shares_the_kernels_of_a_complete_build(job, tag, units):
    complete = job(flash_attn=tag, rocm="6.4")
    subset = job(flash_attn=tag, rocm="6.4", head_dims=128, dtypes="bf16")
    assert subset["label"] == "rocm64torch2.9.hdim128.bf16"
    assert (subset["head_dims"], subset["dtypes"], subset["units"]) == ([128], ["bf16"], units)
    assert (complete["head_dims"], complete["dtypes"], complete["units"]) == ([], [], 8 * units)
    assert subset["kernel_group"] == complete["kernel_group"]
    assert "OPT_DIM" not in subset["env"]


def test_facts_that_trim_by_the_variable_still_plan(job, plan, section, tmp_path):
    facts = tmp_path / "facts.json"
    facts.write_text(json.dumps({"flash-attn": {"2.8.3": {"ck": {"kernels_by": "variable"}}}}))
    subset = job("--facts", facts, rocm="6.4", head_dims=[96, 64])
    assert (subset["env"]["OPT_DIM"], subset["head_dims"]) == ("64,128", [])
    assert "wrong output" in subset["remarks"]
    (refused,) = plan(section(rocm="6.4", dtypes="bf16"), "--facts", facts)["refused"]
    assert "dtypes cannot work" in refused["reason"]


def test_a_compilers_patch_is_left_to_the_job(job, tmp_path):
    facts = tmp_path / "facts.json"
    facts.write_text(json.dumps({"patches": {"no-forced-inlining": None}}))
    patched, plain = job(rocm="6.4"), job("--facts", facts, rocm="6.4")
    assert patched["compiler_patches"] == [
        {
            "name": "no-forced-inlining",
            "compiler": "Debian clang",
            "file": "setup.py",
            "find": "if hip_version > Version('6.2.41132'):",
            "replace": "if False:",
        }
    ]
    assert patched["patches"] == plain["compiler_patches"] == []
    assert patched["kernel_group"] == plain["kernel_group"]
    assert job()["compiler_patches"] == []
    assert job(flash_attn="2.6.3", rocm="6.4")["compiler_patches"] == []
