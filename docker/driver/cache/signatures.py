"""Signing and checking the packs of --packs, as fawheel itself does. Both need ssh-keygen."""

from __future__ import annotations

import re
import subprocess
import tempfile
from pathlib import Path

from ..system import log
from ..system.errors import JobError

NAMESPACE = "fawheel"
SUFFIX = ".sig"


def _keygen(message: Path, *words: str | Path) -> subprocess.CompletedProcess[bytes]:
    with message.open("rb") as stream:
        return subprocess.run(
            ["ssh-keygen", "-Y", *words], stdin=stream, capture_output=True, check=False
        )


def _signature(pack: Path) -> Path:
    return pack.with_name(pack.name + SUFFIX)


def sign(pack: Path, key: Path) -> None:
    outcome = _keygen(pack, "sign", "-n", NAMESPACE, "-f", key)
    if outcome.returncode:
        cause = outcome.stderr.decode(errors="replace").strip()
        raise JobError(
            f"cannot sign with {key}: {cause}", "give a private key that only you can read"
        )
    _signature(pack).write_bytes(outcome.stdout)


def _is_signed(pack: Path, signers: Path) -> bool:
    files = ("-f", signers, "-s", _signature(pack))
    found = _keygen(pack, "find-principals", *files).stdout.decode(errors="replace")
    return any(
        not _keygen(pack, "verify", "-n", NAMESPACE, "-I", principal, *files).returncode
        for principal in re.findall(r"[^,\r\n]+", found)
    )


def only_signed(packs: list[Path], signers: Path) -> list[Path]:
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "signers")
        plain.write_bytes(signers.read_text(encoding="utf-8-sig").encode())
        signed = [pack for pack in packs if _is_signed(pack, plain)]
    for pack in sorted({*packs} - {*signed}):
        log.tell(f"{pack.name} is passed over: no key of {signers} signed it")
    return signed
