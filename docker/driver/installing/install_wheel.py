"""Run by the user's Python: install_wheel.py REQUEST proves a wheel, and then installs it.

REQUEST is JSON with "wheel", "package", "modules", "load" (stages/load_wheel.py), the project's
"before_import" and "test", and the "cases" and "gpus" for that. With only "project" and what it
"needs", it checks that a wheel could be installed. The answer is JSON on the last line: "added" and
"tested_on", or "error", "hint" and "unfit".
"""

from __future__ import annotations

import importlib.metadata
import importlib.util
import json
import os
import re
import shutil
import signal
import site
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

STOP_SIGNALS = [one for one in signal.Signals if one.name in ("SIGINT", "SIGTERM", "SIGHUP")]
EXCERPT_LINES = 12
ADD_HINT = "check the package index, or install that first"
OTHER_ENVIRONMENT = "use a virtual environment; with --system-site-packages it sees this torch"
LIST_GPUS = """import torch
for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0):
    gpu = torch.cuda.get_device_properties(index)
    target = gpu.gcnArchName.split(":")[0] if torch.version.hip else f"{gpu.major}{gpu.minor}"
    print("\\ngpu", index, target, gpu.name)
"""
ON_GPU = "import sys, torch; torch.cuda.set_device(int(sys.argv.pop(1))); exec(sys.argv.pop(1))"
FIND_PACKAGE = "import importlib.util, sys; print(importlib.util.find_spec(sys.argv[1]).origin)"


class Failure(Exception):
    """Its arguments are the message, the hint, and whether the wheel is at fault."""


def run(command: list[str], what: str, hint: str, *, unfit: bool = False, **env: str) -> str:
    with tempfile.TemporaryDirectory() as empty:  # No file there can pass for a module.
        done = subprocess.run(
            command,
            cwd=empty,
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    if done.returncode:
        lines = [line for line in done.stdout.splitlines() if line.strip()]
        raise Failure("\n  | ".join([what, *lines[-EXCERPT_LINES:]]), hint, unfit)
    return done.stdout


class Installer:
    """The environment's own pip, or else uv."""

    def __init__(self) -> None:
        self.is_pip = bool(importlib.util.find_spec("pip"))
        beside = shutil.which("uv", path=os.path.dirname(sys.executable))
        self._uv = os.environ.get("UV") or beside or shutil.which("uv") or ""
        if not (self.is_pip or self._uv):
            hint = f"run {sys.executable} -m ensurepip, or put uv on PATH"
            raise Failure("the environment has no pip, and there is no uv", hint, False)

    def command(self, verb: str, *arguments: str) -> list[str]:
        if self.is_pip:
            options = ["--disable-pip-version-check", "--no-input", "--no-cache-dir", verb]
            options += ["--yes"] if verb == "uninstall" else []
            return [sys.executable, "-m", "pip", *options, *arguments]
        return [self._uv, "--no-cache", "pip", verb, "--python", sys.executable, *arguments]

    def check(self) -> None:
        """It knows best whether it may change this environment, so it is asked to add nothing."""
        command = self.command("install", "--no-index", "--requirement", os.devnull)
        run(command, "nothing can be installed in this environment", OTHER_ENVIRONMENT)
        folder = sysconfig.get_path("platlib")
        is_closed = os.path.exists(folder) and not os.access(folder, os.W_OK)
        if is_closed and not (self.is_pip and site.ENABLE_USER_SITE):
            raise Failure(f"you may not write to {folder}", OTHER_ENVIRONMENT, False)

    def remove(self, name: str) -> None:
        subprocess.run(self.command("uninstall", name), capture_output=True)


def copies(name: str) -> list[importlib.metadata.Distribution]:
    if site.ENABLE_USER_SITE:  # pip may just have made that folder.
        site.addsitedir(site.getusersitepackages())
    importlib.invalidate_caches()
    return list(importlib.metadata.distributions(name=name))


def is_present(name: str) -> bool:
    """ROCm's torch has its triton from a package of another name."""
    return bool(copies(name) or importlib.util.find_spec(re.sub(r"\W", "_", name)))


def check(installer: Installer, project: str, needs: list[str]) -> None:
    """Finds now what would otherwise show only after a long build."""
    installer.check()
    for package in copies(project)[:1]:
        if not package.read_text("RECORD") and os.access(str(package.locate_file("")), os.W_OK):
            what = f"the {project} here was installed by setup.py, so it could not be put back"
            raise Failure(what, f"uninstall {project} first", False)
    for name in needs:
        try:
            if not is_present(name):
                command = installer.command("install", "--dry-run", "--no-deps", name)
                run(command, f"{name} is needed, and cannot be had", ADD_HINT)
        except Failure as failure:
            if "no such option" not in failure.args[0]:  # pip before 22.2
                raise


def add_missing(installer: Installer, requirements: Iterable[str], undo: ExitStack) -> list[str]:
    """One at a time and with no resolver, which might replace torch or what torch needs."""
    added, waiting = [], list(requirements)
    for requirement in waiting:  # The wheel's own come first, so the versions that it pins hold.
        name = re.split(r"[^\w.-]", requirement)[0]
        if re.search(r"\bextra *==", requirement) or is_present(name.lower()):
            continue
        undo.callback(installer.remove, name)
        run(installer.command("install", "--no-deps", requirement), f"cannot add {name}", ADD_HINT)
        for package in copies(name)[:1]:  # There is none if its marker is for another system.
            added.append(name)
            waiting += package.requires or ()
    return added


def prove(request: dict[str, Any], files: Path) -> str | None:
    """Gives the name of the GPU on which the test passed."""
    python = [sys.executable, "-B", "-c"]
    load = [*python, f"{request['load']}\n{LIST_GPUS}", str(files), request["before_import"] or ""]
    what, hint = "the wheel cannot be imported", "it may be for another build of torch"
    try:
        listing = run([*load, *request["modules"]], what, hint, unfit=True)
    except Failure:
        run([*python, "import torch"], "torch cannot be imported", "mend the environment first")
        raise
    if not request["modules"] and (files / request["package"] / "__init__.py").exists():
        run([*load, request["package"]], what, hint, unfit=True)
    for index, target, name in re.findall(r"^gpu (\d+) (\w+) (.*)", listing, re.MULTILINE):
        if request["test"] and target in (request["gpus"] or [target]):
            test = [request["test"], str(files), json.dumps(request["cases"])]
            what = f"the wheel fails its test on the {name}"
            hint = "check that the GPU has free memory, and a driver that is new enough"
            run([*python, ON_GPU, index, *test], what, hint, unfit=True)
            return str(name)
    return None


def set_aside(name: str, folder: Path, undo: ExitStack) -> None:
    """Copies the installed version's files, for `undo` to put back those that are gone."""

    def put_back(copy: str | Path, path: Path) -> None:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(str(copy), path)

    for number, file in enumerate(file for package in copies(name) for file in package.files or ()):
        path = Path(os.path.abspath(str(file.locate())))
        if path.is_file() and os.access(path.parent, os.W_OK):
            undo.callback(put_back, shutil.copy2(path, folder / str(number)), path)


def install(installer: Installer, request: dict[str, Any], scratch: Path) -> dict[str, object]:
    wheel = Path(request["wheel"]).resolve()
    name, version = wheel.name.split("-")[:2]
    files, links = scratch / "files", scratch / "links"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(files)
    links.mkdir()
    (links / wheel.name).symlink_to(wheel)
    metadata = importlib.metadata.PathDistribution(next(files.glob("*.dist-info")))
    with ExitStack() as undo:
        try:
            added = add_missing(installer, metadata.requires or (), undo)
            tested_on = prove(request, files)
            set_aside(name, scratch, undo)
            undo.callback(installer.remove, name)
            # By its version, so that `pip freeze` names no file. NVIDIA's images pin their own.
            options = ["--no-deps", "--no-index", "--force-reinstall", f"--find-links={links}"]
            # Upstream's wheels have their label only in the file's name, and go by that.
            wanted = f"{name}=={version}" if metadata.version == version else str(wheel)
            command = installer.command("install", *options, wanted)
            free = dict.fromkeys(("PIP_CONSTRAINT", "UV_CONSTRAINT"), os.devnull)
            run(command, "the wheel does not install", "see the lines above", unfit=False, **free)
            check_visible(top_module(files, request["package"]), name, metadata.version)
            undo.pop_all()
        finally:
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
    return {"added": added, "tested_on": tested_on}


def top_module(files: Path, package: str) -> str:
    """The package that the project file expects, or else the first that the wheel has."""
    paths = [*files.glob("*/__init__.py"), *files.glob("*.py"), *files.glob("*.so")]
    names = [path.relative_to(files).parts[0].partition(".")[0] for path in paths]
    return package if package in names or not names else names[0]


def check_visible(module: str, name: str, version: str) -> None:
    hint = "remove that copy, or take its folder off PYTHONPATH"
    command = [sys.executable, "-c", FIND_PACKAGE, module]
    origin = run(command, f"{module} is not found once it is installed", hint).splitlines()[-1]
    files = (file for one in copies(name) if one.version == version for file in one.files or ())
    if os.path.realpath(origin) not in {os.path.realpath(str(file.locate())) for file in files}:
        raise Failure(f"{origin} would hide the new {module}", hint, False)


def answer(request: dict[str, Any]) -> dict[str, object]:
    try:
        installer = Installer()
        if "wheel" not in request:
            check(installer, request["project"], request["needs"])
            return {"added": []}
        # Beside the wheel, since /tmp may be small, or run no programs.
        with tempfile.TemporaryDirectory(dir=Path(request["wheel"]).resolve().parent) as scratch:
            return install(installer, request, Path(scratch))
    except Failure as failure:
        return dict(zip(("error", "hint", "unfit"), failure.args))
    except (OSError, KeyboardInterrupt) as error:
        return {"error": str(error) or "stopped", "hint": "the environment is as it was"}


if __name__ == "__main__":
    for stop in STOP_SIGNALS:
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)
    print("\n" + json.dumps(answer(json.loads(sys.argv[1]))))
