"""`fawheel which`."""

import json
import os
import platform
import shlex
import sys

import pytest
from support import listings
from support.listings import EVERY_KIND, FA3, MANYLINUX, TRITON, name, url

USUAL = {"python": "3.12", "torch": "2.9.1", "cuda": "12.8", "platform": "linux_x86_64"}


@pytest.fixture
def which(fawheel):
    assets = listings.save(EVERY_KIND, fawheel.cwd / "assets.json")

    def run(*arguments, code=0, env=None, **changes):
        options = {**USUAL, **changes}
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items() if value]
        return fawheel("which", "--assets", assets, *flags, *arguments, code=code, env=env)

    return run


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, name()),
        ({"python": "3.12.7", "torch": "2.9.0+cu128", "cuda": None}, name()),
        ({"glibc": "2.24"}, name(platform=MANYLINUX)),
        ({"platform": "manylinux_2_35_x86_64"}, name(platform=MANYLINUX)),
        ({"platform": "windows_x86_64"}, name(platform="win_amd64")),
        ({"platform": "linux_arm64"}, name(platform="linux_aarch64")),
        ({"platform": "linux/arm64"}, name(platform="linux_aarch64")),
        ({"platform": "Windows"}, name(platform="win_amd64")),
        ({"python": "3.14t"}, name(python="314t")),
        ({"torch": "2.10.0"}, name(label="cu128torch2.10")),
        ({"torch": "2.12.0.dev20260101", "cuda": "13.0"}, name(label="cu130torch2.12.dev20260101")),
        ({"cuda": None, "rocm": "7.2.1"}, name(label="rocm72torch2.9")),
        ({"cuda": None, "rocm": "7.2", "rocm_backend": "triton"}, TRITON),
        ({"cuda": None, "rocm": "7.2", "python": "3.13"}, TRITON),
        ({"flash_attn": "fa3", "python": "3.13"}, FA3.format("0123abc")),
    ],
)
def test_one_url(which, changes, expected):
    result = which(**changes)
    assert result.stdout == url("v0.10", expected) + "\n"
    assert ("TRITON_AMD_ENABLE" in result.stderr) == (expected == TRITON)


def test_an_older_version_or_commit(which):
    assert which(flash_attn="2.7.4.post1").stdout.strip() == url("v0.9", name("2.7.4.post1"))
    assert which(flash_attn="fa3:fffffff12").stdout.strip() == url("v0.9", FA3.format("fffffff"))


def test_a_trimmed_wheel_comes_with_a_warning(which):
    assert "sm90.hdim128" in which(torch="2.10.0", cuda="13.0").stderr


@pytest.mark.parametrize(
    ("changes", "axis", "found"),
    [
        ({"python": "3.13"}, "python", "3.12"),
        ({"python": "3.14"}, "python", "3.14t"),
        ({"torch": "2.8.0"}, "torch", "2.9"),
        ({"cuda": "12.6"}, "toolkit", "CUDA 12.8"),
        ({"glibc": "2.17", "flash_attn": "2.8.3"}, "glibc", "2.24"),
        ({"flash_attn": "fa3:" + "f" * 40, "python": "3.13t"}, "python", "3.9+"),
    ],
)
def test_no_match_gives_the_nearest_and_a_line_that_builds(which, fawheel, changes, axis, found):
    document = which("--json", code=1, **changes).json()
    assert document["wheel"] is None
    (difference,) = document["nearest"][0]["differences"]
    assert (difference["axis"], difference["found"]) == (axis, found)
    result = which(code=1, **changes)
    assert not result.stdout and f"{axis} {found}, not" in result.stderr
    assert document["build"] in result.stderr
    plan = fawheel("plan", "--json", *shlex.split(document["build"])[2:], code=0).json()
    assert plan["cells"] == 1


@pytest.fixture
def environment(which, tmp_path):
    def run(code, **version):
        if version:
            (tmp_path / "torch").mkdir()
            (tmp_path / "torch/__init__.py").write_text("raise SystemExit('never imported')")
            lines = (f"{key} = {value!r}\n" for key, value in version.items())
            (tmp_path / "torch/version.py").write_text("".join(lines))
        env = {"PYTHONPATH": tmp_path, "PATH": os.path.dirname(sys.executable)}
        return which("--json", **dict.fromkeys(USUAL), env=env, code=code)

    return run


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the listing is for x86_64")
def test_the_current_environment_with_its_glibc(environment, fawheel):
    python = "{}{}".format(*sys.version_info)
    floor = int(platform.libc_ver()[1].split(".")[1])
    fits, too_new = (
        name(flash, python=python, platform=f"manylinux_2_{minor}_x86_64")
        for flash, minor in (("2.8.2", floor), ("2.8.3", floor + 1))
    )
    files = [fits, too_new, name(python=python)]
    (fawheel.cwd / "assets.json").write_text(json.dumps([listings.release("v1", files)]))
    assert environment(0, __version__="2.9.1", cuda="12.8").json()["wheel"]["name"] == fits


def test_an_environment_that_no_wheel_can_fit(environment):
    assert "has no torch" in environment(2).stderr
    assert "neither CUDA nor ROCm" in environment(2, __version__="2.9.1+cpu", cuda=None).stderr


@pytest.mark.parametrize(
    "changes",
    [
        {"python": "3"},
        {"torch": "2.9;id"},
        {"rocm": "7.2"},
        {"platform": "macos"},
        {"flash_attn": "x"},
    ],
)
def test_wrong_usage(which, changes):
    assert "hint:" in which(code=2, **changes).stderr
