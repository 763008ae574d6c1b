"""Small, valid wheels."""

import base64
import csv
import hashlib
import io
import json
import random
import zipfile


def pack_wheel(path, members, version=None, tag=None, edit_record=str, requires=(), python=None):
    """Writes `members` with the metadata that the name calls for, but for what is given."""
    project, named_version, named_tag = path.name.removesuffix(".whl").split("-", 2)
    info = f"{project}-{named_version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {project}\nVersion: {version or named_version}\n"
    metadata += f"Requires-Python: {python}\n" if python else ""
    metadata += "".join(f"Requires-Dist: {one}\n" for one in requires)
    wheel = f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag or named_tag}\n"
    members = {**members, f"{info}/METADATA": metadata.encode(), f"{info}/WHEEL": wheel.encode()}
    record = io.StringIO()
    rows = csv.writer(record)
    for name, data in members.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
        rows.writerow([name, f"sha256={digest}", len(data)])
    rows.writerow([f"{info}/RECORD", "", ""])
    members[f"{info}/RECORD"] = edit_record(record.getvalue()).encode()

    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return path


def make_wheel(folder, version="2.8.3+rocm72torch2.9triton", seed=0, size=2000):
    """Writes an installable flash_attn wheel. Seeds give other bytes of the same length."""
    members = {
        "flash_attn/__init__.py": f'__version__ = "{version}"\n'.encode(),
        "flash_attn/filler.bin": random.Random(seed).randbytes(size),
    }
    return pack_wheel(folder / f"flash_attn-{version}-py3-none-any.whl", members)


def make_wheels(folder, count, **details):
    """Wheels whose names sort in the order of the list."""
    return [
        make_wheel(folder, f"2.8.3+rocm72torch2.9triton.n{i:03}", **details) for i in range(count)
    ]


def make_cell(folder, version="1.0", seed=0, twin="manylinux_2_28_x86_64", **details):
    """A plain wheel and, unless `twin` is None, its twin; with their record."""
    members = {"demo/filler.bin": random.Random(seed).randbytes(2000)}
    platforms = filter(None, ["linux_x86_64", twin])
    wheels = [
        pack_wheel(folder / f"demo-{version}-py3-none-{p}.whl", members, **details)
        for p in platforms
    ]
    write_record(*wheels)
    return wheels


def contents(*paths):
    """What a release that has just these files looks like."""
    return {path.name: path.read_bytes() for path in paths}


def checksums(*paths):
    """What sha256sum prints for these files."""
    lines = (f"{hashlib.sha256(p.read_bytes()).hexdigest()}  {p.name}\n" for p in sorted(paths))
    return "".join(lines).encode()


def write_record(wheel, *twins, **members):
    """Puts a record beside the wheel, with the wheel's name for its id."""
    files = [
        {"name": path.name, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
        for path in (wheel, *twins)
    ]
    record = {"format": 1, "id": wheel.name, "seconds": 0.1, "wheels": files, **members}
    wheel.with_name(wheel.name + ".json").write_text(json.dumps(record))
    return wheel
