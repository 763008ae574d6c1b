"""Linux."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import resource
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .usage import Resident, Usage

assert sys.platform != "win32"

NAME = "linux"
MSVC = False
LAUNCHER = "run.sh"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
WORK = Path("/tmp/fawheel")

VARIABLES: dict[str, str] = {}
TEMP_VARIABLES = ("TMPDIR",)
SEARCH_VARIABLES = ("PATH", "LD_LIBRARY_PATH")
FLAG_VARIABLES: tuple[str, ...] = ()

UV_PYTHON = "cpython-*/bin/python3"
VENV_PYTHON = "bin/python"
VENV_PACKAGES = "lib/python*/site-packages"
VENV_HOOKS: tuple[Path, ...] = ()

_LARGE_STACK = 64 << 20
_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")

quote = shlex.quote
join = shlex.join
split = split_command = shlex.split
replace = os.replace
absolute = Path.resolve


def cache_home() -> Path:
    return Path.home() / ".cache"


def cpus() -> int:
    count = len(os.sched_getaffinity(0))
    quota = Path("/sys/fs/cgroup/cpu.max")
    if quota.exists() and (match := re.match(r"(\d+) (\d+)", quota.read_text())):
        return max(min(count, int(match[1]) // int(match[2])), 1)
    return count


def total_memory() -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    texts = (path.read_text().strip() for path in map(Path, _MEMORY_LIMITS) if path.exists())
    return min(limits + [int(text) for text in texts if text.isdigit()])


def is_ours(path: Path) -> bool:
    return path.lstat().st_uid == os.getuid()


def lock(descriptor: int, *, shared: bool, wait: bool) -> bool:
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(descriptor, mode | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True


def unlock(descriptor: int) -> None:
    fcntl.flock(descriptor, fcntl.LOCK_UN)


def link_folder(link: Path, target: Path) -> Path:
    """Gives the path by which to reach `target`."""
    link.symlink_to(target)
    return link


def deep_path(path: Path) -> Path:
    return path


plain_path = deep_path


def unpack_command(archive: Path) -> list[str]:
    """Unpacks into its current folder."""
    return ["tar", "--no-same-owner", "-xf", str(archive)]


class Child:
    """A program with all that it starts. `options` are Popen's."""

    def __init__(self, words: Sequence[str], env: Mapping[str, str] | None, **options: Any) -> None:
        self._process = subprocess.Popen(words, env=env, start_new_session=True, **options)
        self.output = self._process.stdout

    def wait(self) -> Usage:
        _, status, used = os.wait4(self._process.pid, 0)
        code = self._process.returncode = os.waitstatus_to_exitcode(status)
        return Usage(code, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024)

    def resident(self) -> Resident:
        try:
            status = Path(f"/proc/{self._process.pid}/status").read_bytes()
        except OSError:
            return Resident()
        kib = dict(re.findall(rb"^Vm(RSS|HWM):\s*(\d+)", status, re.MULTILINE))
        return Resident(*(int(kib.get(name, 0)) << 10 for name in (b"RSS", b"HWM")))

    def kill(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)


def end_leftovers(work: Path) -> None:
    """Kills what a killed driver left running in `work`, known by the TMPDIR that it was given."""
    mark = b"\0TMPDIR=" + os.fsencode(work) + b"/"
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            # A job in a container has the same path, for a folder of its own.
            seen = f"{environment.parent}/root{work.parent}"
            if mark in b"\0" + environment.read_bytes() and os.path.samefile(seen, work.parent):
                os.kill(int(environment.parent.name), signal.SIGKILL)


def cpu_seconds() -> float:
    """Of the driver and its finished children."""
    return sum(os.times()[:4])


def allow_long_commands() -> None:
    """Linux gives arguments a quarter of the stack's soft limit, which children inherit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    wanted = _LARGE_STACK if hard == resource.RLIM_INFINITY else min(_LARGE_STACK, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_STACK, (wanted, hard))


def shell(command: str) -> list[str]:
    """The words that run a command of a build.ninja as ninja would."""
    return ["sh", "-c", command]


def write_script(path: Path, arguments: Sequence[str], *, python: str, setuptools: Path) -> None:
    """Makes `path` a program that runs the script `arguments[0]`, adding its own arguments.
    Only Windows needs the job's `python` and its `setuptools` for that."""
    path.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", *arguments])} "$@"\n')
    path.chmod(0o755)


def pythons(version: str) -> list[str]:
    """Names or paths of interpreters that may have this version, the likeliest first."""
    tag = "cp" + version.replace(".", "")
    return [f"python{version}", f"/opt/python/{tag.rstrip('t')}-{tag}/bin/python", "python3"]
