"""Builds a bundle's cell without fawheel: upstream's `setup.py bdist_wheel` with the real ninja.

The bundle's driver only provides the source, Python, torch and the toolkit, before the clock
starts, so that both sides use the same packages.
"""

import argparse
import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import meter

BINDING = '"csrc/flash_attn/flash_api.cpp",'
KERNEL_LINE = re.compile(r' *"csrc/\S+_hdim(\d+)_([a-z]+\d+)\S*\.cu",\n')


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


def edit_setup(setup, job, only):
    """Keeps the job's kernels and features. The wheel still links, though it cannot be imported."""

    def keep(match):
        wanted = int(match[1]) in job.head_dims and match[2] in job.dtypes
        return match[0] if wanted and only in match[0] else ""

    standard = '"-std=c++17"'  # Among the flags of both compilers.
    flags = ", ".join([standard, *(f'"-D{name}"' for name in job.defines)])
    text = KERNEL_LINE.sub(keep, setup.read_text()).replace(standard, flags)
    setup.write_text(text.replace(BINDING, "") if only else text)


def ccache_variables(options, toolkit):
    """Every cell has its source and its torch at the same paths, which is what ccache needs."""
    wrapper = options.work / "wrappers" / "g++"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\nexec ccache {shutil.which("g++")} "$@"\n')
    wrapper.chmod(0o755)
    return {
        "CXX": str(wrapper),
        "PYTORCH_NVCC": f"ccache {toolkit.home}/bin/nvcc",
        "TORCH_EXTENSION_SKIP_NVCC_GEN_DEPENDENCIES": "1",
        "CCACHE_DIR": str(options.ccache),
        "CCACHE_NOHASHDIR": "1",
        "CCACHE_SLOPPINESS": "include_file_mtime,include_file_ctime,time_macros,locale",
        "CCACHE_STATSLOG": str(options.work / "ccache.log"),
    }


def ccache_outcomes(log):
    """Whether each source file was a hit."""
    calls = (call.split() for call in log.read_text().split("# ")[1:])
    return {
        Path(source).name: any(counter.endswith("_cache_hit") for counter in counters)
        for source, *counters in calls
        if source.endswith((".cu", ".cpp"))
    }


def unit_times(source):
    """When each unit started and ended. ninja starts as soon as its file is written."""
    (log,) = source.glob("build/temp*/.ninja_log")
    origin = log.with_name("build.ninja").stat().st_mtime
    rows = (line.split("\t") for line in log.read_text().splitlines()[1:])
    return {Path(row[3]).stem: [origin + int(ms) / 1000 for ms in row[:2]] for row in rows}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="the driver's, for packages")
    parser.add_argument("--work", type=Path, required=True, help="is emptied first")
    parser.add_argument("--tools", type=Path, required=True, help="has ninja and ccache")
    parser.add_argument("--result", help="as NAME of meter.py; without it, only download")
    parser.add_argument("--ccache", type=Path, help="use ccache with this folder")
    parser.add_argument("--only", default="", help="no binding, and only kernels with this name")
    options = parser.parse_args()

    job, source, python, toolkit = prepare(options)
    if not options.result:
        # Left to the first import, torch's bytecode would be charged to whichever side runs first.
        subprocess.run([python.executable, "-c", "import torch.utils.cpp_extension"], check=True)
        return
    edit_setup(source / "setup.py", job, options.only)
    env = {
        **os.environ,
        **job.env,
        **toolkit.env,
        "PATH": f"{options.tools}{os.pathsep}{os.environ['PATH']}",
        "MAX_JOBS": str(len(os.sched_getaffinity(0))),
        "NVCC_THREADS": "1",
        "TORCH_NO_COMPILER_WRAPPER": "1",
        **(ccache_variables(options, toolkit) if options.ccache else {}),
    }
    command = [python.executable, "setup.py", "bdist_wheel"]
    result = meter.measure(options.result, command, cwd=source, env=env)
    result["units"] = unit_times(source)
    if options.ccache:
        result["hits"] = ccache_outcomes(Path(env["CCACHE_STATSLOG"]))
    meter.save(options.result, result)


if __name__ == "__main__":
    main()
