"""Usage: meter.py NAME COMMAND...

Runs a command. NAME.log gets its output with the time of each line, and NAME.json its times and
how busy the cores that it may use were, moment by moment.
"""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

SAMPLE_SECONDS = 0.5


def busy_seconds(cpus):
    """Since boot, for all processes. Time that a hypervisor took away is not counted."""
    ticks = 0
    for line in Path("/proc/stat").read_text().splitlines():
        name, *fields = line.split()
        if name in {f"cpu{number}" for number in cpus}:
            user, nice, system, _idle, _waiting, irq, softirq = map(int, fields[:7])
            ticks += user + nice + system + irq + softirq
    return ticks / os.sysconf("SC_CLK_TCK")


def measure(name, command, **options):
    cpus = sorted(os.sched_getaffinity(0))
    samples, finished = [], threading.Event()

    def sample():
        samples.append([round(time.time(), 2), busy_seconds(cpus)])

    def keep_sampling():
        while not finished.wait(SAMPLE_SECONDS):
            sample()

    Path(name).parent.mkdir(parents=True, exist_ok=True)
    sample()
    sampler = threading.Thread(target=keep_sampling, daemon=True)
    sampler.start()
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    with child.stdout, open(f"{name}.log", "wb", buffering=0) as log:
        for line in child.stdout:
            log.write(b"%.2f %s" % (time.time(), line))
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    finished.set()
    sampler.join()
    sample()
    if child.returncode:
        tail = Path(f"{name}.log").read_text(errors="replace").splitlines()[-20:]
        sys.exit("\n".join([*tail, f"error: {command[0]} failed; see {name}.log"]))
    return {
        "seconds": round(samples[-1][0] - samples[0][0], 2),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 2),
        "peak_bytes": usage.ru_maxrss * 1024,
        "cpus": cpus,
        "busy": samples,
    }


def save(name, result):
    Path(f"{name}.json").write_text(json.dumps(result) + "\n")


if __name__ == "__main__":
    save(sys.argv[1], measure(sys.argv[1], sys.argv[2:]))
