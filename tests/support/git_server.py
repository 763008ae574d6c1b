"""Scratch git repositories, and git's smart HTTP on loopback to serve them.

with GitServer(tmp_path / "git") as server:
    cutlass = server.repository("cutlass").commit({"cutlass.h": ""})
    main = server.repository("main")
    main.commit(folder, submodules={"csrc/cutlass": ("../cutlass.git", cutlass)}, tag="v2.8.3")
    url = server.url_of(main)
"""

import base64
import contextlib
import gzip
import os
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from support.serving import Serving

GIT_ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_NOSYSTEM": "1",
    **{
        f"GIT_{role}_{field}": value
        for role in ("AUTHOR", "COMMITTER")
        for field, value in (("NAME", "test"), ("EMAIL", "test@invalid"), ("DATE", "@0 +0000"))
    },
}


def git(*arguments, stdin=None, env=None, cwd=None):
    """Runs git without the user's configuration, and returns its output as bytes."""
    return subprocess.run(
        ["git", *map(str, arguments)],
        input=stdin,
        env={**GIT_ENVIRONMENT, **(env or {})},
        cwd=cwd,
        stdout=subprocess.PIPE,
        check=True,
    ).stdout


class Repository:
    """A new bare repository."""

    def __init__(self, path):
        self.path = Path(path)
        git("init", "--quiet", "--bare", "--initial-branch=main", "--template=", self.path)

    def git(self, *arguments, **options):
        return git("--git-dir", self.path, *arguments, **options).decode().strip()

    def commit(self, content, *, submodules=None, tag=None, ref="refs/heads/main"):
        """Commits exactly `content` on top of `ref`, and returns the commit's id.

        `content` is a folder, which is only read, or {path: text}. `submodules` is
        {path: (url, commit)}, and replaces what lies at those paths. `tag` is annotated, and moves
        if it exists.
        """
        with tempfile.TemporaryDirectory() as scratch:
            folder = content
            if isinstance(content, dict):
                folder = write_files(Path(scratch, "files"), content)
            env = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_WORK_TREE": os.path.abspath(folder)}
            left_out = [f":(exclude){path}" for path in submodules or {}]
            self.git("add", "--force", "--", ".", *left_out, env=env, cwd=folder)
            if submodules:
                self._stage_submodules(submodules, env)
            tree = self.git("write-tree", env=env)
        parent = self.git("for-each-ref", "--format=-p %(objectname)", ref).split()
        commit = self.git("commit-tree", tree, *parent, "-m", "Test")
        self.git("update-ref", ref, commit)
        if tag:
            self.git("tag", "--force", "--message", tag, tag, commit)
        return commit

    def _stage_submodules(self, submodules, env):
        sections = "".join(
            f'[submodule "module.{number}"]\n\tpath = {path}\n\turl = {url}\n'
            for number, (path, (url, _)) in enumerate(submodules.items())
        )
        blob = self.git("hash-object", "-w", "--stdin", stdin=sections.encode())
        entries = f"100644 {blob}\t.gitmodules\n" + "".join(
            f"160000 {commit}\t{path}\n" for path, (_, commit) in submodules.items()
        )
        self.git("update-index", "--index-info", stdin=entries.encode(), env=env)


def write_files(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


class QuietHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def begin(self, status, length, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": length, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()

    def admit(self):
        """Records the request. False if it was answered with a challenge or a redirect."""
        server = self.server
        offered = self.headers["Authorization"]
        server.requests.append((self.path, offered))
        if server.login and offered != f"Basic {base64.b64encode(server.login.encode()).decode()}":
            self.begin(401, 0, {"WWW-Authenticate": 'Basic realm="test"'})
        elif self.path in server.redirects:
            self.begin(302, 0, {"Location": server.redirects[self.path]})
        else:
            return True
        return False


class LoopbackServer(Serving):
    """Serves from a thread, within a `with` block. `tls` is a server's ssl.SSLContext."""

    def __init__(self, handler, tls=None):
        super().__init__(("127.0.0.1", 0), handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https://localhost' if tls else 'http://127.0.0.1'}:{self.server_port}"
        self.requests = []  # (path, Authorization header or None)
        self.login = None  # "user:password", to insist on.
        self.redirects = {}  # {path: location}


class GitHandler(QuietHandler):
    def do_GET(self):
        self.serve("/info/refs?service=git-upload-pack", None)

    def do_POST(self):
        body = self.read_body()
        zipped = self.headers["Content-Encoding"] == "gzip"
        self.serve("/git-upload-pack", gzip.decompress(body) if zipped else body)

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"]))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def serve(self, suffix, request):
        server = self.server
        if not self.admit():
            return
        repository = server.repositories.get(self.path.removesuffix(suffix))
        if not repository:
            self.begin(404, 0)
            return
        setting = f"uploadpack.allowAnySHA1InWant={server.serves_commits_by_id}"
        command = ("-c", setting, "upload-pack", "--stateless-rpc", repository.path)
        if request is None:
            kind = "advertisement"
            reply = b"001e# service=git-upload-pack\n0000" + git(*command, "--advertise-refs")
        else:
            kind = "result"
            try:
                reply = git(*command, stdin=request)
            except subprocess.CalledProcessError as refusal:
                reply = refusal.stdout
        self.begin(200, len(reply), {"Content-Type": f"application/x-git-upload-pack-{kind}"})
        if server.stalls and kind == "result":
            self.wfile.write(reply[: len(reply) // 2])
            server.stalled.set()
            with contextlib.suppress(ConnectionError):
                self.rfile.read()
            self.close_connection = True
            server.hung_up.set()
        else:
            self.wfile.write(reply)


class GitServer(LoopbackServer):
    """Serves, for fetching only, the repositories that it makes in the folder `root`."""

    def __init__(self, root, tls=None):
        super().__init__(GitHandler, tls)
        self.root = Path(root)
        self.repositories = {}
        self.serves_commits_by_id = True
        self.stalls = False  # Goes silent halfway through a pack, until the client hangs up.
        self.stalled = threading.Event()
        self.hung_up = threading.Event()

    def repository(self, name):
        made = self.repositories[f"/{name}.git"] = Repository(self.root / f"{name}.git")
        return made

    def url_of(self, repository):
        return f"{self.url}/{repository.path.relative_to(self.root)}"
