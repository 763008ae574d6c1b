"""Running upstream's own setup.py, with the driver standing in for ninja."""

from __future__ import annotations

import dataclasses
import functools
import json
import shutil
import threading
from concurrent.futures import Future, wait
from pathlib import Path

from .. import system
from ..compile import ninja_standin
from ..compile.ninja_build import Hooks, NinjaBuilder
from ..compile.steps import NinjaCall
from ..environment import run_setup
from ..environment.python import COMMAND_PACKAGE, Python
from ..environment.workspace import Workspace
from ..projects.project_code import code_of
from ..protocol import events
from ..protocol.job import Job
from ..protocol.result import AuditResult
from ..system import process
from ..system.errors import JobError
from . import label
from .context import Context


def build_wheel(context: Context, python: Python, env: dict[str, str]) -> Path | None:
    """The wheel with its label, uncompressed. An audit or a shard makes none."""
    job, workspace = context.job, context.workspace
    mailbox = workspace.folder("mailbox")
    dist = workspace.folder("raw")
    name = mailbox / "wheel-name"
    script = [run_setup.__file__, ",".join(job.archs)] if job.is_ordinary else ["setup.py"]
    command = [python.executable, *script, f"--command-packages={COMMAND_PACKAGE}"]
    makes_wheel = not (context.audit or context.shard)
    command += [] if makes_wheel else ["skip_linking"]
    command += ["name_wheel", f"--file={name}", "bdist_wheel", "--compression=stored", f"-d{dist}"]
    python_tag, abi_tag = job.wheel.split("-")[2:4]
    if abi_tag == "abi3":  # The name was planned without the source, whose floor may be lower.
        command.append(f"--py-limited-api={python_tag}")
    code = code_of(job)
    hooks = Hooks(
        functools.partial(code.stubs, job), functools.partial(code.never_called, job), code.joining
    )
    if not context.sampling:
        hooks = Hooks(hooks.stubs)
    rules = dataclasses.replace(context.rules, sampled=context.rules.sampled and context.sampling)
    builder = NinjaBuilder(
        job, rules, hooks, workspace, python, context.cache, context.kernel_cache, context.budget
    )
    calls = 0
    request: Path | None = None
    setup: Future[process.Outcome] = Future()

    def run() -> None:
        try:
            setup.set_result(
                process.run(command, env=env, cwd=workspace.source / job.directory, echo=True)
            )
        except Exception as error:
            setup.set_exception(error)

    while True:
        # setup.py holds a core only while it works, and not while it waits for its ninja.
        with context.budget.one_core():
            if request:
                events.detail("linking" if makes_wheel else "")
                request.unlink()
            else:
                threading.Thread(target=run, daemon=True).start()
            while not setup.done() and not any(mailbox.glob("*.request")):
                wait([setup], timeout=0.05)
        if setup.done():
            break
        if name.exists():  # A setup.py may also compile before it runs any command.
            _require_name(job, "would make", [name.read_text()])
        calls += 1
        request = min(mailbox.glob("*.request"), key=lambda path: int(path.stem))
        asked = json.loads(request.read_text())
        call = NinjaCall(Path(asked["cwd"]), asked["env"], asked["text"])
        if context.audit:
            context.result.audit = context.result.audit or AuditResult()
            context.result.audit.add(builder.audit(call, context.audit))
        elif context.shard:
            builder.build_shard(call, context.shard)
            context.result.kernels = builder.counts.result()
        else:
            builder.build(call)
            context.result.sampling = rules.sampled or None
            context.result.pace = builder.history.pace()
            context.result.kernels = builder.counts.result()
        if not makes_wheel and not name.exists():  # skip_linking has not run either.
            return None

    if setup.result().code:
        raise setup.result().error("linking failed" if calls and makes_wheel else "setup.py failed")
    if calls and not makes_wheel:
        return None
    if job.module and not calls:
        raise JobError(
            "setup.py never called ninja, so the wheel may lack kernels or have the wrong targets",
            "check that `env` and the patches do not switch off the extension or ninja; a setup.py "
            "that downloads a ready wheel has a variable against that, such as NAME_FORCE_BUILD",
        )
    made = sorted(dist.glob("*.whl"))
    _require_name(job, "made", [path.name for path in made])
    if job.setup_writes_label:
        return made[0]
    with context.budget.one_core():
        return label.write(made[0], workspace.folder("labelled") / job.wheel)


def install_standins(workspace: Workspace, python: Python) -> None:
    """Puts our `ninja` first on the job's PATH. Any run of setup.py needs these."""
    mailbox = workspace.folder("mailbox")
    programs = {"ninja": [ninja_standin.__file__, str(mailbox)]}
    if not shutil.which("git"):  # A setup.py may ask it for submodules, which are here already.
        programs["git"] = [str(mailbox / "nothing.py")]
        (mailbox / "nothing.py").touch()
    for name, arguments in programs.items():
        system.write_script(
            workspace.folder("bin") / name,
            arguments,
            python=python.executable,
            setuptools=Path(python.setuptools_folder),
        )


def _require_name(job: Job, verb: str, names: list[str]) -> None:
    def compared(name: str) -> object:
        if job.setup_writes_label:
            return name
        project, version, tags = label.name_without(name).split("-", 2)
        return project, tags, job.project.get("renumber") or version

    if list(map(compared, names)) != [compared(job.wheel)]:
        raise JobError(
            f"setup.py {verb} {', '.join(names) or 'no wheel'}, but the cell promises {job.wheel}",
            "check that the source's version and the engine's platform are the cell's",
        )
