"""FlashAttention-3: its own tests, told through their variables what the wheel lacks."""

import importlib
import os

import sampling

HEAD_DIMS = (64, 96, 128, 192, 256)
DTYPES = ("bf16", "fp16", "fp8")

LABEL = sampling.label("flash_attn_3")
HELD_DIMS = sampling.head_dims(LABEL) or HEAD_DIMS
HELD_DTYPES = [name for name in DTYPES if name in LABEL] or DTYPES

for lacking in (
    *(segment[2:] for segment in LABEL if segment.startswith("no")),
    *(f"hdim{size}" for size in HEAD_DIMS if size not in HELD_DIMS),
    *(name for name in DTYPES if name not in HELD_DTYPES),
):
    os.environ[f"FLASH_ATTENTION_DISABLE_{lacking.upper()}"] = "TRUE"


def held(name, value):
    """Some tests have cases that the wheel, or any build of their source, has no kernel for."""
    if name == "d":  # The binding refuses a size that is no multiple of 8.
        return value % 8 == 0 and next((d for d in HEAD_DIMS if d >= value), 0) in HELD_DIMS
    return (name, value) != ("num_splits", 1)  # The kernel that combines splits returns at once.


test_upstream = sampling.sample_of(importlib.import_module("test_flash_attn"), held)
