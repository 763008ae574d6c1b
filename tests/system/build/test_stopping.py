"""However a build is stopped, its finished kernels are kept and its container goes."""

import shlex
import signal
import subprocess

from support.stalling import STALLED, add_gate, containers_of, start_until


def test_a_stopped_build_resumes_and_leaves_nothing(sample):
    add_gate(sample)
    process, containers = start_until(sample, lambda log: log.count("compiled flash_fwd") == 2)
    assert len(containers) == 1
    process.send_signal(signal.SIGINT)
    result = process.finish()
    assert result.returncode == 130
    assert "stopped" in result.stdout
    assert containers_of(process) == []

    process, containers = start_until(sample, lambda log: "miss flash_bwd" in log)
    process.kill()
    process.finish()

    # No key covers the gate, so its kernel is compiled past the cache.
    kernels = sample.job()["record"]["kernels"]
    assert (kernels["hits"], kernels["misses"]) == (2, {})
    assert list(kernels["uncached"]) == ["flash_bwd_hdim128_bf16_sm80.cu"]
    assert containers and containers_of(process) == []
    assert not list(sample.dist.glob(".*"))


def test_a_time_limit_fails_the_job(sample):
    sample.files["setup.py"] = "import time; time.sleep(600)"
    process = sample.fawheel.start(*sample.arguments("--timeout", "2s"))
    result = process.finish()
    assert result.returncode == 1
    assert "the time limit of 2s ran out" in result.stdout
    assert containers_of(process) == []


def test_fail_fast_stops_the_others(sample):
    add_gate(sample)
    (sample.torches / "torch-2.9.1-py3-none-any.whl").unlink()
    jobs = sample.jobs(*STALLED, "--torch", "2.9.1,2.11.0", "--fail-fast", code=1)
    assert jobs[0]["status"] == "failed"
    assert "has no wheel of torch 2.9.1" in jobs[0]["error"]["message"]
    assert jobs[1]["status"] in ("stopped", "not_started")


def test_a_failed_container_can_be_kept_and_entered(sample):
    sample.files["setup.py"] = "open('evidence', 'w').write('found'); raise SystemExit(3)"
    question = "cat evidence; python -c 'import torch; print(torch.__version__)'; which nvcc"
    # Any next build removes the container, and so may that of a test which runs beside this one.
    for _ in range(10):
        shell = sample.job("--keep-failed", code=1)["error"]["shell"]
        command = f"{shell.replace(' -it ', ' ')} -c {shlex.quote(question)}"
        entered = subprocess.run(command, shell=True, capture_output=True, text=True)
        remove = ["docker", "rm", "--force", "--volumes", shell.split()[2]]
        subprocess.run(remove, capture_output=True)
        if not entered.returncode:
            break
    assert "found2.11.0" in entered.stdout and entered.stdout.endswith("/bin/nvcc\n"), entered
