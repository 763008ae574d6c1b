"""Broken streams, restarts of the engine, and the containers of a process that was killed."""

import os
import signal

import pytest
from support.fake_engine import frame
from support.scripted_server import Answer

RUNNING = Answer({"State": {"Status": "running"}})
EXITED = Answer({"State": {"Status": "exited", "ExitCode": 3}})
LOG = frame(1, b"one\ntw") + frame(2, b"warning\n") + frame(1, b"o\none\n")


def follow(new_client, fake, states, logs, patience=60):
    fake.routes.update({"/containers/c/json": states, "/containers/c/logs": logs})
    client = new_client()
    client("connect", name=fake.address, patience=patience)
    client.send("follow", id="c")
    return client


def test_no_line_is_lost_or_repeated(new_client, fake):
    logs = [
        Answer(LOG[:13], ending="cut"),
        Answer(b"Bad Gateway", 502),
        Answer(LOG[:17]),
        Answer(LOG[:30]),  # It ends cleanly, with the last frame still to come.
        Answer(LOG[:40], ending="cut"),
        Answer(LOG),
    ]
    client = follow(new_client, fake, [RUNNING] * 4 + [Answer(status=503), EXITED], logs)
    assert client.result() == {"code": 3, "oom": False}
    assert (client.lines(), client.lines("err")) == (["one", "two", "one"], ["warning"])


@pytest.mark.parametrize(
    ("log", "words"),
    [
        (Answer(LOG[:13], ending="cut"), "gave up"),
        (Answer(b"plain text, no frames"), "malformed log"),
        (Answer(frame(3, b"Error grabbing logs\n")), "Error grabbing logs"),
        (Answer({"message": "driver does not support reading"}, 501), "does not support"),
    ],
)
def test_retrying_ends(new_client, fake, log, words):
    assert words in follow(new_client, fake, [RUNNING], [log], patience=0.2).error()[1]


def test_a_silent_stream_can_be_cancelled(new_client, fake):
    client = follow(new_client, fake, [RUNNING], [Answer(frame(1, b"up\n"), ending="hang")])
    assert client.receive() == {"out": "up"}
    client.process.send_signal(signal.SIGINT)
    assert client.error()[0] == "cancelled"


@pytest.mark.parametrize("live_restore", [True, False])
def test_outlasts_a_restart_of_the_engine(new_client, private_docker, live_restore):
    if not live_restore:
        private_docker.stop()
        private_docker.start(live_restore=False)
    client = new_client(private_docker)
    script = "seq 1 500; until [ -e /go ]; do sleep 0.1; done; seq 501 1000; exit 4"
    container = client(
        "create", image=private_docker.image, command=["sh", "-c", script], init=True
    )
    client("start", id=container)
    client.send("follow", id=container)
    while client.receive() != {"out": "500"}:
        pass

    private_docker.stop()
    private_docker.start()
    if live_restore:
        private_docker.docker("exec", "-d", container, "touch", "/go")
    code, last = (4, 1000) if live_restore else (143, 500)
    assert client.result() == {"code": code, "oom": False}
    assert client.lines() == [str(number) for number in range(1, last + 1)]
    client("remove", id=container)


@pytest.mark.parametrize("engine", ["private_docker", "podman"], indirect=True)
def test_removes_only_the_containers_of_dead_owners(new_client, engine):
    def start(owner):
        container = owner("create", image=engine.image, command=["sleep", "600"])
        owner("start", id=container)
        return container

    living, doomed, sweeper = (new_client(engine) for _ in range(3))
    kept, orphan = start(living), start(doomed)
    foreign = engine.docker("create", "--network=none", engine.image)
    assert sweeper("remove_orphans") == 0

    doomed.process.kill()
    os.waitid(os.P_PID, doomed.process.pid, os.WEXITED | os.WNOWAIT)  # It stays a zombie.
    assert sweeper("remove_orphans") == 1
    assert engine.inspect(orphan) is None
    assert engine.inspect(kept)["State"]["Running"]
    assert engine.inspect(foreign)
    for container in (kept, foreign):
        sweeper("remove", id=container)
