"""A strict stand-in for GitHub's releases API, on loopback.

    github.add_release("v1").add_asset("a.whl", b"old")
    github.inject("upload", github_faults.cut_request)
    fawheel("upload", "--repo", github.repository, "--tag", "v1", path, env=github.env)
    assert github.files("v1") == {...}

It refuses what GitHub refuses. What GitHub forgives but fawheel must not do goes into
`violations`, which fails the test when the server is closed.
"""

import hashlib
import itertools
import json
import re
import socket
import threading
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

MOST_ASSETS = 1000
LONGEST_NOTES = 125_000
SIZE_LIMIT = 2 << 30

REPOSITORY = r"/repos/(?P<repository>[^/]+/[^/]+)"
RELEASE = REPOSITORY + r"/releases/(?P<release>\d+)"
ASSET = REPOSITORY + r"/releases/assets/(?P<asset>\d+)"
# The operation (a method of GitHubServer, and the name that inject() takes), verb and path.
ROUTES = [
    ("get_repository", "GET", "/api/v3" + REPOSITORY),
    ("get_immutability", "GET", "/api/v3" + REPOSITORY + "/immutable-releases"),
    ("generate_notes", "POST", "/api/v3" + REPOSITORY + "/releases/generate-notes"),
    ("list_releases", "GET", "/api/v3" + REPOSITORY + "/releases"),
    ("create_release", "POST", "/api/v3" + REPOSITORY + "/releases"),
    ("get_by_tag", "GET", "/api/v3" + REPOSITORY + "/releases/tags/(?P<tag>.+)"),
    ("get_release", "GET", "/api/v3" + RELEASE),
    ("update_release", "PATCH", "/api/v3" + RELEASE),
    ("delete_release", "DELETE", "/api/v3" + RELEASE),
    ("list_assets", "GET", "/api/v3" + RELEASE + "/assets"),
    ("upload", "POST", "/api/uploads" + RELEASE + "/assets"),
    ("get_asset", "GET", "/api/v3" + ASSET),
    ("rename_asset", "PATCH", "/api/v3" + ASSET),
    ("delete_asset", "DELETE", "/api/v3" + ASSET),
    ("graphql", "POST", "/api/graphql"),
    ("browser_download", "GET", "/[^/]+/[^/]+/releases/download/(?P<tag>.+)/(?P<name>[^/]+)"),
    ("download", "GET", r"/storage/(?P<asset>\d+)"),
]
CHANGES = {"create_release", "delete_release", "upload", "rename_asset", "delete_asset"}

LEDGER = ("SHA256SUMS", "fawheel-records.json")

_ids = itertools.count(1000)


@dataclass
class Asset:
    name: str
    data: bytes
    state: str = "uploaded"
    has_digest: bool = True
    id: int = field(default_factory=lambda: next(_ids))


@dataclass
class Release:
    tag: str
    draft: bool = False
    immutable: bool = False
    body: object = None
    assets: list = field(default_factory=list)
    id: int = field(default_factory=lambda: next(_ids))

    def add_asset(self, name, data, **details):
        self.assets.append(Asset(name, data, **details))
        return self.assets[-1]


@dataclass
class Reply(Exception):
    """Returned or raised. `body` is bytes, or else becomes JSON. Status 0 cuts the connection."""

    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)
    cut_after: object = None  # Send only this many bytes of the body.


class Request:
    def __init__(self, handler):
        self.method = handler.command
        self.target = handler.path
        self.headers = handler.headers
        self.size = int(self.headers.get("Content-Length", 0))
        self.body = b""
        self._stream = handler.rfile
        url = urlsplit(self.target)
        self.query = dict(parse_qsl(url.query))
        self.operation, self.parts = "unknown", {}
        for operation, method, pattern in ROUTES:
            if method == self.method.replace("HEAD", "GET") and (
                match := re.fullmatch(pattern, url.path)
            ):
                self.operation = operation
                self.parts = {name: unquote(value) for name, value in match.groupdict().items()}

    def read(self, size=None):
        """Takes in the body, or its first `size` bytes. False if the client left before that."""
        size = self.size if size is None else size
        self.body += self._stream.read(size - len(self.body))
        return len(self.body) == size

    def json(self):
        try:
            return json.loads(self.body)
        except ValueError:
            raise refusal(400, "Problems parsing JSON") from None


@dataclass
class Fault:
    operation: str
    action: object
    skip: int
    times: float


def refusal(status, message, headers=None):
    return Reply(status, {"message": message}, headers or {})


def invalid(resource, code, member):
    errors = [{"resource": resource, "code": code, "field": member}]
    return Reply(422, {"message": "Validation Failed", "errors": errors})


def stored_name(name):
    return re.sub(r"[^A-Za-z0-9_+@-]+", ".", name).strip(".")


def only(candidates):
    for candidate in candidates:
        return candidate
    raise refusal(404, "Not Found")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        request = Request(self)
        reply = self.server.github.answer(request)
        self.close_connection = True
        if reply.status == 0:
            self.connection.shutdown(socket.SHUT_RDWR)
            return
        request.read()
        raw = isinstance(reply.body, bytes)
        body = reply.body if raw else json.dumps(reply.body).encode()
        self.send_response_only(reply.status)
        headers = {
            "Date": self.date_time_string(),
            "Content-Type": "application/octet-stream" if raw else "application/json",
            "Content-Length": len(body),
            "Connection": "close",
            "X-RateLimit-Limit": 5000,
            "X-RateLimit-Remaining": 4999,
        }
        for name, value in {**headers, **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: 0 if self.command == "HEAD" else reply.cut_after])

    do_GET = do_HEAD = do_POST = do_PATCH = do_PUT = do_DELETE = answer

    def handle(self):
        try:
            super().handle()
        except OSError:
            pass  # Tests kill their clients.
        except Exception:
            self.server.github.violations.append(traceback.format_exc())

    def log_message(self, *_):
        pass


class Listener(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, github, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.github = github
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class GitHubServer:
    """Serves one repository, laid out as Enterprise Server is. Attributes may be changed."""

    def __init__(self, tls=None):
        self.repository = "octo/wheels"
        self.token = "ghp_" + "s3cret" * 6
        self.token_may_write = True
        self.role = "write"  # "admin", "write", "read", or "app" for a token with no user.
        self.private = False
        self.archived = False
        self.immutable_releases = False
        self.gives_digests = True
        self.releases = []
        self.requests = []
        self.violations = []
        self.lock = threading.RLock()
        self._faults = []
        self._listeners = [Listener(self, tls), Listener(self, tls)]
        api_port, storage_port = (listener.server_port for listener in self._listeners)
        scheme = "https" if tls else "http"
        self.url = f"{scheme}://127.0.0.1:{api_port}"
        self.uploads_url = self.url
        self.storage_url = f"{scheme}://localhost:{storage_port}"  # Must never see the token.

    def close(self):
        for listener in self._listeners:
            listener.shutdown()
            listener.server_close()
        assert not self.violations, "\n".join(self.violations)

    # For tests.

    @property
    def api_url(self):
        return self.url + "/api/v3"

    @property
    def env(self):
        """What points fawheel here, with its waits cut to nothing."""
        return {"GITHUB_API_URL": self.api_url, "GH_TOKEN": self.token, "FAWHEEL_WAIT_PERCENT": 0}

    def add_release(self, tag, **details):
        self.releases.append(Release(tag, **details))
        return self.releases[-1]

    def release(self, tag):
        (release,) = (release for release in self.releases if release.tag == tag)
        return release

    def files(self, tag, ledger=False):
        """Names and bytes of the assets of the tag's one release; None for a half-made one.
        With `ledger`, of the checksums and records instead."""
        assets = [a for a in self.release(tag).assets if a.name.startswith(LEDGER) == ledger]
        return {a.name: a.data if a.state == "uploaded" else None for a in assets}

    def seen(self, *operations):
        """The requests so far, but for those about the checksums and records."""
        return [r for r in self.requests if r.operation in operations and not r.for_ledger]

    def changes(self):
        """The operations so far that tried to change something."""
        return [request.operation for request in self.seen(*CHANGES)]

    def inject(self, operation, action, skip=0, times=1):
        """After `skip` requests for `operation` ("*" is any), the next `times` are answered by
        `action(server, request)`. github_faults has actions."""
        self._faults.append(Fault(operation, action, skip, times))

    def clear_faults(self):
        self._faults.clear()

    # Answering.

    def answer(self, request):
        with self.lock:
            names = {str(a.id): a.name for release in self.releases for a in release.assets}
            name = request.query.get("name") or names.get(request.parts.get("asset"), "")
            request.for_ledger = name.startswith(LEDGER)
            self.requests.append(request)
            action = self._take_fault(request)
        return action(self, request) if action else self.serve(request)

    def _take_fault(self, request):
        for fault in self._faults:
            if fault.operation not in ("*", request.operation) or fault.times <= 0:
                continue
            fault.skip -= 1
            if fault.skip < 0:
                fault.times -= 1
                return fault.action
        return None

    def serve(self, request):
        """The answer with no fault."""
        complete = request.read()
        with self.lock:
            try:
                self._admit(request)
                if not complete:
                    self.leave_stub(request)
                    return Reply(0)
                return getattr(self, "_" + request.operation)(request)
            except Reply as reply:
                return reply

    def leave_stub(self, request):
        """What an upload that broke off leaves behind."""
        if request.operation != "upload":
            return
        with self.lock:
            release, name = self._find_release(request), stored_name(request.query["name"])
            if all(asset.name != name for asset in release.assets):
                release.add_asset(name, b"", state="starter")

    def _admit(self, request):
        authorization = request.headers.get("Authorization")
        agent = request.headers.get("User-Agent", "")
        if not request.target.startswith("/api/"):
            if "fawheel" in agent and authorization and request.operation == "download":
                self.violations.append("the storage host got the token")
            return
        if not agent:
            raise refusal(403, "Please make sure your request has a User-Agent header")
        if "fawheel" in agent and request.headers["X-GitHub-Api-Version"] != "2022-11-28":
            self.violations.append(f"{request.target} does not pin the API's version")
        if authorization not in (None, f"Bearer {self.token}", f"token {self.token}"):
            raise refusal(401, "Bad credentials")
        if request.parts.get("repository", self.repository) != self.repository:
            raise refusal(404, "Not Found")
        if self.private and not authorization:
            raise refusal(404, "Not Found")
        if request.method != "GET" and request.operation != "graphql":
            self._admit_write(authorization)

    def _admit_write(self, authorization):
        if not authorization:
            raise refusal(401, "Requires authentication")
        if self.role == "read":
            raise refusal(404, "Not Found")
        if not self.token_may_write:
            needed = {"X-Accepted-GitHub-Permissions": "contents=write"}
            raise refusal(403, "Resource not accessible by integration", needed)
        if self.archived:
            raise refusal(403, "Repository was archived so is read-only.")

    def _visible(self, request):
        writer = "Authorization" in request.headers and self.token_may_write and self.role != "read"
        return [release for release in reversed(self.releases) if writer or not release.draft]

    def _find_release(self, request):
        return only(r for r in self._visible(request) if r.id == int(request.parts["release"]))

    def _find_asset(self, request, releases):
        wanted = int(request.parts["asset"])
        return only((r, a) for r in releases for a in r.assets if a.id == wanted)

    def _page(self, request, items, render):
        size = min(int(request.query.get("per_page", 30)), 100)
        page, last = int(request.query.get("page", 1)), -(-len(items) // size)
        base = self.url + urlsplit(request.target).path
        links = [
            f'<{base}?{urlencode({**request.query, "page": number})}>; rel="{relation}"'
            for relation, number in (("prev", page - 1), ("next", page + 1), ("last", last))
            if 1 <= number <= last and number != page
        ]
        body = [render(item) for item in items[(page - 1) * size : page * size]]
        return Reply(200, body, {"Link": ", ".join(links)} if links else {})

    def asset_json(self, release, asset):
        folder = f"untagged-{release.id:x}" if release.draft else quote(release.tag)
        downloads = f"{self.url}/{self.repository}/releases/download"
        hashed = self.gives_digests and asset.has_digest and asset.state == "uploaded"
        return {
            "id": asset.id,
            "url": f"{self.api_url}/repos/{self.repository}/releases/assets/{asset.id}",
            "browser_download_url": f"{downloads}/{folder}/{quote(asset.name)}",
            "name": asset.name,
            "state": asset.state,
            "size": len(asset.data),
            "digest": "sha256:" + hashlib.sha256(asset.data).hexdigest() if hashed else None,
        }

    def release_json(self, release):
        path = f"/repos/{self.repository}/releases/{release.id}"
        return {
            "id": release.id,
            "url": self.api_url + path,
            "html_url": f"{self.url}/{self.repository}/releases/tag/{quote(release.tag)}",
            "upload_url": f"{self.uploads_url}/api/uploads{path}/assets{{?name,label}}",
            "tag_name": release.tag,
            "name": release.tag,
            "body": release.body,
            "draft": release.draft,
            "prerelease": False,
            "immutable": release.immutable,
            "created_at": "2026-01-01T00:00:00Z",
            "published_at": None if release.draft else "2026-01-01T00:00:00Z",
            "assets": [
                self.asset_json(release, a) for a in release.assets if a.state == "uploaded"
            ],
        }

    # The operations.

    def _unknown(self, _):
        return refusal(404, "Not Found")

    def _graphql(self, _):
        return Reply(200, {"data": {"repository": {"release": None}}})

    def _get_repository(self, _):
        permissions = {
            "admin": self.role == "admin",
            "push": self.role in ("admin", "write"),
            "pull": self.role != "app",
        }
        body = {"full_name": self.repository, "archived": self.archived, "permissions": permissions}
        return Reply(200, body)

    def _get_immutability(self, _):
        if self.role == "app":
            return refusal(403, "Resource not accessible by integration")
        if self.role != "admin" or not self.immutable_releases:
            return refusal(404, "Not Found")
        return Reply(200, {"enabled": True, "enforced_by_owner": False})

    def _generate_notes(self, request):
        return Reply(200, {"name": request.json()["tag_name"], "body": ""})

    def _list_releases(self, request):
        return self._page(request, self._visible(request), self.release_json)

    def _get_release(self, request):
        return Reply(200, self.release_json(self._find_release(request)))

    def _get_by_tag(self, request):
        release = only(r for r in self.releases if r.tag == request.parts["tag"] and not r.draft)
        return Reply(200, self.release_json(release))

    def _create_release(self, request):
        wish = request.json()
        tag, draft = wish.get("tag_name"), wish.get("draft", False)
        if not tag:
            return invalid("Release", "missing_field", "tag_name")
        if not draft and any(r.tag == tag and not r.draft for r in self.releases):
            return invalid("Release", "already_exists", "tag_name")
        immutable = self.immutable_releases and not draft
        return Reply(
            201, self.release_json(self.add_release(tag, draft=draft, immutable=immutable))
        )

    def _update_release(self, request):
        release, wish = self._find_release(request), request.json()
        if len(wish.get("body", "")) > LONGEST_NOTES:
            return invalid("Release", "custom", "body")
        if release.draft:
            release.tag = wish.get("tag_name", f"untagged-{release.id:x}")
        if release.draft and wish.get("draft") is False:
            if any(r.tag == release.tag and not r.draft for r in self.releases):
                return invalid("Release", "already_exists", "tag_name")
            release.draft, release.immutable = False, self.immutable_releases
        release.body = wish.get("body", release.body)
        return Reply(200, self.release_json(release))

    def _delete_release(self, request):
        release = self._find_release(request)
        if release.assets:
            self.violations.append(f"the release {release.tag} was deleted with its assets")
        self.releases.remove(release)
        return Reply(204)

    def _list_assets(self, request):
        release = self._find_release(request)
        return self._page(request, release.assets, lambda asset: self.asset_json(release, asset))

    def _upload(self, request):
        release, name = self._find_release(request), stored_name(request.query.get("name", ""))
        if not request.headers["Content-Type"] or not request.size:
            return refusal(400, "Bad Content-Length or Content-Type")
        if release.immutable:
            return refusal(422, "Cannot upload assets to an immutable release.")
        if not name:
            return invalid("ReleaseAsset", "missing_field", "name")
        if any(asset.name == name for asset in release.assets):
            return invalid("ReleaseAsset", "already_exists", "name")
        if request.size >= SIZE_LIMIT:
            return invalid("ReleaseAsset", "custom", "size")
        if len(release.assets) >= MOST_ASSETS:
            return invalid("ReleaseAsset", "custom", "file_count")
        return Reply(201, self.asset_json(release, release.add_asset(name, request.body)))

    def _get_asset(self, request):
        release, asset = self._find_asset(request, self._visible(request))
        if request.headers["Accept"] != "application/octet-stream":
            return Reply(200, self.asset_json(release, asset))
        return self._to_storage(asset)

    def _rename_asset(self, request):
        release, asset = self._find_asset(request, self.releases)
        name = stored_name(request.json()["name"])
        if release.immutable:
            return refusal(422, "Cannot update assets of an immutable release.")
        if any(other.name == name and other is not asset for other in release.assets):
            return invalid("ReleaseAsset", "already_exists", "name")
        asset.name = name
        return Reply(200, self.asset_json(release, asset))

    def _delete_asset(self, request):
        release, asset = self._find_asset(request, self.releases)
        if release.immutable:
            return refusal(422, "Cannot delete asset from an immutable release.")
        release.assets.remove(asset)
        return Reply(204)

    def _browser_download(self, request):
        tag, name = request.parts["tag"], request.parts["name"]
        public = (r for r in self.releases if r.tag == tag and not r.draft and not self.private)
        return self._to_storage(only(a for r in public for a in r.assets if a.name == name))

    def _to_storage(self, asset):
        if asset.state != "uploaded":
            return refusal(404, "Not Found")
        return Reply(302, headers={"Location": f"{self.storage_url}/storage/{asset.id}?sig=1"})

    def _download(self, request):
        return Reply(200, self._find_asset(request, self.releases)[1].data)
