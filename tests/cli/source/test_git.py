"""Sources from git servers and local repositories, and the cache that they share."""

import json
import random
import select
import signal
import socket
import ssl
import subprocess

import pytest
from support.git_server import (
    GitServer,
    LoopbackServer,
    QuietHandler,
    Repository,
    git,
    write_files,
)

CUDA = ("with=csrc/cutlass", "without=csrc/ck")
PATIENCE = 60


@pytest.fixture
def server(tmp_path):
    with GitServer(tmp_path / "git") as made:
        yield made


@pytest.fixture
def main(server):
    """Tagged v2.8.3, with a submodule that has moved on since and one that does not exist."""
    cutlass = server.repository("cutlass")
    pinned = cutlass.commit({"cutlass.h": "pinned"})
    cutlass.commit({"cutlass.h": "later"})
    repository = server.repository("main")
    modules = {"csrc/cutlass": ("../cutlass.git", pinned), "csrc/ck": ("../gone.git", "1" * 40)}
    repository.commit({"setup.py": "2.8.3"}, submodules=modules, tag="v2.8.3")
    return repository


@pytest.fixture
def url(server, main):
    return server.url_of(main)


def test_a_tag_comes_with_only_the_needed_submodule_at_its_pin(sources, main, url):
    source = sources.get(url, *CUDA)
    assert list(source["files"]) == [".gitmodules", "csrc/cutlass/cutlass.h", "setup.py"]
    assert source["files"]["csrc/cutlass/cutlass.h"] == "pinned"
    assert (source["identity"], source["location"]) == (main.git("rev-parse", "main"), url)


def test_what_is_cached_needs_no_network(sources, server, url):
    first = sources.get(url, *CUDA)
    server.requests.clear()
    assert sources.get(url, *CUDA)["tar"] == first["tar"]
    assert sources.get(url, "with=csrc/cutlass")["bytes"] == first["bytes"]
    assert sources.get(url, *CUDA, ref=first["identity"][:7])["tar"] == first["tar"]
    assert "csrc/cutlass/cutlass.h" not in sources.get(url)["files"]
    assert server.requests == []


def test_a_later_tag_joins_the_mirror(sources, main, url):
    sources.get(url)
    main.git("tag", "lightweight", main.commit({"setup.py": "later"}))
    assert sources.get(url, ref="lightweight")["files"] == {"setup.py": "later"}


def test_plain_folders_modes_links_and_names(sources, server, tmp_path):
    names = ["csrc/cutlass/a.h", "csrc/ck/b.h", "csrc/ck2/größe.h", "run"]
    folder = write_files(tmp_path / "tree", dict.fromkeys(names, ""))
    (folder / "run").chmod(0o700)
    (folder / "link").symlink_to("run")
    repository = server.repository("plain")
    repository.commit(folder, tag="v2.8.3")
    members = sources.get(server.url_of(repository), *CUDA, "with=absent")["members"]
    assert {name: (m.mode, m.linkname) for name, m in members.items()} == {
        "csrc/ck2/größe.h": (0o644, ""),
        "csrc/cutlass/a.h": (0o644, ""),
        "link": (0o777, "run"),
        "run": (0o755, ""),
    }
    assert {(m.mtime, m.uid, m.gid) for m in members.values()} == {(1577836800, 0, 0)}


def test_a_nested_submodule_is_included_when_named(sources, server, main):
    outer = server.repository("deep/outer")
    modules = {"inner": (server.url_of(main), main.git("rev-parse", "main"))}
    outer.commit({"top": ""}, submodules=modules, tag="v2.8.3")
    files = sources.get(server.url_of(outer), "with=inner/csrc/cutlass")["files"]
    assert files["inner/csrc/cutlass/cutlass.h"] == "pinned"


@pytest.mark.parametrize("ref", ["refs/heads/main", "refs/pull/7/head"])
@pytest.mark.parametrize(("by_id", "digits"), [(True, 40), (False, 40), (True, 7)])
def test_a_commit(sources, server, main, url, ref, by_id, digits):
    server.serves_commits_by_id = by_id
    commit = main.commit({"setup.py": "wanted"}, ref=ref)
    main.commit({"setup.py": "later"}, ref=ref)
    source = sources.get(url, ref=commit[:digits].upper())
    assert (source["identity"], source["files"]) == (commit, {"setup.py": "wanted"})


def test_a_missing_commit(sources, url):
    assert f"there is no commit {'a' * 40}" in sources.refusal(url, ref="a" * 40)


def test_a_missing_tag_lists_near_ones(sources, main, url):
    for tag in ("v1.0", "v2.0", "v2.7.3", "v2.7.4.post1", "v2.10.0", "v3.0"):
        main.git("tag", tag, "main")
    for location in (url, main.path):
        assert sources.refusal(location, ref="v2.8.0").endswith(
            f"{location}: there is no tag v2.8.0\n"
            "the nearest tags are v2.0, v2.7.3, v2.7.4.post1, v2.8.3, v2.10.0, v3.0"
        )


def test_a_missing_submodule_is_named(sources, server, url):
    refusal = sources.refusal(url, "with=csrc/ck")
    assert refusal.startswith(f"submodule csrc/ck: fetching {server.url}/gone.git: ")


def test_a_remote_repository_cannot_pull_in_a_local_one(sources, server, main):
    outer = server.repository("outer")
    modules = {"inner": (main.path, main.git("rev-parse", "main"))}
    outer.commit({"top": ""}, submodules=modules, tag="v2.8.3")
    assert "may not name the local path" in sources.refusal(server.url_of(outer), "with=inner")


def test_a_name_that_git_would_not_check_out(sources, main):
    blob = main.git("hash-object", "-w", "--stdin", stdin=b"")
    tree = main.git("mktree", stdin=f"100644 blob {blob}\t..\n".encode())
    commit = main.git("commit-tree", tree, "-m", "Test")
    assert "'..' is not allowed" in sources.refusal(main.path, ref=commit)


def test_a_local_repository_equals_its_remote_and_its_tag_may_move(sources, main, url):
    remote = sources.get(url, *CUDA)
    sources.prune(0)
    assert sources.get(main.path, *CUDA)["bytes"] == remote["bytes"]
    main.commit({"setup.py": "moved"}, tag="v2.8.3")
    assert sources.get(main.path.as_uri(), *CUDA)["files"] == {"setup.py": "moved"}


@pytest.mark.parametrize("checked_out", [False, True])
def test_a_shallow_clone(sources, server, url, checked_out):
    clone = sources.probe.cwd / "clone"
    git("clone", "--quiet", "--depth=1", url, clone)
    if checked_out:
        git("submodule", "--quiet", "update", "--init", "csrc/cutlass", cwd=clone)
    (clone / "setup.py").write_text("not committed")
    server.requests.clear()
    files = sources.get("clone", *CUDA)["files"]
    assert (files["setup.py"], files["csrc/cutlass/cutlass.h"]) == ("2.8.3", "pinned")
    assert bool(server.requests) != checked_out


def test_what_is_no_repository(sources, closed_url):
    assert "nowhere: there is no such file or folder" in sources.refusal("nowhere")
    assert "it holds no files" in sources.refusal(".")
    assert "download it" in sources.refusal(f"{closed_url}/v2.8.3.tar.gz")
    assert "--source pypi" in sources.refusal(f"{closed_url}/main.git")


def test_credentials_in_the_url_work_and_are_kept_nowhere(sources, server, url):
    server.login = "me:s3cret@/"
    assert "asks for credentials" in sources.refusal(
        url, env={"GH_TOKEN": "t", "GITHUB_TOKEN": "t"}
    )
    assert [offered for _, offered in server.requests] == [None]

    refusal = sources.refusal(url.replace("://", "://me:s3cret-wrong@"))
    assert "refuses the credentials" in refusal
    assert "s3cret" not in refusal
    assert sum(offered is not None for _, offered in server.requests) == 1

    result = sources.start(url.replace("://", "://me:s3cret%40%2F@"), *CUDA).finish()
    assert result.json()["location"] == url
    assert "s3cret" not in result.stdout + result.stderr
    assert not sources.stores("s3cret")


def test_a_token_in_the_query_is_not_shown(sources, closed_url):
    result = sources.start(f"{closed_url}/main.git?token=s3cret").finish()
    assert f"fetching {closed_url}/main.git" in result.json()["error"]
    assert "s3cret" not in result.stdout + result.stderr


def test_credentials_stay_with_their_server(sources, server, main, url, tmp_path):
    server.login = "me:s3cret"
    with GitServer(tmp_path / "other") as other:
        outer = other.repository("outer")
        modules = {"inner": (url, main.git("rev-parse", "main"))}
        outer.commit({"top": ""}, submodules=modules, tag="v2.8.3")
        query = "/info/refs?service=git-upload-pack"
        other.redirects[f"/moved.git{query}"] = url.replace("127.0.0.1", "localhost") + query
        base = other.url.replace("://", "://me:s3cret@")
        sources.refusal(f"{base}/outer.git", "with=inner")
        sources.refusal(f"{base}/moved.git")
    assert {offered for _, offered in server.requests} == {None}


@pytest.fixture
def secure(tmp_path):
    """The URL of a repository behind TLS, and the server's certificate."""
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    subprocess.run(
        [*request.split(), "-subj", "/CN=localhost", "-out", certificate, "-keyout", key],
        check=True,
        capture_output=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with GitServer(tmp_path / "secure", tls) as server:
        repository = server.repository("main")
        repository.commit({"setup.py": ""}, tag="v2.8.3")
        yield server.url_of(repository), certificate


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "GIT_SSL_CAINFO"])
def test_a_private_authority(sources, secure, variable):
    url, certificate = secure
    assert "certificate" in sources.refusal(url)
    assert f"point {variable} at" in sources.refusal(url, env={variable: "absent.pem"})
    assert sources.get(url, env={variable: certificate})["files"] == {"setup.py": ""}


class Tunnel(QuietHandler):
    def do_CONNECT(self):
        self.server.requests.append(self.path)
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", int(self.path.split(":")[1]))) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            opposite = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(opposite), [], [])[0][0]).recv(65536):
                opposite[ready].sendall(data)


@pytest.mark.parametrize(
    ("variable", "scheme", "no_proxy"),
    [("https_proxy", "http://", None), ("ALL_PROXY", "", None), ("HTTPS_PROXY", "", "localhost")],
)
def test_proxy_variables(sources, secure, variable, scheme, no_proxy):
    url, certificate = secure
    with LoopbackServer(Tunnel) as proxy:
        address = f"{scheme}127.0.0.1:{proxy.server_port}"
        sources.get(
            url, env={variable: address, "no_proxy": no_proxy, "SSL_CERT_FILE": certificate}
        )
    assert bool(proxy.requests) == (no_proxy is None)


def test_plain_http_goes_past_a_proxy(sources, url, closed_url):
    assert "setup.py" in sources.get(url, env={"http_proxy": closed_url})["files"]


def test_a_silent_server_is_given_up(sources, server, url):
    server.stalls = True
    assert "the server sent nothing for 1s" in sources.refusal(url, "idle=1")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_fetch_ends_and_the_next_one_cleans_up(sources, server, main, url, stop):
    main.commit({"large": random.Random(1).randbytes(300_000).hex()}, tag="v2.8.3")
    server.stalls = True
    running = sources.start(url, "idle=3600")
    assert server.stalled.wait(PATIENCE)
    running.send_signal(stop)
    assert server.hung_up.wait(PATIENCE)
    assert ('"cancelled"' in running.finish().stdout) == (stop == signal.SIGINT)

    (mirror,) = (path for path in sources.cached("git-*") if path.is_dir())
    write_files(mirror, {"refs/tags/v2.8.3.lock": "", "objects/pack/pack_git2_left": ""})
    server.stalls = False
    assert list(sources.get(url)["files"]) == ["large"]
    assert not sources.cached("pack_git2_*")


def test_a_mirror_that_does_not_open_is_made_again(sources, url):
    first = sources.get(url)
    (head,) = sources.cached("HEAD")
    head.unlink()
    assert sources.get(url)["identity"] == first["identity"]


def test_processes_at_once_fetch_once_and_all_hold_the_tar(sources, server, url):
    running = [sources.start(url, *CUDA, "hold", stdin=subprocess.PIPE) for _ in range(4)]
    assert len({json.loads(process.stdout.readline())["tar"] for process in running}) == 1
    fetches = [path for path, _ in server.requests if path.endswith("/git-upload-pack")]
    assert fetches == ["/main.git/git-upload-pack", "/cutlass.git/git-upload-pack"]


def test_waiting_for_another_process_can_be_cancelled(sources, server, url):
    server.stalls = True
    fetching = sources.start(url)
    assert server.stalled.wait(PATIENCE)
    waiting = sources.start(url)
    assert waiting.stderr.readline() == "waiting for another fawheel process\n"
    waiting.send_signal(signal.SIGINT)
    assert waiting.finish().json()["kind"] == "cancelled"
    assert sources.prune(0) == 0
    fetching.send_signal(signal.SIGINT)


def test_pruning_goes_by_last_use_and_spares_what_is_held(sources, tmp_path):
    repository = Repository(tmp_path / "local.git")
    commits = [repository.commit({"name": name}) for name in ("held", "reused", "old")]
    holder = sources.start(repository.path, "hold", ref=commits[0], stdin=subprocess.PIPE)
    held = json.loads(holder.stdout.readline())["tar"]
    reused, old, _ = (sources.get(repository.path, ref=commits[i]) for i in (1, 2, 1))
    each = len(old["bytes"])
    write_files(tmp_path, {f"{reused['tar']}.part": "left"})

    def tars():
        return {str(path) for path in sources.cached("tar-*") if path.suffix != ".lock"}

    assert sources.size() == 3 * each + len("left")
    assert sources.prune(3 * each) == len("left")
    assert sources.prune(2 * each) == each
    assert tars() == {held, reused["tar"]}
    assert sources.prune(0) == each
    assert tars() == {held}
    holder.finish()
    assert sources.prune(0) == each
    assert sources.cached("v1/*") == []
