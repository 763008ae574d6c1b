"""Run by the job's Python, in stages/load_wheel.py, before it imports the wheel."""

import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType, SimpleNamespace
from typing import Any


def excuse_triton_from_a_gpu() -> None:
    """Triton 3.2 and 3.3 ask the GPU's driver for a timer as soon as a kernel is declared."""
    if importlib.import_module("triton").__version__.startswith(("3.2.", "3.3.")):
        driver = importlib.import_module("triton.runtime").driver
        driver.set_active(SimpleNamespace(get_benchmarker=lambda: None))


class Finder:
    """Keeps an image's own flash-attention out, and aiter, which needs a GPU, from running."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name.startswith("flash_attn") and "." not in name:
            if spec := PathFinder.find_spec(name, [self.folder]):
                return spec
            raise ModuleNotFoundError(f"the wheel has no module {name}", name=name)
        if name.partition(".")[0] == "aiter" and (spec := PathFinder.find_spec(name, path)):
            print(f"found {name} in {spec.origin}")
            spec.loader = self  # type: ignore[assignment]
            return spec
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """The module has every name but those of Python's own protocols."""

        def placeholder(name: str) -> object:
            if name.startswith("__"):
                raise AttributeError(name)
            return object()

        vars(module)["__getattr__"] = placeholder


if __name__ == "__main__":
    sys.meta_path.insert(0, Finder(sys.argv[1]))
    if os.environ.get("FLASH_ATTENTION_TRITON_AMD_ENABLE") == "TRUE":
        excuse_triton_from_a_gpu()
