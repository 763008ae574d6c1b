"""What every command shares: help, errors, JSON, colour, signals and broken streams."""

import contextlib
import os
import re
import shlex
import signal
import subprocess

import pytest


def commands(fawheel):
    listing = fawheel("--help", code=0).stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [name.split() for name in re.findall(r"^  (\w+(?: \w+)?)(?:  |$)", listing, re.M)]


def test_version(fawheel):
    version = fawheel("--version", "--json", code=0).json()["version"]
    assert re.fullmatch(r"\d+\.\d+\.\d+", version)
    assert fawheel("--version", code=0).stdout == f"fawheel {version}\n"


def test_no_arguments_show_the_help_as_an_error(fawheel):
    result = fawheel(code=2)
    assert (result.stdout, result.stderr) == ("", fawheel("help", code=0).stdout)


@pytest.mark.slow
def test_every_command_has_help_that_fits_and_examples_that_parse(fawheel):
    assert ["plan"] in commands(fawheel)
    for command in commands(fawheel):
        text = fawheel(*command, "-h", code=0).stdout
        assert text == fawheel("help", *command).stdout
        assert max(map(len, text.splitlines())) <= 80
        examples = text.split("Examples:\n")[1].replace("\\\n", "")
        for example in re.findall(r"^  fawheel (.*)", examples, re.M):
            assert fawheel("--help", *shlex.split(example), code=0).stdout == text


def test_an_error_is_a_message_and_a_hint_on_stderr(fawheel):
    result = fawheel("plan", "--matr", "m.json", code=2)
    assert result.stdout == ""
    assert result.stderr == "error: unknown option '--matr'\n hint: did you mean '--matrix'?\n"


@pytest.mark.parametrize("arguments", [["--json", "paln"], ["paln", "--matrix", "m", "--json"]])
def test_json_holds_the_error(fawheel, arguments):
    assert fawheel(*arguments, code=2).json() == {
        "schema": 1,
        "error": {
            "kind": "usage",
            "message": "unknown command 'paln'",
            "hint": "did you mean 'plan'?",
            "exit_code": 2,
        },
    }


def test_odd_bytes_break_neither_json_nor_the_terminal(fawheel):
    result = fawheel(b"a\xff\x1b[2J%s", "--json", code=2)
    assert result.json()["error"]["message"] == "unknown command 'a\ufffd\x1b[2J%s'"
    assert "unknown command 'a?%s'" in result.stderr


@pytest.mark.parametrize(
    ("options", "env", "coloured"),
    [
        ([], {}, True),
        ([], {"NO_COLOR": "1"}, False),
        ([], {"TERM": "dumb"}, False),
        (["--color=never"], {}, False),
        (["--color=always"], {"NO_COLOR": "1"}, True),
    ],
)
def test_colour_on_a_terminal(fawheel, options, env, coloured):
    screen, terminal = os.openpty()
    fawheel("paln", *options, env={"TERM": "xterm", **env}, stderr=terminal, code=2)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"error:" in shown
    assert (b"\x1b[" in shown) == coloured


def test_a_full_disk_is_an_error(fawheel):
    with open("/dev/full", "w") as full:
        result = fawheel("--version", stdout=full, code=1)
    assert "cannot write to standard output: No space left on device" in result.stderr


def test_a_closed_stdout_is_an_error(fawheel):
    result = fawheel("--version", preexec_fn=lambda: os.close(1), code=1)
    assert "cannot write to standard output" in result.stderr


def test_a_reader_that_left_needs_no_message(fawheel):
    reader, writer = os.pipe()
    os.close(reader)
    result = fawheel("plan", "--help", stdout=writer, code=1)
    os.close(writer)
    assert result.stderr == ""


def start_reading(fawheel, **options):
    """Returns once `plan` is reading its input: more than a pipe holds has been taken."""
    process = fawheel.start("plan", "--matrix", "-", "--json", stdin=subprocess.PIPE, **options)
    process.stdin.write(" " * 200_000)
    process.stdin.flush()
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_cleanly(fawheel, number):
    process = start_reading(fawheel, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    process.send_signal(number)
    assert process.wait(60) == 128 + number
    assert process.finish().json()["error"]["kind"] == "interrupted"


def test_nohup_is_respected(fawheel):
    process = start_reading(
        fawheel, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
    )
    process.send_signal(signal.SIGHUP)
    assert process.finish("not a matrix").returncode == 2


def test_a_second_signal_ends_a_stuck_process(fawheel):
    os.mkfifo(fawheel.cwd / "stuck")
    process = fawheel.start("plan", "--matrix", "stuck")
    with open(fawheel.cwd / "stuck", "w"):
        for _ in range(600):
            process.send_signal(signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
                break
        assert process.returncode == 143
