"""What every back end of include/fawheel/executor/executor.h must do."""

import contextlib

import pytest
from support.cluster import NAMESPACE, Cluster
from support.engines import PrivatePodman, running_engine, tar_of, unique, wait_until


@pytest.fixture(scope="module")
def docker():
    engine = running_engine()
    engine.import_busybox()
    yield engine
    engine.docker("rmi", engine.image)


@contextlib.contextmanager
def on_engine(engine):
    cache = unique()
    volume = f"fawheel-cache-{cache}"
    try:
        yield (
            f"{engine.address}?cache={cache}",
            engine.image,
            {},
            lambda: engine.docker("ps", "-aq", f"--filter=volume={volume}"),
        )
    finally:
        engine.docker("volume", "rm", volume, check=False)


@pytest.fixture(
    scope="module",
    params=[
        "local",
        pytest.param("docker", marks=pytest.mark.docker),
        pytest.param("podman", marks=pytest.mark.docker),
        pytest.param("kubernetes", marks=[pytest.mark.docker, pytest.mark.real]),
    ],
)
def backend(request, tmp_path_factory):
    """Its address, an image with a shell, its variables, and what lists its leftovers."""
    if request.param == "local":
        cache = tmp_path_factory.mktemp("cache")
        yield "local://", "", {"XDG_CACHE_HOME": cache}, lambda: [*cache.glob("*/commands/*")]
        return
    docker = request.getfixturevalue("docker")
    if request.param == "docker":
        with on_engine(docker) as described:
            yield described
    elif request.param == "podman":
        with contextlib.closing(PrivatePodman()) as podman:
            podman.start()
            podman.import_busybox()
            with on_engine(podman) as described:
                yield described
    else:
        with contextlib.closing(Cluster(docker.image)) as cluster:
            address = f"k8s://test/{NAMESPACE}?cpus=1&memory=256M&disk=64M"
            yield address, docker.image, cluster.env, lambda: cluster.names("jobs,pods")


@pytest.fixture
def run(backend, program, tmp_path):
    """Runs a script, whose arguments are the folders for work, cache and results."""
    address, image, env, leftovers = backend
    probe = program("executor_probe")
    (tmp_path / "in.tar").write_bytes(tar_of({"bundle/input": b"from the tar\n"}))
    (tmp_path / "out").mkdir()

    def call(script, *seconds):
        files = (tmp_path / "in.tar", tmp_path / "out")
        script = f'mkdir -p "$3"; {script}'
        return probe(address, image, *files, script, *seconds, env=env, code=0).json()

    yield call
    wait_until(lambda: not leftovers(), "nothing is left")


def test_files_go_in_and_come_back_and_lines_arrive_in_order(run, tmp_path):
    result = run('mkdir "$3/deep"; cp "$1/bundle/input" "$3/deep/copy"; seq 2000; printf end')
    assert (result["ran"], result["code"], result["failure"]) == (True, 0, "own")
    assert result["lines"] == [*map(str, range(1, 2001)), "end"]
    assert (tmp_path / "out/deep/copy").read_text() == "from the tar\n"


def test_a_failure_is_its_own_and_its_files_come_back_only_if_the_cache_is_lost(run, tmp_path):
    result = run('touch "$3/partial"; echo why >&2; exit 3')
    assert (result["ran"], result["code"], result["failure"]) == (True, 3, "own")
    assert result["lines"] == ["why"]
    assert (tmp_path / "out/partial").exists() != result["keeps_cache"]


def test_a_signal_is_an_interruption(run):
    result = run("sh -c 'kill -TERM $$'; exit $?")
    assert (result["code"], result["failure"]) == (143, "interrupted")


def test_the_cache_lasts_if_it_says_so_and_the_work_never_does(run):
    run('touch "$1/mark" "$2/mark"')
    result = run('for folder in "$1" "$2"; do [ -e "$folder/mark" ] && echo yes || echo no; done')
    assert result["lines"] == ["no", "yes" if result["keeps_cache"] else "no"]


def test_cancelling_ends_the_command(run):
    result = run("sleep 600", 2)
    assert (result["ran"], result["cancelled"]) == (False, True)
