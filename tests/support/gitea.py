"""A real Gitea on loopback, with one user. It comes from conda-forge, and is kept in build/."""

import itertools
import json
import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from support import conda
from support.github_server import LEDGER

USER = "octo"
START_SECONDS = 120

SETTINGS = """
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
DISABLE_GIT_HOOKS = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
"""

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Gitea:
    def __init__(self):
        binary = conda.install("gitea", "gitea") / "gitea"
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.api_url = self.url + "/api/v1"
        self._numbers = itertools.count(1)
        self._process = None
        # Gitea refuses to run as root, and another user may not reach the checkout or tmp_path.
        self._folder = Path(tempfile.mkdtemp(prefix="fawheel-gitea-"))
        try:
            self._prepare(binary, port)
            self._start()
        except BaseException:
            self.close()
            raise

    def _prepare(self, binary, port):
        shutil.copy(binary, self._folder / "gitea")
        (self._folder / "app.ini").write_text(SETTINGS.format(port=port))
        account = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        path = os.pathsep.join([os.defpath, str(binary.parent)])
        self._popen = {
            "cwd": self._folder,
            "env": {"PATH": path, "HOME": str(self._folder), "USER": account.pw_name},
            "stdin": subprocess.DEVNULL,
        }
        if os.geteuid() == 0:
            self._popen.update(user=account.pw_uid, group=account.pw_gid, extra_groups=[])
            for owned in (self._folder, self._folder / "app.ini"):
                os.chown(owned, account.pw_uid, account.pw_gid)
        self._run("migrate")
        login = ["--username", USER, "--password", secrets.token_hex(12)]
        details = ["--email", f"{USER}@example.com", "--must-change-password=false"]
        self._run("admin", "user", "create", *login, *details)
        self.token = self.make_token("write:repository,write:user")

    def _command(self, *arguments):
        places = ["--work-path", self._folder, "--config", self._folder / "app.ini"]
        return [self._folder / "gitea", *places, *arguments]

    def _run(self, *arguments):
        done = subprocess.run(
            self._command(*arguments), capture_output=True, text=True, **self._popen
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def _start(self):
        log = self._folder / "web.log"
        with open(log, "w") as output:
            self._process = subprocess.Popen(
                self._command("web"), stdout=output, stderr=output, **self._popen
            )
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                self.api("/version")
                return
            except OSError:
                time.sleep(0.1)
        raise AssertionError(f"Gitea did not start:\n{log.read_text()}")

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def env(self):
        """What points fawheel here, with shortened waits."""
        return {"GITHUB_API_URL": self.api_url, "GH_TOKEN": self.token, "FAWHEEL_WAIT_PERCENT": 10}

    def make_token(self, scopes):
        owner = ["--username", USER, "--token-name", f"token-{next(self._numbers)}"]
        output = self._run(
            "admin", "user", "generate-access-token", *owner, "--scopes", scopes, "--raw"
        )
        return output.split()[-1]

    def make_repository(self, private=False):
        """A new repository with one commit, as OWNER/NAME."""
        wish = {"name": f"wheels-{next(self._numbers)}", "auto_init": True, "private": private}
        return self.api("/user/repos", wish)["full_name"]

    def fetch(self, url, body=None):
        headers = {"Authorization": f"token {self.token}", "Content-Type": "application/json"}
        with _direct.open(urllib.request.Request(url, body, headers), timeout=60) as response:
            return response.read()

    def api(self, path, body=None):
        """GETs the path, or POSTs `body` to it."""
        return json.loads(self.fetch(self.api_url + path, body and json.dumps(body).encode()))

    def files(self, repository, tag, ledger=False):
        """Names and bytes of the release's assets, which must not share a name. With `ledger`,
        of the checksums and records instead."""
        assets = self.api(f"/repos/{repository}/releases/tags/{tag}")["assets"]
        assets = [asset for asset in assets if asset["name"].startswith(LEDGER) == ledger]
        files = {a["name"]: self.fetch(f"{self.url}/attachments/{a['uuid']}") for a in assets}
        assert len(files) == len(assets), [asset["name"] for asset in assets]
        return files
