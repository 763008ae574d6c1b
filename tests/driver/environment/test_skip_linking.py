"""How a shard or an audit gets past the first extension."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from driver.environment import python

SETUP = """from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

class Build(build_ext):
    def build_extensions(self):
        self.compiler.compile = lambda sources, **_: print("asked for", *sources) or ["missing.o"]
        super().build_extensions()

extensions = [Extension(name, [f"{name}.c"]) for name in "ab"]
setup(name="p", ext_modules=extensions, cmdclass={"build_ext": Build})
print("went on")
"""


def test_every_extension_is_compiled_and_none_is_linked(tmp_path):
    pytest.importorskip("setuptools")
    (tmp_path / "setup.py").write_text(SETUP)
    (tmp_path / "commands").mkdir()
    shutil.copy(Path(python.__file__).with_name("skip_linking.py"), tmp_path / "commands")
    command = [sys.executable, "setup.py", "--quiet", "--command-packages=commands"]
    output = subprocess.check_output([*command, "skip_linking", "build"], cwd=tmp_path, text=True)
    assert output == "asked for a.c\nasked for b.c\n"
