"""The time and memory that a unit is expected to take."""

import random

import pytest
from driver.resources.costs import Cost, History
from driver.system.files import GIB
from support.rules import RULES


def test_history_replaces_guesses_and_survives_a_cut_line(tmp_path):
    path = tmp_path / "timings"
    history = History(path, RULES, targets=2)
    assert history.cost("a_split.cu").seconds > history.cost("a_fwd.cu").seconds
    history.record("a_fwd.cu", Cost(1000, 1000))
    path.write_text(path.read_text() + '["a_split.cu", 5')
    again = History(path, RULES, targets=2)
    assert again.cost("a_fwd.cu") == Cost(1000, 1150)
    assert again.cost("b_fwd.cu") == Cost(1000, 1550)
    assert again.cost("a_split.cu") == Cost(1000 * 345 / 150, 4 * GIB)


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
        history = History(tmp_path / str(number), RULES, targets=1)
        for name in rng.sample(sorted(MEASURED), len(MEASURED)):
            seconds, memory = MEASURED[name]
            assert history.cost(name).memory >= int(memory * GIB), name
            history.record(name, Cost(seconds, int(memory * GIB)))


def test_a_causal_kernel_goes_after_its_longer_sibling(tmp_path):
    history = History(tmp_path / "timings", RULES, targets=1)
    assert history.cost("bwd_hdim64").seconds > history.cost("bwd_hdim64_causal").seconds
    history.record("bwd_hdim32_causal", Cost(130, GIB))
    assert history.cost("bwd_hdim64_causal").seconds == pytest.approx(130)
    assert history.cost("bwd_hdim64").seconds == pytest.approx(200)
