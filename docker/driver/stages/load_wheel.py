"""Run by the job's Python: load_wheel.py FOLDER MODULE... imports each from the installed wheel."""

import importlib
import os
import sys
from types import SimpleNamespace


def excuse_triton_from_a_gpu() -> None:
    """Triton 3.2 and 3.3 ask the GPU's driver for a timer as soon as a kernel is declared."""
    if importlib.import_module("triton").__version__.startswith(("3.2.", "3.3.")):
        driver = importlib.import_module("triton.runtime").driver
        driver.set_active(SimpleNamespace(get_benchmarker=lambda: None))


def main(folder: str, *modules: str) -> None:
    sys.path.insert(0, folder)
    importlib.import_module("torch")
    # A missing symbol must show now, and not at a user's first call. On Windows it always does.
    if sys.platform != "win32":
        sys.setdlopenflags(os.RTLD_NOW)
    if os.environ.get("FLASH_ATTENTION_TRITON_AMD_ENABLE") == "TRUE":
        excuse_triton_from_a_gpu()
    for name in modules:
        path = importlib.import_module(name).__file__
        if not path or not path.startswith(folder + os.sep):
            sys.exit(f"error: {name} came from {path}, and not from the wheel")
        print(f"loaded {name} from {path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
