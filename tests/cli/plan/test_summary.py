"""What `plan` shows to people."""

import fcntl
import json
import os
import struct
import termios

import pytest

PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.9"]


@pytest.fixture
def show(fawheel, section):
    """On a terminal of 60 columns, unless `rows` is None."""
    matrix = section(python=PYTHONS, torch=["2.9.1", "2.10.0"], cuda=["12.8", "13.0"])
    (fawheel.cwd / "matrix.json").write_text(json.dumps(matrix))

    def run(rows, *arguments):
        arguments = ("plan", "--matrix=matrix.json", *arguments)
        if not rows:
            return fawheel(*arguments, code=0).stdout
        screen, terminal = os.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", rows, 60, 0, 0))
        running = fawheel.start(*arguments, stdout=terminal, env={"TERM": "xterm"})
        os.close(terminal)
        shown = b""
        with open(screen, "rb", buffering=0) as stream, pytest.raises(OSError):
            while True:
                shown += stream.read(4096)
        assert running.finish().returncode == 0
        return shown.decode()

    return run


def test_a_terminal_gets_a_summary_of_what_would_not_fit_it(show):
    summary = show(24)
    assert ".whl" not in summary and "--format table" in summary
    assert "flash_attn 2.8.3 on linux_x86_64: 16 jobs" in summary
    assert "CUDA 12.8, 13.0; torch 2.9.1, 2.10.0; Python 3.10, 3.11," in " ".join(summary.split())
    assert "torch 2.9.1 exists for Python" in summary
    for whole in (show(24, "--format=table"), show(200), show(None)):
        assert whole.count(".whl") == 16
    assert ".whl" not in show(None, "--format=summary")


def test_each_group_is_headed_by_its_versions(show):
    heading, versions = show(None).splitlines()[:2]
    assert heading == "flash_attn 2.8.3 on linux_x86_64: 4 jobs"
    assert versions.split(None, 1)[1] == "CUDA 12.8; torch 2.9.1; Python 3.10, 3.11, 3.12, 3.13"
