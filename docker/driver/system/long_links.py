"""Imported by the job's Python on Windows: gives link.exe a long command through a file.

A command may have 32,767 characters, and a large project's objects take more. setuptools has
moved the code that runs the linker between versions, but it always ends in Popen.
"""

import os
import subprocess
import tempfile
from typing import Any

LONGEST_COMMAND = 32000

_start = subprocess.Popen.__init__


def _start_shortened(self: Any, args: Any, *others: Any, **options: Any) -> None:
    is_list = isinstance(args, (list, tuple))
    links = is_list and os.path.basename(os.fsdecode(args[0])).lower() in ("link", "link.exe")
    if links and len(subprocess.list2cmdline(args)) > LONGEST_COMMAND:
        descriptor, path = tempfile.mkstemp(".rsp")  # The job's folder for these goes with it.
        with open(descriptor, "w", encoding="utf-16") as lines:
            lines.writelines(subprocess.list2cmdline([word]) + "\n" for word in args[1:])
        args = [args[0], f"@{path}"]
    _start(self, args, *others, **options)


subprocess.Popen.__init__ = _start_shortened  # type: ignore[method-assign]
