import base64
import json
import os
import signal

import pytest
from support.engines import unique, wait_until
from support.registry import Registry
from support.scripted_server import Answer

PASSWORD = "se:cret???>>>~~~"  # Its base64 differs between the two alphabets at any offset.


def stream(*messages):
    return b"".join(json.dumps(message).encode() + b"\r\n" for message in messages)


@pytest.fixture
def registry(engine):
    with Registry() as server:
        yield server
    for reference, digest in server.digests.items():
        for name in (reference, f"{reference.rpartition(':')[0]}@{digest}"):
            engine.docker("rmi", name, check=False)


@pytest.fixture
def helper(tmp_path):
    """Installs a shell script as docker-credential-NAME, and gives the PATH that has it."""

    def install(name, script):
        path = tmp_path / f"docker-credential-{name}"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return f"{tmp_path}:{os.environ['PATH']}"

    return install


def test_pulls_one_tag_or_a_digest(client, registry):
    latest, other = registry.publish(), registry.publish(tag="other")
    name = latest.rpartition(":")[0]
    assert client("image", image=latest) is None
    client("pull", image=name)
    assert client.lines("progress")
    assert client("image", image=latest)["digest"] == f"{name}@{registry.digests[latest]}"
    assert client("image", image=other) is None

    pinned = f"{name}@{registry.digests[other]}"
    client("pull", image=pinned)
    assert client("image", image=pinned)["digest"] == pinned


def test_failed_pulls_name_their_cause(client, registry):
    _, message, hint = client.fails("pull", image=f"{registry.host}/image:absent")
    assert ("manifest unknown" in message, "name and tag" in hint) == (True, True), message
    _, message, _ = client.fails("pull", image=registry.publish(architecture="s390x"))
    assert "s390x" in message
    corrupt = registry.publish(tag="corrupt", corrupt=True)
    assert client.fails("pull", image=corrupt)[0] == "failed"
    assert client("image", image=corrupt) is None


def test_pulls_with_a_stored_login(new_client, engine, registry, docker_config):
    registry.login = f"me:{PASSWORD}"
    image = registry.publish()
    assert f"docker login {registry.host}" in new_client(engine).fails("pull", image=image)[2]
    entry = {"auth": base64.b64encode(registry.login.encode()).decode()}
    (docker_config / "config.json").write_text(json.dumps({"auths": {registry.url: entry}}))
    new_client(engine)("pull", image=image)
    assert engine.inspect(image, "image")


HUB = "https://index.docker.io/v1/"
STORED = {"auths": {HUB: {"auth": "YTpi"}, "r.test": {"identitytoken": "t"}}}


@pytest.mark.parametrize(
    ("image", "config", "login"),
    [
        ("rocm/pytorch", STORED, {"username": "a", "password": "b", "serveraddress": HUB}),
        ("r.test/i", STORED, {"identitytoken": "t", "serveraddress": "r.test"}),
        ("r.test:5000/i", STORED, None),
        (
            "i",
            {**STORED, "credsStore": "echo"},
            {"username": "get", "password": HUB, "serveraddress": HUB},
        ),
        (
            "r.test/i",
            {"credsStore": "echo", "credHelpers": {"r.test": "token"}},
            {"identitytoken": "s", "serveraddress": "r.test"},
        ),
        ("r.test/i", {"credsStore": "empty"}, None),
        ("r.test/i", {"credsStore": "absent"}, None),
    ],
)
def test_sends_a_registry_only_its_own_login(
    new_client, fake, docker_config, helper, image, config, login
):
    helper("echo", """printf '{"Username": "%s", "Secret": "%s"}' "$1" "$(cat)" """)
    helper("token", """echo '{"Username": "<token>", "Secret": "s"}'""")
    path = helper("empty", "echo credentials not found in native keychain; exit 1")
    (docker_config / "config.json").write_text(json.dumps(config))
    new_client(fake, PATH=path).fails("pull", image=image)
    header = fake.requests[-1].headers["X-Registry-Auth"]
    assert fake.requests[-1].route.endswith("/images/create")
    assert (header and json.loads(base64.urlsafe_b64decode(header))) == login


def test_a_broken_helper_is_named_but_not_quoted(new_client, fake, docker_config, helper):
    (docker_config / "config.json").write_text('{"credsStore": "broken"}')
    fake.routes["/images/create"] = [Answer({"message": "pull access denied"}, 500)]
    _, _, hint = new_client(fake, PATH=helper("broken", "echo secret")).fails("pull", image="i")
    assert ("docker-credential-broken" in hint, "secret" in hint) == (True, False)


def test_a_stuck_helper_can_be_cancelled(new_client, fake, docker_config, helper, tmp_path):
    (docker_config / "config.json").write_text('{"credsStore": "stuck"}')
    client = new_client(fake, PATH=helper("stuck", f"touch {tmp_path}/asked; exec sleep 600"))
    client.send("pull", image="i")
    wait_until((tmp_path / "asked").exists, "the helper runs")
    client.process.send_signal(signal.SIGINT)
    assert client.error()[0] == "cancelled"


def test_progress_sums_the_layers_until_an_error(new_client, fake):
    messages = stream(
        {"status": "Pulling from library/i", "id": "latest"},
        {"status": "Already exists", "id": "a"},
        {"status": "Downloading", "id": "b", "progressDetail": {"current": 10, "total": 100}},
        {"status": "Downloading", "id": "c", "progressDetail": {"current": 5, "total": 50}},
        {"status": "Download complete", "id": "b"},
        {"status": "Extracting", "id": "b", "progressDetail": {"current": 1, "total": 100}},
        {"status": "Pull complete", "id": "b"},
        {"errorDetail": {"message": "write /layer: no space left on device"}},
    )
    fake.routes["/images/create"] = [
        Answer(messages),
        Answer(messages[:99], ending="cut"),
        Answer(),
    ]
    client = new_client(fake)
    _, message, hint = client.fails("pull", image="i")
    assert message == "pulling i: write /layer: no space left on device"
    assert "free some disk" in hint
    assert client.lines("progress")[-1] == [105, 150]
    assert client.fails("pull", image="i")[0] == "unreachable"
    assert "has no image" in client.fails("pull", image="i")[1]


def test_builds_a_dockerfile(client, engine):
    tag, word = f"localhost/{unique()}", unique()
    dockerfile = 'ARG BASE\nFROM $BASE\nARG WORD\nRUN echo "said $WORD"\n'
    arguments = [f"BASE={engine.image}", f"WORD={word} & +=%"]
    try:
        client("build", dockerfile=dockerfile, tag=tag, arguments=arguments)
        assert f"said {word} & +=%" in client.lines()
        assert client("image", image=tag)["id"] == engine.inspect(tag, "image")["Id"]
    finally:
        engine.docker("rmi", tag, check=False)


@pytest.mark.parametrize(("step", "words"), [("RUN exit 42", "42"), ("MISSPELT step", "MISSPELT")])
def test_a_failed_build_leaves_nothing(client, engine, step, words):
    tag = f"localhost/{unique()}"
    kind, message, _ = client.fails("build", dockerfile=f"FROM {engine.image}\n{step}\n", tag=tag)
    assert (kind, words in message) == ("failed", True), message
    assert client("image", image=tag) is None
    assert engine.docker("ps", "-aq", "--filter", f"ancestor={engine.image}") == ""


def test_a_build_that_just_stops_is_a_failure(new_client, fake):
    fake.routes["/build"] = [Answer(stream({"stream": "Step 1/2"}))]
    assert "stopped before" in new_client(fake).fails("build", dockerfile="", tag="t")[1]
