"""Compiles a seeded sample of each kind of CK unit with upstream's own commands, to stand for a
plain build. It compares their GPU code with that in fawheel's wheel."""

import argparse
import importlib
import json
import os
import random
import re
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import baseline

STOPPING_NINJA = '#!/bin/sh\n[ "$1" = --version ] && echo 1.11.1\n'


def driver(name):
    return importlib.import_module(f"driver.{name}")


def upstream_commands(options):
    """The job, its source, its variables, and each unit's output and command by its name."""
    job, source, python, toolkit = baseline.prepare(options)
    ninja = options.work / "bin" / "ninja"
    ninja.parent.mkdir(exist_ok=True)
    ninja.write_text(STOPPING_NINJA)
    ninja.chmod(0o755)
    env = {**os.environ, **job.env, **toolkit.env, "PATH": f"{ninja.parent}:{os.environ['PATH']}"}
    command = [python.executable, "setup.py", "build_ext"]
    subprocess.run(command, cwd=source, env=env, capture_output=True, check=False)
    (file,) = source.glob("build/temp*/build.ninja")
    edges = driver("compile.ninja_file").parse(file.read_text())
    return job, source, env, {Path(edge.inputs[0]).name: edge for edge in edges}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("bundle", "wheel", "result"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    options = parser.parse_args()
    job, source, env, edges = upstream_commands(options)
    dead = driver("projects.flash_attention.ck_unused").never_called(source)
    functions = driver("compilers.amd_code").functions
    with zipfile.ZipFile(options.wheel) as wheel:
        (library,) = (name for name in wheel.namelist() if name.endswith(".so"))
        ours = functions(wheel.read(library))

    kinds = {}
    for name in sorted(edges):
        if found := re.match(rf"fmha_(\w+?)_d{job.head_dims[0]}_{job.dtypes[0]}_", name):
            kinds.setdefault(found[1], []).append(name)

    def compile_one(name):
        output = Path(edges[name].outputs[0])
        output.parent.mkdir(parents=True, exist_ok=True)
        outcome = driver("system.process").run(["sh", "-c", edges[name].command], env=env)
        assert not outcome.code, outcome.output
        code = functions(output.read_bytes())
        same = bool(code) and code.items() <= ours.items()
        return {"name": name, "cpu_seconds": outcome.cpu_seconds, "same": same}

    rng, result = random.Random(14), {}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for kind, names in kinds.items():
            called = [name for name in names if not (dead and dead.match(name))]
            sample = pool.map(compile_one, rng.sample(called, 1 + len(names) // 32))
            result[kind] = {"units": len(names), "called": len(called), "sample": sample}
        result = {kind: {**one, "sample": list(one["sample"])} for kind, one in result.items()}
    options.result.write_text(json.dumps(result, indent=1) + "\n")


if __name__ == "__main__":
    main()
