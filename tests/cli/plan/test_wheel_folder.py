"""Which wheels of a torch-index folder travel with a job."""

import json

import pytest

LINUX = "cp312-cp312-manylinux_2_28_x86_64"
TORCHES = [
    f"torch-2.9.1{rest}.whl"
    for rest in (
        f"+cu126-{LINUX}",
        f"+cu129-{LINUX}",
        f"+cu130-{LINUX}",
        f"+cpu-{LINUX}",
        f"+rocm6.3-{LINUX}",
        f"+rocm6.4-{LINUX}",
        f".dev20251001+cu128-{LINUX}",
        f"0+cu128-{LINUX}",
        "+cu128-cp312-cp312-manylinux_2_28_aarch64",
        "+cu128-cp312-cp312-win_amd64",
        "+cu128-cp313-cp313t-manylinux_2_28_x86_64",
        "-cp312-none-macosx_11_0_arm64",
    )
]
NEEDED = [
    "six-1.0-py2.py3-none-any.whl",
    "nvidia_nccl-2.0-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
    "psutil-7.0-cp36-abi3-linux_x86_64.whl",
    f"triton-3.5-{LINUX}.whl",
]
OTHERS = [
    "nvidia_nccl-2.0-py3-none-manylinux2014_aarch64.whl",
    "psutil-7.0-cp313-abi3-linux_x86_64.whl",
    "psutil-7.0-cp36-abi3-musllinux_1_2_x86_64.whl",
    "triton-3.5-cp311-cp311-manylinux_2_28_x86_64.whl",
    "notes.txt",
]


@pytest.fixture
def bundle(fawheel, section, source):
    (fawheel.cwd / "wheels").mkdir()
    for name in TORCHES + NEEDED + OTHERS:
        (fawheel.cwd / "wheels" / name).touch()
    source()

    def run(code=0, **changes):
        matrix = json.dumps(section(source="source.tar", torch_index="wheels", **changes))
        result = fawheel("bundle", "--matrix", "-", "--out", "job", stdin=matrix, code=code)
        return result.stderr if code else {path.name for path in fawheel.cwd.glob("job/wheels/*")}

    return run


@pytest.mark.parametrize(
    ("changes", "torch"),
    [
        ({}, "2.9.1+cu129"),
        ({"cuda": "13.1"}, "2.9.1+cu130"),
        ({"rocm": "6.4"}, "2.9.1+rocm6.4"),
        ({"torch": "2.9.1+cu126"}, "2.9.1+cu126"),
        ({"torch": "2.9.1.dev20251001"}, "2.9.1.dev20251001+cu128"),
    ],
)
def test_only_the_cells_wheels_are_shipped(bundle, changes, torch):
    assert bundle(**changes) == {f"torch-{torch}-{LINUX}.whl", *NEEDED}


def test_other_platforms_and_pythons_get_their_own(bundle):
    assert bundle(platform="windows") == {TORCHES[9], NEEDED[0]}
    assert bundle(platform="linux_aarch64") == {TORCHES[8], NEEDED[0], OTHERS[0]}
    assert bundle(python="3.13t") == {TORCHES[10], *NEEDED[:2]}


def test_a_folder_without_the_cells_torch_is_an_error(bundle):
    assert "no wheel of torch 2.9.1 for Python 3.12, CUDA 14.0" in bundle(code=1, cuda="14.0")


def test_the_image_may_have_the_build_that_the_folder_lacks(bundle):
    assert bundle(rocm="7.2") == bundle(torch="2.8.0a0+nv25.5", image="mine") == set(NEEDED)
