"""FlashAttention-2: its own tests, and a call of each kernel that was left out."""

import itertools

import pytest
import sampling
import test_flash_attn as upstream
import torch
from flash_attn import flash_attn_func

HEAD_DIMS = (32, 64, 96, 128, 192, 256)
DTYPES = {"fp16": torch.float16, "bf16": torch.bfloat16}
# Upstream's parameters, and the part of a label which says that they must stay off.
FEATURES = {
    "alibi": "noalibi",
    "local": "nolocal",
    "softcap": "nosoftcap",
    "dropout_p": "nodropout",
}

LABEL = sampling.label("flash_attn")
HELD_DIMS = sampling.head_dims(LABEL) or HEAD_DIMS
HELD_DTYPES = [name for name in DTYPES if name in LABEL] or list(DTYPES)


def held(name, value):
    if name == "d":
        return min(size for size in HEAD_DIMS if size >= value) in HELD_DIMS
    if name == "dtype":
        return value in map(DTYPES.get, HELD_DTYPES)
    return not (FEATURES.get(name) in LABEL and value)


test_upstream = sampling.sample_of(upstream, held)


@pytest.mark.parametrize(("head_dim", "dtype"), list(itertools.product(HEAD_DIMS, DTYPES)))
def test_a_kernel_runs_or_says_that_it_was_left_out(head_dim, dtype):
    ones = torch.ones(1, 64, 2, head_dim, dtype=DTYPES[dtype], device="cuda")
    if head_dim in HELD_DIMS and dtype in HELD_DTYPES:
        torch.testing.assert_close(flash_attn_func(ones, ones, ones), ones)
    else:
        with pytest.raises(RuntimeError, match=f"needs head dimension {head_dim} in {dtype}"):
            flash_attn_func(ones, ones, ones)
