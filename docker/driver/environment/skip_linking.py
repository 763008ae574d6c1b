"""A command for the job's setup.py: later commands link nothing, and end after build_ext.

A shard or an audit has only some objects, but must see the ninja call of every extension.
"""

import importlib
import sys
from typing import Any

from setuptools import Command  # type: ignore[import-untyped]


class skip_linking(Command):  # type: ignore[misc]
    user_options: "list[Any]" = []  # noqa: RUF012

    def initialize_options(self) -> None:
        pass

    def finalize_options(self) -> None:
        pass

    def run(self) -> None:
        # setuptools provides distutils where Python lacks it.
        compilers = importlib.import_module("distutils.ccompiler")
        compilers.CCompiler.link_shared_object = lambda *_, **__: None
        run_command = self.distribution.run_command

        def run_until_compiled(name: str) -> None:
            run_command(name)
            if name == "build_ext":
                sys.exit(0)

        self.distribution.run_command = run_until_compiled
