"""Leaving out kernels without changing their source, and telling a caller how to add them.

The kept units stay the cache entries of a complete build. The left-out ones become empty
objects, and one of them defines their entry points as functions that raise a Python error.
"""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from ...environment.workspace import Workspace
from ...protocol.job import Job
from ...system.files import FIXED_TIME
from . import ck_unused

_ENTRY_POINTS = (
    re.compile(r"_Z\w*run_mha_\w*?(?P<dtype>bfloat16|half)_tELi(?P<size>\d+)E\w*"),
    re.compile(
        r"_Z\d+fmha_\w+?traits_ILi(?P<size>\d+)E(?:\d+Fmha[FB]wd)?(?P<dtype>[BF][fp]\d+|DF16.|t)\w*"
    ),
)
_MAY_BE_UNUSED = re.compile(r"_Z\d+fmha_fwd_(?!appendkv)")
_CALLED_AFTER_ALL = (
    "This call needs a CK kernel that fawheel left out of this flash-attn wheel, because the "
    "source showed no way to call it. Please report this to fawheel; meanwhile, build the wheel "
    "with --no-sampling, which keeps every kernel."
)
_UNSUPPORTED = re.compile(rb'"[^"\n]*build does not support ([^"\n]+)"')
_LARGEST_EVEN_KERNEL = 128  # The larger ones also serve smaller multiples of 32.
_DTYPES = {"half": "fp16", "DF16_": "fp16", "bfloat16": "bf16", "DF16b": "bf16", "t": "bf16"}


def _advice(choices: dict[str, list[str]]) -> str:
    flags = {"project-version": "flash-attn"}
    words = (f"--{flags.get(key, key)} {','.join(of)}" for key, of in choices.items() if of)
    return " ".join(
        [" To add it, with any --source or --env of yours, run: fawheel install", *words]
    )


def _with_kernel(job: Job, head_dim: str, dtype: str) -> str:
    choices = dict(job.choices)
    for key, word in (("head-dims", head_dim), ("dtypes", dtype)):
        if choices.get(key) and word not in choices[key]:
            choices[key] = [*choices[key], word]
    if int(head_dim) > _LARGEST_EVEN_KERNEL:
        choices["disable"] = [one for one in choices.get("disable", []) if one != "uneven_k"]
    return _advice(choices)


def _with_features(job: Job, words: str) -> str:
    """The advice for a call that needs the features among these words, if any is left out."""
    disabled = job.choices.get("disable", [])
    kept = [feature for feature in disabled if feature not in words]
    return _advice({**job.choices, "disable": kept}) if kept != disabled else ""


def advise_on_features(job: Job, workspace: Workspace) -> None:
    """Adds the command to the binding's own errors for the features that were left out."""
    if not job.choices.get("disable"):
        return

    def advise(match: re.Match[bytes]) -> bytes:
        words = match[1].decode().lower().replace(" ", "").replace("notbeingamultiple", "uneven_k")
        advice = _with_features(job, words)
        return match[0] + b" " + json.dumps(advice).encode() if advice else match[0]

    for path in (workspace.source / job.directory).rglob("flash_api*.cpp"):
        content = _UNSUPPORTED.sub(advise, path.read_bytes())
        path.unlink()  # It may be a hard link into the downloads.
        path.write_bytes(content)
        os.utime(path, (FIXED_TIME, FIXED_TIME))


def _refusal(job: Job, head_dim: str, dtype: str) -> str:
    selection = job.selection
    held = (
        [f"head dimension {' or '.join(map(str, selection.head_dims))}"]
        if selection.head_dims
        else []
    )
    held += [" or ".join(selection.dtypes)] if selection.dtypes else []
    return (
        f"This flash-attn wheel holds only the kernels for {' in '.join(held)}, and this call "
        f"needs head dimension {head_dim} in {dtype}."
        f"{_with_kernel(job, head_dim, dtype)}"
    )


def never_called(job: Job, source: Path) -> re.Pattern[str] | None:
    """Without the backward pass its files are empty, but for headers that take long to read."""
    if job.backend == "cuda" and "FLASHATTENTION_DISABLE_BACKWARD" in job.defines:
        return re.compile("flash_bwd_hdim")
    return ck_unused.never_called(source)


def stubs(job: Job, lacks_unused: bool, missing: set[str]) -> str:
    """C++ for those of the symbols that were left out on purpose. Any other stays undefined,
    so that the import test finds it."""
    # libstdc++'s own, since reading <stdexcept> would take most of this file's time.
    code = "namespace std { [[noreturn]] void __throw_runtime_error(const char *); }\n"
    first_with: dict[str, str] = {}
    for symbol in sorted(missing):
        for match in filter(None, (pattern.fullmatch(symbol) for pattern in _ENTRY_POINTS)):
            dtype = _DTYPES.get(match["dtype"], match["dtype"].lower())
            if not job.selection.holds(f"{match['size']}/{dtype}"):
                message = json.dumps(_refusal(job, match["size"], dtype))
            elif lacks_unused and "run_mha_bwd" in symbol:
                advice = _with_features(job, "backward")
                message = json.dumps(f"This flash-attn wheel has no backward pass.{advice}")
            elif lacks_unused and _MAY_BE_UNUSED.match(symbol):
                message = json.dumps(_CALLED_AFTER_ALL)
            else:
                continue
            first = first_with.setdefault(message, symbol)
            # CK has thousands.
            if first != symbol:
                code += f'extern "C" [[gnu::alias("{first}")]] void {symbol}();\n'
            else:
                code += f'extern "C" void {symbol}() {{ std::__throw_runtime_error({message}); }}\n'
    return code
