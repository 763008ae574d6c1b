"""Measuring how far kernels depend on the installed torch.

The witness is a tiny unit that uses each torch name that the kernels use. Two torches whose
witnesses are the same bytes are expected to give the same kernels.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from .. import report, system
from ..context import FIXED_TIME
from . import msvc
from .includes import read_code
from .recipe import Recipe
from .torch_names import TorchNames

# In an order that compiles: UnpackRaw.cuh includes nothing itself.
HEADERS = (
    "ATen/cuda/CUDAContext.h",
    "ATen/cuda/CUDAGeneratorImpl.h",
    "ATen/cuda/CUDAGraphsUtils.cuh",
    "ATen/cuda/detail/UnpackRaw.cuh",
    "c10/cuda/CUDAException.h",
)

USES = {
    "at::PhiloxCudaState": """
        using State = at::PhiloxCudaState;
        extern const unsigned long layout[] = {sizeof(State), alignof(State)};
        void make(State *to) { *to = State(); }
        void copy(State *to, const State &from) { *to = from; }""",
    "at::cuda::philox::unpack": """
        __global__ void unpack(at::PhiloxCudaState state, unsigned long long *out) {
            auto pair = at::cuda::philox::unpack(state);
            out[0] = std::get<0>(pair), out[1] = std::get<1>(pair), out[2] = sizeof(pair);
        }""",
    "C10_CUDA_CHECK": "void check(cudaError_t status) { C10_CUDA_CHECK(status); }",
    "C10_CUDA_KERNEL_LAUNCH_CHECK": "void launched() { C10_CUDA_KERNEL_LAUNCH_CHECK(); }",
    "at::cuda::getCurrentDeviceProperties": """
        int generation() { return at::cuda::getCurrentDeviceProperties()->major; }""",
}


class Finding(NamedTuple):
    witness: str | None  # The object's digest; None if the kernels need more than it shows.
    reason: str  # Why there is none.
    needs_python: bool = False
    certain: bool = True  # A compiler may fail for lack of memory or disk, and not next time.


def measure(
    recipe: Recipe, headers: set[str], files: Iterable[str], torch_folders: Sequence[str]
) -> Finding:
    """`headers` are those of torch that the kernels' `files` include. The recipe has torch's
    include folders and lacks Python's."""
    folder = recipe.work / "witness"
    folder.mkdir(exist_ok=True)
    source = folder / "witness.cu"
    others = sorted(headers.difference(HEADERS))
    ordered = [name for name in HEADERS if name in headers] + others
    text = "".join(f"#include <{name}>\n" for name in ordered)
    source.write_text(text)

    listing = _preprocess(recipe, source, torch_folders)
    if listing is None:
        return Finding(None, "torch's headers do not compile without Python's", True, certain=False)
    if others:
        return Finding(None, f"they include {others[0]}")

    declared = TorchNames.declared_in(listing, torch_folders)
    used = declared.used_by(map(read_code, files))
    if unknown := sorted(used.difference(USES)):
        return Finding(None, f"they use {', '.join(unknown[:3])}")

    uses = "\n".join(USES[name] for name in sorted(used))
    source.write_text(f"{text}namespace witness {{\n{uses}\n}}\n")
    os.utime(source, (FIXED_TIME, FIXED_TIME))
    # A witness that varies would keep even one torch from sharing between machines.
    objects = set()
    for _ in range(2 if system.MSVC else 1):
        outcome, content = recipe.compile(str(source))
        if outcome.code:
            report.log(outcome.output.rstrip())
            return Finding(None, "the witness does not compile with this torch", certain=False)
        objects.add(content)
    if len(objects) > 1:
        return Finding(None, "this compiler does not make the same object twice")
    return Finding(hashlib.sha256(content).hexdigest(), "")


def _preprocess(recipe: Recipe, source: Path, torch_folders: Sequence[str]) -> str | None:
    """The code with its macros' definitions; None if it does not compile."""
    listing = source.with_suffix(".ii")
    show_macros = ["-Xcompiler", "-dD"] if recipe.uses_nvcc else ["--cuda-host-only", "-dD"]
    options = ["-E", *([] if system.MSVC else show_macros), str(source), "-o", str(listing)]
    if (outcome := recipe.run([*recipe.command, *options], source.parent)).code:
        report.log(outcome.output)
        return None
    text = listing.read_text(errors="replace")
    return msvc.like_gcc(text, torch_folders) if system.MSVC else text
