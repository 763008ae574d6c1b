"""An engine for what a real one will not do on demand: other API versions, and broken streams."""

import re
import struct

from support.scripted_server import Answer, ScriptedServer


def frame(stream, payload):
    return struct.pack(">BxxxI", stream, len(payload)) + payload


class FakeEngine(ScriptedServer):
    """`routes` maps a path, without its version, to answers in turn. The last one repeats."""

    def __init__(self):
        super().__init__(self._answer)
        self.address = f"tcp://{self.host}"
        self.oldest, self.newest = 24, 51
        self.info = {"NCPU": 8, "MemTotal": 1 << 35, "OSType": "linux", "Architecture": "x86_64"}
        self.routes = {}

    def _answer(self, request):
        version, route = re.fullmatch(r"(?:/v1\.(\d+))?(/.*)", request.route).groups()
        if version and not self.oldest <= int(version) <= self.newest:
            return Answer({"message": f"client version 1.{version} is not supported"}, 400)
        if answers := self.routes.get(route):
            return answers.pop(0) if len(answers) > 1 else answers[0]
        return {
            "/_ping": Answer(b"OK", headers={"Api-Version": f"1.{self.newest}"}),
            "/version": Answer({"Version": "0.0", "MinAPIVersion": f"1.{self.oldest}"}),
            "/info": Answer(self.info),
        }.get(route, Answer({"message": "page not found"}, 404))
