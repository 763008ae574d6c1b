"""Usage: fixed_nvcc.py BUNDLE WORK NVCC ARGUMENT...

One plain call of nvcc, with the fixed file names that make its object repeatable. So the objects of
a plain build can be compared with those that fawheel makes step by step.
"""

import importlib
import os
import shlex
import sys
from pathlib import Path


def main(bundle, work, *words):
    sys.path.insert(0, bundle)
    units, kernel_command = (
        importlib.import_module(f"driver.compilers.{name}") for name in ("units", "kernel_command")
    )
    source, _, output = words[words.index("-o") - 1 :][:3]
    unit = units.from_command(shlex.join(words), [source], output, Path.cwd(), [])
    command = kernel_command.KernelCommand((unit.compiler, *unit.flags), os.environ, Path(work))
    compiled = command.compile(unit.source, unit.threads)
    print(compiled.outcome.output, end="")
    unit.write_object(compiled.content)
    return compiled.outcome.code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
