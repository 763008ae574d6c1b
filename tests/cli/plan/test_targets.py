"""GPU targets as people write them."""

import pytest


def test_a_jetson_runs_no_other_targets_code(plan, section, job):
    (refusal,) = plan(section(archs=["87"], platform="linux_aarch64", cuda="12.6"))["refused"]
    assert "87, a Jetson" in refusal["reason"]
    assert job(archs=["86"])["archs"] == ["80"]


@pytest.mark.parametrize(
    ("toolkit", "written", "target"),
    [
        ({}, "8.0+PTX", "80"),
        ({"cuda": "13.0"}, "12.1f", "120"),
        ({"rocm": "7.2"}, "gfx90a:xnack-", "gfx90a"),
    ],
)
def test_a_suffix_is_dropped_with_a_notice(job, toolkit, written, target):
    for planned in (job(archs=[written], **toolkit), job("--archs", written, **toolkit)):
        assert planned["archs"] == [target] and "is taken as" in planned["remarks"]


def test_a_suffix_in_rocms_variable(plan, section):
    (planned,) = plan(section(rocm="7.2"), env={"PYTORCH_ROCM_ARCH": "gfx90a:xnack-;gfx942"})[
        "jobs"
    ]
    assert planned["archs"] == ["gfx90a", "gfx942"]


@pytest.mark.parametrize(
    ("variable", "by_option"),
    [
        ("FLASH_ATTN_CUDA_ARCHS", False),
        ("TORCH_CUDA_ARCH_LIST", False),
        ("TORCH_CUDA_ARCH_LIST", True),
    ],
)
def test_a_plain_builds_variable_gets_a_notice_and_changes_nothing(
    plan, section, job, variable, by_option
):
    result = (
        plan(section(), f"--env={variable}=9.0")
        if by_option
        else plan(section(), env={variable: "120"})
    )
    assert f"{variable} does not choose the GPU targets; archs does" in result["notices"]
    assert result["jobs"][0]["wheel"] == job()["wheel"]


def test_both_backends(plan, section):
    for result in (
        plan(section(rocm="7.2"), "--rocm-backend=both"),
        plan(section(rocm="7.2", rocm_backend="both")),
    ):
        assert [job["backend"] for job in result["jobs"]] == ["ck", "triton"]
