"""Builds a bundle's cell without fawheel: upstream's `setup.py bdist_wheel` with the real ninja.

The bundle's driver only provides the source, Python, torch and the toolkit, before the clock
starts, so that both sides use the same packages.
"""

import argparse
import contextlib
import hashlib
import importlib
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import meter

KERNEL_LINE = re.compile(r' *"csrc/\S+_hdim(\d+)_([a-z]+\d+)\S*\.cu",\n')
FIXED_TARGET = re.compile(r'cc_flag.append\("arch=compute_(\d+),\S+\)')


def prepare(options):
    """Gives the job, its source folder, its Python and its toolkit."""
    sys.path.insert(0, str(options.bundle))

    def driver(name):
        return importlib.import_module(f"driver.{name}")

    job = driver("protocol.job").Job.load(options.bundle / "job.json")
    driver("environment.network").apply(options.bundle, job.torch_index["location"])
    cache = driver("cache.layout").Cache(options.cache)
    shutil.rmtree(options.work, ignore_errors=True)
    workspace = driver("environment.workspace").Workspace(options.bundle, options.work)
    context = driver("stages.context").Context(job, None, workspace, cache, cache, None)
    driver("stages.patch").unpack(context)
    toolkit = driver("environment.toolkit").prepare(job, cache, workspace)
    python = driver("environment.python").prepare(job, cache, workspace)
    driver("stages.patch").apply(context, toolkit)
    return job, workspace.source, python, toolkit


def edit_setup(setup, job):
    """Keeps the job's kernels, features and targets. The wheel links, but cannot be imported."""

    def keep(match):
        return match[0] if int(match[1]) in job.head_dims and match[2] in job.dtypes else ""

    def keep_target(match):
        return match[0] if match[1] in job.archs else "cc_flag.pop()"

    # The standard is among the flags of both compilers.
    defines = "".join(f', "-D{name}"' for name in job.defines)
    text = KERNEL_LINE.sub(keep, setup.read_text())
    text = FIXED_TARGET.sub(keep_target, text) if job.is_ordinary else text
    setup.write_text(re.sub(r'"-std=c\+\+\d+"', rf"\g<0>{defines}", text))


def cache_variables(options, toolkit):
    """Every cell has its source and its torch at the same paths, which is what both caches need."""
    wrapper = options.work / "wrappers" / "g++"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\nexec {options.peer} {shutil.which("g++")} "$@"\n')
    wrapper.chmod(0o755)
    return {
        "CXX": str(wrapper),
        "PYTORCH_NVCC": f"{options.peer} {toolkit.home}/bin/nvcc",
        "CCACHE_DIR": str(options.cache / "ccache"),
        "CCACHE_NOHASHDIR": "1",
        "CCACHE_SLOPPINESS": "include_file_mtime,include_file_ctime,time_macros,locale",
        "SCCACHE_DIR": str(options.cache / "sccache"),
        "SCCACHE_IDLE_TIMEOUT": "0",
    }


@contextlib.contextmanager
def sccache_server(env, result):
    """As our child, since it runs the compilers and their CPU time must count."""
    foreground = {**env, "SCCACHE_START_SERVER": "1", "SCCACHE_NO_DAEMON": "1"}
    server = subprocess.Popen(["sccache"], env=foreground)
    with contextlib.closing(socket.socket()) as probe:
        while probe.connect_ex(("127.0.0.1", 4226)):
            assert server.poll() is None
            time.sleep(0.05)
    yield
    subprocess.run(["sccache", "--stop-server"], env=env, check=True)
    usage = os.wait4(server.pid, 0)[2]
    result["cpu_seconds"] += usage.ru_utime + usage.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="the driver's, and the peer's")
    parser.add_argument("--work", type=Path, required=True, help="is emptied first")
    parser.add_argument("--tools", type=Path, required=True, help="has ninja and the peers")
    parser.add_argument("--result", help="as NAME of meter.py; without it, only download")
    parser.add_argument("--peer", choices=["ccache", "sccache"])
    options = parser.parse_args()

    job, source, python, toolkit = prepare(options)
    if not options.result:
        # Left to the first import, torch's bytecode would be charged to whichever side runs first.
        subprocess.run([python.executable, "-c", "import torch.utils.cpp_extension"], check=True)
        return
    edit_setup(source / "setup.py", job)
    # As a word of its own, sccache takes that flag's value for a second file and caches nothing.
    text = (source / "setup.py").read_text()
    (source / "setup.py").write_text(text.replace('"-diag-suppress", "', '"-diag-suppress='))
    fixed = [sys.executable, "-B", Path(__file__).with_name("fixed_nvcc.py"), options.bundle]
    env = {
        **os.environ,
        **job.env,
        **toolkit.env,
        "PATH": f"{options.tools}{os.pathsep}{os.environ['PATH']}",
        "MAX_JOBS": str(len(os.sched_getaffinity(0))),
        "NVCC_THREADS": "1",
        "TORCH_NO_COMPILER_WRAPPER": "1",
        "TORCH_EXTENSION_SKIP_NVCC_GEN_DEPENDENCIES": "1",
        "PYTORCH_NVCC": " ".join(map(str, [*fixed, options.work, toolkit.home / "bin/nvcc"])),
        **(cache_variables(options, toolkit) if options.peer else {}),
    }
    result, command = {}, [python.executable, "setup.py", "bdist_wheel"]
    with sccache_server(env, result) if options.peer == "sccache" else contextlib.nullcontext():
        result.update(meter.measure(options.result, command, cwd=source, env=env))
    objects = source.glob("build/temp*/csrc/flash_attn/src/*.o")
    result["objects"] = [hashlib.sha256(path.read_bytes()).hexdigest() for path in objects]
    meter.save(options.result, result)


if __name__ == "__main__":
    main()
