"""Packs on their way to and from the cache release, with no build around them."""

import hashlib
import io
import json
import random
import tarfile

import pytest
from support import github_faults

TAG = "kernel-cache"
GROUP = "a" * 32


def pack(members, **header):
    """A member is a kernel's unit, or a file's name if it has a dot."""
    names = [name if "." in name else f"{name:0<44}.o" for name in members]
    count = sum(name.endswith(".o") for name in names)
    files = {"pack.json": json.dumps({"group": GROUP, "entries": count, **header})}
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as tar:
        for name, text in {**files, **dict.fromkeys(names, "code")}.items():
            info = tarfile.TarInfo(name)
            info.size = len(text)
            tar.addfile(info, io.BytesIO(text.encode()))
    return f"{count}.{hashlib.sha256(data.getvalue()).hexdigest()[:32]}.fawpack", data.getvalue()


def kernels_in(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        return "".join(name[0] for name in tar.getnames() if name.endswith(".o"))


def stored(github):
    return sorted(map(kernels_in, github.files(TAG).values()))


def fetched(result):
    return "".join(sorted(name.split("/")[1][0] for name in result.json()["fetched"]))


@pytest.fixture
def put(github):
    release = github.add_release(TAG)

    def add(members, group="g", has_digest=True, **header):
        name, data = pack(members, **header)
        return release.add_asset(f"{group}.{name}", data, has_digest=has_digest)

    return add


@pytest.fixture
def start(program, github):
    """Starts a run on a fresh machine, which compiles these packs."""

    def run(*packs, former=(), env=None, repository=github.repository, local=()):
        probe = program("packs_probe")
        for number, members in enumerate(packs):
            (probe.cwd / f"{number}.fawpack").write_bytes(pack(members)[1])
        for group, members in local:
            name, data = pack(members)
            (probe.cache / "fawheel/packs/cache").mkdir(parents=True, exist_ok=True)
            (probe.cache / f"fawheel/packs/cache/{group}.{name}").write_bytes(data)
        return probe.start(repository, TAG, ".", "g", *former, env={**github.env, **(env or {})})

    return run


def test_each_pack_is_tried_and_each_failure_named(github, put, start):
    for skip in (0, 3):
        github.inject("upload", github_faults.status(422, "No room"), skip=skip)
    result = start(*"abcdefghi").finish()
    assert result.returncode == 1
    lacking = set("abcdefghi") - set(stored(github))
    assert len(lacking) == 2
    assert f"2 packs did not reach the release {TAG}" in result.stderr
    assert all(f"g.{pack(kernel)[0]}: " in result.stderr for kernel in lacking)
    assert result.stderr.count("No room") == 2


def test_only_what_newer_packs_cover_is_deleted(github, put, start):
    for members in ("ab", "ax", "c", "bc"):
        put(members)
    put("c", group="other")
    put(["d", "d.inputs"])
    result = start("ade").finish()
    assert "deleted 2 packs" in result.stderr
    assert stored(github) == ["ade", "ax", "bc", "c", "d"]


def test_a_pruned_pack_is_not_sent_again(github, put, start):
    put("ab")
    assert start("b", local=[("g", "a")]).finish().returncode == 0
    assert github.changes() == []


@pytest.mark.parametrize("has_digest", [True, False])
def test_a_damaged_pack_covers_nothing_and_is_mended(github, put, start, has_digest):
    put("a")
    damaged = put("ab", has_digest=has_digest)
    name, whole, damaged.data = damaged.name, damaged.data, damaged.data[:-1]
    github.inject("upload", github_faults.status(422), times=github_faults.ALWAYS)
    start(local=[("g", "ab")]).finish()
    assert stored(github) == ["a", "ab"]
    github.clear_faults()
    start(local=[("g", "ab")]).finish()
    assert github.files(TAG)[name] == whole


def test_a_reader_takes_the_pack_that_replaced_one(github, put, start):
    old = put("a")

    def prune():
        put("ab")
        github.release(TAG).assets.remove(old)

    github.inject("get_asset", github_faults.before(prune))
    result = start().finish()
    assert fetched(result) == "ab"
    assert "warning" not in result.stderr


def test_packs_under_a_former_name_are_found_and_moved(github, put, start):
    put("a", group="old")
    put("z", group="other")
    assert fetched(start(former=["old"], local=[("old", "b")]).finish()) == "ab"
    assert sorted(name.split(".")[0] for name in github.files(TAG)) == ["g", "g", "other"]
    assert fetched(start().finish()) == "ab"


@pytest.mark.parametrize("seed", range(3))
def test_runs_at_once_never_lose_a_kernel(github, put, start, seed):
    chance = random.Random(seed)

    def some():
        return "".join(sorted(chance.sample("abcdefgh", chance.randint(1, 4))))

    before = {some() for _ in range(12)}
    for members in sorted(before):
        put(members)
    had, gaps = set("".join(before)), []

    def look():
        with github.lock:
            whole = [one.data for one in github.release(TAG).assets if one.state == "uploaded"]
        gaps.extend(had - set("".join(map(kernels_in, whole))))

    github.inject("delete_asset", github_faults.after(look), times=github_faults.ALWAYS)
    compiled = [some() + new for new in "wxyz"]
    for result in [run.finish() for run in [start(members) for members in compiled]]:
        assert result.returncode == 0, result.stderr
        assert had <= set(fetched(result))
    assert github.seen("delete_asset")
    assert not gaps
    assert set(fetched(start().finish())) == had.union(*compiled)


UNITS = {GROUP: {"64/bf16": ["a"], "128/bf16": ["b", "c"], "128/fp16": ["d"], "": ["e"]}}


@pytest.mark.parametrize(
    ("members", "listed", "head_dim", "missing"),
    [
        ("ae", True, 64, 0),
        ("ade", True, 128, 2),
        ("bc", True, 128, 1),
        (["b", "e", f"{'c':0<44}.checked"], True, 128, 1),
        ("abce", True, None, 1),
        ("abc", False, None, 0),
        ("ab", False, None, -1),
        ("ab", False, 128, -1),
    ],
)
def test_only_the_kernels_asked_for_count(put, start, members, listed, head_dim, missing):
    units = {key: [f"{unit:0<12}" for unit in some] for key, some in UNITS[GROUP].items()}
    put(members, **({"units": {GROUP: units}} if listed else {}))
    assert start(env={"HEAD_DIM": head_dim}).finish().json()["missing"] == missing


def test_pruning_on_gitea(gitea, start):
    repository = gitea.make_repository()
    for members in ("a", "ab"):
        assert start(members, env=gitea.env, repository=repository).finish().returncode == 0
    assert fetched(start(env=gitea.env, repository=repository).finish()) == "ab"
    (release,) = gitea.api(f"/repos/{repository}/releases")
    assert [asset["name"] for asset in release["assets"]] == [f"g.{pack('ab')[0]}"]
