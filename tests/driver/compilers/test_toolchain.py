"""The parts of a toolchain that its dry run does not name."""

import os

from driver.compilers.toolchain import Toolchain


def test_the_script_behind_hipcc_is_an_ingredient(tmp_path):
    hipcc, script = tmp_path / "hipcc", tmp_path / "hipcc.pl"
    hipcc.write_text('#!/bin/sh\nexec sh "$0.pl"\n')
    hipcc.chmod(0o755)
    script.write_text("true\n")
    toolchain = Toolchain([str(hipcc)], "unit.hip", {"PATH": os.defpath})
    assert f"compiler {script}" in toolchain.ingredients("/project")


def test_flags_that_a_script_adds_to_nvcc_are_in_the_key(tmp_path):
    (tmp_path / "real").mkdir()
    scripts = {
        "real/nvcc": f'echo "#$ _HERE_={tmp_path}/real"\n'
        'echo "#$ gcc -x c++ $1 -o /tmp/tmpxft_0000$$_00000000-5_k.ii"',
        "nvcc": f'exec {tmp_path}/real/nvcc $(cat {tmp_path}/flags) "$@"',
    }
    for name, text in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)

    def ingredient(flags):
        (tmp_path / "flags").write_text(flags)
        toolchain = Toolchain([str(tmp_path / "nvcc")], "k.cu", os.environ)
        return toolchain.ingredients("/usr")[f"command of {tmp_path}/nvcc"]

    assert ingredient("-DA") == ingredient("-DA") != ingredient("-DB")
