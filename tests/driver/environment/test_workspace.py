"""The work folder."""

import os
import subprocess
from pathlib import Path

import pytest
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


@pytest.mark.skipif(os.geteuid() != 0, reason="mounts a folder")
def test_a_job_in_a_container_with_the_same_path_is_left_running(tmp_path):
    script = f"mount -t tmpfs none {tmp_path} && echo ready && exec cat"
    command = ["unshare", "--mount", "sh", "-c", script]
    env = {"TMPDIR": f"{tmp_path}/work/tmp", "PATH": os.defpath}
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"ready\n"
        with work_folder(tmp_path):
            assert other.communicate(b"alive")[0] == b"alive"
