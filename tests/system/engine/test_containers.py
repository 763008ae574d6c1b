import json
import os
import platform
import signal
from pathlib import Path

import pytest
from support.engines import tar_of
from support.scripted_server import Answer

MIB = 1 << 20
FOR_EVER = "echo up; while :; do sleep 0.1; done"


def run(client, container):
    client("start", id=container)
    return client("follow", id=container)


def test_a_job_from_end_to_end(client, create, tmp_path):
    payload = os.urandom(3 * MIB)
    (tmp_path / "in.tar").write_bytes(tar_of({"job/in put": payload}))
    container = create(
        'mkdir -p /out/deep; cp "/job/in put" /out/deep/copy; chown -R 1234 /out; chmod 4777 '
        '/out/deep/copy; echo "${LC_ALL-unset}"; echo warning >&2; printf last; exit 7',
        name="fa2.8.3+cu128 job",
        init=True,
    )
    client("copy_in", id=container, path="/", tar=str(tmp_path / "in.tar"))
    assert run(client, container) == {"code": 7, "oom": False}
    assert (client.lines(), client.lines("err")) == (["unset", "last"], ["warning"])

    client("copy_out", id=container, path="/out", to=str(tmp_path))
    copy = tmp_path / "deep/copy"
    assert copy.read_bytes() == payload
    assert (copy.stat().st_uid, copy.stat().st_mode & 0o7022) == (os.getuid(), 0)
    assert "/absent" in client.fails("copy_out", id=container, path="/absent", to=str(tmp_path))[1]


def test_long_lines_stay_whole(client, create):
    long = "head -c 40000 /dev/zero | tr '\\0' x"
    run(client, create(f"{long}; echo between >&2; {long}; echo; echo; seq 3000"))
    assert client.lines() == ["x" * 80000, "", *map(str, range(1, 3001))]
    assert client.lines("err") == ["between"]


def test_the_spec_takes_effect(client, create, engine):
    spec = {"memory": 64 * MIB, "cpus": 0.5, "low_priority": True, "stack": 64 * MIB}
    container = create("ulimit -s; id -u", user="1234", **spec)
    run(client, container)
    assert client.lines() == ["65536", "1234"]
    host = engine.inspect(container)["HostConfig"]
    assert (host["Memory"], host["MemorySwap"]) == (64 * MIB, 64 * MIB)
    assert (host["NanoCpus"], host["CpuShares"]) == (500_000_000, 64)
    assert (host["Privileged"], host["NetworkMode"]) == (False, "none")
    assert run(client, create("true", cpus=100000))["code"] == 0


@pytest.mark.parametrize("engine", ["docker"], indirect=True)
def test_notices_a_child_killed_for_memory(client, create):
    container = create("tail /dev/zero; sleep 0.5; exit 1", memory=16 * MIB)
    assert run(client, container) == {"code": 1, "oom": True}


def test_cancel_then_remove(client, create, engine):
    container = create(FOR_EVER, mount="/scratch")
    (anonymous,) = (mount["Name"] for mount in engine.inspect(container)["Mounts"])
    client("start", id=container)
    client.send("follow", id=container)
    assert client.receive() == {"out": "up"}
    client.process.send_signal(signal.SIGINT)
    assert client.error()[0] == "cancelled"
    assert engine.inspect(container)["State"]["Running"]

    for _ in range(2):
        client("remove", id=container)
    assert (engine.inspect(container), engine.inspect(anonymous, "volume")) == (None, None)


def test_a_kill_is_not_called_out_of_memory(client, create, engine):
    container = create(FOR_EVER)
    assert "never started" in client.fails("follow", id=container)[1]
    client("start", id=container)
    engine.docker("kill", container)
    assert client("follow", id=container) == {"code": 137, "oom": False}


def test_removes_a_running_container(client, create):
    container = create(FOR_EVER)
    client("start", id=container)
    client("remove", id=container)
    assert "has been removed" in client.fails("follow", id=container)[1]


def test_a_named_volume_outlives_containers(client, create, volume):
    assert client("volume", name=volume) == [False, None]
    for image in ("first", "second"):
        client("ensure_volume", name=volume, image=image)
    assert client("volume", name=volume) == [True, "first"]

    writer = create("echo kept >/cache/file", volume=volume, mount="/cache")
    run(client, writer)
    client("remove", id=writer)
    reader = create("cat /cache/file", volume=volume, mount="/cache")
    assert (run(client, reader)["code"], client.lines()) == (0, ["kept"])


def test_refuses_an_absent_image_and_another_platform(client, engine):
    assert "no image localhost/absent" in client.fails("create", image="localhost/absent")[1]
    other = "linux_aarch64" if platform.machine() == "x86_64" else "linux_x86_64"
    assert f"not {other}" in client.fails("create", image=engine.image, platform=other)[1]


@pytest.mark.parametrize(
    ("gpu", "device", "maker"), [(1, "nvidiactl", "NVIDIA"), (2, "kfd", "AMD")]
)
def test_a_missing_gpu_is_never_ignored(client, engine, gpu, device, maker):
    if Path("/dev", device).exists():
        pytest.skip("this machine has such a GPU")
    client.send("create", image=engine.image, command=["true"], gpu=gpu)
    ending = client.receive()
    if container := ending.get("result"):
        client.send("start", id=container)
        ending = client.receive()
        client("remove", id=container)
    assert maker in (ending["error"][2] or ""), ending


@pytest.mark.parametrize(
    ("system", "limits"), [("linux", {"Ulimits"}), ("windows", {"Memory", "NanoCpus"})]
)
def test_asks_only_for_what_the_engine_can_do(new_client, fake, system, limits):
    fake.info["OSType"] = system
    fake.routes["/images/i/json"] = fake.routes["/containers/create"] = [Answer({"Id": "1"})]
    new_client(fake)(
        "create", image="i", memory=MIB, cpus=1, low_priority=True, stack=MIB, init=True
    )
    asked = json.loads(fake.requests[-1].body)["HostConfig"]
    assert asked.keys() - {"LogConfig", "Mounts", "NetworkMode"} == limits


def test_a_cut_copy_and_a_full_disk_are_failures(new_client, fake, tmp_path):
    archive = tar_of({"out/wheel": b"x" * 5000})
    fake.routes["/containers/c/archive"] = [
        Answer(archive[:3000], ending="cut"),
        Answer({"message": "write /job: no space left on device"}, 500),
    ]
    client = new_client(fake)
    assert client.fails("copy_out", id="c", path="/out", to=str(tmp_path))[0] == "unreachable"
    (tmp_path / "in.tar").write_bytes(archive)
    assert (
        "free some disk" in client.fails("copy_in", id="c", path="/", tar=f"{tmp_path}/in.tar")[2]
    )
