"""A FlashAttention-3 commit that the facts do not know is named by its source."""

import json

import pytest

UNKNOWN = "fa3:" + "a" * 40
KNOWN = "fa3:e2743ab5b3803bb672b16437ba98a3b1d4576c50"
CELL = ("--python", "3.12", "--torch", "2.9.1", "--cuda", "12.8", "--source", "source.tar")
WHEEL = "flash_attn_3-{}+cu128torch2.9gitaaaaaaa-cp310-abi3-linux_x86_64.whl"


def bundle(fawheel, commit=UNKNOWN):
    result = fawheel("bundle", "--flash-attn", commit, *CELL, "--out", "job", "--json", code=0)
    wheel = json.loads((fawheel.cwd / "job/job.json").read_text())["wheel"]
    assert result.json()["wheel"] == wheel
    return wheel, " ".join(result.stderr.split())


@pytest.mark.parametrize(
    ("init", "version"),
    [
        ('__version__ = "3.0.0.b1"\n', "3.0.0b1"),
        ("# __version__ = '1'\r\n__version__='3.1.0'  # next\r\n", "3.1.0"),
    ],
)
def test_the_source_names_a_bundles_wheel(fawheel, source, init, version):
    source(init)
    wheel, said = bundle(fawheel)
    assert wheel == WHEEL.format(version)
    assert "cannot read" not in said
    assert bundle(fawheel, KNOWN)[0].startswith("flash_attn_3-3.0.0+")


@pytest.mark.parametrize("init", [None, "x = 1\n", '__version__ = "../3"', '__version__ = "3+a"'])
def test_a_source_that_cannot_tell_leaves_the_guess_and_says_so(fawheel, source, init):
    source(init)
    wheel, said = bundle(fawheel)
    assert wheel == WHEEL.format("3.0.0")
    assert "so it is taken to be 3.0.0" in said
    assert "hopper/__init__.py" in said


def test_the_facts_may_give_a_beta(job, tmp_path):
    facts = tmp_path / "facts.json"
    facts.write_text(json.dumps({"fa3": {"a" * 40: {"version": "3.0.0.b1"}}}))
    assert job("--facts", facts, flash_attn=UNKNOWN)["wheel"] == WHEEL.format("3.0.0b1")
