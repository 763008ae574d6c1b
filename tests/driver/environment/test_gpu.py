import pytest
from driver.environment import gpu


@pytest.mark.parametrize(
    ("target", "card", "runs"),
    [
        ("80", "86", True),
        ("80", "90", False),
        ("90a", "90", True),
        ("100", "120", False),
        ("gfx90a", "gfx90a", True),
        ("gfx940", "gfx942", False),
    ],
)
def test_which_code_runs_on_which_gpu(target, card, runs):
    assert gpu._runs_on(target, card) == runs
