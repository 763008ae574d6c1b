"""Addresses, tokens, and what is found before the first byte is uploaded."""

import contextlib

import pytest
from support import github_faults as faults
from support.github_server import GitHubServer, Reply
from support.wheels import contents, make_wheels


@pytest.fixture
def stranger():
    with contextlib.closing(GitHubServer()) as server:
        yield server


@pytest.mark.parametrize("token", [None, "", " \n"])
def test_a_missing_token_costs_no_request(upload, github, wheel, token):
    result = upload("--json", wheel, env={"GH_TOKEN": token}, code=4)
    assert "set GH_TOKEN" in result.stderr
    assert result.json()["wheels"][0]["status"] == "not_tried"
    assert not github.requests


@pytest.mark.parametrize("variable", ["GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN"])
def test_gh_token_comes_first(upload, github, wheel, variable):
    result = upload(wheel, env={"GH_TOKEN": "stale", variable: github.token}, code=4)
    assert "GH_TOKEN was refused (HTTP 401, Bad credentials)" in result.stderr
    assert len(github.requests) == 1
    upload(wheel, env={"GH_TOKEN": None, variable: github.token})


@pytest.mark.parametrize("form", ["{}\n", " {}\r\n", "\ufeff{}"])
def test_a_token_as_a_file_gave_it_works(upload, github, wheel, form):
    env = {"GH_TOKEN": form.format(github.token), "GITHUB_API_URL": github.api_url + "/\n"}
    assert upload.statuses(wheel, env=env) == ["uploaded"]


@pytest.mark.parametrize("form", ["{}\r\nX-Other: 1", "Bearer {}", "{}\x1b[0m", "{}\u200b"])
def test_a_token_with_stray_characters_is_refused(upload, github, wheel, form):
    result = upload(wheel, env={"GH_TOKEN": form.format(github.token)}, code=2)
    assert "GH_TOKEN holds" in result.stderr
    assert not github.requests


def test_a_token_that_the_server_echoes_is_not_shown(upload, github, wheel):
    github.inject("*", faults.status(401, f"no such token: {github.token}"))
    assert "no such token: ***" in upload(wheel, code=4).stderr


@pytest.mark.parametrize(
    "name", ["wheels", "a/b/c", "../x", "a/..", "a/b?c", "a/b.git", "https://github.com/a/b"]
)
def test_a_malformed_repository_is_refused(fawheel, wheel, name):
    assert "OWNER/NAME" in fawheel("upload", "--repo", name, "--tag", "v1", wheel, code=2).stderr


def test_actions_names_the_repository(fawheel, github, wheel):
    env = {**github.env, "GITHUB_REPOSITORY": github.repository}
    fawheel("upload", "--tag", "v1", wheel, env=env, code=0)
    assert github.files("v1") == contents(wheel)


@pytest.mark.parametrize("url", ["127.0.0.1/api/v3", "http://me:hunter2@127.0.0.1", "http://"])
def test_a_malformed_address_is_refused(upload, wheel, url):
    result = upload(wheel, env={"GITHUB_API_URL": url}, code=2)
    assert "GITHUB_API_URL" in result.stderr and "hunter2" not in result.stderr


def test_an_unreachable_api_is_given_up_early(upload, wheel, closed_url):
    assert "after 3 tries" in upload(wheel, env={"GITHUB_API_URL": closed_url}, code=4).stderr


def test_a_web_page_in_place_of_the_api(upload, github, wheel):
    github.inject("*", lambda *_: Reply(200, b"<html>Sign in</html>"))
    assert "/api/v3" in upload(wheel, code=4).stderr


def test_an_unknown_repository(fawheel, github, wheel):
    result = fawheel("upload", "--repo", "a/b", "--tag", "v1", wheel, env=github.env, code=4)
    assert "no repository a/b" in result.stderr


@pytest.mark.parametrize(
    ("settings", "code", "words"),
    [
        ({"role": "app", "token_may_write": False}, 4, "contents=write"),
        ({"role": "admin", "token_may_write": False}, 4, "contents=write"),
        ({"role": "read"}, 4, "may not write"),
        ({"archived": True}, 1, "archived"),
        ({"role": "admin", "immutable_releases": True}, 1, "--draft"),
    ],
)
def test_obstacles_are_found_first(upload, github, wheel, settings, code, words):
    vars(github).update(settings)
    assert words in upload(wheel, code=code).stderr
    assert not github.changes()


def test_the_token_of_actions_may_write_although_it_has_no_role(upload, github, wheel):
    github.role = "app"
    assert upload.statuses(wheel) == ["uploaded"]


def test_immutability_is_inferred_where_the_setting_is_hidden(upload, github, wheel):
    github.role, github.immutable_releases = "app", True
    github.add_release("v0", immutable=True)
    assert "--draft" in upload(wheel, code=1).stderr
    assert not github.changes()
    assert upload.statuses("--draft", wheel) == ["uploaded"]


def test_an_immutable_release_takes_only_what_it_has(upload, github, tmp_path):
    present, new = make_wheels(tmp_path, 2)
    github.add_release("v1", immutable=True).add_asset(present.name, present.read_bytes())
    assert upload.statuses(present) == ["skipped"]
    for arguments in ([new], ["--clobber", present]):
        assert "new tag with --draft" in upload(*arguments, code=1).stderr
    assert not github.changes()


@pytest.mark.slow
def test_the_limit_of_assets_counts_only_new_names(upload, github, tmp_path):
    wheels = make_wheels(tmp_path, 10)
    release = github.add_release("v1")
    for i in range(995):
        release.add_asset(f"other-{i}.whl", b"x")
    assert "995 assets and needs room for 13 more" in upload(tmp_path, code=1).stderr
    assert not github.changes()
    upload(wheels[0])
    assert upload.statuses(*wheels[:2]) == ["skipped", "uploaded"]


def test_the_uploads_host_of_the_api_gets_the_token(upload, github, wheel):
    """libcurl itself resolves every name under localhost to loopback."""
    port = github.url.rpartition(":")[2]
    github.url = f"http://api.github.localhost:{port}"
    github.uploads_url = f"http://uploads.github.localhost:{port}"
    upload(wheel)
    assert github.seen("upload")[0].headers["Host"] == f"uploads.github.localhost:{port}"


def test_a_foreign_upload_url_is_not_used(upload, github, stranger, wheel):
    github.uploads_url = stranger.url
    assert "must not get the token" in upload(wheel, code=4).stderr
    assert not stranger.requests


def test_a_foreign_next_page_is_not_fetched(upload, github, stranger, wheel):
    link = {"Link": f'<{stranger.api_url}/page2>; rel="next"'}
    github.inject("list_releases", lambda *_: Reply(200, [], link))
    assert "must not get the token" in upload(wheel, code=4).stderr
    assert not stranger.requests


def test_redirects_keep_the_token_only_at_home(upload, github, stranger, wheel):
    def redirect_to(server):
        return lambda _, request: Reply(307, headers={"Location": server.url + request.target})

    github.inject("list_releases", redirect_to(stranger))
    github.inject("upload", redirect_to(github))
    upload(wheel)
    assert github.files("v1") == contents(wheel)
    assert [request.headers["Authorization"] for request in stranger.requests] == [None]
