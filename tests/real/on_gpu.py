"""What scripts/gpu-check runs, beside a copy of upstream's tests.

Upstream has some hundred thousand cases, which take minutes merely to collect. So the sample is
drawn from each test's lists of parameters, and pytest never sees their product.
"""

import importlib.metadata
import itertools
import os
import random
import re

import pytest
import torch
import upstream_tests
from flash_attn import flash_attn_func

CASES = int(os.environ.get("GPU_CHECK_CASES", "40"))
HEAD_DIMS = (32, 64, 96, 128, 192, 256)
DTYPES = {"fp16": torch.float16, "bf16": torch.bfloat16}
# Upstream's parameters, and the part of a version which says that they must stay off.
FEATURES = {
    "alibi": "noalibi",
    "local": "nolocal",
    "softcap": "nosoftcap",
    "dropout_p": "nodropout",
}

LABEL = importlib.metadata.version("flash_attn").partition("+")[2]
HELD_DIMS = [int(size) for size in re.findall(r"\bhdim(\d+)", LABEL)] or HEAD_DIMS
HELD_DTYPES = [name for name in DTYPES if name in LABEL.split(".")] or list(DTYPES)


def choices(mark):
    """The keyword arguments that one `parametrize` offers, as far as the wheel has kernels."""
    names, values = re.findall(r"\w+", mark.args[0]), mark.args[1]
    if names == ["d"]:
        values = [d for d in values if min(size for size in HEAD_DIMS if size >= d) in HELD_DIMS]
    if names == ["dtype"]:
        values = [dtype for dtype in values if dtype in map(DTYPES.get, HELD_DTYPES)]
    if len(names) == 1 and FEATURES.get(names[0]) in LABEL.split("."):
        values = [value for value in values if not value]
    return [dict(zip(names, value if len(names) > 1 else [value])) for value in values]


def sample(test):
    axes = [choices(mark) for mark in test.pytestmark if mark.name == "parametrize"]
    draw, cases = random.Random(test.__name__), {}
    for _ in range(10 * CASES if all(axes) else 0):
        arguments = {name: value for axis in axes for name, value in draw.choice(axis).items()}
        cases["-".join(map(str, [test.__name__, *arguments.values()]))] = arguments
    return [pytest.param(test, cases[name], id=name) for name in list(cases)[:CASES]]


TESTS = [test for name, test in vars(upstream_tests).items() if name.startswith("test_")]


@pytest.mark.parametrize(("test", "arguments"), [case for test in TESTS for case in sample(test)])
def test_upstream(test, arguments):
    test(**arguments)


@pytest.mark.parametrize(("head_dim", "dtype"), list(itertools.product(HEAD_DIMS, DTYPES)))
def test_a_kernel_runs_or_says_that_it_was_left_out(head_dim, dtype):
    ones = torch.ones(1, 64, 2, head_dim, dtype=DTYPES[dtype], device="cuda")
    if head_dim in HELD_DIMS and dtype in HELD_DTYPES:
        torch.testing.assert_close(flash_attn_func(ones, ones, ones), ones)
    else:
        with pytest.raises(RuntimeError, match=f"needs head dimension {head_dim} in {dtype}"):
            flash_attn_func(ones, ones, ones)
