"""`pages --branch`."""

import pytest
from support import listings
from support.git_server import Repository, git
from support.listings import EVERY_KIND
from support.wheels import make_wheel

README = "mine\n<!-- fawheel:start -->\n<!-- fawheel:end -->\n"


@pytest.fixture
def remote(tmp_path):
    return Repository(tmp_path / "remote.git")


@pytest.fixture
def push(fawheel, remote):
    def run(listing, *arguments, code=0):
        assets = listings.save(listing, fawheel.cwd / "assets.json")
        command = ("pages", "--json", "--assets", assets, "--remote", remote.path, *arguments)
        return fawheel(*command, code=code).json()

    return run


def files(repository, branch):
    return repository.git("ls-tree", "-r", "--name-only", branch).splitlines()


def test_a_commit_only_when_something_changed(push, remote):
    commit = push(EVERY_KIND, "--branch", "gh-pages")["commit"]
    assert remote.git("rev-list", "gh-pages") == commit
    assert push(EVERY_KIND, "--branch", "gh-pages")["commit"] is None
    push(EVERY_KIND[:1], "--branch", "gh-pages")
    assert remote.git("rev-parse", "gh-pages^") == commit
    assert "notes/v0.10.md" in set(files(remote, commit)) - set(files(remote, "gh-pages"))
    remote.git("fsck", "--strict")


def test_a_folder_and_a_readme_beside_other_files(push, remote):
    remote.commit({"README.md": README, "doc/own.md": "own"})
    push(EVERY_KIND, "--branch", "main", "--folder", "./doc/", "--readme", "README.md")
    assert {"doc/own.md", "doc/packages.md"} < set(files(remote, "main"))
    assert "mine\n<!-- fawheel:start -->\n| Platform" in remote.git("show", "main:README.md")


@pytest.mark.parametrize(
    "arguments", [("--branch", "a..b"), ("--branch", "a", "--folder", "../x"), ("--out", "x")]
)
def test_wrong_usage(push, remote, arguments):
    push(EVERY_KIND, *arguments, code=2)
    assert not remote.git("for-each-ref")


def test_racing_writers_and_a_read_only_token_on_gitea(fawheel, gitea, tmp_path):
    repository = gitea.make_repository(True)
    fawheel.env.update(gitea.env)
    fawheel("upload", "--repo", repository, "--tag", "v1", make_wheel(tmp_path), code=0)
    command = ("pages", "--repo", repository, "--branch", "gh-pages", "--folder")
    writers = [fawheel.start(*command, n, env={"XDG_CACHE_HOME": tmp_path / n}) for n in "abc"]
    for writer in writers:
        result = writer.finish()
        assert result.returncode == 0, result.stderr
    token = gitea.env["GH_TOKEN"]
    address = gitea.url.replace("//", f"//x:{token}@") + f"/{repository}.git"
    git("clone", "--quiet", "--branch", "gh-pages", address, tmp_path / "clone")
    assert len(list(tmp_path.glob("clone/*/index.html"))) == 3

    reader = gitea.make_token("read:repository")
    result = fawheel(*command, "d", env={"GH_TOKEN": reader}, code=1)
    assert "may write" in result.stderr and reader not in result.stderr
    stored = (path.read_bytes() for path in tmp_path.glob("[abc]/**/*") if path.is_file())
    assert not any(token.encode() in content for content in stored)
