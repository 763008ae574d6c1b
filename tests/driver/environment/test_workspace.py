"""The work folder."""

import os
import subprocess
from pathlib import Path

from driver.environment.workspace import work_folder


def test_a_killed_run_leaves_no_compiler_behind_for_the_next(tmp_path):
    def start(folder):
        return subprocess.Popen(["sleep", "60"], env={**os.environ, "TMPDIR": str(folder)})

    with start(tmp_path / "work/obj/unit") as compiler, start(tmp_path / "workshop") as other:
        while b"TMPDIR" not in Path(f"/proc/{compiler.pid}/environ").read_bytes():
            assert compiler.poll() is None
        with work_folder(tmp_path):
            assert compiler.wait() == -9
        assert other.poll() is None
        other.kill()
