"""The calls of the Windows API that the standard library lacks."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from ctypes import c_int64, c_size_t, c_uint64, c_void_p
from ctypes.wintypes import BOOL, DWORD, HANDLE, LONG, LPCWSTR, UINT
from typing import Any

assert sys.platform == "win32"

CREATE_SUSPENDED = 0x4
CURRENT_PROCESS_TOKEN = -4
ERROR_LOCK_VIOLATION = 33
JOB_ACCOUNTING_INFORMATION = 1
JOB_EXTENDED_LIMIT_INFORMATION = 9
JOB_LIMIT_DIE_ON_UNHANDLED_EXCEPTION = 0x400
JOB_LIMIT_KILL_ON_JOB_CLOSE = 0x2000
LOCKFILE_EXCLUSIVE_LOCK = 0x2
LOCKFILE_FAIL_IMMEDIATELY = 0x1
OWNER_SECURITY_INFORMATION = 0x1
PROCESS_ALL_ACCESS = 0x1FFFFF
TICKS_PER_SECOND = 10_000_000
TOKEN_OWNER = 4
TOKEN_USER = 1


class Overlapped(ctypes.Structure):
    _fields_ = (("internal", c_size_t * 2), ("offset", c_uint64), ("event", HANDLE))


class JobAccounting(ctypes.Structure):
    _fields_ = (
        ("user_time", c_int64),
        ("kernel_time", c_int64),
        ("period_times", c_int64 * 2),
        ("counts", DWORD * 4),
    )


class JobLimits(ctypes.Structure):
    _fields_ = (
        ("time_limits", c_int64 * 2),
        ("flags", DWORD),
        ("working_set_limits", c_size_t * 2),
        ("process_limit", DWORD),
        ("affinity", c_size_t),
        ("classes", DWORD * 2),
        ("io_counts", c_uint64 * 6),
        ("memory_limits", c_size_t * 2),
        ("peak_process_memory", c_size_t),
        ("peak_job_memory", c_size_t),
    )


class MemoryStatus(ctypes.Structure):
    _fields_ = (("size", DWORD), ("load", DWORD), ("total", c_uint64), ("others", c_uint64 * 6))


def _checked(library: str, name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    """The function, raising OSError where it would return zero."""
    function = getattr(ctypes.WinDLL(library, use_last_error=True), name)
    function.restype, function.argtypes = result, arguments

    def call(*values: object) -> Any:
        if answer := function(*values):
            return answer
        raise ctypes.WinError(ctypes.get_last_error())

    return call


_K, _P = "kernel32", c_void_p
AssignProcessToJobObject = _checked(_K, "AssignProcessToJobObject", BOOL, HANDLE, HANDLE)
CloseHandle = _checked(_K, "CloseHandle", BOOL, HANDLE)
CreateJobObject = _checked(_K, "CreateJobObjectW", HANDLE, _P, LPCWSTR)
GlobalMemoryStatusEx = _checked(_K, "GlobalMemoryStatusEx", BOOL, _P)
LockFileEx = _checked(_K, "LockFileEx", BOOL, HANDLE, DWORD, DWORD, DWORD, DWORD, _P)
OpenProcess = _checked(_K, "OpenProcess", HANDLE, DWORD, BOOL, DWORD)
QueryJob = _checked(_K, "QueryInformationJobObject", BOOL, HANDLE, DWORD, _P, DWORD, _P)
SetJob = _checked(_K, "SetInformationJobObject", BOOL, HANDLE, DWORD, _P, DWORD)
TerminateJobObject = _checked(_K, "TerminateJobObject", BOOL, HANDLE, UINT)
UnlockFileEx = _checked(_K, "UnlockFileEx", BOOL, HANDLE, DWORD, DWORD, DWORD, _P)

_A = "advapi32"
GetLengthSid = _checked(_A, "GetLengthSid", DWORD, _P)
GetTokenInformation = _checked(_A, "GetTokenInformation", BOOL, HANDLE, DWORD, _P, DWORD, _P)
GetFileSecurity = _checked(_A, "GetFileSecurityW", BOOL, LPCWSTR, DWORD, _P, DWORD, _P)
GetSecurityDescriptorOwner = _checked(_A, "GetSecurityDescriptorOwner", BOOL, _P, _P, _P)

# The documented way to resume needs the thread's handle, which Popen closes.
NtResumeProcess = ctypes.WinDLL("ntdll").NtResumeProcess
NtResumeProcess.restype, NtResumeProcess.argtypes = LONG, (HANDLE,)
