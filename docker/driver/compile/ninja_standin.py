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
    request = {"cwd": os.getcwd(), "env": dict(os.environ)}
    (mailbox / "request.part").write_text(json.dumps(request))
    (mailbox / "request.part").replace(mailbox / "request")
    # If the build fails, the driver kills this process with the rest of setup.py.
    parent = parent_id()
    while os.path.exists(mailbox / "request"):
        if parent_id() != parent:
            return 1
        time.sleep(0.05)
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
