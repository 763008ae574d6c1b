"""Measuring how far kernels depend on the installed torch.

The ABI probe is a tiny unit that uses each torch name that the kernels use. Two torches whose
probes are the same bytes are expected to give the same kernels.
"""

from __future__ import annotations

import functools
import hashlib
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .. import system
from ..compilers.kernel_command import KernelCommand
from ..system import hashing, log
from ..system.files import FIXED_TIME, is_inside, outermost
from .include_scan import read_code
from .torch_names import TorchNames, like_gcc, torch_code, unshown_state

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


class Need(NamedTuple):
    """By the scan of one unit."""

    headers: frozenset[str]  # Torch's.
    files: frozenset[str]  # The project's, without the unit itself.


class Finding(NamedTuple):
    digest: str | None  # What stands for torch in a key; None if the units need more.
    reason: str = ""  # Why there is none.
    blamed: Sequence[str] = ()  # The units for which that holds, if it is known.
    needs_python: bool = False
    certain: bool = True  # A compiler may fail for lack of memory or disk, and not next time.
    # What the ABI probe covers: files, by their paths in torch, and names.
    read: Sequence[str] = ()
    used: Sequence[str] = ()
    declared: Sequence[Sequence[str]] = ()

    def covers(self, of_torch: Iterable[str], unscanned: Iterable[str]) -> bool:
        """Whether that holds for these files of torch, and all that these of the project use."""
        declared = TorchNames(*map(set, self.declared))
        return set(of_torch) <= set(self.read) and (
            declared.used_by(map(read_code, unscanned)) <= set(self.used)
        )


def measure(
    command: KernelCommand, needs: Mapping[str, Need], torch_folders: Sequence[str]
) -> Finding:
    """For the units in `needs` together. The command has torch's include folders and lacks
    Python's."""
    # The word "witness" is data here and below: paths and symbols get into the probe's object.
    folder = command.work / "witness"
    folder.mkdir(exist_ok=True)
    source = folder / "witness.cu"
    headers = set().union(*(need.headers for need in needs.values()))
    others = sorted(headers.difference(HEADERS))
    ordered = [name for name in HEADERS if name in headers] + others
    text = "".join(f"#include <{name}>\n" for name in ordered)
    source.write_text(text)

    listing = _preprocess(command, source, torch_folders)
    blamed = [unit for unit, need in needs.items() if need.headers.intersection(others)]
    if listing is None:
        reason = "torch's headers do not compile without Python's"
        return Finding(None, reason, blamed, needs_python=True, certain=False)
    if others:
        return Finding(None, f"they include {others[0]}", blamed)

    declared = TorchNames.declared_in(listing, torch_folders)
    code = functools.cache(read_code)

    def used_by(units: Collection[str]) -> set[str]:
        files = set(units).union(*(needs[unit].files for unit in units))
        return declared.used_by(map(code, files))

    used = used_by(needs)
    if unknown := sorted(used.difference(USES)):
        blamed = [unit for unit in needs if used_by([unit]).difference(USES)]
        return Finding(None, f"they use {', '.join(unknown[:3])}", blamed)

    uses = "\n".join(USES[name] for name in sorted(used))
    source.write_text(f"{text}namespace witness {{\n{uses}\n}}\n")
    os.utime(source, (FIXED_TIME, FIXED_TIME))
    # A probe that varies would keep even one torch from sharing between machines.
    objects = set()
    for _ in range(2 if system.MSVC else 1):
        outcome, content, listed, _ = command.compile(str(source), own_id=True)
        if outcome.code:
            log.write(outcome.output.rstrip())
            return Finding(None, "the ABI probe does not compile with this torch", certain=False)
        objects.add(content)
    if len(objects) > 1:
        return Finding(None, "this compiler does not make the same object twice")

    digest = hashlib.sha256(content).hexdigest()
    of_torch = torch_code(listing, torch_folders)
    state = unshown_state(of_torch, unpacked="at::cuda::philox::unpack" in used)
    if state and "at::PhiloxCudaState" in used:
        digest += f" with state {hashing.of_value(state)}"
    names = [sorted(declared.namespaces), sorted(declared.plain)]
    read = sorted(paths_in(torch_folders, listed))
    return Finding(digest, read=read, used=sorted(used), declared=names)


def paths_in(folders: Sequence[str], files: Iterable[str]) -> set[str]:
    """Those of the files that lie in the folders, by their paths from there."""
    tops = outermost(set(map(os.path.normpath, folders)))
    paths = (os.path.normcase(os.path.normpath(path)) for path in files)
    return {path[len(top) :] for path in paths for top in tops if is_inside(path, [top])}


def _preprocess(command: KernelCommand, source: Path, torch_folders: Sequence[str]) -> str | None:
    """The code with its macros' definitions; None if it does not compile."""
    listing = source.with_suffix(".ii")
    show_macros = ["-Xcompiler", "-dD"] if command.uses_nvcc else ["--cuda-host-only", "-dD"]
    options = ["-E", *([] if system.MSVC else show_macros), str(source), "-o", str(listing)]
    if (outcome := command.run([*command.words, *options], source.parent)).code:
        log.write(outcome.output)
        return None
    text = listing.read_text(errors="replace")
    return like_gcc(text, torch_folders) if system.MSVC else text
