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
