"""run.ps1 in PowerShell for Linux, with scripts for vswhere and cmd; and the example workflow."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.real

ROOT = Path(__file__).resolve().parents[3]
OFFLINE = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
ECHO = """import json, os, sys
print(json.dumps({"arguments": sys.argv[1:], "env": dict(os.environ)}))
sys.exit(5)
"""


class Machine:
    def __init__(self, folder, pwsh):
        self.folder, self.pwsh = folder, pwsh
        self.bundle = folder / "a bündle [1]"
        (self.bundle / "driver").mkdir(parents=True)
        (self.bundle / "driver" / "__main__.py").write_text(ECHO)
        shutil.copy(ROOT / "docker" / "run.ps1", self.bundle)
        self.env = {
            "PATH": str(folder / "bin"),
            "HOME": str(folder),
            "LC_ALL": "C.UTF-8",
            "ComSpec": str(folder / "bin" / "cmd"),
            **OFFLINE,
        }
        self.script("python", "echo 'Get it from the Store' >&2; exit 49")
        self.script("py", f'exec {sys.executable} "$@"')
        self.script("cmd", r'printf "%s\n" "INCLUDE=C:\é;a=b" "CALLED=$FAWHEEL_VCVARS" "=C:=C:\\"')

    def script(self, name, body):
        path = self.folder / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)

    def shell(self, *arguments):
        command = [self.pwsh, "-NoProfile", "-NonInteractive", *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, encoding="utf-8")

    def run(self, *arguments):
        result = self.shell("-File", self.bundle / "run.ps1", *arguments)
        assert (result.returncode, result.stderr) == (5, "")
        return json.loads(result.stdout)


@pytest.fixture(scope="module")
def pwsh(conda_program):
    """The program itself: conda-forge's wrapper needs more of PATH than the tests leave."""
    ask = [conda_program("pwsh", "powershell"), "-NoProfile", "-Command", "$PSHOME"]
    env = {**os.environ, **OFFLINE}
    return Path(subprocess.check_output(ask, env=env, text=True).strip(), "pwsh")


@pytest.fixture
def machine(tmp_path, pwsh):
    return Machine(tmp_path, pwsh)


def test_options_and_the_exit_code_pass_through(machine):
    arguments = [
        "--events",
        "--cache",
        r"C:\cache",
        "--cpus=4",
        "--out",
        "é b\\",
        "--memory",
        "16G",
    ]
    seen = machine.run(*arguments)
    assert seen["arguments"] == arguments
    assert seen["env"]["PYTHONUTF8"] == "1"
    assert "CALLED" not in seen["env"]


@pytest.mark.parametrize(("installed", "chosen"), [("2022 2026", "2022"), ("2026", "2026")])
def test_it_enters_visual_studio_2022_before_any_other(machine, installed, chosen):
    machine.script(
        "vswhere",
        rf"""case "$* {installed}" in
            *'[17,18)'*2022*) printf '%s\n' 'C:\VS 2022' ;;
            *'[16,)'*) printf '%s\n' 'C:\VS 2026' ;;
        esac""",
    )
    env = machine.run()["env"]
    assert env["CALLED"] == rf'"C:\VS {chosen}\VC\Auxiliary\Build\vcvars64.bat"'
    assert env["INCLUDE"] == r"C:\é;a=b"


def test_a_developer_prompt_is_kept(machine):
    machine.script("vswhere", "echo other")
    machine.script("cl", "")
    machine.env["VSCMD_ARG_TGT_ARCH"] = "x64"
    assert "CALLED" not in machine.run()["env"]


def test_the_calling_shell_keeps_its_variables(machine):
    machine.script("vswhere", "echo studio")
    machine.env.update(INCLUDE="before", RUN=str(machine.bundle / "run.ps1"))
    script = '& $env:RUN | Out-Null; "$LASTEXITCODE $env:INCLUDE $env:CALLED$env:PYTHONUTF8."'
    assert machine.shell("-Command", script).stdout == "5 before .\n"


def test_a_missing_python_is_named(machine):
    machine.script("py", "exit 1")
    result = machine.shell("-File", machine.bundle / "run.ps1")
    assert result.returncode == 1
    assert "needs Python 3.9 or later" in result.stderr


def test_the_workflow_passes_actionlint(conda_program):
    lint = [conda_program("actionlint", "actionlint"), ROOT / ".github/workflows/windows.yml"]
    result = subprocess.run(lint, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
