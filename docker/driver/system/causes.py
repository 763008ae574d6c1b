"""Known causes of a failure, recognised in a program's output or in an exception."""

from __future__ import annotations

import contextlib
import errno
import re
import traceback
from pathlib import Path
from typing import NamedTuple

from .errors import JobError

DISK_HINT = "free some space on the engine; `fawheel cache prune` removes old cache entries"
NETWORK_HINT = (
    "if the engine is behind a mirror or proxy, set PIP_INDEX_URL, HTTPS_PROXY or SSL_CERT_FILE, "
    "or try --network host"
)
_ALLOCATION_FAILED = (
    r"(?i:out of (memory|heap space)|Cannot allocate memory|bad_alloc|paging file is too small)"
)
# Where cgroup v2 and v1 count kills. Docker's OOMKilled flag comes too late, and Podman has none.
_KILL_COUNTERS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")


class Cause(NamedTuple):
    words: str
    hint: str


NO_MEMORY = Cause("out of memory", "give the engine more memory or raise --memory")

# The first that matches counts, so a cause stands before those that it can bring about.
_KNOWN = {
    r"No space left on device|not enough space on the disk|Disk quota exceeded": Cause(
        "the disk is full", DISK_HINT
    ),
    _ALLOCATION_FAILED + r"|\bMemoryError\b": NO_MEMORY,
    r"unsupported (GNU|clang|Microsoft Visual Studio) version"
    r"|is greater than the maximum required": Cause(
        "the host compiler is too new for this CUDA",
        "use another image, or name an older compiler in CC and CXX under `env`",
    ),
    r"Unsupported gpu architecture|invalid target ID|unsupported HIP gpu architecture": Cause(
        "this toolkit does not know one of the GPU targets",
        "leave that target out of `archs`, or choose another toolkit",
    ),
    r"invalid peer certificate|CERTIFICATE_VERIFY_FAILED|dns error|tcp connect error"
    r"|Failed to establish a new connection": Cause(
        "the package index cannot be reached", NETWORK_HINT
    ),
    r"no version of torch==|torch(==\S+)? (has no wheels|was not found)"
    r"|No matching distribution found for torch": Cause(
        "the index has no such torch",
        "choose a torch and Python that torch-index has for this platform, or another torch-index",
    ),
}


def recognise(output: str) -> Cause | None:
    unwrapped = " ".join(output.split())  # uv breaks its sentences into lines.
    return next((cause for sign, cause in _KNOWN.items() if re.search(sign, unwrapped)), None)


def explain(error: Exception) -> JobError:
    """For an exception that no stage has turned into a JobError."""
    if isinstance(error, MemoryError):
        return JobError(*NO_MEMORY)
    if isinstance(error, OSError):
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        return JobError("the disk is full", DISK_HINT) if full else JobError(str(error))
    frames = traceback.format_tb(error.__traceback__)[-3:]
    return JobError(
        f"the driver met an unexpected {type(error).__name__}: {error}",
        "please report this to fawheel with the log, which has the whole traceback",
        "".join(frames).splitlines(),
    )


def memory_kills() -> int | None:
    for path in map(Path, _KILL_COUNTERS):
        with contextlib.suppress(OSError):
            if count := re.search(r"oom_kill (\d+)", path.read_text()):
                return int(count[1])
    return None


def ran_out_of_memory(code: int, output: str, kills_before: int | None) -> bool:
    """Whether that is why a program failed."""
    if re.search(_ALLOCATION_FAILED, output):
        return True
    if kills_before is not None:
        return memory_kills() != kills_before
    return code in (-9, 137) or bool(re.search(r"\bKilled\b|signal 9\b", output))
