"""Run by the job's Python: load_wheel.py FOLDER CODE MODULE... imports each from the wheel there.

CODE is the project's own, and may be empty. It runs after torch is imported. With no MODULE, each
library of the wheel is loaded by its path, which needs none of the package's dependencies.
"""

import ctypes
import importlib
import importlib.machinery
import importlib.util
import os
import sys
from pathlib import Path


def load_library(path: Path, name: str) -> None:
    if f"PyInit_{name.rpartition('.')[2]}\0".encode() in path.read_bytes():
        loader = importlib.machinery.ExtensionFileLoader(name, str(path))
        spec = importlib.machinery.ModuleSpec(name, loader, origin=str(path))
        loader.exec_module(importlib.util.module_from_spec(spec))
    else:  # It only registers operators with torch.
        ctypes.CDLL(str(path))
    print(f"loaded {name} from {path}", flush=True)


def load_libraries(folder: Path) -> None:
    for path in sorted([*folder.rglob("*.so"), *folder.rglob("*.pyd")]):
        parts = path.relative_to(folder).parts
        name = ".".join([*parts[:-1], parts[-1].partition(".")[0]])
        if parts[0].endswith(".libs"):
            continue
        # Each in a process of its own, as those for CPU and GPU may register the same operators.
        if sys.platform == "win32":
            load_library(path, name)
        elif not (child := os.fork()):
            load_library(path, name)
            os._exit(0)
        elif os.waitpid(child, 0)[1]:
            sys.exit(f"error: {name} cannot be loaded")


def main(folder: str, code: str, *modules: str) -> None:
    sys.path.insert(0, folder)
    importlib.import_module("torch")
    # A missing symbol must show now, and not at a user's first call. On Windows it always does.
    if sys.platform != "win32":
        sys.setdlopenflags(os.RTLD_NOW)
    exec(code, {"__name__": "__main__"})
    if not modules:
        load_libraries(Path(folder))
    for name in modules:
        path = importlib.import_module(name).__file__
        if not path or not path.startswith(folder + os.sep):
            sys.exit(f"error: {name} came from {path}, and not from the wheel")
        print(f"loaded {name} from {path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
