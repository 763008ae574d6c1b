"""The points at which a project's own code takes part in a job, and the projects that have any."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..cache.layout import Cache
from ..compile.batches import Joining
from ..environment.python import Python
from ..environment.workspace import Workspace
from ..protocol.job import Job
from ..system import log, process
from ..system.errors import JobError
from .flash_attention import (
    aiter,
    attention_test,
    ck_batches,
    fa3_compilers,
    subset,
)

Env = dict[str, str]  # That of setup.py, which `prepare` and `before_setup` may add to.


def _no_cases(job: Job) -> dict[str, object]:
    if "test" not in job.project:
        hint = "name a script under `test` in its project file, or leave out --gpu-test"
        raise JobError(f"fawheel has no GPU test for {job.project['name']}", hint)
    return {}


def _run_test(job: Job, python: Python, installed: Path, env: Env) -> None:
    command = [python.executable, "-c", job.project["test"], str(installed), "{}"]
    log.write(process.check("the project's test fails", command, env=env, cwd=installed).rstrip())


class ProjectCode(NamedTuple):
    prepare: Callable[[Job, Workspace, Env], None] = lambda *_: None
    after_patches: Callable[[Job, Workspace], None] = lambda *_: None
    before_setup: Callable[[Job, Cache, Workspace, Python, Env], None] = lambda *_: None
    # C++ that defines those of the undefined symbols whose kernels were left out.
    # With the flag, some were left out as never called.
    stubs: Callable[[Job, bool, set[str]], str] = lambda *_: ""
    # Finds the names of the units that nothing in this source can call.
    never_called: Callable[[Job, Path], re.Pattern[str] | None] = lambda *_: None
    joining: Joining = Joining()
    gpu_cases: Callable[[Job], dict[str, object]] = _no_cases  # Asked before compiling.
    gpu_test: Callable[[Job, Python, Path, Env], None] = _run_test


_BY_NAME = {
    "flash-attn": ProjectCode(
        prepare=aiter.provide,
        after_patches=subset.advise_on_features,
        before_setup=fa3_compilers.provide,
        stubs=subset.stubs,
        never_called=subset.never_called,
        joining=Joining(ck_batches.family, ck_batches.join),
        gpu_cases=attention_test.cases,
        gpu_test=attention_test.compare,
    ),
}


def code_of(job: Job) -> ProjectCode:
    return _BY_NAME.get(job.project.get("name", ""), ProjectCode())
