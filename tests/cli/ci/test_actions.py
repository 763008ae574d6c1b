"""The action's scripts, and what fawheel tells a runner."""

import shutil
import subprocess

import pytest
from support.workflow import ROOT, load

ACTION = ROOT / ".github/actions/fawheel"


def stub(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def path_with(folder, *programs):
    """A PATH that has only these programs, and the folder's stubs."""
    folder.mkdir(exist_ok=True)
    for name in ("bash", *programs):
        (folder / name).symlink_to(shutil.which(name))
    return str(folder)


@pytest.mark.parametrize(
    ("mnt", "swap", "moves"),
    [("/mnt 66", "/mnt/swapfile", True), ("/mnt 13", "", False), ("/ 90", "", False)],
)
def test_making_room(tmp_path, mnt, swap, moves):
    calls = tmp_path / "calls"
    stub(tmp_path / "sudo", f'echo "$@" >>{calls}; [ "$2" != --show ] || echo {swap}')
    stub(tmp_path / "docker", f'echo docker "$@" >>{calls}')
    stub(tmp_path / "df", f"echo Mounted Avail; echo {mnt}")
    subprocess.run([ACTION / "make-room.sh"], env={"PATH": path_with(tmp_path, "tail")}, check=True)
    assert "/usr/local/lib/android" in calls.read_text()
    assert ("docker volume create" in calls.read_text()) == moves
    assert ("swapon /mnt" in calls.read_text()) == (not swap)


@pytest.mark.parametrize("found", [None, "older", "same"])
def test_the_action_compiles_its_own_version(fawheel, tmp_path, found):
    action = tmp_path / "tree/.github/actions/fawheel"
    action.mkdir(parents=True)
    shutil.copy(ROOT / "CMakeLists.txt", tmp_path / "tree")
    stub(tmp_path / "tree/scripts/install", 'echo "installed $*"')
    if found:
        version = fawheel("--version").stdout.strip() if found == "same" else "fawheel 0.0.1"
        stub(tmp_path / "bin/fawheel", f"echo {version}")
    steps = load((ACTION / "action.yml").read_text())["runs"]["steps"]
    (script,) = (step["run"] for step in steps if step["name"] == "Install fawheel")
    env = {"GITHUB_ACTION_PATH": action, "GITHUB_PATH": tmp_path / "path", "RUNNER_TEMP": "/t"}
    env["PATH"] = path_with(tmp_path / "bin", "sed")
    said = subprocess.check_output(["bash", "-ec", script], env=env, text=True)
    assert said == ("" if found == "same" else "installed --prefix /t/fawheel\n")


def test_a_failure_is_annotated_and_its_log_stays_text(sample, tmp_path):
    sample.files["setup.py"] = "print('::add-mask::x'); raise SystemExit('##[error]wrong')"
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
    result = sample.run(env=env, code=1)
    assert "## [error]wrong" in result.stdout and "##[" not in result.stdout + result.stderr
    lines = result.stderr.splitlines()
    (stop,) = (line for line in lines if line.startswith("::stop-commands::"))
    resume = f"::{stop.split('::')[2]}::"
    assert lines.index(stop) < lines.index("::add-mask::x") < lines.index(resume)
    assert any(
        line.startswith("::error title=fa2.8.3-") and "setup.py failed" in line for line in lines
    )
    assert "| failed: setup.py failed" in (tmp_path / "summary").read_text().replace("\\", "")
