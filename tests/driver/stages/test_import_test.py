"""What a failed import says."""

import pytest
from driver.stages.import_test import undefined_symbol_hint


@pytest.mark.parametrize(
    ("symbol", "words"),
    [
        ("_ZN3c103hip19getCurrentHIPStreamEa", "this torch"),
        ("_ZNK2at10TensorBase4nameEv", "this torch"),
        ("_PyObject_Call", "this Python"),
        ("hipLaunchKernel", "this toolkit"),
        ("_Z9fmha_fwd_I16fmha_fwd_traits_ILi128EEEfv", "was not compiled"),
    ],
)
def test_an_undefined_symbol_is_blamed_on_its_owner(symbol, words):
    assert words in undefined_symbol_hint(symbol)
