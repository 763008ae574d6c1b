"""The action's scripts, and what fawheel tells a runner."""

import hashlib
import os
import platform
import shutil
import subprocess

import pytest
from support.git_server import LoopbackServer, QuietHandler, write_files
from support.workflow import ROOT, load

ACTION = ROOT / ".github/actions/fawheel"
TARBALL = f"fawheel-1.2.3-linux-{platform.machine()}.tar.gz"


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


class Release(QuietHandler):
    def do_GET(self):
        self.admit()
        content = self.server.files.get(self.path.removeprefix("/me/fa/releases/download/v1.2.3/"))
        self.begin(404 if content is None else 200, len(content or b""))
        self.wfile.write(content or b"")


@pytest.fixture
def tree(tmp_path):
    """A checkout of version 1.2.3, whose scripts/install only says that it was called."""
    tree = tmp_path / "tree"
    shutil.copytree(ACTION, tree / ACTION.relative_to(ROOT))
    for folder in ("docker", "include", "matrix", "src"):
        write_files(tree / folder, {"file": folder})
    write_files(tree, {"CMakeLists.txt": "project(fawheel VERSION 1.2.3 C)", "pyproject.toml": ""})
    stub(tree / "scripts/install", 'mkdir -p "$2"; echo "compiled $*"')
    shutil.copy(ROOT / "scripts/source-digest", tree / "scripts")
    return tree


@pytest.fixture
def release(tree, tmp_path):
    """Serves the release that was made from `tree`."""
    made = tmp_path / "made/fawheel-1.2.3"
    stub(made / "bin/fawheel", "echo downloaded")
    digest = subprocess.check_output([tree / "scripts/source-digest"], text=True)
    write_files(made, {"share/doc/fawheel/source-digest": digest})
    tarball = subprocess.check_output(["tar", "-cz", made.name], cwd=made.parent)
    sums = f"{'0' * 64}  other.whl\n{hashlib.sha256(tarball).hexdigest()}  {TARBALL}\n"
    with LoopbackServer(Release) as server:
        server.files = {TARBALL: tarball, "SHA256SUMS": sums.encode()}
        yield server


@pytest.fixture
def install(tree, release, tmp_path):
    """Runs the action's step, with a fawheel of some version on PATH. Gives what it printed."""

    def run(on_path="0.0.1"):
        stub(tmp_path / "bin/fawheel", f"echo fawheel {on_path}")
        steps = load((ACTION / "action.yml").read_text())["runs"]["steps"]
        (script,) = (step["run"] for step in steps if step["name"] == "Install fawheel")
        env = {
            "PATH": f"{tmp_path}/bin:{os.environ['PATH']}",
            "GITHUB_ACTION_PATH": tree / ACTION.relative_to(ROOT),
            "GITHUB_PATH": tmp_path / "path",
            "GITHUB_SERVER_URL": release.url,
            "REPOSITORY": "me/fa",
            "RUNNER_TEMP": tmp_path,
        }
        return subprocess.check_output(["bash", "-ec", script], env=env, text=True)

    return run


def test_the_action_keeps_its_own_version(install, release):
    assert (install(on_path="1.2.3"), release.requests) == ("", [])


def test_the_action_downloads_the_release_of_its_source(install, tree, tmp_path):
    write_files(tree, {"docs/page.md": "", "docker/__pycache__/file.pyc": ""})
    assert "compiled" not in install()
    folder = (tmp_path / "path").read_text().strip()
    assert subprocess.check_output([f"{folder}/fawheel"]) == b"downloaded\n"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda tree, files: files.clear(), "cannot be downloaded"),
        (lambda tree, files: files.pop("SHA256SUMS"), "cannot be downloaded"),
        (lambda tree, files: files.update({TARBALL: files[TARBALL] + b"\0"}), "SHA256SUMS"),
        (lambda tree, files: files.update(SHA256SUMS=b""), "SHA256SUMS"),
        (lambda tree, files: (tree / "src/file").write_text("edited"), "other source"),
        (lambda tree, files: (tree / "docker/file").rename(tree / "docker/moved"), "other source"),
    ],
    ids=["no release", "no hashes", "damaged", "not listed", "edited", "renamed"],
)
def test_the_action_compiles_where_no_release_matches(
    install, tree, release, tmp_path, change, reason
):
    change(tree, release.files)
    said = install()
    assert reason in said and f"compiled --prefix {tmp_path}/fawheel\n" in said
    assert (tmp_path / "path").read_text() == f"{tmp_path}/fawheel/bin\n"
    assert not list((tmp_path / "fawheel").iterdir())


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
