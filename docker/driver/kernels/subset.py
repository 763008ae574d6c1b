"""Leaving out the kernels of other head dimensions and dtypes, without changing any source.

The kept units stay the cache entries of a complete build. The left-out ones become empty
objects, and one of them defines their entry points as functions that raise a Python error.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path

from .. import process
from ..job import Job
from .shards import Selection
from .units import Unit

_KERNEL_FILE = re.compile(r"_hdim(\d+)_([a-z]+\d+)")
_ENTRY_POINT = re.compile(r"_Z\w*run_mha_\w*?(bfloat16|half)_tELi(\d+)E\w*")


def is_wanted(job: Job | Selection, unit: Unit) -> bool:
    match = _KERNEL_FILE.search(unit.name)
    return not match or (
        (not job.head_dims or int(match[1]) in job.head_dims)
        and (not job.dtypes or match[2] in job.dtypes)
    )


def _refusal(job: Job, head_dim: str, dtype: str) -> str:
    held = [f"head dimension {' or '.join(map(str, job.head_dims))}"] if job.head_dims else []
    held += [" or ".join(job.dtypes)] if job.dtypes else []
    return (
        f"This flash-attn wheel holds only the kernels for {' in '.join(held)}, and this call "
        f"needs head dimension {head_dim} in {dtype}. Install a complete wheel, or build one "
        "with other --head-dims and --dtypes."
    )


def write_stubs(
    job: Job, kept: list[Unit], left_out: list[Unit], folder: Path, env: Mapping[str, str]
) -> None:
    listing = process.check(
        "cannot list the objects' symbols", ["nm", "-gP", *(unit.output for unit in kept)], env=env
    )
    symbols = re.findall(r"^(\S+) (\w)", listing, re.MULTILINE)
    missing = {name for name, _ in symbols} - {name for name, kind in symbols if kind != "U"}
    code = "#include <stdexcept>\n"
    for match in filter(None, map(_ENTRY_POINT.fullmatch, sorted(missing))):
        message = json.dumps(_refusal(job, match[2], "fp16" if match[1] == "half" else "bf16"))
        code += f'extern "C" void {match[0]}() {{ throw std::runtime_error({message}); }}\n'

    objects = []
    for name, text in (("left_out", code), ("empty", "")):
        (folder / f"{name}.cpp").write_text(text)
        command = [env["CXX"], "-fPIC", "-O1", "-c", f"{name}.cpp", "-o", f"{name}.o"]
        process.check("compiling the left-out kernels' stubs failed", command, env=env, cwd=folder)
        objects.append((folder / f"{name}.o").read_bytes())
    for index, unit in enumerate(left_out):
        unit.output.parent.mkdir(parents=True, exist_ok=True)
        unit.output.write_bytes(objects[min(index, 1)])
