"""Known causes, in the words of the programs that report them."""

import errno

import pytest
from driver.system import causes
from driver.system.process import Outcome


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("cc1plus: fatal error: error writing to x.s: No space left on device", "the disk is full"),
        ("cc1plus: out of memory allocating 65536 bytes", "out of memory"),
        ("host_config.h:143:2: error: #error -- unsupported GNU version!", "compiler is too new"),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_120'", "GPU targets"),
        ("Because there is no version of\n      torch==2.99.0 and you require", "no such torch"),
        ("Caused by: dns error\nBecause torch was not found", "cannot be reached"),
        ("error: identifier 'memory' is undefined", "exit code 1"),
    ],
)
def test_a_cause_is_named(output, cause):
    error = Outcome(1, output, 0, 0, 0).error("it failed", "the usual hint")
    assert cause in str(error)
    assert (error.cause is None) == (cause == "exit code 1")
    assert (error.hint == "the usual hint") == (cause == "exit code 1")


@pytest.mark.parametrize(
    "error",
    [
        causes.explain(MemoryError()),
        causes.explain(OSError(errno.ENOMEM, "Cannot allocate memory")),
        Outcome(137, "", 0, 0, 0, ran_out_of_memory=True).error("it failed"),
        Outcome(1, "MemoryError", 0, 0, 0).error("it failed"),
    ],
)
def test_every_memory_failure_has_one_code(error):
    assert error.cause == "out-of-memory"


def test_a_kill_is_for_memory_only_if_the_kernel_counted_one(monkeypatch):
    monkeypatch.setattr(causes, "memory_kills", lambda: 1)
    assert causes.ran_out_of_memory(1, "", kills_before=0)
    assert not causes.ran_out_of_memory(137, "", kills_before=1)
