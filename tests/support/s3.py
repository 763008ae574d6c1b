"""A real S3 server on loopback, which checks signatures, and a proxy that gives it faults."""

import http.client
import json
import secrets
import socket
import subprocess
import time
from http.server import BaseHTTPRequestHandler

from support import conda
from support.gitea import free_port
from support.serving import Serving

START_SECONDS = 120
# Anyone may read the first.
PUBLIC, PRIVATE = "public", "private"


class SeaweedFS:
    def __init__(self, folder):
        self.programs = conda.install("s3", "seaweedfs", "rclone")
        self.port, self.secret = free_port(), secrets.token_urlsafe() + "/+"
        self.url = f"http://127.0.0.1:{self.port}"
        rights = {"writer": ["Admin", "Read", "Write", "List"], "reader": ["Read", "List"]}
        users = [
            {
                "name": name,
                "credentials": [{"accessKey": name, "secretKey": self.secret}],
                "actions": may,
            }
            for name, may in rights.items()
        ]
        users.append({"name": "anonymous", "actions": [f"Read:{PUBLIC}", f"List:{PUBLIC}"]})
        (folder / "users.json").write_text(json.dumps({"identities": users}))
        ports = [f"-{one}.port={free_port()}" for one in ("master", "volume", "filer")]
        ports += [f"-{one}.port.grpc={free_port()}" for one in ("master", "volume", "filer", "s3")]
        options = ["-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
        options += ["-s3", "-s3.config=users.json", f"-s3.port={self.port}", "-s3.port.iceberg=0"]
        options += ["-volume.max=100", "-master.volumeSizeLimitMB=1000", "-volume.minFreeSpace=0"]
        with (folder / "log").open("w") as log:
            command = [self.programs / "weed", "server", *options, *ports]
            self._process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        try:
            self._make_buckets()
        except BaseException:
            self.close()
            raise

    def _make_buckets(self):
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
                break
            except ConnectionError:
                assert time.monotonic() < deadline and self._process.poll() is None
                time.sleep(0.1)
        for bucket in (PUBLIC, PRIVATE):
            self.rclone("rcat", f":s3:{bucket}/first", input=b"makes its volumes")

    def rclone(self, *words, **options):
        """Another client, with its own signing."""
        settings = {"provider": "SeaweedFS", "endpoint": self.url, "access-key-id": "writer"}
        settings["secret-access-key"] = self.secret
        flags = ["--config=/dev/null", *(f"--s3-{name}={one}" for name, one in settings.items())]
        return subprocess.check_output(
            [self.programs / "rclone", *flags, *words], env={}, **options
        )

    def close(self):
        self._process.kill()
        self._process.wait()


class Forwarding(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def forward(self):
        """The server's status, headers and body."""
        connection = http.client.HTTPConnection("127.0.0.1", self.server.port)
        headers = {name: one for name, one in self.headers.items() if name != "Expect"}
        connection.request(self.command, self.path, self.body, headers)
        answer = connection.getresponse()
        result = answer.status, dict(answer.getheaders()), answer.read()
        connection.close()
        return result

    def handle_one(self):
        self.close_connection = True
        length = int(self.headers.get("Content-Length", 0))
        self.body = self.rfile.read(length)
        if len(self.body) < length:
            return
        self.server.requests.append((self.command, self.path))
        answer = self.server.fault(self)
        if answer:
            status, headers, body = answer
            self.send_response_only(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                if name != "Transfer-Encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_DELETE = handle_one


class Proxy(Serving):
    """`fault(request)` gives the answer to each request, or None to cut the connection."""

    request_queue_size = 128

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), Forwarding)
        self.port, self.requests, self.fault = port, [], Forwarding.forward
        self.url = f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, *_):
        """A killed client is no news."""
