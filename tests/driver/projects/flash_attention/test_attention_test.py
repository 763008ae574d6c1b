"""The cases of --gpu-test."""

from types import SimpleNamespace

import pytest
from driver.projects.flash_attention import attention_test


@pytest.mark.parametrize(
    ("switches", "expected"),
    [
        ({}, ([64, 128], ["fp16", "bf16"], True)),
        ({"head_dims": [32], "dtypes": ["bf16"]}, ([32], ["bf16"], True)),
        ({"defines": ["FLASHATTENTION_DISABLE_BACKWARD"]}, ([64, 128], ["fp16", "bf16"], False)),
        ({"env": {"OPT_DIM": "32,256"}}, ([32, 256], ["fp16", "bf16"], True)),
        (
            {"env": {f"FLASH_ATTENTION_DISABLE_{name}": "TRUE" for name in ("HDIM64", "FP16")}},
            ([128, 96], ["bf16"], True),
        ),
    ],
)
def test_only_what_the_wheel_holds_is_compared(switches, expected):
    job = {"package": "p", "env": {}, "defines": [], "head_dims": [], "dtypes": [], **switches}
    cases = attention_test.cases(SimpleNamespace(**job))
    assert (cases["head_dims"], cases["dtypes"], cases["backward"]) == expected
