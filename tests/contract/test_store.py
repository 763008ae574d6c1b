"""What every back end of include/fawheel/store/store.h must do."""

import hashlib

import pytest

REPOSITORIES = ["github", pytest.param("gitea", marks=pytest.mark.slow)]
with_releases = pytest.mark.parametrize("store", REPOSITORIES, indirect=True)


@pytest.fixture(params=[*REPOSITORIES, "folder", pytest.param("bucket", marks=pytest.mark.slow)])
def store(request, program):
    """`store("put", path)` gives the result of that call for the release v1."""
    server = request.getfixturevalue(request.param)
    if request.param in ("folder", "bucket"):
        address, usual = server.address, {**server.env, "OBJECTS": 1}
    else:
        address = server.make_repository() if request.param == "gitea" else server.repository
        usual = server.env
    probe = program("store_probe")

    def call(*words, code=0, **env):
        result = probe(address, "v1", *words, env={**usual, **env}, code=code)
        return result.stderr if code else result.json()

    call.start = lambda *words: probe.start(address, "v1", *words, env=usual)
    return call


@pytest.fixture
def file(tmp_path):
    def write(content, name="a.bin"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


def digests(content):
    """What `get` says came, and what it wrote."""
    return [hashlib.sha256(content).hexdigest()] * 2


def test_the_first_put_makes_the_release_and_a_second_is_skipped(store, file):
    content = bytes(range(256)) * 999
    assert not store("list")["exists"]
    assert store("put", file(content)) == [["uploaded", len(content)]]
    assert store("put", file(content)) == [["skipped", 0]]
    assert store("list")["assets"]["a.bin"]["size"] == len(content)
    assert store("get", "a.bin") == digests(content)


def test_other_bytes_replace_a_file_only_on_request_and_get_a_later_serial(store, file):
    store("put", file(b"old"))
    before = store("list")["assets"]["a.bin"]["serial"]
    assert "other bytes" in store("put", file(b"new"))[0][0]
    assert store("get", "a.bin") == digests(b"old")
    assert store("put", file(b"new"), CLOBBER=1)[0][0] == "replaced"
    assert store("get", "a.bin") == digests(b"new")
    ((name, asset),) = store("list")["assets"].items()
    assert name == "a.bin" and asset["serial"] > before


def test_threads_share_a_writer(store, file):
    paths = [file(b"%d" % number, f"{number}.bin") for number in range(4)]
    outcomes = sorted(outcome for outcome, _ in store("put", *paths, *paths))
    assert outcomes == ["skipped"] * 4 + ["uploaded"] * 4


def test_a_deleted_file_is_gone_and_the_others_stay(store, file):
    store("put", file(b"a"), file(b"b", "b.bin"))
    store("delete", "a.bin")
    assert list(store("list")["assets"]) == ["b.bin"]


def test_a_sidecar_follows_its_bytes(store, file):
    store("put", file(b"old"), SIDECAR="first")
    store("put", file(b"old"))
    assert store("sidecar", "a.bin") == "first"
    assert store("put", file(b"old"), SIDECAR="second")[0][0] == "skipped"
    store("put", file(b"new"), SIDECAR="refused")
    assert store("sidecar", "a.bin") == "second"
    store("put", file(b"new"), CLOBBER=1)
    assert store("sidecar", "a.bin") is None
    store("put", file(b"new"), SIDECAR="third")
    store("delete", "a.bin")
    assert store("list")["assets"] == {}


def test_of_writers_with_other_bytes_under_one_name_only_one_succeeds(store, tmp_path):
    contents = [b"a", b"b", b"c"]
    store("put", __file__)
    for content in contents:
        (tmp_path / content.decode()).mkdir()
        (tmp_path / content.decode() / "a.bin").write_bytes(content)
    processes = [store.start("put", tmp_path / one.decode() / "a.bin") for one in contents]
    outcomes = [process.finish().json()[0][0] for process in processes]
    (winner,) = (one for one, outcome in zip(contents, outcomes) if "other bytes" not in outcome)
    assert store("get", "a.bin") == digests(winner)


@with_releases
def test_writers_that_update_a_file_together_lose_nothing(store):
    store("create")
    for process in [store.start("update", "shared.txt", line) for line in "abc"]:
        result = process.finish()
        assert result.returncode == 0, result.stderr
    assert store("shared", "shared.txt") == ["a\nb\nc\n"]
    assert list(store("list")["assets"]) == ["shared.txt"]


@with_releases
def test_an_update_makes_no_release(store):
    store("update", "shared.txt", "a")
    assert not store("list")["exists"]


@with_releases
def test_a_draft_is_published_once(store, file):
    assert "has no release v1" in store("publish", code=1)
    store("put", file(b"a"), DRAFT=1)
    assert store("list")["draft"]
    assert (store("publish"), store("publish"), store("list")["draft"]) == (True, False, False)
    assert store("get", "a.bin") == digests(b"a")


@with_releases
def test_a_wrong_token_is_found_before_any_put_and_not_shown(store, file):
    assert "wrong-token" not in store("put", file(b"a"), code=3, GH_TOKEN="wrong-token")
    assert not store("list")["exists"]
