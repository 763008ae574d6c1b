"""The time and memory that a step is expected to take."""

import random

import pytest
from driver.resources.budget import Amount
from driver.resources.costs import Cost, History, Work, duration
from driver.system.files import GIB
from support.rules import COSTS, RULES


def cicc(name):
    return Work(name, "cicc", "80")


def test_history_replaces_guesses_and_survives_a_cut_line(tmp_path):
    path = tmp_path / "timings"
    history = History(path, RULES, COSTS)
    assert (history.cost(cicc("a_fwd.cu")), history.pace()) == (Cost(161, 4711 << 20), None)
    history.record(cicc("a_fwd.cu"), Cost(322, 1000))
    path.write_text(path.read_text() + '["a_split.cu", "cicc", "80", 5')
    again = History(path, RULES, COSTS)
    assert (again.cost(cicc("a_fwd.cu")), again.pace()) == (Cost(322, 1050), 2)
    # The nearer a step is to the measured one, the more it follows that.
    sibling, cousin = again.cost(cicc("b_fwd.cu")), again.cost(cicc("a_split.cu"))
    assert 2 > sibling.seconds / 161 > cousin.seconds / 258 > 1.8
    assert (sibling.memory, cousin.memory) == (1550, 4 * GIB)
    assert again.cost(Work("a_fwd.cu", "ptxas", "80")).memory == 600 << 20


# Seconds and GiB of some kernels of v2.8.3 for sm_90, with the extremes of each kind.
MEASURED = {
    "fwd_split_hdim64": (560, 3.6),
    "fwd_split_hdim96": (444, 4.0),
    "fwd_split_hdim64_causal": (336, 3.6),
    "bwd_hdim32": (309, 4.4),
    "bwd_hdim256": (452, 6.6),
    "bwd_hdim32_causal": (205, 4.3),
    "bwd_hdim256_causal": (282, 6.5),
    "fwd_hdim32": (212, 3.3),
    "fwd_hdim256": (330, 4.3),
    "fwd_hdim32_causal": (143, 3.3),
    "fwd_hdim128_causal": (240, 4.6),
}


def test_whatever_was_measured_first_no_kernel_gets_too_little_memory(tmp_path):
    rng = random.Random(6)
    for number in range(50):
        history = History(tmp_path / str(number), RULES, COSTS)
        for name in rng.sample(sorted(MEASURED), len(MEASURED)):
            seconds, memory = MEASURED[name]
            assert history.cost(cicc(name)).memory >= int(memory * GIB), name
            history.record(cicc(name), Cost(seconds, int(memory * GIB)))


def test_a_causal_kernel_goes_after_its_longer_sibling(tmp_path):
    history = History(tmp_path / "timings", RULES, COSTS)
    assert history.weight("bwd_hdim64") / history.weight("bwd_hdim64_causal") == pytest.approx(1.5)


def test_steps_that_are_reused_leave_the_forecast(tmp_path):
    history = History(tmp_path / "timings", RULES, COSTS)
    assert [(one.step, one.runs) for one in history.expected("fwd")] == [("cicc", 2), ("ptxas", 4)]
    for _ in range(19):
        history.count(cicc("other_fwd"), run=False)
    assert [one.runs for one in history.expected("fwd")] == [0.1, 4]


@pytest.mark.parametrize(
    ("limit", "seconds"),
    [(Amount(2, 64 * GIB), 700), (Amount(2, 7 * GIB), 1000), (Amount(64, 512 * GIB), 100)],
)
def test_the_time_left_is_bound_by_cores_by_memory_or_by_the_longest_step(limit, seconds):
    assert duration([(Cost(100, 4 * GIB), 10), (Cost(10, GIB // 2), 40)], limit) == seconds


@pytest.mark.parametrize(("gibibytes", "at_a_time"), [(4, 1), (7, 2), (32, 12)])
def test_more_steps_fit_where_each_holds_its_peak_only_for_a_while(gibibytes, at_a_time):
    work = [(Cost(100, 4 * GIB, held=0.625), 120)]
    assert duration(work, Amount(16, gibibytes * GIB)) == 12000 / at_a_time


def test_the_peak_of_a_running_step_serves_the_other_targets_of_its_unit(tmp_path):
    history = History(tmp_path / "timings", RULES, COSTS)
    history.note_peak(Work("a_bwd.cu", "cicc", "80"), 1000)
    assert history.cost(Work("a_bwd.cu", "cicc", "100")) == Cost(267, 1050)
    assert history.cost(Work("b_bwd.cu", "cicc", "100")) == Cost(267, 6759 << 20)
