"""A fault at a random point, and then a rerun. scripts/fault-test runs many more of these."""

import os
import random
import signal
import subprocess
import time
from concurrent.futures import Future

import pytest
from support import github_faults as faults
from support.sample import ONE_KERNEL
from support.situations import LOGINS, SITUATIONS
from support.stalling import containers_of

RUNS = int(os.environ.get("FAULT_RUNS", "7"))
RUNS_FOR_EACH_BUILD = 7
REQUESTS = 20  # Few enough that nearly every run gets there.
SERVER_FAULTS = [
    faults.cut_request,
    faults.bad_gateway,
    faults.lose_answer,
    faults.cut_answer,
    faults.status(429, headers={"Retry-After": 1}),
    faults.status(401, "Bad credentials"),
]
SIGNALS = [signal.SIGKILL, signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM]


def disturb_at_a_request(chance, github, start):
    """Starts a run whose n-th request meets a fault that may last, or a signal."""
    started = Future()  # Another writer's request may come first.
    action, times = chance.choice(SERVER_FAULTS), chance.choice([1, 3, faults.ALWAYS])
    if chance.random() < 0.5:
        number, moment = chance.choice(SIGNALS), chance.choice([faults.before, faults.after])
        action, times = moment(lambda: started.result().send_signal(number)), 1
    github.inject("*", action, skip=chance.randrange(1, REQUESTS), times=times)
    started.set_result(start())
    return started.result()


def disturb_at_a_time(chance, seconds, start):
    process = start()
    time.sleep(chance.uniform(0, seconds))
    if chance.random() < 0.3 and (containers := containers_of(process)):
        subprocess.run(["docker", "kill", *containers], capture_output=True)
    else:
        process.send_signal(chance.choice(SIGNALS))
    return process


def leftovers(*folders):
    paths = (path for folder in folders for path in folder.rglob("*"))
    return [path for path in paths if path.name.startswith(".") or path.suffix in (".part", ".tmp")]


@pytest.mark.parametrize("first", range(0, RUNS, 70))
def test_a_rerun_ends_with_exactly_the_right_release(sample, github, tmp_path, first):
    fawheel, good = sample.fawheel, sample.fawheel.cwd / "good"
    fawheel.env.update(github.env, TMPDIR=tmp_path)
    started = time.monotonic()
    sample.run(*ONE_KERNEL, *LOGINS, "--out", good)
    seconds = time.monotonic() - started

    for seed in range(first, min(first + 70, RUNS)):
        chance = random.Random(seed)
        builds = seed % RUNS_FOR_EACH_BUILD == 0
        kind = SITUATIONS[seed % len(SITUATIONS)]
        print(f"seed {seed}: {'build' if builds else 'upload'}, {kind.__name__}")
        situation = kind(sample, github, good, builds, chance)
        situation.arrange()
        command = situation.command

        def start(command=command):
            return fawheel.start(*command)

        if builds and chance.random() < 0.7:
            process = disturb_at_a_time(chance, 0.8 * seconds, start)
        else:
            process = disturb_at_a_request(chance, github, start)
        process.finish(timeout=900)
        github.clear_faults()
        situation.check_disturbed()

        fawheel(*command, code=0, timeout=900)
        situation.check_finished()
        assert not containers_of(process)
        assert not leftovers(fawheel.cwd, fawheel.cache) and not list(tmp_path.iterdir())
