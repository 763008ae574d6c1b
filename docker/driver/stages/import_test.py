"""Installing a finished wheel and loading its extension."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from ..environment import packages
from ..environment.python import Python
from ..projects.project_code import code_of
from ..system import log, process
from ..system.errors import JobError
from . import load_wheel
from .context import Context

# By the namespace or prefix that a mangled or plain name begins with.
_OWNERS = (
    (r"(_Z[A-Z]*(2at|3c10|5torch|6caffe2|8pybind11)|aoti_torch_|torch_|THP)", "this torch"),
    (r"_?Py", "this Python"),
    (r"_*(cu|hip|nv|roc)", "this toolkit"),
)


def undefined_symbol_hint(symbol: str) -> str:
    for pattern, owner in _OWNERS:
        if re.match(pattern, symbol):
            return f"this source may not support {owner}; a patch can mend that"
    return "the file that defines it was not compiled; check that no patch or filter leaves it out"


def run(context: Context, python: Python, wheel: Path, env: dict[str, str]) -> None:
    job = context.job
    folder = context.workspace.work / "installed"
    script = Path(load_wheel.__file__).read_text()
    code = code_of(job)
    before = job.project.get("before_import", "")
    modules = dict.fromkeys(
        [*job.modules, job.package] if job.project.get("imports_package") else []
    )
    installer = packages.installer(context.cache, python.executable)
    with context.budget.one_core():
        shutil.rmtree(folder, ignore_errors=True)
        options: list[str | Path] = ["--no-index", "--no-deps", "--target", folder, wheel]
        process.check("the wheel does not install", [*installer, *options], env=env, echo=True)
        for module in job.modules:
            if not any(folder.glob(module.replace(".", "/") + ".*")):
                raise JobError(
                    f"the wheel has no module {module}", "check `modules` in the project file"
                )
        outcome = process.run(
            [python.executable, "-c", script, folder, before, *modules], env=env, cwd=folder
        )
    log.write(outcome.output.rstrip())
    if symbol := re.search(r"undefined symbol: (\w+)", outcome.output):
        readable = process.run(["c++filt", symbol[1]])
        name = symbol[1] if readable.code else readable.output.strip()
        raise JobError(
            f"the extension needs {name}, "
            f"which neither it nor torch {python.torch_version} defines",
            undefined_symbol_hint(symbol[1]),
            outcome.excerpt(),
        )
    if outcome.code and "DLL load failed" in outcome.output:
        raise outcome.error(
            "the installed wheel cannot be loaded",
            f"a DLL lacks a function or is missing; torch {python.torch_version} needs the "
            "Visual C++ Redistributable",
        )
    if outcome.code:
        raise outcome.error("the installed wheel cannot be imported")
    if context.gpu_test:
        code.gpu_test(job, python, folder, env)
