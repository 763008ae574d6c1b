"""Fixtures for tests of the real binary with the real engine, nvcc and the sample project."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support.sample import Sample

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"


@pytest.fixture(scope="session")
def builder_image():
    subprocess.run([SCRIPTS / "builder-image"], check=True)
    return "fawheel-builder:debian12"


@pytest.fixture(scope="session")
def pythons_image(builder_image):
    if not shutil.which("micromamba"):
        pytest.skip("a second Python comes from conda-forge, which needs micromamba")
    subprocess.run([SCRIPTS / "builder-image", "--python", "3.12", "--python", "3.13"], check=True)
    return f"{builder_image}-pythons"


@pytest.fixture
def sample(fawheel, builder_image, engine_cache):
    return Sample(fawheel, builder_image, engine_cache)
