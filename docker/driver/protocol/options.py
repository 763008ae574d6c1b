"""The driver's options. The hidden ones are for fawheel alone."""

from __future__ import annotations

import argparse
import os
import re
from pathlib import Path
from typing import NamedTuple

from .. import system
from ..system.files import GIB
from .job import Selection

MAINTENANCE_TASKS = ("size", "prune", "check", "export", "import", "gather")


class Shard(NamedTuple):
    number: int  # From 1.
    total: int
    selections: list[Selection]


def size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)i?b?", text.lower())
    if not match:
        raise ValueError(text)
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def share(text: str) -> tuple[int, int]:
    number, total = map(count, text.split("/"))
    if number > total:
        raise ValueError(text)
    return number, total


def selection(text: str) -> Selection:
    head_dims, dtypes = (re.findall(r"\w+", part) for part in text.split("/"))
    return Selection(list(map(int, head_dims)), dtypes)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=system.LAUNCHER, description="Builds this bundle's wheel.", allow_abbrev=False
    )
    add = parser.add_argument
    add("--out", type=Path, default=Path("dist"), help="where the wheels go (default: dist)")
    add("--packs", type=Path, help="read kernel packs from this folder, and write them back")
    add(
        "--allowed-signers", type=Path, metavar="FILE", help="read only the packs that these signed"
    )
    add("--sign-key", type=Path, metavar="FILE", help="sign the packs that are written back")
    add("--no-repair", action="store_true", help="make no manylinux twin; needs no download")
    add("--gpu-test", action="store_true", help="compare attention with a reference on the GPU")
    add("--cpus", type=count, default=system.cpus(), help="default: all")
    add("--memory", type=size, default=_default_memory(), help="e.g. 16G (default: most of it)")
    add("--cache", type=Path, default=_default_cache_folder(), help="default: %(default)s")
    add("--cache-limit", type=size, default="100G", help="default: %(default)s")
    add("--no-cache", action="store_true", help="neither read nor write cached kernels")
    add("--no-sampling", action="store_true", help="reuse nothing on the evidence of a sample")
    add("--audit", type=count, default=0, metavar="N", help="recompile N cached kernels; no wheel")
    add("--shard", type=share, metavar="I/N", help="compile this share of the kernels; no wheel")
    add("--also", type=selection, action="append", default=[], help=argparse.SUPPRESS)
    add("--packs-checked", action="store_true", help=argparse.SUPPRESS)
    add("--ship", action="store_true", help=argparse.SUPPRESS)
    add("--work", type=Path, default=system.WORK, help="kernels are shared only within one path")
    add("--upkeep", choices=MAINTENANCE_TASKS, help="maintain the cache")
    add("--keep-failed", action="store_true", help=argparse.SUPPRESS)
    add("--local", action="store_true", help=argparse.SUPPRESS)
    add("--verbose", action="store_true", help="show the whole log, which is otherwise in --out")
    add("--events", action="store_true", help="report progress as JSON lines on stdout")
    options = parser.parse_args()
    if options.sign_key and not options.allowed_signers:
        parser.error("--sign-key needs --allowed-signers, or it would vouch for any pack")
    options.packs_checked |= bool(options.allowed_signers)
    return options


def _default_memory() -> int:
    """What compilers may use: all but a reserve."""
    total = system.total_memory()
    return max(total - max(total // 10, GIB), total // 2)


def _default_cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or system.cache_home(), "fawheel", "engine")
