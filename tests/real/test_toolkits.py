"""The real source and torch with other toolkits, torches, tags and Pythons than the usual ones."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support.sample import docker

pytestmark = pytest.mark.real

# Six kernel files, each with a small part of its usual work.
FEW_KERNELS = ("--archs", "80", "--head-dims", "32", "--dtypes", "bf16")
FEW_FEATURES = ("--disable", "alibi,backward,dropout,local,softcap,uneven_k")


@pytest.fixture
def image_with(builder_image, tmp_path):
    """Makes the base image with conda-forge's packages at `prefix`."""
    if not shutil.which("micromamba"):
        pytest.skip("conda-forge needs micromamba")
    made = []

    def make(prefix, *arguments, links=()):
        root = tmp_path / "root"
        places = ["--prefix", f"{root}{prefix}", "--relocate-prefix", prefix]
        options = ["--yes", "--quiet", "--always-copy", "--no-pyc", "--override-channels"]
        subprocess.run(
            ["micromamba", "create", *places, *options, "-cconda-forge", *arguments], check=True
        )
        for name, target in links:
            Path(f"{root}{prefix}", name).symlink_to(target)
        container = docker("create", builder_image)
        try:
            docker("cp", f"{root}/.", f"{container}:/")
            made.append(docker("commit", container))
        finally:
            docker("rm", container)
            shutil.rmtree(root)
        return made[-1]

    yield make
    for image in made:
        docker("rmi", image)


@pytest.fixture
def build(fawheel, engine_cache):
    def run(*cell):
        common = ("--source", "pypi", "--torch-index", "pypi", "--cache", engine_cache, "--json")
        (job,) = fawheel("build", *common, *cell, code=0, timeout=7200).json()["jobs"]
        assert len(job["record"]["wheels"]) == 2, job["record"].get("twin_error")
        print(json.dumps(job["record"]))
        return job["record"]

    return run


def test_cuda_12(build, image_with):
    parts = ("nvcc-tools", "nvcc-dev_linux-64", "nvvm-tools", "nvvm-impl", "crt-tools")
    parts += ("crt-dev_linux-64", "cudart_linux-64", "cudart-dev_linux-64", "cccl_linux-64")
    headers = ("libcublas-dev=12.8", "libcusparse-dev=12.5.8", "libcusolver-dev=11.7.3")
    image = image_with(
        "/usr/local/cuda-12.8",
        *("--no-deps", *(f"cuda-{part}=12.8" for part in parts), *headers),
        links=[
            ("include", "targets/x86_64-linux/include"),
            ("lib64", "targets/x86_64-linux/lib"),
            ("targets/x86_64-linux/nvvm", "../../nvvm"),
        ],
    )
    cell = ("--flash-attn", "2.8.3", "--python", "3.11", "--torch", "2.9.1", "--cuda", "12.8")
    record = build(*cell, "--image", image, *FEW_KERNELS, *FEW_FEATURES)
    assert record["versions"]["cuda"].startswith("12.8.")
    assert record["versions"]["torch"] == "2.9.1+cu128"


def test_the_newest_torch_on_pypi(build, builder_image):
    listing = subprocess.check_output(["pip3", "index", "versions", "torch"], text=True)
    torch = listing.partition("(")[2].partition(")")[0]
    cell = ("--flash-attn", "2.8.3", "--python", "3.11", "--torch", torch, "--cuda", "13.0")
    record = build(*cell, "--image", builder_image, *FEW_KERNELS, *FEW_FEATURES)
    assert record["versions"]["torch"].startswith(torch)
    assert "c++20" in [patch["name"] for patch in record["patches"]]


def test_an_older_tag_on_free_threaded_python(build, image_with):
    image = image_with("/opt/python/cp313-cp313t", "python-freethreading=3.13")
    cell = ("--flash-attn", "2.6.3", "--python", "3.13t", "--torch", "2.11.0", "--cuda", "13.0")
    record = build(*cell, "--image", image, *FEW_KERNELS, *FEW_FEATURES)
    assert record["wheels"][0]["name"].endswith("-cp313-cp313t-linux_x86_64.whl")
