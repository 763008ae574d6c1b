"""Fixtures for builds that begin with empty caches."""

import pytest
from support import offline_image
from support.engines import running_engine, unique
from support.sample import Sample, docker


@pytest.fixture(scope="session")
def offline(builder_image):
    return offline_image.make(builder_image)


@pytest.fixture
def new_cache():
    """Names an empty cache, as another machine would have."""
    names = []

    def make():
        names.append(unique("machine"))
        return names[-1]

    yield make
    for name in names:
        for container in docker("ps", "-aq", f"--filter=volume=fawheel-cache-{name}").split():
            docker("rm", "--force", "--volumes", container)
        docker("volume", "rm", "--force", f"fawheel-cache-{name}")


@pytest.fixture
def sample(fawheel, offline, new_cache):
    return Sample(fawheel, offline, new_cache())


@pytest.fixture
def new_engine(new_cache):
    """The running engine with a cache of its own, which fawheel cannot tell from another."""
    return lambda address=None: f"{address or running_engine().address}?cache={new_cache()}&cpus=1"
