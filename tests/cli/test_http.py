import hashlib
import os

import pytest
from support.scripted_server import Answer, ScriptedServer


@pytest.fixture
def http(program):
    return program("http_probe")


def redirect(status, location):
    return Answer(b"moved", status, {"Location": location})


def test_a_large_body_is_sent_again_after_a_redirect(http, tmp_path):
    def answer(request):
        return redirect(307, "new") if request.route == "/old" else Answer(request.body, 201)

    content = os.urandom(5_000_000)
    (tmp_path / "file").write_bytes(content)
    with ScriptedServer(answer) as server:
        result = http("POST", f"{server.url}/old", tmp_path / "file", len(content), code=0)
        assert "shrank" in http("PUT", server.url, tmp_path / "file", "6M", code=1).stderr
    assert result.stdout == f"201 {hashlib.sha256(content).hexdigest()}"
    assert server.requests[1].headers["Authorization"] == "token"
    assert server.requests[1].headers["User-Agent"].startswith("fawheel/")


def test_a_token_stays_at_its_origin(http):
    with ScriptedServer(lambda _: Answer()) as other:
        with ScriptedServer(lambda _: redirect(303, other.url)) as server:
            http("POST", server.url, code=0)
        assert server.requests[0].headers["Content-Length"] == "0"
    assert [(seen.command, seen.headers["Authorization"]) for seen in other.requests] == [
        ("GET", None)
    ]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (redirect(302, "again"), "too many redirects"),
        (redirect(302, "file:///dev/null"), "Unsupported protocol"),
        (Answer(b"half", ending="cut"), "remaining"),
        (Answer(b"half", ending="hang"), "no answer for 1 s"),
    ],
)
def test_a_failure_shows_no_credential(http, answer, words):
    env = {"IMPATIENT": 1} if answer.ending == "hang" else {}
    with ScriptedServer(lambda _: answer) as server:
        message = http("GET", f"http://me:secret@{server.host}/?key=secret", env=env, code=1).stderr
    assert (words in message, "secret" in message) == (True, False), message


def test_only_other_machines_are_reached_by_proxy(http):
    with ScriptedServer(lambda _: Answer()) as proxy, ScriptedServer(lambda _: Answer()) as server:
        for url in (server.url, "http://far.invalid/"):
            http("HEAD", url, env={"http_proxy": proxy.url}, code=0)
    assert [seen.path for seen in proxy.requests] == ["http://far.invalid/"]
