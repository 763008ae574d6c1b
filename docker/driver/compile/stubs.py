"""Objects in place of the units that a wheel leaves out."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from ..compilers.units import Unit
from ..system import process


def write_stubs(
    source: Callable[[set[str]], str],
    folder: Path,
    kept: list[Path],
    left_out: list[Unit],
    env: Mapping[str, str],
) -> None:
    """One of them is compiled from `source` of the undefined symbols; the others are empty."""
    listing = process.check("cannot list the objects' symbols", ["nm", "-gP", *kept], env=env)
    symbols = re.findall(r"^(\S+) (\w)", listing, re.MULTILINE)
    missing = {name for name, _ in symbols} - {name for name, kind in symbols if kind != "U"}

    objects = []
    for name, text in (("left_out", source(missing)), ("empty", "")):
        (folder / f"{name}.cpp").write_text(text)
        command = [env["CXX"], "-fPIC", "-O1", "-c", f"{name}.cpp", "-o", f"{name}.o"]
        process.check("compiling the left-out kernels' stubs failed", command, env=env, cwd=folder)
        objects.append((folder / f"{name}.o").read_bytes())
    for index, unit in enumerate(left_out):
        unit.write_object(objects[min(index, 1)])
