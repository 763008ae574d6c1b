"""Windows. posix.py says what each function is for."""

from __future__ import annotations

import _winapi
import ctypes
import msvcrt
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from ctypes import byref
from ctypes.wintypes import BOOL, DWORD
from pathlib import Path

from . import job_object, windows_quoting
from . import kernel32 as api

assert sys.platform == "win32"

NAME = "windows"
MSVC = True
LAUNCHER = "run.ps1"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
# Short, because cl and nvcc take no path of 260 characters or more.
WORK = Path(os.environ.get("SYSTEMDRIVE", "C:") + r"\fawheel")

# The second makes MSVC's messages English, where that is installed.
VARIABLES = {"PYTHONUTF8": "1", "VSLANG": "1033"}
TEMP_VARIABLES = ("TMP", "TEMP")
SEARCH_VARIABLES = (
    *("PATH", "PATHEXT", "COMSPEC", "SYSTEMDRIVE", "SYSTEMROOT", "WINDIR", "LIB", "VSLANG"),
    *TEMP_VARIABLES,
    *("VCINSTALLDIR", "VCTOOLSINSTALLDIR", "VSINSTALLDIR", "VISUALSTUDIOVERSION"),
)
FLAG_VARIABLES = ("CL", "_CL_", "INCLUDE", "EXTERNAL_INCLUDE")

UV_PYTHON = "cpython-*/python.exe"
VENV_PYTHON = "Scripts/python.exe"
VENV_PACKAGES = "Lib/site-packages"
VENV_HOOKS = (Path(__file__).with_name("long_links.py"),)

_DEEP = "\\\\?\\"
_RETRY_SECONDS = 0.02
_BUSY_RETRIES = 250

Child = job_object.Child
cpu_seconds = job_object.cpu_seconds
quote = windows_quoting.quote
join = windows_quoting.join
split = windows_quoting.split
split_command = shell = windows_quoting.split_command  # Here ninja uses no shell.


def cache_home() -> Path:
    return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")


def cpus() -> int:
    return os.cpu_count() or 1


def total_memory() -> int:
    status = api.MemoryStatus(size=ctypes.sizeof(api.MemoryStatus))
    api.GlobalMemoryStatusEx(byref(status))
    return int(status.total)


def is_ours(path: Path) -> bool:
    """What an elevated user makes belongs to the token's owner, Administrators."""
    descriptor, owner = ctypes.create_string_buffer(512), ctypes.c_void_p()
    api.GetFileSecurity(
        str(path), api.OWNER_SECURITY_INFORMATION, descriptor, len(descriptor), byref(DWORD())
    )
    api.GetSecurityDescriptorOwner(descriptor, byref(owner), byref(BOOL()))
    if not owner:
        return True  # This file system has no owners.
    return _read_sid(owner) in map(_own_sid, (api.TOKEN_USER, api.TOKEN_OWNER))


def _own_sid(kind: int) -> bytes:
    answer = ctypes.create_string_buffer(512)
    api.GetTokenInformation(api.CURRENT_PROCESS_TOKEN, kind, answer, len(answer), byref(DWORD()))
    return _read_sid(ctypes.c_void_p.from_buffer(answer))


def _read_sid(address: ctypes.c_void_p) -> bytes:
    return ctypes.string_at(address, api.GetLengthSid(address))


def lock(descriptor: int, *, shared: bool, wait: bool) -> bool:
    """Polls, because Ctrl-C does not end a wait inside LockFileEx."""
    flags = api.LOCKFILE_FAIL_IMMEDIATELY | (0 if shared else api.LOCKFILE_EXCLUSIVE_LOCK)
    handle = msvcrt.get_osfhandle(descriptor)
    while True:
        try:
            return bool(api.LockFileEx(handle, flags, 0, 1, 0, byref(api.Overlapped())))
        except OSError as error:
            if error.winerror != api.ERROR_LOCK_VIOLATION:
                raise
        if not wait:
            return False
        time.sleep(_RETRY_SECONDS)


def unlock(descriptor: int) -> None:
    api.UnlockFileEx(msvcrt.get_osfhandle(descriptor), 0, 1, 0, byref(api.Overlapped()))


def replace(source: Path, target: Path) -> None:
    """Waits for another job or a virus scanner that has one of the two open."""
    for _ in range(_BUSY_RETRIES):
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(_RETRY_SECONDS)
    return os.replace(source, target)


def link_folder(link: Path, target: Path) -> Path:
    """A junction, which needs no privilege. Only NTFS and ReFS have them."""
    try:
        _winapi.CreateJunction(str(target), str(link))
    except OSError:
        return target
    return link


def absolute(path: Path) -> Path:
    """Not resolved: a container's volume would get a name that few programs understand."""
    return Path(os.path.abspath(path))


def deep_path(path: Path) -> Path:
    """The absolute `path` in the form under which names may pass 260 characters."""
    return Path(_DEEP + str(path)) if re.match(r"\w:", str(path)) else path


def plain_path(path: Path) -> Path:
    """The form that other programs understand."""
    return Path(re.sub(r"^\\\\\?\\(?=\w:)", "", str(path)))


def unpack_command(archive: Path) -> list[str]:
    return [sys.executable, "-I", str(Path(__file__).with_name("untar.py")), str(archive)]


def write_script(path: Path, arguments: Sequence[str], *, python: str, setuptools: Path) -> None:
    """CreateProcess starts only an .exe. setuptools has one that runs the script beside it."""
    shutil.copyfile(setuptools / "cli-64.exe", path.with_suffix(".exe"))
    path.with_name(f"{path.name}-script.py").write_text(
        f"#!{quote(python)} -I\nimport runpy, sys\nsys.argv[:1] = {list(arguments)!a}\n"
        "runpy.run_path(sys.argv[0], run_name='__main__')\n",
        encoding="utf-8",
    )


def pythons(version: str) -> list[str]:
    """The py launcher knows those that are not on PATH."""
    found = ["python", f"python{version}"]
    if launcher := shutil.which("py"):
        asked = [launcher, "-0p"]
        listing = subprocess.run(asked, capture_output=True, text=True, errors="replace").stdout
        found += re.findall(rf"{re.escape(version)}\b.*?(\w:\\.*\.exe)", listing)
    return found


def end_leftovers(work: Path) -> None:
    """There are none: a job object ends its processes with the driver."""


def allow_long_commands() -> None:
    """The limit is fixed; long_links.py gets round it."""
