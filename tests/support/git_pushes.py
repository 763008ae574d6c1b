"""A git server that also takes pushes."""

from support.git_server import GitHandler, GitServer, git

SERVICE = "git-receive-pack"


class PushHandler(GitHandler):
    def do_GET(self):
        if self.path.endswith(SERVICE):
            self.receive(f"/info/refs?service={SERVICE}", None)
        else:
            super().do_GET()

    def do_POST(self):
        if self.path.endswith(SERVICE):
            self.receive(f"/{SERVICE}", self.read_body())
        else:
            super().do_POST()

    def receive(self, suffix, request):
        if not self.server.admits_push(self.headers["Authorization"]):
            self.begin(403, 0)
            return
        path = self.server.repositories[self.path.removesuffix(suffix)].path
        command = ("receive-pack", "--stateless-rpc", path)
        if request is None:
            reply = f"001f# service={SERVICE}\n0000".encode() + git(*command, "--advertise-refs")
        else:
            reply = git(*command, stdin=request)
        kind = "advertisement" if request is None else "result"
        self.begin(200, len(reply), {"Content-Type": f"application/x-{SERVICE}-{kind}"})
        self.wfile.write(reply)


class PushServer(GitServer):
    """`admits_push` is given the Authorization header, or None."""

    def __init__(self, root, admits_push):
        super().__init__(root)
        self.RequestHandlerClass = PushHandler
        self.admits_push = admits_push
