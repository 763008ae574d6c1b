"""How the run of a bundle ends."""

import os
import shutil
import subprocess

import pytest
from support.sample import docker
from support.vendors import write_triton_torch

RUN = "job/run.sh --cache /var/cache/fawheel --out out"


@pytest.fixture
def bundle(sample):
    """Writes a Triton cell's bundle, and runs a script beside it in a container."""
    write_triton_torch(sample.fawheel.cwd / "rocm")

    def run(script):
        cell = sample.cell("--rocm", "7.2", "--rocm-backend", "triton", "--torch-index", "rocm")
        sample.fawheel("bundle", *cell, "--out", "job", code=0)
        if "SSL_CERT_FILE" in os.environ:
            shutil.copy(os.environ["SSL_CERT_FILE"], sample.fawheel.cwd / "job/ca.pem")
        options = ["--rm", "-i", "--workdir=/here", "--tmpfs=/sys/fs/cgroup"]
        options.append(f"--volume=fawheel-cache-{sample.cache}:/var/cache/fawheel")
        pack = ["tar", "-cC", sample.fawheel.cwd, "job"]
        with subprocess.Popen(pack, stdout=subprocess.PIPE) as tar:
            command = ["sh", "-ec", f"tar -x; {script}"]
            return docker("run", *options, sample.image, *command, stdin=tar.stdout)

    return run


def test_the_record_is_written_with_events_too(bundle):
    output = bundle(f"{RUN} --events >&2; cmp out/result.json out/*.whl.json; ls out")
    wheel = "flash_attn-2.8.3+rocm72torch2.11triton-py3-none-any.whl"
    assert output.split() == [wheel, f"{wheel}.json", "result.json"]


def test_a_signal_is_not_taken_for_lack_of_memory_where_no_counter_can_be_read(sample, bundle):
    rules = "rule wait\n  command = touch /here/started; exec sleep 600\nbuild a.o: wait a.c\n"
    sample.files["build.ninja"] = rules
    sample.files["setup.py"] = "import os; os.system('ninja')"
    output = bundle(f"""
        ls -A /sys/fs/cgroup
        {RUN} --verbose >log 2>&1 &
        while kill -0 $! && ! test -e started; do sleep 0.1; done
        kill $!; wait $! || echo exit code $? >>log
        sed -n '/^. .*setup.py/,$p' log""")
    assert output.splitlines()[-2:] == [
        "stopped by SIGTERM; finished kernels are kept",
        "exit code 143",
    ]
    assert "memory" not in output
