"""HTTPS servers on loopback, for a fawheel that sees an /etc of the test's own."""

import contextlib
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest
from support.git_server import GitServer
from support.github_server import GitHubServer
from support.sample import project_files

PLACES = {
    "debian": "ssl/certs/ca-certificates.crt",
    "red hat": "pki/tls/certs/ca-bundle.crt",
    "fedora": "pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "suse": "ssl/ca-bundle.pem",
}
UNSHARE = ["unshare", "--map-root-user", "--mount"]
CELL = ["--flash-attn=2.8.3", "--python=3.12", "--torch=2.11.0", "--cuda=13.0"]


def reach_servers(fawheel, folder, place):
    """The results of a command that uses libcurl and of one that uses libgit2.

    The servers' certificate is at `place` under /etc; with None there is no CA file at all.
    """
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("needs a user namespace")
    etc = folder / "etc"
    certificate, key = etc / (place or "unknown.pem"), folder / "key.pem"
    certificate.parent.mkdir(parents=True)
    for name in ("hosts", "ld.so.cache", "nsswitch.conf", "passwd"):
        shutil.copy(Path("/etc", name), etc)
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    names = "-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1,DNS:localhost"
    command = [*request.split(), *names.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    inside = [*UNSHARE[1:], "sh", "-ec", 'mount --bind "$0" /etc; exec "$@"', etc, fawheel.path]
    fawheel.path = UNSHARE[0]
    fawheel.env.update(SSL_CERT_FILE=None, SSL_CERT_DIR=None, FAWHEEL_WAIT_PERCENT=0)
    with contextlib.closing(GitHubServer(tls)) as github, GitServer(folder / "git", tls) as git:
        fawheel.env.update(GITHUB_API_URL=github.api_url, GH_TOKEN=github.token)
        source = git.repository("main")
        source.commit(project_files(), tag="v2.8.3")
        return [
            fawheel(*inside, "release", "--repo", github.repository, "--tag=v1", "--draft"),
            fawheel(*inside, "bundle", *CELL, "--source", git.url_of(source), "--out=job"),
        ]
