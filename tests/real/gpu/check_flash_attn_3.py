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
    """Some tests list head dimensions whatever the variables say."""
    return name != "d" or next((size for size in HEAD_DIMS if size >= value), 0) in HELD_DIMS


test_upstream = sampling.sample_of(importlib.import_module("test_flash_attn"), held)
