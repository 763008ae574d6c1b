"""`plan --repo` and `verify --repo`."""

import json

import pytest
from support.wheels import make_wheel, make_wheels, pack_wheel

CELLS = ("--flash-attn", "2.8.3", "--torch", "2.9.1", "--cuda", "12.8")
PYTHONS = ("--python", "3.10,3.11,3.12,3.13")


def name(python, platform="linux_x86_64"):
    return f"flash_attn-2.8.3+cu128torch2.9-cp{python}-cp{python}-{platform}.whl"


@pytest.fixture
def plan(fawheel, github):
    command = ("plan", "--repo", github.repository, *CELLS, *PYTHONS)
    return lambda *arguments: fawheel(*command, *arguments, env=github.env, code=0)


@pytest.fixture
def verify(fawheel, github):
    def run(*arguments, code, **env):
        command = ("verify", "--repo", github.repository, *arguments)
        return fawheel(*command, env={**github.env, **env}, code=code)

    return run


def test_plan_leaves_out_what_any_release_has(plan, github):
    github.add_release("v1").add_asset(name(310), b"x")
    github.add_release("v2").add_asset(name(311, "manylinux_2_28_x86_64"), b"x")
    github.add_release("v3", draft=True).add_asset(name(312), b"x")
    github.add_release("v4").add_asset(name(313), b"", state="starter")
    document = plan("--json").json()
    assert [job["wheel"] for job in document["jobs"]] == [name(312), name(313)]
    assert [found["release"] for found in document["published"]] == ["v1", "v2"]
    assert document["cells"] == 2
    assert "3 wheels are published already" in plan("--tag", "v3").stdout
    assert len(plan("--force", "--json").json()["jobs"]) == 4


def test_a_hundred_releases_take_two_requests(plan, github):
    for number in range(100):
        release = github.add_release(f"v{number}")
        for index in range(36):
            release.add_asset(f"flash_attn-1.{number}.{index}-py3-none-any.whl", b"x")
    github.release("v0").add_asset(name(310), b"x")
    assert len(plan("--json").json()["published"]) == 1
    assert len(github.requests) == 2


def test_a_wheel_that_was_built_differently_is_reported(plan, github):
    release = github.add_release("v1")
    release.add_asset(name(310), b"x", has_digest=False)
    record = {"source": {"location": "https://a.example/fork"}, "wheels": [{"name": name(310)}]}
    text = json.dumps({"format": 1, "records": [record]}).encode()
    records = release.add_asset("fawheel-records.json", text)
    result = plan("--json")
    assert "built differently (other source)" in result.stderr
    assert result.json()["published"][0]["difference"] == "source"
    records.data = b"cut sho"
    assert "cannot tell how the wheels in v1 were built" in plan().stderr


def test_verify_finds_the_bad_wheels_of_a_release(verify, fawheel, github, tmp_path):
    good, unlabelled = make_wheels(tmp_path, 2)
    pack_wheel(unlabelled, {"flash_attn/__init__.py": b""}, version="2.8.3")
    release = github.add_release("v1")
    release.add_asset("notes.txt", b"x")
    for wheel in (good, unlabelled):
        release.add_asset(wheel.name, wheel.read_bytes())
    first, second = verify("--tag", "v1", "--json", code=1).json()["wheels"]
    assert first["ok"] and first["path"].startswith(github.url)
    assert "METADATA" in second["problems"][0]
    assert verify("--tag", "v1", "--only", "*n000*", code=0, GH_TOKEN=None).stdout.startswith("ok")
    assert not [path for path in fawheel.cache.rglob("*") if path.is_file()]


def test_verify_says_what_is_not_there(verify, github, tmp_path):
    github.add_release("v1")
    assert "no release v2" in verify("--tag", "v2", code=1).stderr
    assert "no such wheel" in verify("--tag", "v1", "--only", "x*", code=3).stderr
    assert "--tag" in verify(code=2).stderr
    assert "keep one" in verify("--tag", "v1", make_wheel(tmp_path), code=2).stderr
