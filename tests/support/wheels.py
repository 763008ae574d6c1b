"""Small, valid wheels with nothing compiled in them."""

import base64
import hashlib
import random
import zipfile


def make_wheel(folder, version="2.8.3+cu128torch2.9", seed=0, size=2000):
    """Writes an installable flash_attn wheel. Seeds give other bytes of the same length."""
    info = f"flash_attn-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: flash_attn\nVersion: {version}\n"
    members = {
        "flash_attn/__init__.py": f'__version__ = "{version}"\n'.encode(),
        "flash_attn/filler.bin": random.Random(seed).randbytes(size),
        f"{info}/METADATA": metadata.encode(),
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    rows = []
    for name, data in members.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        rows.append(f"{name},sha256={digest},{len(data)}\n")
    members[f"{info}/RECORD"] = "".join([*rows, f"{info}/RECORD,,\n"]).encode()

    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"flash_attn-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return path


def make_wheels(folder, count, **details):
    """Wheels whose names sort in the order of the list."""
    return [make_wheel(folder, f"2.8.3+cu128torch2.9.n{i:03}", **details) for i in range(count)]


def contents(*paths):
    """What a release that has just these files looks like."""
    return {path.name: path.read_bytes() for path in paths}
