"""The order of steps, and what happens when one fails."""

import random
from contextlib import closing
from pathlib import Path

import pytest
from driver.compile.scheduler import Scheduler, Step
from driver.protocol import events
from driver.resources.budget import Amount, Budget
from driver.resources.costs import History
from driver.system.errors import JobError
from driver.system.files import GIB
from driver.system.process import Outcome
from support.rules import RULES


@pytest.fixture
def scheduler(tmp_path):
    with closing(Budget(tmp_path / "budget", Amount(8, 64 * GIB))) as budget:
        yield Scheduler(budget, History(tmp_path / "timings", RULES, [], targets=3))


def ending(code=0, *, killed=False):
    return Outcome(code, "", 1, 1, 1, killed)


def test_a_step_starts_only_when_those_that_make_its_inputs_are_done(scheduler):
    rng, done = random.Random(7), []

    def step(number):
        needs = rng.sample(range(number), min(number, 2))

        def run(_threads):
            assert set(needs) <= set(done)
            return ending()

        inputs = [Path("source"), *(Path(str(need)) for need in needs)]
        return Step(
            str(number),
            run,
            inputs,
            [Path(str(number))],
            urgent=rng.random() < 0.3,
            then=lambda _: done.append(number),
        )

    scheduler.add(*rng.sample(list(map(step, range(30))), 30))
    scheduler.finish()
    assert sorted(done) == list(range(30))


def test_a_step_that_hands_its_output_to_another_keeps_its_users_waiting(scheduler):
    done, out = [], [Path("out")]
    second = Step("second", lambda _: ending(), outputs=out, then=lambda _: done.append("second"))
    first = Step(
        "first",
        lambda _: ending(1),
        outputs=out,
        tolerates=lambda outcome: outcome.code == 1,
        then=lambda _: scheduler.add(second),
    )
    scheduler.add(first, Step("user", lambda _: done.append("user") or ending(), out))
    scheduler.finish()
    assert done == ["second", "user"]


def test_a_circle_is_an_error(scheduler):
    a, b = [Path("a")], [Path("b")]
    scheduler.add(Step("a", None, b, a), Step("b", None, a, b))
    with pytest.raises(JobError, match="depend on each other"):
        scheduler.finish()


def threads_of_attempts(scheduler, *endings):
    seen = []
    scheduler.add(Step("k.cu", lambda n: seen.append(n) or endings[len(seen) - 1], threads=4))
    scheduler.finish()
    return seen


def test_out_of_memory_means_a_retry_with_fewer_threads(scheduler, monkeypatch):
    sent = []
    monkeypatch.setattr(events, "send", sent.append)
    assert threads_of_attempts(scheduler, ending(1, killed=True), ending()) == [3, 1]
    assert [warning.cause for warning in sent] == ["out-of-memory"]
    with pytest.raises(JobError, match="does not fit even alone") as raised:
        threads_of_attempts(scheduler, *[ending(1, killed=True)] * 3)
    assert raised.value.cause == "out-of-memory"


def test_any_other_failure_ends_the_build(scheduler):
    with pytest.raises(JobError, match=r"^compiling k\.cu failed \(exit code 137\)$"):
        threads_of_attempts(scheduler, ending(137))
