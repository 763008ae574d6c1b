"""Usage: engines.py FAWHEEL RESULTS

Builds the sample project, with many more kernels, from an empty cache: on one private Docker daemon
that has one core, and then on two.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import offline_image
from support.engines import PrivateDocker
from support.program import Program
from support.sample import KERNELS, Sample, compiled

MORE_KERNELS = 285


def add_kernels(sample):
    for size in range(1000, 1000 + MORE_KERNELS):
        sample.files[f"{KERNELS}flash_fwd_hdim{size}_fp16_sm80.cu"] = (
            '#include "launch.h"\n'
            f"int launch_{size}(Params &params) {{ return launch<{size}>(params); }}\n"
        )


def main():
    binary, results = sys.argv[1], Path(sys.argv[2])
    results.mkdir(parents=True, exist_ok=True)
    image = offline_image.make("fawheel-builder:debian12")
    with contextlib.ExitStack() as stack:
        daemons = [stack.enter_context(contextlib.closing(PrivateDocker())) for _ in range(2)]
        for cpu, daemon in enumerate(daemons):
            daemon.start(cpu=cpu)
            with subprocess.Popen(["docker", "save", image], stdout=subprocess.PIPE) as saved:
                subprocess.run(
                    ["docker", "-H", daemon.address, "load"], stdin=saved.stdout, check=True
                )
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sample = Sample(Program(binary, folder, ""), image, None)
        add_kernels(sample)
        for count in (1, 2):
            engines = [f"--engine={daemon.address}" for daemon in daemons[:count]]
            options = ["--json", "--force", "--network=none", "--cache", f"cold-{count}", *engines]
            started = time.monotonic()
            run = sample.run(*options, timeout=3600).json()
            result = {
                "seconds": time.monotonic() - started,
                "kernels": sum(len(compiled(one)) for one in run["shards"] + run["jobs"]),
                "wheels": run["jobs"][0]["record"]["wheels"],
            }
            (results / f"{count}.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main()
