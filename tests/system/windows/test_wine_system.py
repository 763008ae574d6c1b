"""The driver's calls of the Windows API, under wine."""

import os

import pytest

pytestmark = pytest.mark.real

LOCKS = r'''
import subprocess
from pathlib import Path
from driver.system.locks import Lock

path = Path(r"C:\locks\one")
HOLD = f"""import sys, pathlib, time; sys.path[0] = {sys.path[0]!r}
from driver.system.locks import Lock
Lock(pathlib.Path({str(path)!r}), shared=True).acquire(); print(flush=True); time.sleep(600)"""
holder = subprocess.Popen([sys.executable, "-B", "-c", HOLD], stdout=subprocess.PIPE)
holder.stdout.readline()
reader, writer = Lock(path, shared=True), Lock(path)
print(writer.acquire(wait=False), reader.acquire(wait=False))
reader.release()
holder.kill()
print(writer.acquire(), reader.acquire(wait=False))
'''

# The grandchild holds a lock and the output, for ten minutes unless something ends it.
TREE = r'''
import os, threading, time
from pathlib import Path
from driver.system import process
from driver.system.locks import Lock

GRANDCHILD = f"""import sys, pathlib, time; sys.path[0] = {sys.path[0]!r}
from driver.system.locks import Lock
Lock(pathlib.Path("tree")).acquire(); open("held", "w").close(); time.sleep(600)"""
CHILD = f"""import os, subprocess, sys, time
subprocess.Popen([sys.executable, "-B", "-c", {GRANDCHILD!r}], stdout=sys.stdout)
while not os.path.exists("held"): time.sleep(0.05)
time.sleep(int(sys.argv[1])); sys.exit(7)"""
Path("held").unlink(missing_ok=True)

def run(seconds):
    print(process.run(["python", "-c", CHILD, str(seconds)]).code)

def start():
    thread = threading.Thread(target=run, args=[600], daemon=True)
    thread.start()
    while not os.path.exists("held"):
        time.sleep(0.05)
    assert not Lock(Path("tree")).acquire(wait=False)
    return thread
'''
IS_FREE = """
import pathlib, time
from driver.system.locks import Lock
lock = Lock(pathlib.Path("tree"))
print(any(lock.acquire(wait=False) or time.sleep(0.1) for _ in range(300)))
"""


def test_locks_are_shared_or_exclusive_and_end_with_their_process(wine):
    assert wine.python(LOCKS).split() == ["False", "True", "True", "False"]


@pytest.mark.parametrize(
    ("ending", "printed"),
    [
        ("run(0)", ["7"]),
        ("thread = start(); process.stop_all(); thread.join()", ["1"]),
        ("start(); os._exit(0)", []),
    ],
)
def test_no_grandchild_outlives_its_program_a_stop_or_the_driver(wine, ending, printed):
    assert wine.python(TREE + ending).split() == printed
    assert wine.python(IS_FREE).split() == ["True"]


def test_the_machine_is_measured(wine):
    script = (
        "import ctypes; from driver import system; from driver.system import kernel32 as api\n"
        "print(system.cpus(), system.total_memory(), system.WORK)\n"
        "print(*map(ctypes.sizeof, (api.Overlapped, api.JobAccounting, api.JobLimits)))"
    )
    cpus, memory, work, *sizes = wine.python(script).split()
    assert int(cpus) == os.cpu_count()
    assert int(memory) == pytest.approx(
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), 0.01
    )
    assert (work, sizes) == (r"C:\fawheel", ["32", "48", "144"])


def test_ptxas_is_swapped_only_in_the_jobs_copy_of_the_toolkit(wine):
    script = r"""
import shutil
from pathlib import Path
from types import SimpleNamespace
from driver.system import process
from driver.cache.layout import Cache
from driver.environment import msvc_toolkit

shutil.rmtree(r"C:\swap", ignore_errors=True)
home = Path(r"C:\swap\v12.6")
for part in ("bin", "include", "lib", "nvvm"):
    (home / part).mkdir(parents=True)
(home / "bin/ptxas.exe").write_text("the user's")
job, cache = SimpleNamespace(toolkit="12.6"), Cache(Path(r"C:\cache"))
own = msvc_toolkit.own_toolkit(job, cache, SimpleNamespace(work=home.parent), home)
print(process.run([own / "bin/ptxas", "--version"]).output, (home / "bin/ptxas.exe").read_text())
"""
    output = wine.python(script)
    assert "V12.8.93" in output
    assert output.strip().endswith("the user's")
