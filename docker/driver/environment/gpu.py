"""The GPU that --gpu-test runs on."""

from __future__ import annotations

from ..protocol.job import Job
from ..system import process
from ..system.errors import JobError
from .python import Python

_DESCRIBE_GPU = """import torch
gpu = torch.cuda.get_device_properties(0)
print("\\ngpu", gpu.gcnArchName.split(":")[0] if torch.version.hip else f"{gpu.major}{gpu.minor}")
"""
_JETSONS = {"72", "87", "101", "110"}


def _runs_on(target: str, gpu: str) -> bool:
    """NVIDIA code runs on later GPUs of its own generation too."""
    target = target if target.startswith("gfx") else target.rstrip("a")
    later = gpu.isdigit() and target[:-1] == gpu[:-1] and target < gpu
    return target == gpu or (later and not {target, gpu} & _JETSONS)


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
