import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import driver
from driver.resources.budget import Amount, Budget, Request, grant
from driver.system.files import GIB


def test_grants_fit_follow_priority_and_leave_no_room_unused():
    rng = random.Random(2)
    for _ in range(500):
        limit = Amount(rng.randint(4, 16), rng.randint(8, 64))
        requests = [
            Request(rng.random(), Amount(1, rng.randint(1, 8)), limit)
            for _ in range(rng.randint(1, 20))
        ]
        granted = grant([], requests)
        cpus, memory = map(sum, zip(*(requests[index].need for index in granted)))
        assert cpus <= limit.cpus and memory <= limit.memory
        assert requests[granted[0]].priority == max(request.priority for request in requests)
        for index, (_, need, _) in enumerate(requests):
            assert (
                index in granted
                or cpus + need.cpus > limit.cpus
                or memory + need.memory > limit.memory
            )


def test_small_wishes_do_not_starve_a_wide_one():
    limit = Amount(4, 100)
    wide, small = Request(9, Amount(4, 1), limit), Request(1, Amount(1, 1), limit)
    assert grant([Amount(1, 1)], [small, wide]) == []
    assert grant([], [small, wide]) == [1]


def test_an_oversized_wish_runs_alone():
    huge = Request(1, Amount(1, 100), Amount(2, 10))
    assert grant([], [huge, huge]) == [0]
    assert grant([Amount(1, 1)], [huge]) == []


def test_jobs_together_stay_within_one_budget(tmp_path):
    budgets = [Budget(tmp_path, Amount(3, 10)) for _ in range(3)]
    lock, running, peaks = threading.Lock(), [], []

    def work(number):
        need = Amount(1, 2 + number % 4)
        with budgets[number % 3].lease(need, number):
            with lock:
                running.append(need)
                peaks.append(tuple(map(sum, zip(*running))))
            time.sleep(0.05)
            with lock:
                running.remove(need)

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(work, range(24)))
    for budget in budgets:
        budget.close()
    assert 2 <= max(cpus for cpus, _ in peaks) <= 3
    assert max(memory for _, memory in peaks) <= 10
    assert [path.name for path in tmp_path.iterdir()] == ["mutex"]


def test_a_killed_job_gives_its_share_back(tmp_path):
    script = (
        "import os, pathlib, sys; from driver.resources.budget import *\n"
        "with Budget(pathlib.Path(sys.argv[1]), Amount(1, GIB)).one_core(): os._exit(9)"
    )
    folder = Path(driver.__file__).parent.parent
    assert subprocess.run([sys.executable, "-c", script, tmp_path], cwd=folder).returncode == 9
    budget = Budget(tmp_path, Amount(1, GIB))
    with budget.one_core():
        assert len(list(tmp_path.glob("*.alive"))) == 1
    budget.close()
