"""fawheel against a real Gitea, and the strict server against the real gh."""

import contextlib
import json
import os
import shutil
import ssl
import subprocess
import sys

import pytest
from support.github_server import GitHubServer
from support.wheels import contents, make_wheel, make_wheels

pytestmark = pytest.mark.slow


@pytest.fixture
def on_gitea(fawheel, gitea):
    fawheel.env.update(gitea.env)
    return lambda repository: ("upload", "--json", "--repo", repository, "--tag", "v1")


@pytest.mark.parametrize("status", ["uploaded", "replaced"])
def test_pip_installs_from_the_download_url(fawheel, gitea, on_gitea, wheel, tmp_path, status):
    command = on_gitea(gitea.make_repository())
    if status == "replaced":
        fawheel(*command, make_wheel(tmp_path / "old", seed=1), code=0)
    (result,) = fawheel(*command, "--clobber", wheel, code=0).json()["wheels"]
    assert result["status"] == status
    pip = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check", "install"]
    options = ["--no-index", "--no-cache-dir", "--target", tmp_path / "site"]
    subprocess.run(
        [*pip, *options, f"{result['url']}#sha256={result['sha256']}"], env={}, check=True
    )
    assert "2.8.3+rocm72torch2.9triton" in (tmp_path / "site/flash_attn/__init__.py").read_text()


@pytest.mark.parametrize(("private", "draft"), [(False, []), (True, []), (True, ["--draft"])])
def test_gitea_skips_and_replaces(fawheel, gitea, on_gitea, wheel, private, draft):
    repository = gitea.make_repository(private)

    def status(*flags, code=0):
        result = fawheel(*on_gitea(repository), *draft, *flags, wheel, code=code)
        return result.json()["wheels"][0]["status"]

    first = contents(wheel)
    assert [status(), status()] == ["uploaded", "skipped"]
    make_wheel(wheel.parent, seed=1)
    assert status(code=1) == "failed"
    assert gitea.files(repository, "v1") == first
    assert [status("--clobber"), status()] == ["replaced", "skipped"]
    assert gitea.files(repository, "v1") == contents(wheel)


def test_racing_writers_leave_no_duplicates_on_gitea(fawheel, gitea, on_gitea, tmp_path):
    repository = gitea.make_repository()
    wheels = make_wheels(tmp_path, 3)
    for process in [fawheel.start(*on_gitea(repository), tmp_path) for _ in range(3)]:
        result = process.finish()
        assert result.returncode == 0, result.stderr
    assert gitea.files(repository, "v1") == contents(*wheels)


def test_a_read_only_token_is_found_first_on_gitea(fawheel, gitea, on_gitea, wheel):
    env = {"GH_TOKEN": gitea.make_token("read:repository")}
    result = fawheel(*on_gitea(gitea.make_repository()), wheel, env=env, code=4)
    assert "write:repository" in result.stderr
    assert result.json()["wheels"][0]["status"] == "not_tried"


@pytest.fixture
def enterprise(tmp_path):
    """The strict server behind TLS, and the variables that both gh and fawheel need for it."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    names = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1,DNS:localhost"
    command = [*request.split(), *names.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with contextlib.closing(GitHubServer(tls)) as server:
        env = {
            "GH_HOST": server.url.removeprefix("https://"),
            "GH_ENTERPRISE_TOKEN": server.token,
            "SSL_CERT_FILE": str(certificate),
        }
        yield server, env


def test_gh_host_gets_only_the_enterprise_token(fawheel, enterprise, wheel):
    server, env = enterprise
    fawheel.env.update(env, GITHUB_API_URL=None, GH_TOKEN="for-github.com", FAWHEEL_WAIT_PERCENT=0)
    command = ("upload", "--repo", server.repository, "--tag", "v1", wheel)
    result = fawheel(*command, env={"GH_ENTERPRISE_TOKEN": None}, code=4)
    assert "set GH_ENTERPRISE_TOKEN" in result.stderr
    assert "certificate" in fawheel(*command, env={"SSL_CERT_FILE": None}, code=4).stderr
    assert not server.requests
    fawheel(*command, code=0)
    assert server.files("v1") == contents(wheel)


@pytest.mark.skipif(not shutil.which("gh"), reason="gh is not on PATH")
def test_the_strict_server_satisfies_gh(fawheel, enterprise, tmp_path):
    server, env = enterprise
    ours, theirs = make_wheels(tmp_path / "dist", 2)

    def gh(*arguments):
        command = ["gh", "release", *arguments, "--repo", f"{env['GH_HOST']}/{server.repository}"]
        own = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GH_NO_UPDATE_NOTIFIER": "1"}
        done = subprocess.run(command, env={**env, **own}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    fawheel.env.update(env, **server.env)
    command = ("upload", "--repo", server.repository, "--tag", "v1")
    fawheel(*command, ours, code=0)
    gh("upload", "v1", theirs)
    gh("upload", "v1", theirs, "--clobber")
    assert fawheel(*command, theirs, code=0).stdout.startswith("skipped")
    assets = json.loads(gh("view", "v1", "--json", "assets"))["assets"]
    assert [asset["name"] for asset in assets] == [ours.name, theirs.name, "SHA256SUMS"]
    gh("download", "v1", "--pattern", "*.whl", "--dir", tmp_path / "down")
    assert contents(*(tmp_path / "down").iterdir()) == contents(ours, theirs)
