"""How a Python describes itself."""

import json
import subprocess
import sys

from driver.environment import inspect_python


def test_what_only_setuptools_brings_along_does_not_count_as_a_tool(tmp_path):
    def has_tools():
        command = [sys.executable, "-S", inspect_python.__file__, "--tools"]
        return json.loads(subprocess.check_output(command, env={"PYTHONPATH": tmp_path}))[
            "has_tools"
        ]

    empty = [
        "torch/__init__.py",
        "torch/version.py",
        "wheel/bdist_wheel.py",
        "own/packaging/version.py",
    ]
    for path in (tmp_path / name for name in empty):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (tmp_path / "setuptools.py").write_text(
        f"import sys; sys.path.append({str(tmp_path / 'own')!r})"
    )
    assert not has_tools()
    (tmp_path / "own/packaging").rename(tmp_path / "packaging")
    assert has_tools()
