"""--gpu-test: running the wheel's attention against a reference."""

from __future__ import annotations

import json
from pathlib import Path

from ...environment.python import Python
from ...protocol import events
from ...protocol.job import Job
from ...system import log, process
from ...system.errors import JobError


def cases(job: Job) -> dict[str, object]:
    """What the wheel holds, by whichever switches its backend has."""

    def enabled(feature: str) -> bool:
        switched_off = job.env.get(f"FLASH_ATTENTION_DISABLE_{feature}") == "TRUE"
        return not switched_off and f"FLASHATTENTION_DISABLE_{feature}" not in job.defines

    listed = job.head_dims or [int(size) for size in job.env.get("OPT_DIM", "").split(",") if size]
    usual = [size for size in (64, 128, 96, 192, 256) if enabled(f"HDIM{size}")][:2]
    dtypes = job.dtypes or [dtype for dtype in ("fp16", "bf16") if enabled(dtype.upper())]
    if not dtypes:
        raise JobError("--gpu-test compares fp16 or bf16, and the wheel has neither")
    return {
        "package": job.package,
        "head_dims": listed or usual,
        "dtypes": dtypes,
        "backward": enabled("BACKWARD"),
    }


def compare(job: Job, python: Python, installed: Path, env: dict[str, str]) -> None:
    events.detail("on the GPU")
    script = Path(__file__).with_name("compare_attention.py").read_text()
    command = [python.executable, "-c", script, str(installed), json.dumps(cases(job))]
    what = "attention on the GPU does not agree with the reference"
    log.write(process.check(what, command, env=env, cwd=installed).rstrip())
