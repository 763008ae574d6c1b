"""What a wheel says of itself beyond setup.py's words: its SBOM, and which torch it needs."""

from __future__ import annotations

import json
import re
import zipfile
from pathlib import Path

from . import sbom
from .context import Context

SBOM = "sboms/fawheel.cdx.json"
# With any extras and versions, but no marker.
_TORCH = re.compile(rb"(?im)^Requires-Dist:[ \t]*torch(?![\w.-])[^;\n]*\n")


def torch_requirement(version: str) -> str:
    """A nightly or an alpha has symbols of its own, and resolvers leave it out of a range."""
    public = version.partition("+")[0]
    if re.fullmatch(r"[\d.]+(post\d+)?", public):
        return "torch=={}.{}.*".format(*public.split("."))
    return f"torch=={public}"


def with_torch(metadata: bytes, version: str) -> bytes:
    """The project's own range goes, since such a torch may lie outside it."""
    end = re.search(rb"\n(?=\r?\n)|\Z", metadata)
    assert end
    fields, body = metadata[: end.end()].rstrip(b"\n") + b"\n", metadata[end.end() :]
    newline = "\r\n" if fields.endswith(b"\r\n") else "\n"
    line = f"Requires-Dist: {torch_requirement(version)}{newline}"
    return _TORCH.sub(b"", fields) + line.encode() + body


def describe(context: Context, raw: Path) -> None:
    """Appends to the uncompressed wheel, which may have a gigabyte. repack() writes the hashes."""
    with zipfile.ZipFile(raw, "a") as wheel:
        record = next(n for n in wheel.namelist() if re.fullmatch(r"[^/]+\.dist-info/RECORD", n))
        folder = record.removesuffix("RECORD")
        document = sbom.document(context.job, context.result)
        files = {
            folder + SBOM: (json.dumps(document, indent=1, sort_keys=True) + "\n").encode(),
            record: wheel.read(record) + f"{folder}{SBOM},,\n".encode(),
        }
        if context.job.pin_torch:
            name = folder + "METADATA"
            files[name] = with_torch(wheel.read(name), context.result.versions["torch"])
        for name, content in files.items():
            if old := wheel.NameToInfo.pop(name, None):  # zipfile has no way to replace a member.
                wheel.filelist.remove(old)
            wheel.writestr(name, content)
