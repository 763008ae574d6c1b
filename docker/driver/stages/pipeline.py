"""A job from start to end."""

from __future__ import annotations

import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import system
from ..cache.layout import BINDINGS
from ..environment import disk, gpu, packages, python, toolkit, variables
from ..projects.project_code import code_of
from ..protocol import events
from ..protocol.result import StageTime, WheelFile
from ..system import hashing, log
from ..system.errors import JobError
from ..system.files import replacing
from . import import_test, patch, repair, setup_py
from .context import Context
from .deflate import Deflater
from .describe import describe
from .repack import Packed, repack


@contextmanager
def _stage(context: Context, name: str) -> Iterator[None]:
    events.stage(name)
    started, cpu = time.monotonic(), system.cpu_seconds()
    try:
        yield
    finally:
        context.result.stages[name] = StageTime(
            round(time.monotonic() - started, 2), round(system.cpu_seconds() - cpu, 2)
        )


@contextmanager
def _twin_may_fail(context: Context) -> Iterator[None]:
    """Without its twin, the plain wheel is still good."""
    try:
        yield
    except (JobError, OSError, zipfile.BadZipFile) as error:
        cause = ": ".join([str(error), *getattr(error, "excerpt", [])[-1:]])
        context.result.twin_error = log.redact(cause)
        log.tell(f"there will be no manylinux wheel: {cause}")


def run(context: Context, out: Path, *, with_twin: bool) -> None:
    job, cache, workspace = context.job, context.cache, context.workspace
    code = code_of(job)
    if job.module and not job.platform.startswith(system.NAME):
        raise JobError(
            f"the cell is for {job.platform}, and this machine runs {system.NAME}",
            "start the bundle with run.sh on Linux, or with run.ps1 on Windows, as its cell says",
        )
    with _stage(context, "prepare"):
        packages.drop_constraints()
        patch.unpack(context)
        kit = toolkit.prepare(job, cache, workspace)
        interpreter = python.prepare(job, cache, workspace)
        versions = {"python": interpreter.version, "torch": interpreter.torch_version}
        context.result.versions = {**versions, **kit.versions}
        env = context.env = variables.for_setup(job, context.rules, workspace, interpreter, kit)
        code.prepare(job, workspace, env)
        if context.gpu_test:
            cases = code.gpu_cases(job)
            context.result.gpu_test = {"gpu": gpu.require_gpu(job, interpreter, env), **cases}

    with _stage(context, "patch"):
        patch.apply(context, kit)
        code.after_patches(job, workspace)

    with _stage(context, "compile"):
        for folder in (workspace.work, cache.root):
            disk.require_space(folder, disk.FOR_THE_BUILD, "the build")
        setup_py.install_standins(workspace, interpreter)
        code.before_setup(job, cache, workspace, interpreter, env)
        raw = setup_py.build_wheel(context, interpreter, env)
        if not raw:
            return
        describe(context, raw)
        events.detail("compressing")
        pieces = hashing.of_value(["pieces", job.kernel_group])[:32]
        deflater = Deflater(context.kernel_cache.steps(BINDINGS, pieces))
        with context.budget.one_core():
            plain = repack(raw, workspace.folder("packed"), deflater)

    twin: Packed | None = None
    if with_twin and job.module and job.platform.startswith("linux"):
        with _stage(context, "repair"), _twin_may_fail(context):
            repaired = repair.repair(context, raw, env)
            with context.budget.one_core():
                twin = repack(repaired, workspace.folder("packed"), deflater, like=plain)

    with _stage(context, "test"):
        if not (workspace.bundle / python.USERS_OWN).exists():  # `install` tries it in that one.
            import_test.run(context, interpreter, plain.path, env)
        wheels = [_deliver(plain.path, out)]
        if twin:
            with _twin_may_fail(context):
                import_test.run(context, interpreter, twin.path, env)
                wheels.append(_deliver(twin.path, out))
    context.result.wheels = wheels


def _deliver(wheel: Path, out: Path) -> WheelFile:
    record = WheelFile(wheel.name, wheel.stat().st_size, hashing.of_file(wheel))
    with replacing(out / wheel.name) as partial:
        shutil.move(wheel, partial)
    log.tell(f"wrote {out / wheel.name}")
    return record
