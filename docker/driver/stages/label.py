"""Writing the label into a finished wheel, for a setup.py that has no variable for it."""

from __future__ import annotations

import copy
import re
import shutil
import zipfile
from pathlib import Path


def name_without(wheel: str) -> str:
    """The file's name without a label, and with the project's name in its normal form."""
    project, version, tags = wheel.split("-", 2)
    return "-".join([re.sub(r"[_.]+", "_", project).lower(), version.partition("+")[0], tags])


def write(raw: Path, target: Path) -> Path:
    """Copies `raw` under the name and version of `target`. The hashes are left to repack()."""
    project, version = target.name.split("-")[:2]
    old = re.escape("-".join(raw.name.split("-")[:2]))

    def moved(paths: str) -> str:
        return re.sub(rf"(?im)^{old}(?=\.(dist-info|data)/)", f"{project}-{version}", paths)

    with zipfile.ZipFile(raw) as source, zipfile.ZipFile(target, "w") as wheel:
        for info in source.infolist():
            header = copy.copy(info)
            header.filename = moved(info.filename)
            own_file = header.filename.removeprefix(f"{project}-{version}.dist-info/")
            if own_file == header.filename or own_file not in ("METADATA", "RECORD"):
                with source.open(info) as reader, wheel.open(header, "w") as writer:
                    shutil.copyfileobj(reader, writer, 1 << 20)
            elif own_file == "RECORD":
                wheel.writestr(header, moved(source.read(info).decode()))
            else:
                line = f"Version: {version}".encode()
                wheel.writestr(
                    header, re.sub(rb"(?m)^Version: \S+", line, source.read(info), count=1)
                )
    return target
