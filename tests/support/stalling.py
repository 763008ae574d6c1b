"""Builds that stand still at a known point."""

import time

from support.sample import BACKWARD_128, docker

STALLED = ("--env", "FLASH_ATTN_SAMPLE_STALL=1")


def add_gate(sample):
    """With STALLED, the backward kernel's compiler waits for ever. No key changes."""
    sample.files[BACKWARD_128] += '#include "/tmp/gate"\n'
    sample.files["setup.py"] = (
        "import os\n"
        "if os.getenv('FLASH_ATTN_SAMPLE_STALL'): os.mkfifo('/tmp/gate')\n"
        "else: os.symlink(os.devnull, '/tmp/gate')\n" + sample.files["setup.py"]
    )


def start_until(sample, line, *arguments, **options):
    """Starts a stalled build, and gives it and its container once its log has `line`."""
    for old in sample.dist.glob("logs/*"):
        old.unlink()
    process = sample.fawheel.start(*sample.arguments(*STALLED, *arguments), **options)
    deadline = time.monotonic() + 600
    while not any(line(log.read_text()) for log in sample.dist.glob("logs/*")):
        assert process.poll() is None, process.finish()
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return process, containers_of(process)


def containers_of(process):
    return docker("ps", "-aq", "--filter", f"label=fawheel.owner.pid={process.pid}").split()
