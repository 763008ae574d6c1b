"""Giving a project's commands the job's targets and absolute paths."""

import random
import re

import pytest
from driver.compilers import units
from driver.compilers.targets import with_targets, without_targets


def gencode(target, code="sm"):
    return f"-gencode=arch=compute_{target},code={code}_{target}"


@pytest.mark.parametrize(
    ("own", "wanted", "expected"),
    [
        (f"{gencode(80)} -O3 {gencode(90)}", "80 90", f"{gencode(80)} -O3 {gencode(90)}"),
        ("-gencode arch=compute_70,code=sm_70 -O3", "90", f"-O3 {gencode(90)}"),
        (f"{gencode(80)} {gencode('90a')}", "90 120", f"{gencode('90a')} {gencode(120)}"),
        (gencode("90a"), "80 90", gencode("90a")),
        (gencode(80, "compute"), "80", f"{gencode(80, 'compute')} {gencode(80)}"),
        ("-gencode=arch=compute_80,code=[sm_80,sm_86]", "86", gencode(86)),
        ("--offload-arch=gfx90a,gfx942", "gfx942", "--offload-arch=gfx942"),
        ("-arch native -O3", "80", f"-O3 {gencode(80)}"),
        ("-arch=compute_75 -code sm_75", "75", gencode(75)),
        ("--offload-arch=native", "gfx90a gfx942", "--offload-arch=gfx90a --offload-arch=gfx942"),
        ("--offload-arch=gfx90a --offload-arch=gfx942", "gfx942", "--offload-arch=gfx942"),
    ],
)
def test_examples(own, wanted, expected):
    assert with_targets(own.split(), wanted.split()) == expected.split()


def test_whatever_setup_chose_the_machine_code_is_for_the_wanted_targets():
    chance, known = random.Random(16), ["70", "75", "80", "86", "90", "100", "120"]
    forms = [gencode, lambda t: gencode(t, "compute"), "-arch sm_{}".format, "-DX={}".format]
    for _ in range(300):
        own = " ".join(chance.choice(forms)(t) for t in chance.sample(known, chance.randint(0, 5)))
        wanted = chance.sample(known, chance.randint(1, 4))
        flags = with_targets(own.split(), wanted)
        assert sorted(re.findall(r"sm_(\d+)", " ".join(flags))) == sorted(wanted)
        assert without_targets(flags) == without_targets(own.split())
        assert with_targets(flags, wanted) == flags


def test_relative_include_paths_start_from_ninjas_folder(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "build").mkdir()
    flags = "-I../include -isystem ../include -Iabsent -include vector -Xcompiler -Ikept"
    unit = units.from_command(
        f"nvcc {flags} -c a.cu -o a.o", ["a.cu"], "a.o", tmp_path / "build", []
    )
    folder = tmp_path.resolve() / "include"
    expected = f"-I{folder} -isystem {folder} -include vector -Xcompiler -Ikept"
    assert " ".join(unit.flags) == expected and expected in unit.command
