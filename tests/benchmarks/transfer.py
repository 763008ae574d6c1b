"""Usage: transfer.py FAWHEEL IMAGE CACHE RESULTS

Builds the sample project with a gigabyte of random bytes in its extension, and uploads the wheel
and its twin to the tests' GitHub server. Containers are no children of fawheel, so the meter
sees fawheel alone.
"""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support.github_server import GitHubServer
from support.program import Program
from support.sample import ONE_KERNEL, Sample

WRITE_BALLAST = """
with open("/tmp/ballast", "wb") as ballast:
    for _ in range(1000):
        ballast.write(os.urandom(1_000_000))
"""
LINK_BALLAST = r'asm(".pushsection .ballast, \"a\"\n.incbin \"/tmp/ballast\"\n.popsection");'


def main():
    binary, image, cache, results = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(GitHubServer()) as github:
        fawheel = Program(binary, Path(scratch), github.api_url)
        sample = Sample(fawheel, image, cache)
        sample.edit("setup.py", "\nsetup(", f"{WRITE_BALLAST}\nsetup(")
        sample.files["csrc/flash_attn/flash_api.cpp"] += LINK_BALLAST
        arguments = sample.arguments(*ONE_KERNEL, "--repo", github.repository, "--tag", "v1")
        meter = [sys.executable, Path(__file__).with_name("meter.py"), f"{results}/run"]
        env = {name: str(value) for name, value in {**fawheel.env, **github.env}.items()}
        subprocess.run([*meter, binary, *arguments], cwd=fawheel.cwd, env=env, check=True)
        uploaded = [len(data) for name, data in github.files("v1").items() if name.endswith(".whl")]
        assert len(uploaded) == 2 and min(uploaded) > 10**9, uploaded
        for record in sample.dist.glob("*.json"):
            shutil.copy(record, results)


if __name__ == "__main__":
    main()
