"""Several engines in one run."""

import os
import re
import tempfile

import pytest
from support.engines import running_engine, wait_until
from support.relay import relay_unix
from support.sample import ONE_KERNEL, compiled

FAKE_SSH = """#!/bin/sh
echo "$@" >>"$0.log"
while [ "$1" != docker ]; do shift; done
exec "$@"
"""


def engines(*addresses):
    return [f"--engine={address}" for address in addresses]


def test_a_cold_group_is_sharded_and_gives_the_same_bytes(sample, new_engine):
    one, other = new_engine(), new_engine()
    run = sample.run("--json", "--torch", "2.11.0,2.12.1", *engines(one, other)).json()
    assert {shard["engine"] for shard in run["shards"]} == {one, other}
    names = [name for shard in run["shards"] for name in compiled(shard)]
    assert len(names) == len(set(names)) == 3
    first, second = run["jobs"]
    assert (len(compiled(first)), len(compiled(second))) == (0, 1)
    assert first["engine"] != second["engine"]

    alone = sample.job("--force", "--no-cache")
    assert alone["record"]["wheels"] == first["record"]["wheels"]

    def packs():
        return sample.fawheel("cache", "size", "--json", "--cache", sample.cache).json()[
            "pack_bytes"
        ]

    assert packs() > 0
    sample.fawheel("cache", "clean", "--cache", sample.cache, code=0)
    assert packs() == 0


@pytest.mark.real
def test_a_lost_engines_work_goes_to_the_other(sample, new_engine):
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        relay = relay_unix(f"{folder}/api", running_engine().address.removeprefix("unix://"))
        stays, goes = new_engine(), new_engine(f"unix://{folder}/api")
        running = sample.fawheel.start(*sample.arguments("--json", *engines(stays, goes)))
        logs = sample.dist / "logs"
        wait_until(
            lambda: sum(bool(log.stat().st_size) for log in logs.glob("*")) == 2, "both work"
        )
        relay.close()
        result = running.finish(timeout=600)
    assert result.returncode == 0, result.stderr
    assert "takes no more work" in result.stderr
    run = result.json()
    assert [one["engine"] for one in run["shards"] + run["jobs"]] == [stays] * 3
    assert run["jobs"][0]["status"] == "built"


def test_ssh_reaches_an_engine_and_an_absent_one_is_left_out(sample, tmp_path):
    (tmp_path / "ssh").write_text(FAKE_SSH)
    (tmp_path / "ssh").chmod(0o755)
    addresses = engines("ssh://me@builder.invalid:2222", f"unix://{tmp_path}/none")
    path = f"{tmp_path}:{os.environ['PATH']}"
    result = sample.run(*ONE_KERNEL, *addresses, env={"PATH": path})
    assert "none is left out" in result.stderr
    assert len(list(sample.dist.glob("*.whl"))) == 2
    asked = (tmp_path / "ssh.log").read_text().splitlines()[0]
    assert asked.endswith("-- ssh://me@builder.invalid:2222 docker system dial-stdio")


@pytest.mark.real
def test_only_the_kernels_asked_for_make_a_cache_warm(sample, new_engine):
    both = engines(new_engine(), new_engine())
    sample.run("--shard=1/1", *ONE_KERNEL, *both)
    assert sample.run("--json", *ONE_KERNEL, *both).json()["shards"] == []
    run = sample.run("--json", "--head-dims", "128", *both).json()
    assert [len(compiled(one)) for one in run["shards"] + run["jobs"]] == [1, 1, 0]


def test_containers_run_one_at_a_time_on_request(sample):
    sample.files["setup.py"] = "raise SystemExit(1)"
    result = sample.run("--torch", "2.11.0,2.12.1", "--containers=1", "--progress=plain", code=1)
    events = re.findall(r"linux_x86_64: (start|failed)", result.stderr)
    assert events == ["start", "failed"] * 2
