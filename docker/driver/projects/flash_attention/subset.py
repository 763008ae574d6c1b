"""Leaving out the kernels of other head dimensions and dtypes, without changing any source.

The kept units stay the cache entries of a complete build. The left-out ones become empty
objects, and one of them defines their entry points as functions that raise a Python error.
"""

from __future__ import annotations

import json
import re

from ...protocol.job import Selection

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
_DTYPES = {"half": "fp16", "DF16_": "fp16", "bfloat16": "bf16", "DF16b": "bf16", "t": "bf16"}


def _refusal(selection: Selection, head_dim: str, dtype: str) -> str:
    held = (
        [f"head dimension {' or '.join(map(str, selection.head_dims))}"]
        if selection.head_dims
        else []
    )
    held += [" or ".join(selection.dtypes)] if selection.dtypes else []
    return (
        f"This flash-attn wheel holds only the kernels for {' in '.join(held)}, and this call "
        f"needs head dimension {head_dim} in {dtype}. Install a complete wheel, or build one "
        "with other --head-dims and --dtypes."
    )


def stubs(selection: Selection, lacks_unused: bool, missing: set[str]) -> str:
    """C++ for those of the symbols that were left out on purpose. Any other stays undefined,
    so that the import test finds it."""
    code = "#include <stdexcept>\n"
    first_with: dict[str, str] = {}
    for symbol in sorted(missing):
        for match in filter(None, (pattern.fullmatch(symbol) for pattern in _ENTRY_POINTS)):
            dtype = _DTYPES.get(match["dtype"], match["dtype"].lower())
            if not selection.holds(f"{match['size']}/{dtype}"):
                message = json.dumps(_refusal(selection, match["size"], dtype))
            elif lacks_unused and _MAY_BE_UNUSED.match(symbol):
                message = json.dumps(_CALLED_AFTER_ALL)
            else:
                continue
            first = first_with.setdefault(message, symbol)
            # CK has thousands. CUDA's stay functions, so that its wheels keep their bytes.
            if first != symbol and "fmha_" in symbol:
                code += f'extern "C" [[gnu::alias("{first}")]] void {symbol}();\n'
            else:
                code += f'extern "C" void {symbol}() {{ throw std::runtime_error({message}); }}\n'
    return code
