"""Runs a built program as a user would, cut off from the user's own settings and accounts."""

import contextlib
import json
import os
import re
import subprocess
from dataclasses import dataclass

# Everything else, such as tokens, MAX_JOBS, CI and NO_COLOR, is withheld.
INHERITED = ("PATH", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR", "DOCKER_HOST")
DEFAULT_TIMEOUT = 120


@dataclass
class Result:
    returncode: int
    stdout: str
    stderr: str

    def json(self):
        return json.loads(self.stdout)


class Running(subprocess.Popen):
    """A started program. Its streams are text pipes unless the caller chose otherwise."""

    def finish(self, stdin=None, timeout=DEFAULT_TIMEOUT):
        stdout, stderr = self.communicate(stdin, timeout)
        # GCC's UndefinedBehaviorSanitizer ignores log_path when AddressSanitizer is linked too.
        assert not re.search(r"\.[ch]:\d+:\d+: runtime error: ", stderr or ""), stderr
        return Result(self.returncode, stdout or "", stderr or "")


class Program:
    """Call it to run the program in `cwd`. `env` may be changed between runs."""

    def __init__(self, path, folder, closed_url):
        self.path = path
        self.cwd = folder / "work"
        self.home = folder / "home"
        self.cache = folder / "cache"
        self._reports = folder / "sanitizer"
        for scratch in (self.cwd, self.home, self.cache, self._reports):
            scratch.mkdir()
        self.env = {name: os.environ[name] for name in INHERITED if name in os.environ}
        self.env.update(
            HOME=self.home,
            XDG_CACHE_HOME=self.cache,
            LC_ALL="C.UTF-8",
            GITHUB_API_URL=closed_url,
            AWS_ENDPOINT_URL=closed_url,
            FAWHEEL_DOCKER_HUB=closed_url,
            ASAN_OPTIONS=f"log_path={self._reports}/report",
            UBSAN_OPTIONS=f"log_path={self._reports}/report:print_stacktrace=1",
        )
        self._started = []

    def start(self, *arguments, env=None, **popen):
        """Starts without waiting. In `env`, None unsets a variable. The rest goes to Popen."""
        merged = {**self.env, **(env or {})}
        defaults = {
            "cwd": self.cwd,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        process = Running(
            [self.path, *(a if isinstance(a, bytes) else str(a) for a in arguments)],
            env={name: str(value) for name, value in merged.items() if value is not None},
            encoding="utf-8",
            errors="backslashreplace",
            **{**defaults, **popen},
        )
        self._started.append(process)
        return process

    def __call__(self, *arguments, stdin=None, code=None, timeout=DEFAULT_TIMEOUT, **options):
        """Runs to the end with the text `stdin` as input. `code` is the exit code to insist on."""
        source = subprocess.DEVNULL if stdin is None else subprocess.PIPE
        result = self.start(*arguments, stdin=source, **options).finish(stdin, timeout)
        self._assert_no_report()
        assert code in (None, result.returncode), (
            f"exit code {result.returncode}, not {code}\n{result.stdout}{result.stderr}"
        )
        return result

    def close(self):
        """Stops what still runs, gently first so that it can remove its containers."""
        for process in self._started:
            with contextlib.suppress(BrokenPipeError), process:
                process.terminate()
                try:
                    process.wait(30)
                except subprocess.TimeoutExpired:
                    process.kill()
        self._assert_no_report()

    def _assert_no_report(self):
        reports = "".join(path.read_text(errors="replace") for path in self._reports.iterdir())
        assert not reports, reports
