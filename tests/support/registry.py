"""A read-only image registry on loopback. Engines pull from there without TLS."""

import base64
import gzip
import hashlib
import json
import platform
import re

from support.engines import tar_of, unique
from support.scripted_server import Answer, ScriptedServer

MANIFEST = "application/vnd.docker.distribution.manifest.v2+json"
CONFIG = "application/vnd.docker.container.image.v1+json"
SERVICE = "registry.test"
OWN_ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]


def digest_of(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


class Registry(ScriptedServer):
    """Set `login` to "user:password" to require it. With `tokens` it asks for one as Docker Hub
    does, which a second server hands out for the login."""

    def __init__(self, tokens=False):
        super().__init__(self._answer)
        self.token_service = ScriptedServer(self._give_token) if tokens else None
        self._scopes = {}  # By token.
        self.login = None
        self.digests = {}  # Of each reference's manifest.
        self._routes = {"/v2/": Answer({})}

    def __enter__(self):
        if self.token_service:
            self.token_service.__enter__()
        return super().__enter__()

    def __exit__(self, *_):
        if self.token_service:
            self.token_service.__exit__()
        super().__exit__()

    def manifests_asked(self):
        """The method and the tag or digest of each request for one that came with a token."""
        return [
            (request.command, request.route.rpartition("/")[2])
            for request in self.requests
            if "/manifests/" in request.route and request.headers["Authorization"]
        ]

    def publish(self, name="image", tag="latest", architecture=OWN_ARCHITECTURE, corrupt=False):
        """Serves an image whose one layer no engine has yet, and gives its reference."""
        layer = tar_of({"mark": unique().encode()})
        config = {
            "architecture": architecture,
            "os": "linux",
            "config": {},
            "rootfs": {"type": "layers", "diff_ids": [digest_of(layer)]},
        }
        other_layer = gzip.compress(tar_of({"mark": unique().encode()})) if corrupt else None
        manifest = {
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": self._blob(name, "container.image.v1+json", json.dumps(config).encode()),
            "layers": [
                self._blob(name, "image.rootfs.diff.tar.gzip", gzip.compress(layer), other_layer)
            ],
        }
        return self.publish_manifest(name, tag, manifest)

    def publish_local(self, image_id, name="image", tag="latest"):
        """Serves no layers: Docker's classic store needs none for an image that it has."""
        config = {"mediaType": CONFIG, "size": 1, "digest": image_id}
        manifest = {"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": []}
        return self.publish_manifest(name, tag, manifest)

    def publish_manifest(self, name, tag, manifest):
        body = json.dumps(manifest).encode()
        headers = {"Content-Type": manifest["mediaType"], "Docker-Content-Digest": digest_of(body)}
        for version in (tag, digest_of(body)):
            self._routes[f"/v2/{name}/manifests/{version}"] = Answer(body, headers=headers)
        reference = f"{self.host}/{name}:{tag}"
        self.digests[reference] = digest_of(body)
        return reference

    def _blob(self, name, kind, content, served=None):
        self._routes[f"/v2/{name}/blobs/{digest_of(content)}"] = Answer(served or content)
        media_type = f"application/vnd.docker.{kind}"
        return {"mediaType": media_type, "size": len(content), "digest": digest_of(content)}

    def _has_login(self, request):
        encoded = base64.b64encode((self.login or "").encode()).decode()
        return not self.login or request.headers["Authorization"] == f"Basic {encoded}"

    def _give_token(self, request):
        """Anyone gets a token, but only the login one that is good for anything."""
        assert request.query["service"] == SERVICE
        token = unique("token")
        if self._has_login(request):
            self._scopes[token] = request.query.get("scope")
        return Answer({"token": token, "expires_in": 300})

    def _challenge(self, request):
        if not self.token_service:
            return None if self._has_login(request) else 'Basic realm="test"'
        name = re.match(r"/v2/(.+)/(manifests|blobs)/", request.route)
        scope = name and f"repository:{name[1]}:pull"
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self._scopes.get(token, "none") == scope:
            return None
        challenge = f'Bearer realm="{self.token_service.url}/token",service="{SERVICE}"'
        return f'{challenge},scope="{scope}"' if scope else challenge

    def _answer(self, request):
        def refusal(status, code, message, **headers):
            body = {"errors": [{"code": code, "message": message}]}
            return Answer(body, status, {"Content-Type": "application/json", **headers})

        if challenge := self._challenge(request):
            headers = {"WWW-Authenticate": challenge}
            return refusal(401, "UNAUTHORIZED", "authentication required", **headers)
        answer = self._routes.get(request.route)
        accepted = ",".join(request.headers.get_all("Accept", []))
        if answer and answer.headers.get("Content-Type", "") in accepted:
            return answer
        return refusal(404, "MANIFEST_UNKNOWN", "manifest unknown")
