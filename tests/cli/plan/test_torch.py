"""A torch as it names itself, and the toolkits that each torch and tag can take."""

import json

import pytest
from support import listings

NGC = "2.8.0a0+5228986c39.nv25.5"
FA3 = "fa3:e2743ab5b3803bb672b16437ba98a3b1d4576c50"
PYTORCH = "https://download.pytorch.org/whl/"


@pytest.mark.parametrize(
    ("changes", "label"),
    [
        ({"torch": NGC, "cuda": "12.9"}, "cu129torch2.8a0local5228986c39nv255"),
        ({"torch": "2.8.0a0+5228986c39.nv25.05"}, "cu128torch2.8a0local5228986c39nv255"),
        ({"torch": "2.10.0a0"}, "cu128torch2.10a0"),
        ({"torch": "2.10.0rc1"}, "cu128torch2.10rc1"),
        ({"torch": "2.10.0rc1+cu128", "archs": 90}, "cu128torch2.10rc1.sm90"),
        ({"torch": "2.10.0rc1", "flash_attn": FA3}, "cu128torch2.10rc1.gite2743ab"),
        (
            {"torch": "2.10.0b2", "rocm": "7.1", "rocm_backend": "triton"},
            "rocm71torch2.10b2.triton",
        ),
        ({"torch": "2.9.0a0+rocm7.2.0.git12", "rocm": "7.2"}, "rocm72torch2.9a0localrocm720git12"),
        ({"torch": "2.4.1.post300", "cuda": "12.4", "python": "3.13"}, "cu124torch2.4post300"),
        ({"torch": "2.9.1+acme"}, "cu128torch2.9localacme"),
        ({"torch": "2.9.1+rocm7.2.0.lw.git1a2b3c4d", "rocm": "7.2"}, "rocm72torch2.9"),
        ({"torch": "2.9.1+cu128"}, "cu128torch2.9"),
        ({"torch": "2.10.0.dev20251001+cu128"}, "cu128torch2.10.dev20251001"),
    ],
)
def test_only_a_release_gets_the_releases_name(job, fawheel, changes, label):
    planned = job(image="mine", **changes)
    assert (planned["torch"], planned["label"]) == (changes["torch"], label)
    assert "+" not in planned["id"]

    assets = listings.save([listings.release("v1", [planned["wheel"]])], fawheel.cwd / "a.json")
    asked = ["which", "--assets", assets, "--platform=linux_x86_64", "--python", planned["python"]]
    asked += ["--rocm" if "rocm" in changes else "--cuda", planned["toolkit"]]
    asked += ["--flash-attn", changes.get("flash_attn", "2.8.3"), "--torch"]
    found = fawheel(*asked, changes["torch"], code=0)
    assert ("special build" in found.stderr) == ("archs" in changes)
    minor = ".".join(changes["torch"].split(".")[:2])
    fawheel(*asked, f"{minor}.1", code=0 if label.endswith(minor) else 1)


def test_an_alpha_fits_neither_the_release_nor_another_alpha(fawheel):
    labels = ["cu129torch2.8", "cu129torch2.8a0local5253980fnv256"]
    release = listings.release("v1", [listings.name(label=label) for label in labels])
    assets = listings.save([release], fawheel.cwd / "a.json")
    asked = ("--python=3.12", "--cuda=12.9", "--platform=linux_x86_64", "--torch", NGC)
    assert (
        f"--torch {NGC} " in fawheel("which", "--assets", assets, *asked, "--json").json()["build"]
    )
    fawheel("which", "--assets", assets, *asked, code=1)


@pytest.mark.parametrize(
    ("changes", "index"),
    [
        ({"torch": "2.9.1+cu126"}, PYTORCH + "cu126"),
        ({"torch": "2.10.0.dev20251001+cu128"}, PYTORCH + "nightly/cu128"),
        ({"torch": "2.7.1+rocm6.2.4", "rocm": "6.2"}, PYTORCH + "rocm6.2.4"),
        (
            {"torch": "2.9.1+rocm7.2.0.lw.git1a2b3c4d", "rocm": "7.2"},
            "https://repo.radeon.com/rocm/manylinux/rocm-rel-7.2/",
        ),
        ({"torch": "2.15.0", "cuda": "13.0"}, PYTORCH + "cu132"),
        ({"torch": "2.15.0", "cuda": "13.4", "platform": "windows"}, PYTORCH + "cu134"),
        ({"torch": "2.16", "cuda": "13.2", "python": "3.15t"}, PYTORCH + "cu132"),
        ({"torch": "2.15.0", "rocm": "10.0"}, PYTORCH + "rocm10.0"),
    ],
)
def test_where_a_torch_comes_from(job, changes, index):
    planned = job(**changes)
    assert planned["torch_index"] == index
    assert "not in the facts" not in planned["remarks"]


def test_a_torch_that_no_index_has_needs_an_image(job):
    assert "set image or torch-index" in job(torch=NGC)["remarks"]
    planned = job(torch=NGC, image="mine:{torch}")
    assert (planned["image"], "set image" in planned["remarks"]) == ("mine:2.8.0a0", False)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"torch": "2.9.1+cpu"}, "not built for CUDA 12.8"),
        ({"torch": "2.9.1+cu130"}, "not built for CUDA 12.8"),
        ({"torch": "2.9.1+rocm6.4"}, "not built for CUDA 12.8"),
        ({"torch": "2.9.1+rocm6.4", "rocm": "6.3"}, "not built for ROCm 6.3"),
        ({"torch": NGC, "label": "cu128torch2.8"}, "promises another wheel"),
        ({"torch": "2.15.0", "cuda": "13.2", "python": "3.10"}, "for Python 3.11"),
        ({"torch": "2.16.0", "cuda": "12.6"}, "for CUDA 13.2"),
        ({"flash_attn": "2.6.3", "rocm": "7.0"}, "use flash-attn 2.8.1 or later"),
        ({"flash_attn": "2.8.0.post2", "rocm": "7.2"}, "use flash-attn 2.8.1 or later"),
    ],
)
def test_what_cannot_work_is_refused(plan, section, changes, words):
    (refusal,) = plan(section(**changes))["refused"]
    assert words in refusal["reason"]


@pytest.mark.parametrize("torch", ["2.9a0", "2.9.1+", "2.9.1+a..b", "2.9.1rc", "2.9.1+" + "a" * 60])
def test_other_spellings_are_errors(fawheel, section, torch):
    result = fawheel("plan", "--matrix", "-", stdin=json.dumps(section(torch=torch)), code=2)
    assert "not a valid torch-version" in result.stderr


def test_old_ck_on_rocm_7_is_left_to_a_cell_with_patches(job):
    patch = {"file": "setup.py", "find": "a", "replace": "b"}
    assert (
        "may mend what 2.8.1 did" in job(flash_attn="2.7.4", rocm="7.2", patches=[patch])["remarks"]
    )
    assert "mend" not in job(flash_attn="2.8.1", rocm="7.2")["remarks"]
    assert job(flash_attn="2.7.4", rocm="7.2", rocm_backend="triton")["backend"] == "triton"


def test_amds_images_say_what_their_wheels_need(job):
    assert "glibc 2.32" in job(rocm="7.2")["remarks"]
    assert "glibc" not in job(rocm="7.2", image="pytorch/manylinux2_28-builder:rocm7.2")["remarks"]
    assert "glibc" not in job(rocm="7.2", rocm_backend="triton")["remarks"]
    for python in ("3.10", "3.13"):
        remarks = job(rocm="7.1", python=python)["remarks"]
        assert "GLIBCXX_3.4.32" in remarks
        assert "not known to have it" not in remarks
