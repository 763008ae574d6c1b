"""cicc gives back memory once its front end has ended."""

import sys
import threading
from contextlib import closing

import pytest
from driver.compile.scheduler import Scheduler, Step
from driver.resources import cicc_memory
from driver.resources.budget import Amount, Budget
from driver.resources.costs import Cost, History, Work
from driver.system import process
from driver.system.files import GIB
from driver.system.usage import Resident
from support.rules import COSTS, RULES

MIB = 1 << 20
# Frees its memory, and then ends well only if the other step starts meanwhile.
FRONT_END_THEN_OPTIMIZER = """
import os, sys, time
memory = bytearray(b"x") * (200 << 20)
time.sleep(0.3)
assert not os.path.exists(sys.argv[1]), "the other step ran beside the front end"
del memory
while not os.path.exists(sys.argv[1]):
    assert time.process_time() < 20, "the other step never started"
"""


@pytest.mark.parametrize(
    ("now", "peak", "needed"),
    [
        (0, 0, 4400),  # Not started, or unknown.
        (900, 900, 4400),
        (3000, 4000, 4400),
        (5000, 5000, 5000),
        (900, 4000, 2000),
        (2200, 4000, 2200),
        (2600, 4000, 4400),  # An optimizer that is unlike those measured.
        (200, 800, 4400),  # It may have only begun.
        (200, 2000, 1536),
        (1000, 12000, 4400),
    ],
)
def test_what_is_still_needed(now, peak, needed):
    assert cicc_memory.still_needed(4400 * MIB, Resident(now * MIB, peak * MIB)) == needed * MIB


def test_a_second_cicc_starts_when_the_first_has_left_its_front_end(tmp_path, monkeypatch):
    monkeypatch.setattr(cicc_memory, "_OPTIMIZER_LEAST", 100 * MIB)
    mark, cost = tmp_path / "second", Cost(1, 4 * GIB)
    with closing(Budget(tmp_path / "budget", Amount(2, 7 * GIB))) as budget:
        scheduler = Scheduler(budget, History(tmp_path / "timings", RULES, []))
        started = threading.Event()

        def first(_threads):
            started.set()
            return process.run([sys.executable, "-c", FRONT_END_THEN_OPTIMIZER, mark])

        scheduler.add(Step("a", first, cost=cost, step="cicc"))
        assert started.wait(20)
        scheduler.add(Step("b", lambda _: process.run(["touch", mark]), cost=cost, step="cicc"))
        scheduler.finish()
    assert mark.exists()


def test_a_waiting_cicc_starts_once_its_unit_is_known_to_need_less(tmp_path):
    history = History(tmp_path / "timings", RULES, COSTS)
    ran = threading.Event()

    def run(_threads):
        ran.set()
        return process.Outcome(0, "", 1, 1, 1)

    with closing(Budget(tmp_path / "budget", Amount(2, 7 * GIB))) as budget:
        scheduler = Scheduler(budget, history)
        with budget.lease(Amount(1, 2 * GIB), 0):
            scheduler.add(Step("a_bwd.cu", run, step="cicc", target="90"))
            assert not ran.wait(0.3)
            history.record(Work("a_bwd.cu", "cicc", "80"), Cost(40, 4 * GIB))
            assert ran.wait(20)
        scheduler.finish()
