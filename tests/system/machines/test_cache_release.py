"""--cache-release and --time-budget: kernels that outlive their machine."""

import math
import shutil

import pytest
from support.github_server import refusal
from support.sample import ONE_KERNEL, compiled, docker

CACHE = "kernel-cache"


def on_a_fresh_machine(sample, github, cache, *arguments, code=0):
    shutil.rmtree(sample.fawheel.cache / "fawheel", ignore_errors=True)
    shutil.rmtree(sample.dist, ignore_errors=True)
    options = ("--json", "--cache", cache, "--repo", github.repository, "--cache-release", CACHE)
    return sample.run(*options, *arguments, env=github.env, code=code)


@pytest.mark.real
def test_a_damaged_pack_is_compiled_again_and_mended(sample, github, new_cache):
    github.immutable_releases = True
    (first,) = on_a_fresh_machine(sample, github, new_cache(), *ONE_KERNEL).json()["jobs"]
    (pack,) = (one for one in github.release(CACHE).assets if "-steps-" not in one.name)
    assert github.releases[0].draft
    name, whole, pack.data = pack.name, pack.data, pack.data[:-100]
    github.releases[0].add_asset(f"another.1.{'0' * 32}.fawpack", b"not needed")

    result = on_a_fresh_machine(sample, github, new_cache(), *ONE_KERNEL)
    assert "differ from the digest in its name" in result.stderr
    assert "another" not in result.stderr
    (second,) = result.json()["jobs"]
    assert len(compiled(second)) == 1
    assert second["record"]["wheels"] == first["record"]["wheels"]
    assert github.files(CACHE)[name] == whole


def test_steps_serve_a_further_target_and_stay_away_from_a_warm_build(sample, github, new_cache):
    cache = new_cache()

    def build(*arguments):
        forget = ("run", "--rm", f"--volume=fawheel-cache-{cache}:/c", sample.image)
        docker(*forget, "rm", "-rf", "/c/v1/kernels")
        (job,) = on_a_fresh_machine(sample, github, cache, *ONE_KERNEL, *arguments).json()["jobs"]
        fetched = [path.name for path in sample.fawheel.cache.rglob("*-steps-*")]
        return job["record"]["kernels"]["steps"].get("cicc"), fetched

    build()
    assert build() == (None, [])
    assert build("--archs", "90,100")[0] == {"run": 1, "reused": 1}


def test_the_time_budget_saves_what_is_finished(sample, github, new_cache):
    """The kernel is in the engine's cache when the time runs out, and nowhere else."""
    sample.files["setup.py"] += (
        "import os, time; time.sleep(600 * os.path.exists('/var/cache/fawheel/stall'))\n"
    )
    github.add_release("v1")  # It shows that releases are not immutable, so no draft is made.
    sample.run("--shard=1/1", *ONE_KERNEL)
    sample.in_cache("touch stall")
    result = on_a_fresh_machine(
        sample, github, sample.cache, *ONE_KERNEL, "--time-budget=5s", code=1
    )
    assert "the time budget ran out" in result.stderr
    assert result.json()["jobs"][0]["status"] in ("stopped", "not_started")

    github.role = "read"
    result = on_a_fresh_machine(sample, github, new_cache(), *ONE_KERNEL)
    assert "read, but not written" in result.stderr
    assert compiled(result.json()["jobs"][0]) == {}


def test_a_shard_fails_if_its_pack_does_not_arrive(sample, github, new_cache):
    github.inject("upload", lambda *_: refusal(422, "No room"), times=math.inf)
    result = on_a_fresh_machine(sample, github, new_cache(), *ONE_KERNEL, "--shard=1/1", code=1)
    assert "did not reach the release kernel-cache" in result.stderr
