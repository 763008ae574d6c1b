"""Room on the cache's disk: found or made before a download, or else refused."""

from __future__ import annotations

import glob
import shutil
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..cache import maintenance
from ..cache.layout import DOWNLOADS, PACKAGES, Cache
from ..protocol import events
from ..system import log
from ..system.causes import DISK_HINT
from ..system.errors import Cause, JobError
from ..system.files import GIB
from ..system.locks import Lock
from . import packages
from .wheel_sizes import Unpacked, WholeFile, measure

FOR_THE_BUILD = GIB
_MOST_JOBS = 16  # That fawheel runs on one engine at a time.


class Usual(NamedTuple):
    """What counts where an index does not let a wheel be measured."""

    growth: int  # Of a wheel as it is unpacked.
    total: int  # If not even a wheel's length is told.


def require_space(folder: Path, needed: int, purpose: str) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise JobError(
            f"too little disk: {purpose} needs about {needed / GIB:.1f} GiB, "
            f"and {free / GIB:.1f} GiB are free",
            DISK_HINT,
            cause=Cause.DISK_FULL,
        )


@contextmanager
def room_for(cache: Cache, purpose: str, locations: Sequence[str], usual: Usual) -> Iterator[None]:
    """Holds room for installing these wheels."""
    with ThreadPoolExecutor(8) as pool:
        measured = list(pool.map(measure, locations))
    wheels = [one for one in measured if isinstance(one, Unpacked)]
    size = sum(wheel.size for wheel in wheels)
    size += sum(one.length * usual.growth for one in measured if isinstance(one, WholeFile))
    if None in measured or not measured:
        size = max(size, usual.total)
    exact = measured and len(wheels) == len(measured)
    how = "by the wheels' own lists" if exact else "estimated, since not every wheel can be read"
    log.write(f"{purpose} unpacks to {size / GIB:.1f} GiB ({how})")
    whole = size + FOR_THE_BUILD

    def needed() -> int:
        return whole - sum(wheel.size for wheel in wheels if _is_downloaded(cache, wheel))

    # Where room is scarce, jobs take turns, or each would count on the same free space.
    with Lock(cache.root / "locks" / "disk", shared=whole * _MOST_JOBS < _free(cache)):
        if _free(cache) < needed():
            _evict(cache, whole)
        require_space(cache.root, needed(), f"{purpose}, with its build,")
        yield


def _free(cache: Cache) -> int:
    return shutil.disk_usage(cache.root).free


def _is_downloaded(cache: Cache, wheel: Unpacked) -> bool:
    """Whether uv has it unpacked, so that installing it only makes links."""
    records = (cache.root / DOWNLOADS).glob(f"uv/archive-v*/*/{glob.escape(wheel.record)}")
    return any(zlib.crc32(record.read_bytes()) == wheel.record_crc for record in records)


def _evict(cache: Cache, wanted: int) -> None:
    """Removes the downloads, then unused packages, oldest first. Kernels cost hours, and stay."""
    held = maintenance.size(cache)["kinds"]
    assert isinstance(held, dict)
    if _free(cache) + held[PACKAGES] + held[DOWNLOADS] < wanted:
        return
    events.detail("making room on the disk")
    packages.run_uv(cache, ["cache", "clean"])  # Packages are hard links to these files.
    for item in sorted(cache.items(PACKAGES), key=cache.last_use):
        if _free(cache) < wanted and maintenance.remove_if_unused(cache, item):
            log.write(f"removed {item.name} from the cache")
