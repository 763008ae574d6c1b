import contextlib
import json
import subprocess

import pytest
from support.engines import PrivateDocker, PrivatePodman, running_engine, unique
from support.fake_engine import FakeEngine


class Client:
    """One engine_probe process. `client("start", id=...)` gives the result of that call."""

    def __init__(self, process):
        self.process = process
        self.events = []

    def send(self, call, **arguments):
        self.events = []
        print(json.dumps({"call": call, **arguments}), file=self.process.stdin, flush=True)

    def receive(self):
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        self.events.append(json.loads(line))
        return self.events[-1]

    def _ending(self):
        while not {"result", "error"} & self.receive().keys():
            pass
        return self.events.pop()

    def result(self):
        ending = self._ending()
        assert "result" in ending, ending
        return ending["result"]

    def error(self):
        """The kind, message and hint."""
        ending = self._ending()
        assert "error" in ending, ending
        return ending["error"]

    def __call__(self, call, **arguments):
        self.send(call, **arguments)
        return self.result()

    def fails(self, call, **arguments):
        self.send(call, **arguments)
        return self.error()

    def lines(self, kind="out"):
        return [event[kind] for event in self.events if kind in event]


@pytest.fixture
def docker_config(tmp_path):
    (tmp_path / "docker").mkdir()
    return tmp_path / "docker"


@pytest.fixture
def new_client(program, docker_config):
    """Starts a Client with these variables, connected to `engine` if one is given."""
    probe = program("engine_probe")
    processes = []

    def start(engine=None, **env):
        env = {"DOCKER_CONFIG": docker_config, "DOCKER_HOST": None, **env}
        processes.append(probe.start(stdin=subprocess.PIPE, env=env))
        client = Client(processes[-1])
        if engine:
            client("connect", name=engine.address)
        return client

    yield start
    for process in processes:
        process.finish(timeout=30)  # Only a normal exit reports leaks.


@pytest.fixture(scope="session")
def docker():
    engine = running_engine()
    engine.import_busybox()
    yield engine
    engine.docker("rmi", engine.image)


def serve(engine):
    with contextlib.closing(engine):
        engine.start()
        engine.import_busybox()
        yield engine


@pytest.fixture(scope="session")
def private_docker():
    yield from serve(PrivateDocker())


@pytest.fixture(scope="session")
def podman():
    yield from serve(PrivatePodman())


@pytest.fixture(params=["docker", "podman"])
def engine(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def client(new_client, engine):
    return new_client(engine)


@pytest.fixture
def volume(engine):
    name = unique()
    yield name
    engine.docker("volume", "rm", name, check=False)


@pytest.fixture
def create(client, engine, volume):
    """Creates a container that runs a shell script. It goes before `volume`, which it may use."""
    made = []

    def make(script, **spec):
        made.append(client("create", image=engine.image, command=["sh", "-c", script], **spec))
        return made[-1]

    yield make
    for container in made:
        engine.docker("rm", "-fv", container, check=False)


@pytest.fixture
def fake():
    with FakeEngine() as server:
        yield server
