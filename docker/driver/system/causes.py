"""Known causes of a failure, recognised in a program's output or in an exception."""

from __future__ import annotations

import contextlib
import errno
import re
import traceback
from collections.abc import Sequence
from pathlib import Path

from .errors import Cause, JobError

DISK_HINT = "free some space on the engine; `fawheel cache prune` removes old cache entries"
COMPILER_HINT = "use another image, or name an older compiler in CC and CXX under `env`"
NETWORK_HINT = (
    "if the engine is behind a mirror or proxy, set PIP_INDEX_URL, HTTPS_PROXY or SSL_CERT_FILE, "
    "or try --network host"
)
_ALLOCATION_FAILED = (
    r"(?i:out of (memory|heap space)|Cannot allocate memory|bad_alloc|paging file is too small)"
)
# Where cgroup v2 and v1 count kills. Docker's OOMKilled flag comes too late, and Podman has none.
_KILL_COUNTERS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")


# The words and the hint of each.
_EXPLANATIONS = {
    Cause.DISK_FULL: ("the disk is full", DISK_HINT),
    Cause.OUT_OF_MEMORY: ("out of memory", "give the engine more memory or raise --memory"),
    Cause.COMPILER_TOO_NEW: ("the host compiler is too new for this CUDA", COMPILER_HINT),
    Cause.UNKNOWN_GPU_TARGET: (
        "this toolkit does not know one of the GPU targets",
        "leave that target out of `archs`, or choose another toolkit",
    ),
    Cause.INDEX_UNREACHABLE: ("the package index cannot be reached", NETWORK_HINT),
    Cause.NO_SUCH_TORCH: (
        "the index has no such torch",
        "choose a torch and Python that torch-index has for this platform, or another torch-index",
    ),
}
# The first that matches counts, so a cause stands before those that it can bring about.
_SIGNS = {
    Cause.DISK_FULL: r"No space left on device|not enough space on the disk|Disk quota exceeded",
    Cause.OUT_OF_MEMORY: _ALLOCATION_FAILED + r"|\bMemoryError\b",
    Cause.COMPILER_TOO_NEW: r"unsupported (GNU|clang|Microsoft Visual Studio) version"
    r"|is greater than the maximum required",
    Cause.UNKNOWN_GPU_TARGET: r"(Unsupported|unsupported HIP) gpu architecture"
    r"|invalid target ID",
    Cause.INDEX_UNREACHABLE: r"invalid peer certificate|CERTIFICATE_VERIFY_FAILED|dns error"
    r"|tcp connect error|Failed to establish a new connection",
    Cause.NO_SUCH_TORCH: r"no version of torch==|torch(==\S+)? (has no wheels|was not found)"
    r"|No matching distribution found for torch",
}


def recognise(output: str) -> Cause | None:
    unwrapped = " ".join(output.split())  # uv breaks its sentences into lines.
    return next((cause for cause, sign in _SIGNS.items() if re.search(sign, unwrapped)), None)


def error_of(cause: Cause, what: str = "", excerpt: Sequence[str] = ()) -> JobError:
    words, hint = _EXPLANATIONS[cause]
    return JobError(f"{what}: {words}" if what else words, hint, excerpt, cause)


def explain(error: Exception) -> JobError:
    """For an exception that no stage has turned into a JobError."""
    if isinstance(error, MemoryError):
        return error_of(Cause.OUT_OF_MEMORY)
    if isinstance(error, OSError):
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return error_of(Cause.DISK_FULL)
        cause = Cause.OUT_OF_MEMORY if error.errno == errno.ENOMEM else None
        return JobError(str(error), cause=cause)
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
