"""Actions for GitHubServer.inject(). Each takes the server and the request, and gives a Reply."""

import dataclasses
import math

from support.github_server import Reply, refusal

ALWAYS = math.inf


def status(code, message="Injected fault", headers=None):
    """Refuses, with no effect."""
    return lambda server, request: refusal(code, message, headers)


def cut_request(server, request):
    """Drops the connection halfway through the request. An upload leaves a half-made asset."""
    request.read(request.size // 2)
    server.leave_stub(request)
    return Reply(0)


def bad_gateway(server, request):
    """An HTML error page from a proxy. An upload leaves a half-made asset."""
    server.leave_stub(request)
    return Reply(502, b"<html>Bad Gateway</html>", {"Content-Type": "text/html"})


def lose_answer(server, request):
    """The request takes effect, and the client never hears of it."""
    server.serve(request)
    return Reply(0)


def cut_answer(server, request):
    """The request takes effect, and half of the answer's body arrives."""
    reply = server.serve(request)
    raw = isinstance(reply.body, bytes)
    return dataclasses.replace(reply, cut_after=len(reply.body) // 2 if raw else 1)


def store_altered(change):
    """`change(asset)` spoils an upload, and the answer is truthful about it."""

    def action(server, request):
        with server.lock:
            reply = server.serve(request)
            if reply.status != 201:
                return reply
            uploaded = reply.body["id"]
            for release in server.releases:
                for asset in release.assets:
                    if asset.id == uploaded:
                        change(asset)
                        return Reply(201, server.asset_json(release, asset))
        raise AssertionError("the upload was not stored")

    return action


def cut_short(asset):
    asset.data = asset.data[: len(asset.data) // 2]


def flip_a_bit(asset):
    middle = len(asset.data) // 2
    asset.data = asset.data[:middle] + bytes([asset.data[middle] ^ 1]) + asset.data[middle + 1 :]


def unanswered(action):
    """The action takes effect, and the client never hears of it."""

    def silent(server, request):
        action(server, request)
        return Reply(0)

    return silent


def before(event):
    """Calls `event()`, such as another writer's change or a kill, and then serves the request."""

    def action(server, request):
        request.read()
        event()
        return server.serve(request)

    return action


def after(event):
    """Serves the request, and calls `event()` before the answer leaves."""

    def action(server, request):
        reply = server.serve(request)
        event()
        return reply

    return action
