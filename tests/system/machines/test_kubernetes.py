"""Builds on a real cluster, with only the shipped Role."""

import contextlib
import json
import signal

import pytest
from support.cluster import NAMESPACE, Cluster
from support.engines import wait_until
from support.sample import ONE_KERNEL, compiled
from support.stalling import STALLED

pytestmark = pytest.mark.real

ENGINE = f"--engine=k8s://test/{NAMESPACE}?pods=2&cpus=1&memory=4G&disk=1G"


@pytest.fixture(scope="module")
def started(offline):
    with contextlib.closing(Cluster(offline)) as cluster:
        yield cluster


@pytest.fixture
def cluster(started, fawheel):
    fawheel.env.update(started.env)
    yield started
    wait_until(lambda: not started.names("jobs,pods"), "nothing is left")


def has_logged(sample, text):
    return lambda: any(text in log.read_text() for log in sample.dist.glob("logs/*"))


def test_a_matrix_builds_and_survives_a_deleted_pod(sample, cluster):
    cells = ("--json", "--torch", "2.11.0,2.12.1")
    running = sample.fawheel.start(*sample.arguments(*cells, f"{ENGINE}&user=1000"))
    wait_until(has_logged(sample, "=== compile"), "a pod compiles", seconds=300)
    cluster.kubectl("delete", "pods", "--field-selector=status.phase=Running", "--wait=false")
    result = running.finish(timeout=900)
    assert result.returncode == 0, result.stderr + result.stdout
    assert "is tried again" in result.stderr
    run = result.json()
    assert [len(compiled(job)) for job in run["jobs"]] == [0, 1]
    on_docker = sample.job("--force")
    assert on_docker["record"]["wheels"] == run["jobs"][0]["record"]["wheels"]


def test_a_pod_that_no_node_takes_is_a_clear_error(sample, cluster):
    job = sample.job(*ONE_KERNEL, f"{ENGINE}&node-selector=pool=none&pending=3s", code=1)
    assert "stayed pending for 3s" in job["error"]["message"]
    assert "node affinity/selector" in job["error"]["message"]


def test_a_toleration_and_a_selector_reach_the_scheduler(sample, cluster):
    cluster.kubectl("taint", "node", "localhost", "spot=true:NoSchedule")
    cluster.kubectl("label", "node", "localhost", "pool=build")
    try:
        settings = "&pods=1&node-selector=pool=build&toleration=spot=true:NoSchedule&pending=30s"
        assert sample.job(*ONE_KERNEL, ENGINE + settings)["status"] == "built"
    finally:
        cluster.kubectl("taint", "node", "localhost", "spot-")


def test_a_pod_without_memory_is_a_clear_error(sample, cluster):
    sample.files["setup.py"] = "ballast = b'x' * (1 << 30)"
    job = sample.job(f"{ENGINE}&pods=1&memory=400M", code=1)
    assert "out of memory" in job["error"]["message"]
    assert "memory=" in job["error"]["hint"]


OUT_OF_MEMORY_ONCE = """
import os, subprocess, sys, time
if not os.path.exists('/tmp/fawheel/bundle/packs'):
    subprocess.run([sys.executable, '-c', 'b"x" * (2 << 30)'])
    print('the limit is reached')
    time.sleep(600)
"""


@pytest.mark.parametrize("compilers", [1, 2])
def test_a_pod_that_is_killed_for_memory_keeps_its_kernels(sample, cluster, compilers):
    sample.files["setup.py"] += OUT_OF_MEMORY_ONCE
    engine = f"{ENGINE}&pods=1&memory=1G&user=1000"
    arguments = (*ONE_KERNEL, engine, "--env", f"MAX_JOBS={compilers}")
    running = sample.fawheel.start(*sample.arguments("--json", *arguments))
    wait_until(has_logged(sample, "the limit is reached"), "memory runs out", seconds=300)
    cluster.kill_container("build")
    result = running.finish(timeout=600)
    (job,) = result.json()["jobs"]
    assert ("half as many compilers" in result.stderr) == (compilers == 2)
    if compilers == 1:
        assert "out of memory" in job["error"]["message"]
        job = sample.job(*arguments)
    assert job["status"] == "built", result.stderr
    assert compiled(job) == {}


def test_a_time_limit_keeps_the_pods_kernels(sample, cluster):
    sample.files["setup.py"] += (
        "import os, time; time.sleep(600 * ('FLASH_ATTN_SAMPLE_STALL' in os.environ))\n"
    )
    job = sample.job(*ONE_KERNEL, *STALLED, f"{ENGINE}&pods=1", "--timeout=60s", code=1)
    assert "the time limit" in job["error"]["message"]
    assert len(list(sample.fawheel.cache.rglob("*.1.*.fawpack"))) == 1


def test_what_a_killed_run_left_is_removed(sample, cluster):
    sample.files["setup.py"] = "import time; time.sleep(600)"
    for number in (signal.SIGKILL, signal.SIGINT):
        for log in sample.dist.glob("logs/*"):
            log.unlink()
        running = sample.fawheel.start(*sample.arguments(f"{ENGINE}&pods=1"))
        wait_until(has_logged(sample, "=== compile"), "a pod compiles", seconds=300)
        running.send_signal(number)
        result = running.finish()
    assert result.returncode == 130
    assert "removed 1 Job that an earlier run left" in result.stderr


def test_a_credential_plugin_is_run_and_a_refused_login_explained(sample, cluster, tmp_path):
    user = json.loads(cluster.env["KUBECONFIG"].read_text())
    server, token = user["clusters"][0]["cluster"]["server"], user["users"][0]["user"]["token"]
    version = "client.authentication.k8s.io/v1"
    for offered, code in ((token, 0), ("wrong", 4)):
        answer = json.dumps({"apiVersion": version, "status": {"token": offered}})
        plugin = {
            "apiVersion": version,
            "command": "echo",
            "args": [answer],
            "interactiveMode": "Never",
        }
        env = {"KUBECONFIG": cluster.write_config("plugin", server, {"exec": plugin})}
        result = sample.run(ENGINE, "--dry-run", env=env, code=code)
        assert token not in result.stderr
    assert "401" in result.stderr or "Unauthorized" in result.stderr
