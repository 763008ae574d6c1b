"""`fawheel which`."""

import html
import json
import os
import platform
import shlex
import sys

import pytest
from support import listings
from support.listings import EVERY_KIND, FA3, MANYLINUX, TRITON, name, url
from support.wheels import checksums, make_wheel
from support.which_cases import ALPHA, CASES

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
        ({"gpu": "9.0", "cuda": "12.9"}, "toolkit", "CUDA 12.8"),
        ({"torch": "2.8.0"}, "torch", "2.9"),
        ({"cuda": "12.6"}, "toolkit", "CUDA 12.8"),
        ({"glibc": "2.17", "flash_attn": "2.8.3"}, "glibc", "2.24"),
        ({"flash_attn": "fa3:" + "f" * 40, "torch": "2.8.0"}, "torch", "2.9"),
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
    assert len(plan["jobs"]) == 1


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_answers_that_the_search_page_gives_too(fawheel, case):
    assets = listings.save(case.listing(), fawheel.cwd / "assets.json")
    result = fawheel(
        "which", "--assets", assets, *(f"--{k}={v}" for k, v in case.question().items())
    )
    expected = "" if case.answer is None else url("v1", case.wheels[case.answer]) + "\n"
    assert (result.stdout, result.returncode == 0) == (expected, bool(expected))
    assert case.remark in result.stderr
    assert ("special build" in result.stderr) == (".sm" in expected)


@pytest.mark.parametrize(
    ("changes", "in_line", "in_reason"),
    [
        ({"torch": "2.8.0"}, "--flash-attn 2.8.3 ", None),
        ({"torch": ALPHA, "cuda": "12.9"}, f"--torch {ALPHA} ", None),
        ({"cuda": None, "rocm": "7.1", "gpu": "gfx1100"}, "--rocm-backend triton", None),
        (
            {"flash_attn": "fa3", "gpu": "9.0"},
            "fa3:e2743ab5b3803bb672b16437ba98a3b1d4576c50 ",
            None,
        ),
        ({"flash_attn": "fa3:1234567"}, None, "all 40 digits"),
        ({"flash_attn": "2.8.4", "torch": "2.8.0"}, None, "the tag v2.8.4"),
        ({"python": "3.14", "torch": "2.5.1", "cuda": "12.4"}, None, "exists for Python"),
        ({"gpu": "7.5"}, None, "no kernels for target 75"),
        ({"cxx11_abi": "0"}, None, "fawheel install"),
    ],
)
def test_a_line_that_is_offered_plans_a_job(which, fawheel, changes, in_line, in_reason):
    listings.save([listings.release("v1", [name("2.8.4")])], fawheel.cwd / "assets.json")
    document = which("--json", code=1, **changes).json()
    if in_reason:
        assert document["build"] is None and in_reason in document["reason"]
        assert in_reason in document["error"]["hint"]
    else:
        assert in_line in document["build"] and document["reason"] is None
        fawheel("plan", "--strict", *shlex.split(document["build"])[2:], code=0)


TRITON_CELL = ("--python=3.12", "--torch=2.9.1", "--rocm=7.2", "--download=got")


def test_download_from_a_private_repository(fawheel, github, tmp_path):
    wheel = make_wheel(tmp_path)
    repository = ("--repo", github.repository)
    fawheel("upload", *repository, "--tag", "v1", wheel, env=github.env, code=0)
    github.private = True
    result = fawheel("which", *repository, *TRITON_CELL, env=github.env, code=0)
    assert result.stdout == f"got/{wheel.name}\n"
    assert [path.read_bytes() for path in (fawheel.cwd / "got").iterdir()] == [wheel.read_bytes()]


@pytest.mark.parametrize("hash_in", ["listing", "SHA256SUMS", None])
def test_download_keeps_only_a_wheel_with_the_listed_hash(fawheel, tmp_path, hash_in):
    wheel = make_wheel(tmp_path)
    if hash_in == "SHA256SUMS":
        (tmp_path / hash_in).write_bytes(checksums(wheel))
    with listings.serve(tmp_path) as server:
        listing = listings.of_folder(tmp_path, server.url, digests=hash_in == "listing")
        assets = ("--assets", listings.save(listing, fawheel.cwd / "assets.json"))
        assert ("no hash" in fawheel("which", *assets, *TRITON_CELL, code=0).stderr) == (
            not hash_in
        )
        good = wheel.read_bytes()
        make_wheel(tmp_path, seed=1)
        result = fawheel("which", *assets, *TRITON_CELL, code=1 if hash_in else 0)
    if hash_in:
        assert "SHA-256" in result.stderr and not result.stdout
        assert [path.read_bytes() for path in (fawheel.cwd / "got").iterdir()] == [good]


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


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the listing is for x86_64")
@pytest.mark.parametrize(("string", "abi"), [("RKSs", "FALSE"), ("RKNSt7__cxx1112basic", "TRUE")])
def test_the_current_torchs_abi_and_this_machines_gpu(fawheel, tmp_path, string, abi):
    python = "{}{}".format(*sys.version_info)
    labels = [f"cu12torch2.5cxx11abi{each}" for each in ("FALSE", "TRUE")]
    listing = [listings.release("v1", [name(label=label, python=python) for label in labels])]
    assets = ("--assets", listings.save(listing, fawheel.cwd / "assets.json"))
    (tmp_path / "torch/lib").mkdir(parents=True)
    (tmp_path / "torch/__init__.py").touch()
    (tmp_path / "torch/version.py").write_text("__version__ = '2.5.1'; cuda = '12.4'")
    (tmp_path / "torch/lib/libc10.so").write_text(
        f"\0_ZN3c106detail14torchCheckFailEPKcS2_j{string}"
    )
    env = {"PYTHONPATH": tmp_path, "PATH": f"{tmp_path}:{os.path.dirname(sys.executable)}"}
    assert f"cxx11abi{abi}" in fawheel("which", *assets, env=env, code=0).stdout

    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 7.5\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert "with the GPU 75" in fawheel("which", *assets, env=env, code=1).stderr
    fawheel("which", *assets, "--platform=linux_x86_64", env=env, code=0)
    fawheel("which", *assets, "--torch=2.5.1+cpu", env=env, code=2)
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 6.1; echo 8.0\n")
    assert "GPU 61 is passed over" in fawheel("which", *assets, env=env, code=0).stderr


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
        {"gpu": "H100"},
        {"torch": "2.9.1+cu130"},
        {"gpu": "gfx942"},
    ],
)
def test_wrong_usage(which, changes):
    assert "hint:" in which(code=2, **changes).stderr


def test_another_project(which, fawheel, pages):
    conv = "causal_conv1d-1.6.0+cu128torch2.9-cp312-cp312-linux_x86_64.whl"
    site = pages([listings.release("v1", [name(), conv])])
    assert which(project="causal-conv1d").stdout.strip() == url("v1", conv)
    assert which().stdout.strip() == url("v1", name())
    line = which("--json", project="causal-conv1d", python="3.13", gpu="7.5", code=1).json()[
        "build"
    ]
    assert (
        "causal_conv1d-1.6.0+cu128torch2.9.sm75-cp313" in fawheel("plan", *line.split()[2:]).stdout
    )
    assert conv in site["whl/cu128torch2.9/causal-conv1d/index.html"]
    assert '"causal-conv1d==1.6.0+cu128torch2.9" --extra-index-url' in html.unescape(
        site["whl/cu128torch2.9/index.html"]
    )
