"""--gpu-test: running the wheel's attention against a reference."""

from __future__ import annotations

import json
from pathlib import Path

from .. import process, report
from ..job import Job
from ..report import JobError
from .python import Python

_DESCRIBE_GPU = """import torch
gpu = torch.cuda.get_device_properties(0)
print("\\ngpu", gpu.gcnArchName.split(":")[0] if torch.version.hip else f"{gpu.major}{gpu.minor}")
"""


def _runs_on(target: str, gpu: str) -> bool:
    """NVIDIA code runs on later GPUs of its own generation too."""
    target = target if target.startswith("gfx") else target.rstrip("a")
    return target == gpu or (gpu.isdigit() and target[:-1] == gpu[:-1] and target < gpu)


def require_gpu(job: Job, python: Python, env: dict[str, str]) -> str:
    """The GPU's target. Asked before compiling, since Podman starts a container without one."""
    hint = "check the engine's GPU support, or leave out --gpu-test"
    command = [python.executable, "-c", _DESCRIBE_GPU]
    output = process.check("torch finds no GPU", command, hint=hint, env=env)
    gpu = output.rpartition("\ngpu ")[2].split()[0]
    if job.module and not any(_runs_on(target, gpu) for target in job.archs):
        raise JobError(
            f"the GPU is {gpu}, and the wheel will hold only {', '.join(job.archs)}",
            "add it to `archs`, or leave out --gpu-test",
        )
    return gpu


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
    report.detail("on the GPU")
    script = Path(__file__).with_name("compare_attention.py").read_text()
    command = [python.executable, "-c", script, str(installed), json.dumps(cases(job))]
    what = "attention on the GPU does not agree with the reference"
    report.log(process.check(what, command, env=env, cwd=installed).rstrip())
