"""Run by the job's Python on a GPU: compare_attention.py FOLDER CASES checks the wheel in FOLDER.

CASES is JSON with "package", "head_dims", "dtypes" and "backward". The bound is the one that
flash-attention's own tests use: a few times the error of plain attention in the same dtype.
"""

import importlib
import itertools
import json
import sys
from typing import Any

BATCH, LENGTH, HEADS = 2, 256, 4
ALLOWED_FACTOR = 3
DTYPES = {"fp16": "float16", "bf16": "bfloat16"}

torch: Any = importlib.import_module("torch")


def plain_attention(q: Any, k: Any, v: Any, causal: bool) -> Any:
    scores = torch.einsum("bqhd,bkhd->bhqk", q * q.shape[-1] ** -0.5, k)
    if causal:
        future = torch.ones(LENGTH, LENGTH, dtype=torch.bool, device=q.device).triu(1)
        scores = scores.masked_fill(future, float("-inf"))
    return torch.einsum("bhqk,bkhd->bqhd", scores.softmax(-1), v)


def wheel_attention(package: str) -> Any:
    module = importlib.import_module(package)

    def attention(q: Any, k: Any, v: Any, causal: bool) -> Any:
        out = module.flash_attn_func(q, k, v, causal=causal)
        return out[0] if isinstance(out, tuple) else out

    def unpadded(q: Any, k: Any, v: Any, causal: bool) -> Any:
        function = importlib.import_module(
            f"{package}.flash_attn_interface"
        ).flash_attn_unpadded_func
        starts = torch.arange(BATCH + 1, dtype=torch.int32, device=q.device) * LENGTH
        flat = (tensor.flatten(0, 1) for tensor in (q, k, v))
        return function(*flat, starts, starts, LENGTH, LENGTH, 0.0, causal=causal).view_as(q)

    return attention if hasattr(module, "flash_attn_func") else unpadded  # 1.x has only the latter.


def results(attention: Any, tensors: Any, causal: bool, backward: bool) -> Any:
    q, k, v = (tensor.detach().requires_grad_(backward) for tensor in tensors[:3])
    out = attention(q, k, v, causal)
    gradients = torch.autograd.grad(out, (q, k, v), tensors[3]) if backward else ()
    return [tensor.detach().double() for tensor in (out, *gradients)]


def main(folder: str, cases_text: str) -> None:
    sys.path.insert(0, folder)
    cases = json.loads(cases_text)
    attention = wheel_attention(cases["package"])
    torch.manual_seed(0)
    for size, dtype, causal in itertools.product(
        cases["head_dims"], cases["dtypes"], (False, True)
    ):
        shape = (4, BATCH, LENGTH, HEADS, size)
        tensors = torch.randn(shape, dtype=getattr(torch, DTYPES[dtype]), device="cuda")
        ours = results(attention, tensors, causal, cases["backward"])
        plain = results(plain_attention, tensors, causal, cases["backward"])
        exact = results(plain_attention, tensors.double(), causal, cases["backward"])
        case = f"head dimension {size}, {dtype}, {'causal' if causal else 'not causal'}"
        for name, got, rough, wanted in zip(("output", "dq", "dk", "dv"), ours, plain, exact):
            error = (got - wanted).abs().max().item()
            bound = ALLOWED_FACTOR * (rough - wanted).abs().max().item()
            if not error <= bound:  # NaN fails too.
                sys.exit(f"error: {name} is off by {error:.3g}, more than {bound:.3g} ({case})")
        print(f"{case}: {'forward and backward agree' if cases['backward'] else 'forward agrees'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
