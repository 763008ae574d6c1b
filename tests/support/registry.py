"""A read-only image registry on loopback. Engines pull from there without TLS."""

import base64
import gzip
import hashlib
import json
import platform

from support.engines import tar_of, unique
from support.scripted_server import Answer, ScriptedServer

MANIFEST = "application/vnd.docker.distribution.manifest.v2+json"
OWN_ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]


def digest_of(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


class Registry(ScriptedServer):
    """Set `login` to "user:password" to require it."""

    def __init__(self):
        super().__init__(self._answer)
        self.login = None
        self.digests = {}  # Of each reference's manifest.
        self._routes = {"/v2/": Answer({})}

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
        body = json.dumps(manifest).encode()
        headers = {"Content-Type": MANIFEST, "Docker-Content-Digest": digest_of(body)}
        for version in (tag, digest_of(body)):
            self._routes[f"/v2/{name}/manifests/{version}"] = Answer(body, headers=headers)
        reference = f"{self.host}/{name}:{tag}"
        self.digests[reference] = digest_of(body)
        return reference

    def _blob(self, name, kind, content, served=None):
        self._routes[f"/v2/{name}/blobs/{digest_of(content)}"] = Answer(served or content)
        media_type = f"application/vnd.docker.{kind}"
        return {"mediaType": media_type, "size": len(content), "digest": digest_of(content)}

    def _answer(self, request):
        def refusal(status, code, message, **headers):
            body = {"errors": [{"code": code, "message": message}]}
            return Answer(body, status, {"Content-Type": "application/json", **headers})

        expected = self.login and f"Basic {base64.b64encode(self.login.encode()).decode()}"
        if expected and request.headers.get("Authorization") != expected:
            challenge = {"WWW-Authenticate": 'Basic realm="test"'}
            return refusal(401, "UNAUTHORIZED", "authentication required", **challenge)
        return self._routes.get(request.route, refusal(404, "MANIFEST_UNKNOWN", "manifest unknown"))
