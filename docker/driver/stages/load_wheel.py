"""Run by the job's Python: load_wheel.py FOLDER MODULE... imports each from the installed wheel."""

import importlib
import os
import sys


def main(folder: str, *modules: str) -> None:
    sys.path.insert(0, folder)
    importlib.import_module("torch")
    # A missing symbol must show now, and not at a user's first call.
    sys.setdlopenflags(os.RTLD_NOW)
    for name in modules:
        path = importlib.import_module(name).__file__
        if not path or not path.startswith(folder + os.sep):
            sys.exit(f"error: {name} came from {path}, and not from the wheel")
        print(f"loaded {name} from {path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
