"""Fixtures for every test. FAWHEEL_BUILD names the CMake build folder (default: build/test)."""

import contextlib
import os
import shutil
import socket
import subprocess
import uuid
from pathlib import Path

import pytest
from support.gitea import Gitea
from support.github_server import GitHubServer
from support.program import Program
from support.s3 import Proxy, SeaweedFS
from support.sample import Sample
from support.stores import Bucket, Folder, Release

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def build_folder():
    return Path(os.environ.get("FAWHEEL_BUILD", ROOT / "build" / "test")).resolve()


@pytest.fixture(scope="session")
def closed_url():
    """A loopback address that refuses connections. Holding the port keeps servers off it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"


@pytest.fixture
def program(build_folder, tmp_path_factory, closed_url):
    """Makes a Program of a binary in the build folder. A sanitizer's report fails the test."""
    with contextlib.ExitStack() as stack:

        def make(name):
            made = Program(build_folder / name, tmp_path_factory.mktemp(name), closed_url)
            return stack.enter_context(contextlib.closing(made))

        yield make


@pytest.fixture
def fawheel(program):
    """The real binary: `fawheel("plan", "--json", env={...}, code=0).json()`."""
    return program("fawheel")


@pytest.fixture
def github():
    """A strict stand-in for GitHub, with one empty repository."""
    with contextlib.closing(GitHubServer()) as server:
        yield server


@pytest.fixture(scope="session")
def gitea():
    """A real Gitea. Each test makes a repository of its own."""
    with contextlib.closing(Gitea()) as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """A real S3 server. Each test takes a prefix of its own."""
    with contextlib.closing(SeaweedFS(tmp_path_factory.mktemp("s3"))) as server:
        yield server


@pytest.fixture
def bucket(s3):
    with Proxy(s3.port) as proxy:
        yield Bucket(s3, proxy)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "a+b c")


@pytest.fixture
def github_release(github):
    return Release(github)


OBJECT_STORES = ["folder", pytest.param("bucket", marks=pytest.mark.slow)]


@pytest.fixture(params=OBJECT_STORES)
def objects(request):
    """Each store that has no releases."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["github_release", *OBJECT_STORES])
def any_store(request):
    return request.getfixturevalue(request.param)


def pytest_configure(config):
    # All workers share one cache, so that CUDA is downloaded once. Naming one in
    # FAWHEEL_TEST_CACHE keeps it for the next run.
    if "FAWHEEL_TEST_CACHE" not in os.environ:
        name = os.environ["FAWHEEL_TEST_CACHE"] = f"test-{uuid.uuid4().hex}"
        remove = ["docker", "volume", "rm", "--force", f"fawheel-cache-{name}"]
        if shutil.which("docker"):
            config.add_cleanup(lambda: subprocess.run(remove, capture_output=True))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if ROOT / "tests/system" in item.path.parents or "builder_image" in item.fixturenames:
            item.add_marker("docker")
        if "FAWHEEL_NO_DOCKER" in os.environ and item.get_closest_marker("docker"):
            item.add_marker(pytest.mark.skip(reason="needs Docker"))
        if {"gitea", "s3"} & set(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def engine_cache():
    return os.environ["FAWHEEL_TEST_CACHE"]


@pytest.fixture(scope="session")
def builder_image():
    subprocess.run([ROOT / "scripts/builder-image"], check=True)
    return "fawheel-builder:debian12"


@pytest.fixture(scope="session")
def pythons_image(builder_image):
    if not shutil.which("micromamba"):
        pytest.skip("a second Python comes from conda-forge, which needs micromamba")
    subprocess.run(
        [ROOT / "scripts/builder-image", "--python", "3.12", "--python", "3.13"], check=True
    )
    return f"{builder_image}-pythons"


@pytest.fixture
def sample(fawheel, builder_image, engine_cache):
    return Sample(fawheel, builder_image, engine_cache)


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    """The binary of 0.1.0, from this repository's history or from FAWHEEL_FIRST_RELEASE."""
    if given := os.environ.get("FAWHEEL_FIRST_RELEASE"):
        return given
    folder = tmp_path_factory.mktemp("first-release")
    script = 'git archive 03fc65e | tar -xC "$0"; cd "$0"; cmake -B build -G Ninja; ninja -C build'
    subprocess.run(["sh", "-ec", script, folder], cwd=ROOT, check=True)
    return folder / "build/fawheel"
