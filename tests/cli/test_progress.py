"""The progress display through a pipe, and on the screen of a real terminal emulator."""

import os
import re
import shlex
import subprocess
import time

import pytest

pytestmark = pytest.mark.slow

SCRIPT = """add|job
stage|0|prepare|installing \x1b[2Jtorch
stage|0|prepare|installing ninja
stage|0|compile
kernels|0|60|72|60|0
kernels|0|61|72|60|0
note|::error::quoted from a log
warn|low on disk
finish|0|2|exists
"""


def test_a_pipe_gets_stamped_lines_for_stages_and_not_for_each_count(program):
    lines = program("progress_probe")(stdin=SCRIPT, code=0).stderr.splitlines()
    assert [re.fullmatch(r"\d\d:\d\d:\d\d (.*)", line)[1] for line in lines] == [
        "job: prepare, installing torch",
        "job: compile",
        "job: compile, 60/72 kernels (60 cached)",
        "::error::quoted from a log",
        "warning: low on disk",
        "job: skipped, exists",
    ]


def test_none_keeps_only_warnings(program):
    assert program("progress_probe")("none", stdin=SCRIPT).stderr == "warning: low on disk\n"


@pytest.mark.parametrize("env", [{"TERM": "dumb"}, {"TERM": "xterm", "CI": "true"}])
def test_a_dumb_terminal_and_ci_get_plain_lines(program, env):
    screen, terminal = os.openpty()
    program("progress_probe")(stdin="add|job\nstage|0|test\n", stderr=terminal, env=env, code=0)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert re.fullmatch(rb"[\d:]{8} job: test\r\n", shown)


class Screen:
    """The probe in a tmux server of its own, 80 columns by 8 rows."""

    def __init__(self, probe):
        self._probe = probe
        os.mkfifo(probe.cwd / "input")
        command = f"seq 30; {shlex.quote(str(probe.path))} <input; echo exit $?; exec cat"
        self.tmux("new-session", "-d", "-x", "80", "-y", "8", command)
        self.input = (probe.cwd / "input").open("w", buffering=1)

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-S", "socket", "-f", os.devnull, *arguments]
        env = {name: str(value) for name, value in self._probe.env.items()}
        return subprocess.check_output(command, cwd=self._probe.cwd, env=env, encoding="utf-8")

    def wait_for(self, pattern):
        """Waits until the history and the screen, after the 30 earlier lines, match."""
        earlier = "".join(f"{number}\n" for number in range(1, 31))
        for _ in range(600):
            shown = self.tmux("capture-pane", "-p", "-S", "-").rstrip()
            if re.fullmatch(earlier + pattern, shown):
                return
            time.sleep(0.05)
        pytest.fail(f"the screen never matched {pattern}:\n{shown}")


@pytest.fixture
def screen(program):
    opened = Screen(program("progress_probe"))
    yield opened
    opened.input.close()
    opened.tmux("kill-server")


def test_live_rows_survive_resizing_and_leave_only_their_outcomes(screen):
    for row in range(2):
        screen.input.write(f"add|fa2.8.3-cp31{row}-torch2.9.1-cu12.8-linux_x86_64\n")
        screen.input.write(f"stage|{row}|compile\nkernels|{row}|36|72|0|9000\n")
    screen.input.write("queued|3\n")
    wide = r"(fa\S+cu12\.8… compile +\w+ ━+─+ 36/72 2h\d\dm left\n){2}3 queued"
    screen.wait_for(wide)
    screen.tmux("resize-window", "-x", "50")
    screen.wait_for(r"(fa\S+cp31\d… compile +\w+ 36/72 2h\d\dm left\n){2}3 queued")
    screen.tmux("resize-window", "-x", "80")
    screen.input.write("warn|careful\n")
    screen.wait_for("warning: careful\n" + wide)
    screen.input.write("finish|0|1|out of memory\n")
    screen.input.close()
    screen.wait_for(r"warning: careful\nfa\S+x86_64: failed after \w+, out of memory\nexit 0")


def test_more_rows_than_the_screen_has_scroll_nothing_into_the_history(screen):
    screen.input.write("".join(f"add|job{row}\n" for row in range(20)))
    screen.wait_for(r"(job\d +\w+\n){6}14 more running")
    screen.input.write("finish|0|2\n")
    screen.wait_for(r"job0: skipped\n(job\d +\w+\n){6}13 more running")
    screen.input.close()
    screen.wait_for("job0: skipped\nexit 0")


def test_no_word_is_broken_at_the_edge_and_a_copied_line_stays_one(screen):
    words = [f"{'w' * (number % 13)}{number}" for number in range(40)]
    screen.input.write(f"warn|{' '.join(words)}\n")
    screen.wait_for(r"(?s:.*)39")
    assert screen.tmux("capture-pane", "-p", "-S", "-").split()[31:] == words
    assert screen.tmux("capture-pane", "-pJ", "-S", "-").splitlines()[30].split()[1:] == words
