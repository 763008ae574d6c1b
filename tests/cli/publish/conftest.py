import queue
import signal

import pytest
from support.wheels import make_wheel


class Upload:
    """Runs `fawheel upload` against the release v1 of the strict server."""

    def __init__(self, fawheel, github):
        self._fawheel = fawheel
        self._github = github

    def _arguments(self, tag):
        return ("upload", "--repo", self._github.repository, "--tag", tag)

    def __call__(self, *arguments, tag="v1", env=None, code=0):
        env = {**self._github.env, **(env or {})}
        result = self._fawheel(*self._arguments(tag), *arguments, env=env, code=code)
        assert self._github.token not in result.stdout + result.stderr
        return result

    def start(self, *arguments, env=None):
        env = {**self._github.env, **(env or {})}
        return self._fawheel.start(*self._arguments("v1"), *arguments, env=env)

    def together(self, commands):
        """Runs one for each list of arguments, all at once."""
        for process in [self.start(*arguments) for arguments in commands]:
            result = process.finish()
            assert result.returncode == 0, result.stderr

    def signal_at(self, arguments, operation, skip, moment, number=signal.SIGKILL):
        """Runs it, and signals it `moment` (before or after) the chosen request is served."""
        started = queue.Queue()
        self._github.inject(operation, moment(lambda: started.get().send_signal(number)), skip=skip)
        process = self.start(*arguments)
        started.put(process)
        result = process.finish()
        self._github.clear_faults()
        return result

    def statuses(self, *arguments, **options):
        wheels = self("--json", *arguments, **options).json()["wheels"]
        return [wheel["status"] for wheel in wheels]


@pytest.fixture
def upload(fawheel, github):
    return Upload(fawheel, github)


@pytest.fixture
def wheel(tmp_path):
    return make_wheel(tmp_path / "dist")


@pytest.fixture
def old(github, wheel, tmp_path):
    """The asset in v1 that has the name and size of `wheel`, and other bytes."""
    data = make_wheel(tmp_path / "old", seed=1).read_bytes()
    return github.add_release("v1").add_asset(wheel.name, data)
