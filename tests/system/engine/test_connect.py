import ctypes
import json
import os
import platform
import shutil
import socket
import subprocess

import pytest
from support.engines import make_certificates
from support.scripted_server import Answer


def make_context(folder, name, endpoint):
    command = ["docker", "--config", folder, "context", "create", name, "--docker", endpoint]
    if not shutil.which("docker"):
        pytest.skip("needs the docker command")
    subprocess.run(command, check=True, capture_output=True)


def test_describes_a_real_engine(new_client, engine):
    info = new_client()("connect", name=engine.address)
    truth = json.loads(engine.docker("info", "--format", "{{json .}}"))
    assert (info["cpus"], info["memory"]) == (truth["NCPU"], truth["MemTotal"])
    assert (info["version"], info["data_root"]) == (truth["ServerVersion"], truth["DockerRootDir"])
    assert info["platform"] == f"linux_{platform.machine()}"
    assert info["podman"] == engine.podman


@pytest.mark.parametrize(
    ("oldest", "newest", "chosen"),
    [(12, 40, "1.40"), (12, 41, "1.41"), (24, 51, "1.44"), (44, 52, "1.44"), (50, 100, "1.50")],
)
def test_agrees_on_an_api_version(new_client, fake, oldest, newest, chosen):
    fake.oldest, fake.newest = oldest, newest
    assert new_client()("connect", name=fake.address)["api"] == chosen
    assert fake.requests[-1].route == f"/v{chosen}/info"


def test_refuses_an_old_engine_and_other_servers(new_client, fake):
    fake.newest = 39
    kind, message, hint = new_client().fails("connect", name=fake.address)
    assert (kind, "API 1.39" in message, "upgrade" in hint) == ("unreachable", True, True)
    fake.routes["/_ping"] = [Answer(b"<html>")]
    assert "does not speak the Docker" in new_client().fails("connect", name=fake.address)[1]


@pytest.mark.parametrize(
    ("system", "cpu", "name"),
    [
        ("linux", "aarch64", "linux_aarch64"),
        ("linux", "amd64", "linux_x86_64"),
        ("windows", "x86_64", "win_amd64"),
    ],
)
def test_names_the_platform_as_wheels_do(new_client, fake, system, cpu, name):
    fake.info.update(OSType=system, Architecture=cpu, SecurityOptions=["name=rootless"])
    info = new_client()("connect", name=fake.address)
    assert (info["platform"], info["rootless"], info["local"]) == (name, True, False)


def test_chooses_in_the_order_that_docker_does(new_client, docker_config, tmp_path):
    for name in ("named", "variable", "current"):
        make_context(docker_config, name, f"host=unix://{tmp_path}/{name}")
    (docker_config / "config.json").write_text('\ufeff{"currentContext": "current"}\r\n')
    both = {"DOCKER_HOST": f"unix://{tmp_path}/host", "DOCKER_CONTEXT": "variable"}
    for env, name, expected in [
        (both, f"{tmp_path}/path", "path"),
        (both, "named", "named"),
        (both, "default", "host"),
        (both, None, "host"),
        ({**both, "DOCKER_HOST": ""}, None, "variable"),
        ({}, None, "current"),
    ]:
        assert f"unix://{tmp_path}/{expected}:" in new_client(**env).fails("connect", name=name)[1]


def test_says_how_to_mend_a_socket(new_client, tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "s"
    kind, _, hint = new_client().fails("connect", name=str(path))
    assert (kind, "install and start Docker" in hint) == ("unreachable", True)
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
        kind, message, hint = new_client().fails("connect", name=str(path))
    assert (kind, "refused" in message, "systemctl start" in hint) == ("unreachable", True, True)


def test_says_how_to_get_access_to_a_socket(program, tmp_path_factory):
    def without_privileges():
        securebits, no_root = 28, 1  # Root then gains no capability by running a program.
        if os.geteuid() == 0:
            ctypes.CDLL(None).prctl(securebits, no_root, 0, 0, 0)

    path = tmp_path_factory.mktemp("s") / "s"
    with socket.create_server(str(path), family=socket.AF_UNIX):
        path.chmod(0)
        request = json.dumps({"call": "connect", "name": str(path)})
        answer = program("engine_probe")(stdin=request, preexec_fn=without_privileges).json()
    kind, message, hint = answer["error"]
    assert (kind, "Permission denied" in message, "usermod" in hint) == ("unreachable", True, True)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ssh://me:secret@127.0.0.1", "cannot hold a password"),
        ("npipe:////./pipe/docker_engine", "npipe:// addresses are not supported"),
        ("tcp://127.0.0.1:99999", "port"),
        ("tcp://me:secret@127.0.0.1:1", "cannot hold a login"),
        ("absent", "no Docker context named 'absent'"),
    ],
)
def test_refuses_names_that_cannot_be_used(new_client, name, words):
    kind, *texts = new_client().fails("connect", name=name)
    assert (kind, words in str(texts), "secret" in str(texts)) == ("usage", True, False)


def test_a_broken_config_is_placed_but_not_quoted(new_client, docker_config, fake):
    (docker_config / "config.json").write_text('{\n"auth" "secret"}')
    kind, message, _ = new_client().fails("connect", name=fake.address)
    assert (kind, "config.json:2:" in message, "secret" in message) == ("usage", True, False)


def test_gives_the_proxies_for_this_engine(new_client, docker_config, fake):
    proxies = {"default": {"noProxy": "a"}}
    for expected in (["NO_PROXY=a", "no_proxy=a"], ["HTTPS_PROXY=b", "https_proxy=b"]):
        (docker_config / "config.json").write_text(json.dumps({"proxies": proxies}))
        assert new_client()("connect", name=fake.address)["proxies"] == expected
        proxies[fake.address] = {"httpsProxy": "b"}


def test_tls_by_variables(new_client, private_docker, tmp_path):
    def client(folder, **env):
        return new_client(DOCKER_HOST=private_docker.tcp_address, DOCKER_CERT_PATH=folder, **env)

    right = private_docker.certificates
    assert not client(right, DOCKER_TLS_VERIFY=1)("connect")["local"]
    assert new_client()("connect", name=private_docker.address)["local"]
    assert "DOCKER_TLS_VERIFY=1" in client(right).fails("connect")[2]

    mixed = make_certificates(tmp_path / "other")
    assert client(mixed, DOCKER_TLS=1).fails("connect")[0] == "unreachable"
    for name in ("cert.pem", "key.pem"):
        shutil.copy(right / name, mixed)
    assert "certificate" in client(mixed, DOCKER_TLS_VERIFY=1).fails("connect")[1]
    assert client(mixed, DOCKER_TLS=1)("connect")["address"] == private_docker.tcp_address


def test_tls_by_context(new_client, private_docker, docker_config):
    files = (f"{name}={private_docker.certificates}/{name}.pem" for name in ("ca", "cert", "key"))
    make_context(docker_config, "far", ",".join([f"host={private_docker.tcp_address}", *files]))
    assert new_client()("connect", name="far")["address"] == private_docker.tcp_address
