"""How kernels are divided, and the options that ask for it."""

import random

import pytest
from driver.compile.shards import divide
from support.rules import weights

CELL = ("--flash-attn", "2.8.3", "--python", "3.12", "--torch", "2.9.1", "--cuda", "12.8")
UNITS = [
    f"src/flash_{kind}_hdim{size}_{dtype}{causal}_sm80.cu"
    for kind in ("fwd", "bwd", "fwd_split")
    for size in (32, 64, 96, 128, 192, 256)
    for dtype in ("fp16", "bf16")
    for causal in ("", "_causal")
]


def test_shares_are_disjoint_complete_and_balanced():
    chance = random.Random(7)
    for number in range(200):
        names, total = chance.sample(UNITS, chance.randint(0, 72)), chance.randint(1, 80)
        shares = divide(weights(names), total, f"group-{number}")
        assert sorted(name for share in shares for name in share) == sorted(names)
        assert shares == divide(weights(reversed(names)), total, f"group-{number}")
        loads = [sum(weights(share).values()) for share in shares]
        assert max(loads) - min(loads) <= max(weights(UNITS).values())


def test_a_kernel_group_keeps_its_name(fawheel):
    """Stored packs are found by it, so a change would make every cache release cold."""
    (job,) = fawheel("plan", "--json", *CELL, code=0).json()["jobs"]
    assert job["kernel_group"] == "fa2.8.0-cu12.8-linux_x86_64-8c581a63"


def test_a_workflow_gets_an_entry_for_each_shard(fawheel):
    plan = ("plan", "--format=github", *CELL, "--torch", "2.10.0", "--python", "3.13")
    whole = fawheel(*plan, code=0).json()["include"]
    shards = fawheel(*plan, "--shards=3", code=0).json()["include"]
    assert len(whole) == 2
    assert shards == [{**entry, "shard": f"{n}/3"} for entry in whole for n in (1, 2, 3)]
    assert len(fawheel(*plan, "--shards=200", code=0).json()["include"]) == 200


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--shard=0/2", "like 2/8"),
        ("--shard=3/2", "like 2/8"),
        ("--shard=2", "like 2/8"),
        ("--shard=1/2 --no-cache", "--no-cache forbids"),
        ("--cache-release=c", "needs a repository"),
        ("--cache-release=c --tag=c --repo=a/b", "the same release"),
        ("--time-budget=5", "5h30m"),
        ("--engine=default?cpu=1", "did you mean 'cpus'"),
        ("--engine=default?pods=2", "has no setting 'pods'"),
        ("--engine=default?cache=a/b", "not the name of a cache"),
        ("--engine=k8s://a/b?memory=24", "like memory=32G"),
        ("--engine=k8s://a/b?node-selector=pool", "like node-selector=pool=build"),
    ],
)
def test_wrong_options_are_refused(fawheel, arguments, words):
    assert words in fawheel("build", *CELL, *arguments.split(), code=2).stderr
