"""A quick, seeded pass over the targets of scripts/fuzz."""

import random

import pytest
from fuzz.compiler_output import read_output
from fuzz.packs import import_pack
from fuzz.seeds import SEEDS

COUNT = 300


def mutations(target):
    chance, seeds = random.Random(target), sorted(SEEDS[target]())
    for _ in range(COUNT):
        data = bytearray(chance.choice(seeds))
        for _ in range(chance.randint(1, 4)):
            at, size = chance.randrange(len(data) + 1), chance.choice([1, 1, 2, 4, 8])
            noise = chance.choice([b"", b"\xff" * size, bytes(size), chance.randbytes(size)])
            data[at : at + size] = noise
        yield bytes(data)


@pytest.mark.parametrize("target", sorted(set(SEEDS) - {"packs", "compiler_output"}))
def test_damaged_input_ends_in_a_result_or_an_error(program, tmp_path, target):
    for number, data in enumerate(mutations(target)):
        (tmp_path / str(number)).write_bytes(data)
    result = program("fuzz")(*tmp_path.iterdir(), env={"FUZZ_TARGET": target}, code=0)
    assert int(result.stdout) == COUNT


def test_a_damaged_pack_adds_only_whole_kernels():
    assert import_pack(SEEDS["packs"]()[0])["added"] == 1
    assert sum(bool(import_pack(data)["error"]) for data in mutations("packs")) > COUNT // 10


def test_damaged_output_of_a_compiler_is_read_or_refused():
    assert sum(map(read_output, SEEDS["compiler_output"]())) == 2
    assert 0 < sum(map(read_output, mutations("compiler_output"))) < COUNT
