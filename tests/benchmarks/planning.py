"""Usage: planning.py FAWHEEL MATRIX

Times `plan` on a real matrix, and on made-up ones that grow to the limit of 20,000 cells.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

SECTION = {
    "flash-attn-version": ["2.7.4.post1", "2.8.3"],
    "python-version": ["3.10", "3.11", "3.12", "3.13", "3.14"],
    "torch-version": ["2.7.1", "2.8.0", "2.9.1", "2.10.0", "2.11.0"],
    "cuda-version": ["12.6", "12.8", "12.9", "13.0"],
    "platform": "linux_x86_64",
}


def measure(name, matrix, style):
    """The best of seven runs."""
    command = [sys.argv[1], "plan", "--matrix=-"]
    times = []
    for _ in range(7):
        started = time.perf_counter()
        subprocess.run(
            [*command, f"--format={style}"],
            input=matrix,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            check=True,
        )
        times.append(time.perf_counter() - started)
    plan = subprocess.run([*command, "--json"], input=matrix, capture_output=True, check=True)
    return {
        "name": f"{name} as {style}",
        "cells": json.loads(plan.stdout)["cells"],
        "seconds": min(times),
    }


def main():
    real = Path(sys.argv[2])
    runs = [measure(real.name, real.read_bytes(), style) for style in ("table", "json")]
    for count in (1, 10, 100):
        sections = {f"part{n}": {**SECTION, "label": f"{{label}}.n{n}"} for n in range(count)}
        runs.append(measure("made up", json.dumps(sections).encode(), "json"))
    print(json.dumps(runs))


if __name__ == "__main__":
    main()
