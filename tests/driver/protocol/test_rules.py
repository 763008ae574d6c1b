"""A project's rules, from its part of job.json."""

import pytest
from driver.protocol.rules import Rules
from driver.system.errors import JobError
from support.rules import RULES


def test_the_variables_that_only_setup_reads():
    for name in ("FLASH_ATTN_LOCAL_VERSION", "OPT_DIM", "BUILD_TARGET", "GPU_ARCHS", "MAX_JOBS"):
        assert RULES.setup_variables.fullmatch(name)
    for name in ("NVCC_APPEND_FLAGS", "TORCH_CUDA_ARCH_LIST", "OPT_DIMS"):
        assert not RULES.setup_variables.fullmatch(name)
    assert RULES.switches.fullmatch("FLASH_ATTENTION_SKIP_CUDA_BUILD")
    assert not RULES.switches.fullmatch("GPU_ARCHS")


def test_a_project_that_says_nothing_has_kernels_of_one_kind():
    rules = Rules.of({})
    assert (rules.selector("fwd_hdim64_fp16.cu"), rules.time_share("fwd_causal.cu")) == ("", 1)
    assert not rules.sampled
    assert not rules.switches.fullmatch("PATH")


@pytest.mark.parametrize("pattern", ["(", r"_d(\d+)"])
def test_a_bad_pattern_is_named(pattern):
    with pytest.raises(JobError, match=r"kernels\.patterns has"):
        Rules.of({"kernels": {"patterns": [pattern]}})
