"""Runs as `ninja` under torch, and hands the build to the driver. Arguments: MAILBOX ARGS..."""

import json
import os
import sys
import time
from pathlib import Path


def parent_id() -> int:
    """On Windows it would never change, and a job object ends this process instead."""
    return 0 if sys.platform == "win32" else os.getppid()


def main(mailbox: Path, arguments: list[str]) -> int:
    if "--version" in arguments:
        print("1.11.1")
        return 0
    values = dict(zip(arguments, arguments[1:]))
    os.chdir(values.get("-C", os.curdir))
    # Calls may come at once, and the next may write the same file.
    text = Path(values.get("-f", "build.ninja")).read_text(encoding="utf-8")
    request = mailbox / f"{os.getpid()}.request"
    content = json.dumps({"cwd": os.getcwd(), "env": dict(os.environ), "text": text})
    request.with_suffix(".part").write_text(content)
    request.with_suffix(".part").replace(request)
    # If the build fails, the driver kills this process with the rest of setup.py.
    parent = parent_id()
    while os.path.exists(request):
        if parent_id() != parent:
            return 1
        time.sleep(0.05)
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
