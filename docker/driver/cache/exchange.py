"""Packs that enter or leave a cache, under the options for signatures."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ..system.errors import JobError
from . import packs, signatures
from .layout import Cache


def require_checked(cache: Cache, options: argparse.Namespace) -> None:
    """No check of later packs would keep the kernels of an unchecked one out of a wheel."""
    if options.packs_checked and cache.unchecked_note.exists():
        raise JobError(
            "this cache has taken packs whose signatures were not checked",
            "give the signed builds a --cache of their own, or run `fawheel cache clean`",
        )


def take(cache: Cache, paths: list[Path], options: argparse.Namespace) -> list[dict[str, object]]:
    paths = [path for path in paths if path.suffix != signatures.SUFFIX]
    if options.allowed_signers:
        paths = signatures.only_signed(paths, options.allowed_signers)
    if paths and not options.packs_checked:
        cache.root.mkdir(parents=True, exist_ok=True)
        cache.unchecked_note.touch()
    return packs.import_all(cache, paths)


def give(
    cache: Cache, groups: list[Path], folder: Path, options: argparse.Namespace
) -> dict[str, object]:
    result: dict[str, Any] = packs.export(cache, groups, folder)
    for pack in result["packs"] if options.sign_key else ():
        signatures.sign(folder / pack["name"], options.sign_key)
    return result
