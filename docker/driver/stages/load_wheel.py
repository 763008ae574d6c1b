"""Run by the job's Python: load_wheel.py FOLDER CODE MODULE... imports each from the wheel there.

CODE is the project's own, and may be empty. It runs after torch is imported.
"""

import importlib
import os
import sys


def main(folder: str, code: str, *modules: str) -> None:
    sys.path.insert(0, folder)
    importlib.import_module("torch")
    # A missing symbol must show now, and not at a user's first call. On Windows it always does.
    if sys.platform != "win32":
        sys.setdlopenflags(os.RTLD_NOW)
    exec(code, {"__name__": "__main__"})
    for name in modules:
        path = importlib.import_module(name).__file__
        if not path or not path.startswith(folder + os.sep):
            sys.exit(f"error: {name} came from {path}, and not from the wheel")
        print(f"loaded {name} from {path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
