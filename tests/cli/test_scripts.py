"""The set-up scripts when something is missing. Stand-ins for other programs come first on PATH."""

import os
import subprocess
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"


@pytest.fixture
def run(tmp_path):
    def run_script(command, **programs):
        for name, body in programs.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)}
        name, *arguments = command.split()
        return subprocess.run(
            [SCRIPTS / name, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True
        )

    return run_script


@pytest.mark.parametrize(
    "script", ["builder-image", "first-wheel", "install", "lint", "portable", "systems", "test"]
)
def test_help(run, script):
    result = run(f"{script} --help")
    assert result.returncode == 0
    assert result.stdout.startswith(f"Usage: scripts/{script}")


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        ("permission denied while trying to connect", "usermod -aG docker"),
        ("Cannot connect to the Docker daemon", "systemctl start docker"),
    ],
)
def test_first_wheel_says_what_it_will_do_and_what_docker_needs(run, answer, advice):
    result = run("first-wheel --ck", docker=f"echo {answer} >&2; exit 1")
    assert result.returncode == 1
    assert result.stderr.index("hours of CPU time") < result.stderr.index(advice)


@pytest.mark.parametrize("script", ["first-wheel", "test"])
def test_the_two_commands_go_on_without_docker(run, script):
    stand_ins = {"docker": "echo no daemon >&2; exit 1", "cmake": "exit 7", "apt-get": "exit 0"}
    result = run(script, sudo='exec "$@"', **stand_ins)
    assert result.returncode == 7
    assert ("without Docker: Docker does not answer" in result.stderr) == (script == "test")


@pytest.mark.parametrize("arguments", ["--python", "--python 312", "--pyhton=3.12"])
def test_builder_image_refuses_bad_arguments(run, arguments):
    result = run(f"builder-image {arguments}", docker="exit 1")
    assert result.returncode == 1
    assert result.stderr.startswith(("error: --python cannot be", "error: unknown argument"))


def test_a_failed_bootstrap_imports_nothing(run, tmp_path):
    result = run(
        "builder-image",
        docker=f'echo "$1" >>{tmp_path}/calls',
        mmdebstrap="echo half a tar; echo E: disk full >&2; exit 1",
    )
    assert result.returncode == 1
    assert "E: disk full" in result.stderr
    assert (tmp_path / "calls").read_text().split() == ["version", "image"]
    assert not list(tmp_path.glob("tmp.*"))


def test_dnf_gets_its_own_names_and_the_repositories_that_are_off(run, tmp_path):
    dnf = f"""printf '%s|' "$@" >>{tmp_path}/calls; echo >>{tmp_path}/calls
        case $* in
        repolist*) printf '%s disabled\\n' appstream crb crb-source ;;
        *epel-release | *--enablerepo*) ;;
        *) exit 1 ;;
        esac"""
    stand_ins = {"dnf": dnf, "pkg-config": "exit 1", "sudo": 'exec "$@"', "cmake": "exit 7"}
    assert run("install", dpkg="exit 1", **stand_ins).returncode == 7
    _, epel, _, last = (tmp_path / "calls").read_text().splitlines()
    assert epel.endswith("|epel-release|")
    assert "False|--enablerepo=crb|pkgconfig(libcurl)|pkgconfig(jansson)|" in last
    assert "|pkgconfig(libgit2) >= 1.1|" in last


def test_a_system_that_cannot_be_made_fails_and_the_next_is_tried(run, tmp_path):
    result = run("systems --folder kept newest-gcc like-el9", micromamba="echo no way; exit 1")
    assert result.returncode == 1
    assert "error: failed: newest-gcc like-el9" in result.stderr
    assert sorted(os.listdir(tmp_path / "kept")) == ["like-el9.log", "newest-gcc.log"]
