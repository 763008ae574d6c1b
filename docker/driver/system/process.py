"""Running programs: their output, their cost, and stopping them all."""

from __future__ import annotations

import re
import subprocess
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import system
from . import causes, log
from .errors import Cause, JobError
from .usage import Resident

EXCERPT_LINES = 12
_FIRST_ERROR = re.compile(r"\berror\b[ :]|undefined reference", re.IGNORECASE)

_lock = threading.Lock()
_running: dict[threading.Thread, system.Child] = {}
_stopped = False


@dataclass(frozen=True)
class Outcome:
    code: int
    output: str
    cpu_seconds: float
    wall_seconds: float
    peak_memory: int  # Of the largest single process, in bytes.
    ran_out_of_memory: bool = False
    reused: bool = False  # Nothing ran, as the result was at hand.

    def excerpt(self) -> list[str]:
        """A compiler's first error, or the end of anything else."""
        lines = [line[:400] for line in self.output.splitlines() if line.strip()]
        if "Traceback (most recent call last)" not in self.output:
            for number, line in enumerate(lines):
                if _FIRST_ERROR.search(line):
                    return lines[max(number - 2, 0) :][:EXCERPT_LINES]
        return lines[-EXCERPT_LINES:]

    def error(self, what: str, hint: str | None = None) -> JobError:
        if (
            cause := Cause.OUT_OF_MEMORY
            if self.ran_out_of_memory
            else causes.recognise(self.output)
        ):
            return causes.error_of(cause, what, self.excerpt())
        number = f"{self.code:#x}" if self.code > 0xFFFF else self.code  # A crash on Windows.
        ending = f"signal {-self.code}" if self.code < 0 else f"exit code {number}"
        return JobError(f"{what} ({ending})", hint, self.excerpt())


def combined(outcomes: Iterable[Outcome]) -> Outcome:
    """Of programs that ran one after another. It asks for none after a failure."""
    total = Outcome(0, "", 0, 0, 0)
    for one in outcomes:
        total = Outcome(
            one.code,
            total.output + one.output,
            total.cpu_seconds + one.cpu_seconds,
            total.wall_seconds + one.wall_seconds,
            max(total.peak_memory, one.peak_memory),
            one.ran_out_of_memory,
        )
        if one.code:
            break
    return total


def run(
    command: Sequence[str | Path],
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    echo: bool = False,
) -> Outcome:
    """Runs to the end. With `echo`, the command and its output go to the log as they come."""
    words = [str(word) for word in command]
    if echo:
        log.write(f"$ {system.join(words)}")
    started, kills = time.monotonic(), causes.memory_kills()
    with _lock:
        if _stopped:
            raise JobError("the job has stopped")
        try:
            child = system.Child(
                words,
                env,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            return Outcome(127, f"cannot run {words[0]}: {error.strerror}", 0, 0, 0)
        _running[threading.current_thread()] = child
    lines = []
    assert child.output
    with child.output:
        for line in child.output:
            lines.append(line)
            if echo:
                log.write(line.rstrip("\n"))
    usage = child.wait()
    with _lock:
        del _running[threading.current_thread()]
        if _stopped:  # Our own kill would look like the kernel's, for lack of memory.
            raise JobError("the job has stopped")
    seconds = time.monotonic() - started
    output = "".join(lines)
    starved = usage.code != 0 and causes.ran_out_of_memory(usage.code, output, kills)
    return Outcome(usage.code, output, usage.cpu_seconds, seconds, usage.peak_memory, starved)


def check(
    what: str,
    command: Sequence[str | Path],
    *,
    hint: str | None = None,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    echo: bool = False,
) -> str:
    """The command's output; if it fails, a JobError that begins with `what`."""
    outcome = run(command, env=env, cwd=cwd, echo=echo)
    if outcome.code:
        if not echo:
            log.write(outcome.output)
        raise outcome.error(what, hint)
    return outcome.output


def resident(thread: threading.Thread) -> Resident:
    """Of the program that this thread is waiting for in run()."""
    child = _running.get(thread)
    return child.resident() if child else Resident()


def stop_all() -> None:
    """Kills every running program with its children, and starts no more."""
    global _stopped
    with _lock:
        _stopped = True
        for child in _running.values():
            child.kill()
