"""`fawheel release`."""

import json

import pytest
from support import github_faults
from support.wheels import make_wheel

CELL = {"flash-attn": "2.8.3", "torch": ["2.9.1", "2.10.0"], "rocm": "7.2", "python": "3.12"}


@pytest.fixture
def release(fawheel, github):
    github.role = "app"
    (fawheel.cwd / "m.json").write_text(json.dumps({**CELL, "rocm-backend": "triton"}))

    def run(*arguments, code=0):
        command = ("release", "--json", "--repo", github.repository, "--tag=v1", *arguments)
        return fawheel(*command, env=github.env, code=code).json()

    return run


@pytest.mark.parametrize(
    ("earlier", "arguments", "status"),
    [
        (None, (), "failed"),
        ({"immutable": True}, (), "failed"),
        ({"draft": True}, (), "failed"),
        ({}, (), "published"),
        ({"immutable": True}, ("--partial",), "published"),
        ({"immutable": True}, ("--skip=*torch2.10*",), "published"),
    ],
)
def test_missing_wheels_hold_back_what_may_become_immutable(
    release, upload, wheel, github, earlier, arguments, status
):
    if earlier is not None:
        github.add_release("v0", **earlier)
    upload("--draft", wheel)
    result = release("--matrix=m.json", *arguments, code=int(status == "failed"))
    assert result["status"] == status
    assert len(result["missing"]) == ("--skip=*torch2.10*" not in arguments)
    assert github.release("v1").draft == (status == "failed")


def test_each_step_can_be_repeated(release, upload, github, tmp_path):
    github.immutable_releases = True
    assert "no wheel" in release(code=1)["error"]["message"]
    assert [release("--draft")["status"] for _ in "12"] == ["drafted", "unchanged"]
    assert "no wheel" in release("--matrix=m.json", "--partial", code=1)["error"]["message"]
    upload(make_wheel(tmp_path))
    github.inject("update_release", github_faults.lose_answer)
    assert [release()["status"] for _ in "12"] == ["published", "unchanged"]
    assert github.release("v1").immutable and "/download/v1/" in github.release("v1").body
    assert "immutable" in release("--draft", code=1)["error"]["message"]


@pytest.mark.parametrize(
    "arguments", [("--partial",), ("--only=x",), ("--draft", "--matrix=m.json")]
)
def test_wrong_usage_asks_the_server_nothing(release, github, arguments):
    release(*arguments, code=2)
    assert not github.requests


def test_a_draft_is_published_on_gitea(fawheel, gitea, wheel):
    where = ("--repo", gitea.make_repository(), "--tag=v1")
    fawheel.env.update(gitea.env)
    fawheel("release", *where, "--draft", code=0)
    fawheel("upload", *where, wheel, code=0)
    assert "Wheels: 0." in fawheel("pages", *where[:2], "--out=site", code=0).stdout
    assert fawheel("release", *where, code=0).stdout == "The release v1 is published.\n"
    assert "Wheels: 1." in fawheel("pages", *where[:2], "--out=site", code=0).stdout
