"""No kernel is stored unless its key covers what the compiler read, by whatever route."""

import json
import os
import random
import subprocess

import pytest
from support.sample import (
    BACKWARD_128,
    CUTLASS,
    FORWARD_64,
    KERNELS,
    ONE_KERNEL,
    compiled,
    write_torch,
)

NAME = FORWARD_64.removeprefix(KERNELS)
ROOT = "/tmp/fawheel/work/src/"
# Each adds its number to what the kernel returns, and no plain scan of the includes finds it.
HIDDEN = {
    KERNELS + "by_macro.txt": "BY_MACRO",
    "cpath/by_variable.h": "BY_VARIABLE",
    "passed_on/by_flag.h": "BY_FLAG",
    KERNELS + "after_raw.txt": "AFTER_RAW",
}
ROUTES = ("--env", f"CPATH={ROOT}cpath", *ONE_KERNEL, "--force")


def define(sample, path, value):
    sample.files[path] = f"#define {HIDDEN[path]} {value}\n"


@pytest.fixture
def hidden(sample):
    for path in HIDDEN:
        define(sample, path, 0)
    sample.files["README.md"] = "text\n"
    sample.files[CUTLASS] += "#define STD_HEADER(x) <x>\n#include STD_HEADER(cstddef)\n"
    sample.edit("setup.py", "gpu_flags = [", f'gpu_flags = ["-Xcompiler=-I{ROOT}passed_on", ')
    sample.edit(FORWARD_64, "return", f"return {' + '.join(HIDDEN.values())} +")
    sample.files[FORWARD_64] = (
        '#define TABLE "by_macro.txt"\n#include TABLE\n'
        "#include <by_variable.h>\n#include <by_flag.h>\n"
        'static const char *text = R"(\n/*)";\n#include "after_raw.txt"\n/* */\n'
    ) + sample.files[FORWARD_64]
    return sample


def test_an_edit_by_any_route_is_a_miss_and_any_other_edit_a_hit(hidden):
    assert hidden.job(*ROUTES)["record"]["kernels"]["total"] == 1
    hidden.files["README.md"] += "more\n"
    assert compiled(hidden.job(*ROUTES)) == {}
    for count, path in enumerate(HIDDEN, 1):
        define(hidden, path, 1)
        job = hidden.job(*ROUTES)
        assert (list(compiled(job)), hidden.call(job, "64")) == ([NAME], str(42 + count)), path


@pytest.mark.parametrize("seed", range(int(os.environ.get("FAWHEEL_TEST_EDITS", "1"))))
def test_after_a_random_edit_the_cache_gives_what_a_compiler_gives(hidden, seed):
    generator = random.Random(seed)
    hidden.job(*ROUTES)
    path = generator.choice(sorted(name for name in hidden.files if not name.endswith(".py")))
    if generator.random() < 0.3:  # A new file that may hide another.
        folder = generator.choice(["cpath/", "passed_on/", KERNELS])
        define(hidden, other := generator.choice(list(HIDDEN)), 0)
        hidden.files[folder + os.path.basename(other)] = f"#define {HIDDEN[other]} 7\n"
    elif path in HIDDEN:
        define(hidden, path, generator.randrange(1, 100))
    else:
        hidden.files[path] += f"\n__attribute__((used)) static int edit_{seed} = 1;\n"
    wheels = [hidden.job(*ROUTES, *more)["record"]["wheels"] for more in ([], ["--no-cache"])]
    assert wheels[0] == wheels[1], path


@pytest.mark.real
def test_what_a_wrapped_host_compiler_runs_is_in_the_key(sample):
    original = sample.files["setup.py"]
    wrapper = "printf '#!/bin/sh\\nexec g++ \"$@\"\\n' >/usr/bin/hostcxx; chmod +x /usr/bin/hostcxx"

    def build(change):
        sample.files["setup.py"] = f"import os; os.system({wrapper + change!r})\n{original}"
        return compiled(sample.job("--force", "--env", "NVCC_CCBIN=hostcxx", *ONE_KERNEL))

    build("")
    assert build("") == {}
    reason = build("; echo >>/usr/include/stdio.h; echo >>/usr/bin/g++")[NAME]
    assert "system headers /usr/include changed" in reason
    assert "-g++-12 changed" in reason


def test_members_that_the_witness_does_not_read_keep_torches_apart(sample):
    for version, members in (("2.10.0", "int a, b;"), ("2.11.0", "int b, a;")):
        write_torch(sample.torches, version, members=members)
    code = "auto &state = params.philox_args; state = {0, 0, 1, 2}; return state.a +"
    sample.edit(BACKWARD_128, "return", code)
    jobs = sample.jobs("--torch", "2.10.0,2.11.0", "--head-dims", "128")
    assert [sample.call(job, "128, True") for job in jobs] == ["43", "44"]


def test_each_unit_needs_of_torch_only_what_it_uses(sample):
    for version, width in (("2.10.0", 32), ("2.11.0", 64)):
        write_torch(sample.torches, version, header=f"#define WIDTH {width}")
    sample.files[KERNELS + "plain.cu"] = "int plain() { return 1; }\n"
    # Only the compiler sees that this one uses a name of torch.
    sample.files[KERNELS + "width.txt"] = "static int width() { return WIDTH; }\n"
    sample.edit(FORWARD_64, "template", '#define NAME "width.txt"\n#include NAME\ntemplate')
    sample.edit(FORWARD_64, "return", "return width() +")
    sample.job("--torch", "2.10.0", *ONE_KERNEL)
    second = sample.job("--torch", "2.11.0", *ONE_KERNEL)
    assert (list(compiled(second)), sample.call(second, "64")) == ([NAME], "106")


def test_units_that_bypass_the_cache_are_counted_and_explained(sample):
    sample.files[KERNELS + "hidden_torch.cu"] = "#define H <c10/version.h>\n#include H\n"
    sample.files[KERNELS + "binding.cu"] = "#include <torch/python.h>\n"
    result = sample.run("--progress=plain", *ONE_KERNEL)
    (record,) = (json.loads(path.read_text()) for path in sample.dist.glob("*.json"))
    del record["kernels"]["steps"]
    assert record["kernels"] == {
        "total": 2,
        "hits": 0,
        "misses": {NAME: record["kernels"]["misses"][NAME]},
        "uncached": {
            "binding.cu": "it is a binding, as it includes torch/python.h",
            "hidden_torch.cu": "it needs c10/version.h, which no plain #include names",
        },
    }
    assert "0/2 kernels (1 uncached)" in result.stderr
    assert "most kernels bypass the cache" in result.stderr
    assert "1 uncached: it is a binding, as it includes torch/python.h" in result.stdout


def test_a_kernel_without_its_list_is_checked_once(sample):
    group = sample.log(sample.job(*ONE_KERNEL)).partition("cache group ")[2][:32]
    sample.in_cache(f"rm v1/kernels/{group}/*.checked v1/kernels/{group}/*.inputs")
    for checks in (1, 0):
        job = sample.job("--force", *ONE_KERNEL)
        assert (compiled(job), sample.log(job).count(f"checked {NAME}")) == ({}, checks)


@pytest.mark.real
def test_the_first_releases_sound_kernels_hit_and_its_stale_ones_do_not(sample, first_release):
    sample.files["cpath/tuning.h"] = "#define TUNING 1\n"
    sample.files[FORWARD_64] = "#include <tuning.h>\n" + sample.files[FORWARD_64]
    sample.edit(FORWARD_64, "return", "return TUNING +")
    sample.files[KERNELS + "plain.cu"] = "int plain() { return 1; }\n"
    options = ("--env", f"CPATH={ROOT}cpath", "--force")
    subprocess.run([first_release, *sample.arguments(*options)], cwd=sample.fawheel.cwd, check=True)

    sample.files["cpath/tuning.h"] = "#define TUNING 2\n"
    job = sample.job(*options)
    assert compiled(job) == {NAME: "its cache entry did not cover cpath/tuning.h"}
    assert (job["record"]["kernels"]["hits"], sample.call(job, "64")) == (3, "44")
    again = sample.job(*options)
    assert (compiled(again), "\nchecked " in sample.log(again)) == ({}, False)
