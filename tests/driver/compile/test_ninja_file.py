import json
import random
import shlex
import subprocess
from pathlib import Path

import pytest
from driver.compile import ninja_file
from driver.compilers import units
from driver.system.errors import JobError

RULES = """
ninja_required_version = 1.3
nvcc = /cuda/bin/nvcc
# A comment.
flags = -I/a$ b -DCOST=$$5 $
    --threads 4 '-DNAME="x"'
rule cuda
  depfile = $out.d
  command = ${nvcc} -MD -MF $depfile $flags -c $in -o $out $extra
"""


def test_commands_equal_those_of_the_real_ninja(tmp_path):
    rng = random.Random(1)
    text = RULES
    for number in range(60):
        name = "".join(rng.choices(["a", "B", "$ ", "$:", "$$", "-", "é"], k=5))
        text += f"build o/{number}{name}.o: cuda /s/{name}.cu\n"
        text += rng.choice(["", "  extra = -O$$3 $nvcc\n", "  flags = -g\n"])
    (tmp_path / "build.ninja").write_text(text)
    real = json.loads(subprocess.check_output(["ninja", "-t", "compdb", "cuda"], cwd=tmp_path))
    ours = ninja_file.parse(text)
    assert [(edge.inputs, edge.outputs, shlex.split(edge.command)) for edge in ours] == [
        ([edge["file"]], [edge["output"]], shlex.split(edge["command"])) for edge in real
    ]


@pytest.mark.parametrize("line", ["include other.ninja", "build a: none b", "build a: cuda b | c"])
def test_what_it_cannot_read_is_an_error(line):
    with pytest.raises(JobError, match="cannot understand"):
        ninja_file.parse(f"{RULES}{line}\n")


def unit(command):
    return units.from_command(command, ["/s/k.cu"], "k.o", Path("/b"), ["X"])


@pytest.mark.parametrize(
    "dependencies",
    ["", "-MD -MF k.o.d", "--generate-dependencies-with-compile --dependency-output k.o.d"],
)
def test_only_the_listed_flags_are_dropped(dependencies):
    parsed = unit(f"nvcc {dependencies} -I /inc -c /s/k.cu -o k.o --threads 3 --new-flag 1")
    assert parsed.flags == ("-I/inc", "--new-flag", "1", "-DX")
    assert (parsed.threads, parsed.output, parsed.is_gpu_code) == (3, Path("/b/k.o"), True)


@pytest.mark.parametrize("tail", ["&& strip k.o", "$(cat flags)", "> log"])
def test_a_shell_command_is_never_cached(tail):
    assert not unit(f"nvcc -c /s/k.cu -o k.o {tail}").compiler


@pytest.mark.parametrize(
    "flags",
    [
        "-I../x",
        "-include x.h",
        "@more",
        "--options-file /f",
        "-arch=native",
        "-Xcompiler=-march=native",
    ],
)
def test_flags_that_no_key_can_describe(flags):
    paths = (*units.INCLUDE_FLAGS, *units.FORCED_INCLUDE_FLAGS)
    assert not units.unpredictable(["-I/x", "-O3"], paths)
    assert units.unpredictable(flags.split(), paths)
