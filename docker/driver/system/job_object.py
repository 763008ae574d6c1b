"""A program on Windows, in a job object that measures all it starts and ends with the driver."""

from __future__ import annotations

import ctypes
import errno
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any

from . import kernel32 as api
from .usage import Resident, Usage

assert sys.platform == "win32"

_finished_seconds: list[float] = []


def cpu_seconds() -> float:
    """Of the driver and its finished children."""
    return sum(os.times()[:2]) + sum(_finished_seconds)


def _find(program: str, env: Mapping[str, str]) -> str:
    """CreateProcess would search the driver's PATH, and not the child's."""
    name = program if program.lower().endswith(".exe") else f"{program}.exe"
    if path := shutil.which(name, path=env.get("PATH", "")):
        return os.path.abspath(path)
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))


class Child:
    """`options` are Popen's."""

    def __init__(self, words: Sequence[str], env: Mapping[str, str] | None, **options: Any) -> None:
        command = [_find(words[0], os.environ if env is None else env), *words[1:]]
        # Suspended, so that it starts nothing before it is in the job.
        self._process = subprocess.Popen(
            command, env=env, creationflags=api.CREATE_SUSPENDED, **options
        )
        self.output = self._process.stdout
        self._usage: Future[Usage] = Future()
        self._job_lock = threading.Lock()
        try:
            self._job = self._enter_job()
        except BaseException:
            with self._process:
                self._process.kill()
            raise
        threading.Thread(target=self._reap, daemon=True).start()

    def wait(self) -> Usage:
        return self._usage.result()

    def resident(self) -> Resident:
        """Only a compiler's steps ask, and here it runs whole."""
        return Resident()

    def kill(self) -> None:
        with self._job_lock:
            if self._job:
                api.TerminateJobObject(self._job, 1)

    def _enter_job(self) -> int | None:
        job: int = api.CreateJobObject(None, None)
        # The second flag keeps a crashed compiler from waiting for a click.
        flags = api.JOB_LIMIT_KILL_ON_JOB_CLOSE | api.JOB_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
        limits = api.JobLimits(flags=flags)
        api.SetJob(
            job, api.JOB_EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
        )
        process = api.OpenProcess(api.PROCESS_ALL_ACCESS, False, self._process.pid)
        try:
            api.AssignProcessToJobObject(job, process)
            if api.NtResumeProcess(process):
                raise OSError(errno.EIO, "it cannot be resumed")
        finally:
            api.CloseHandle(process)
        return job

    def _reap(self) -> None:
        """Ends the job with its first program: cl leaves helpers that hold the output open."""
        code = self._process.wait()
        try:
            self._usage.set_result(self._measure(code))
        except OSError as error:
            self._usage.set_exception(error)
        with self._job_lock:
            api.CloseHandle(self._job)
            self._job = None

    def _measure(self, code: int) -> Usage:
        times, limits = api.JobAccounting(), api.JobLimits()
        for kind, answer in (
            (api.JOB_ACCOUNTING_INFORMATION, times),
            (api.JOB_EXTENDED_LIMIT_INFORMATION, limits),
        ):
            api.QueryJob(self._job, kind, ctypes.byref(answer), ctypes.sizeof(answer), None)
        seconds = (times.user_time + times.kernel_time) / api.TICKS_PER_SECOND
        _finished_seconds.append(seconds)
        return Usage(code, seconds, limits.peak_process_memory)
