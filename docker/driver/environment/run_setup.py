"""Run by the job's Python: run_setup.py TARGETS ARGUMENT... runs an ordinary extension's setup.py.

Many build no GPU code unless torch sees a GPU, ask that GPU for their target, or switch ninja off.
"""

import importlib
import os
import sys
from types import SimpleNamespace
from typing import Any


def show_gpu(cuda: Any, target: str) -> None:
    major, minor = divmod(int(target), 10) if target.isdigit() else (9, 0)
    gpu = SimpleNamespace(name=target, major=major, minor=minor, gcnArchName=target)
    cuda.is_available = lambda: True
    cuda.device_count = lambda: 1
    cuda.current_device = lambda: 0
    cuda.get_device_name = lambda *_, **__: target
    cuda.get_device_capability = lambda *_, **__: (major, minor)
    cuda.get_device_properties = lambda *_, **__: gpu


def insist_on_ninja(command: Any) -> None:
    build = command.build_extensions

    def build_with_ninja(self: Any) -> None:
        self.use_ninja = True
        build(self)

    command.build_extensions = build_with_ninja


def main(targets: str, *arguments: str) -> None:
    folder = sys.path[0] = os.getcwd()
    setuptools: Any = importlib.import_module("setuptools")
    setuptools._install_setup_requires = lambda _: None  # It would need a pip.
    insist_on_ninja(importlib.import_module("torch.utils.cpp_extension").BuildExtension)
    if cuda := getattr(importlib.import_module("torch"), "cuda", None):
        show_gpu(cuda, targets.split(",")[-1])
    sys.argv = ["setup.py", *arguments]
    with open("setup.py", "rb") as script:
        code = compile(script.read(), "setup.py", "exec")
    exec(code, {"__name__": "__main__", "__file__": os.path.join(folder, "setup.py")})


if __name__ == "__main__":
    main(*sys.argv[1:])
