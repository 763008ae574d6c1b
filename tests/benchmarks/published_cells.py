"""Reads wheel names, and prints a matrix of their Linux x86_64 cells for flash-attention 2.8.3."""

import json
import re
import sys

NAME = r"flash_attn-2\.8\.3\+cu(\d\d)(\d)torch(\d+\.\d+)-cp3(\d+)-cp3\d+(t?)-\S*linux\S*x86_64\.whl"

cells = [
    {
        "flash-attn-version": "2.8.3",
        "python-version": f"3.{python}{free_threaded}",
        "torch-version": f"{torch}.0",
        "cuda-version": f"{major}.{minor}",
    }
    for major, minor, torch, python, free_threaded in sorted(
        set(re.findall(NAME, sys.stdin.read()))
    )
]
print(json.dumps({"linux": {"include": cells}}))
