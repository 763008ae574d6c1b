"""A command for the job's setup.py: writes down the name that bdist_wheel will give the wheel."""

from pathlib import Path

from setuptools import Command  # type: ignore[import-untyped]


class name_wheel(Command):  # type: ignore[misc]
    user_options = [("file=", None, "where the name goes")]  # noqa: RUF012

    def initialize_options(self) -> None:
        self.file = ""

    def finalize_options(self) -> None:
        pass

    def run(self) -> None:
        wheel = self.get_finalized_command("bdist_wheel")
        name = "-".join([wheel.wheel_dist_name, *wheel.get_tag()])
        Path(self.file).write_text(f"{name}.whl")
