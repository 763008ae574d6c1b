"""An HTTP server on loopback whose every answer a test writes itself."""

import contextlib
import json
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from support.serving import Serving


@dataclass
class Answer:
    body: object = b""  # Bytes, or a value to send as JSON.
    status: int = 200
    headers: dict = field(default_factory=dict)
    ending: str = "complete"  # Or "cut", or "hang": both promise more bytes than they send.


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def respond(self):
        target = urlsplit(self.path)
        self.route, self.query = target.path, dict(parse_qsl(target.query))
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        answer = self.server.answer(self)
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        length = len(body) + (answer.ending != "complete")
        for name, value in {
            "Content-Length": length,
            "Connection": "close",
            **answer.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
        if answer.ending == "hang":
            self.rfile.read()

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class ScriptedServer(Serving):
    """Serves while it is entered. `answer` turns a request into an Answer."""

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = answer
        self.requests = []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
