"""Usage: big_store.py FOLDER COUNT

Writes FOLDER/store with that many wheels of the names that a large publisher has, each of one byte
and with its sidecars, and the real wheel FOLDER/new to add to it.
"""

import hashlib
import itertools
import json
import sys
from pathlib import Path

from support.wheels import pack_wheel, write_record

SIDECARS = [".metadata", ".json", ".intoto.jsonl"]
PLATFORMS = ["linux_x86_64", "manylinux_2_24_x86_64.manylinux_2_28_x86_64"]


def main(folder, count):
    axes = (range(99), range(4, 14), (124, 126, 128, 130), range(10, 15), PLATFORMS)
    lines = [{"format": 1, "files": count, "serial": count}]
    for serial, (patch, torch, cuda, python, platform) in zip(
        range(count), itertools.product(*axes)
    ):
        name = (
            f"flash_attn-2.8.{patch}+cu{cuda}torch2.{torch}-cp3{python}-cp3{python}-{platform}.whl"
        )
        digest = hashlib.sha256(name.encode()).hexdigest()
        path = f"files/{digest[:16]}/{name}"
        (folder / "store" / path).parent.mkdir(parents=True)
        for suffix in ("", *SIDECARS):
            (folder / "store" / f"{path}{suffix}").write_text("a")
        line = {
            "path": path,
            "size": 1,
            "sha256": digest,
            "serial": serial + 1,
            "sidecars": SIDECARS,
        }
        line |= {"uploaded": "2026-01-01T00:00:00Z", "metadata_sha256": digest}
        lines.append({**line, "requires_python": ">=3.9"})
    (folder / "store/fawheel-store.jsonl").write_text(
        "".join(f"{json.dumps(one)}\n" for one in lines)
    )
    write_record(
        pack_wheel(folder / "new/flash_attn-2.8.0+cu128torch2.9-cp39-cp39-linux_x86_64.whl", {})
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
