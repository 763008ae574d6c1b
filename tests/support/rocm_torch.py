"""Installs a stand-in for ROCm's torch, where none can be had: `scripts/builder-image --rocm`.

It is PyPI's CUDA torch, told that it was built for this machine's HIP. Its headers come from
torch's own hipify, as the real ones do, so an extension compiles, links and loads as it would
there. It cannot use a GPU: every function of c10::hip ends the process.
"""

import importlib.util
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

VERSION = "2.9.1"
# hipify goes by the paths of torch's own repository.
IN_REPOSITORY = {"ATen": "aten/src/ATen", "c10": "c10"}
# Only ROCm's torch has this function, so no CUDA library names it.
RECORD_STREAM = (
    "_ZN3c103hip37HIPCachingAllocatorMasqueradingAsCUDA30recordStreamMasqueradingAsCUDA"
    "ERKNS_7DataPtrENS0_27HIPStreamMasqueradingAsCUDAE"
)


def output(*command):
    return subprocess.check_output(command, text=True)


def install():
    pip = [sys.executable, "-m", "pip", "install", "--break-system-packages", "--no-cache-dir"]
    subprocess.run([*pip, "--no-compile", f"torch=={VERSION}", "numpy"], check=True)
    importlib.invalidate_caches()
    return Path(importlib.util.find_spec("torch").origin).parent


def claim_hip(torch):
    hip = re.match(r"[\d.]+", output("hipconfig", "--version"))[0]
    version = f"{VERSION}+rocm{'.'.join(hip.split('.')[:2])}.standin"
    with (torch / "version.py").open("a") as file:
        file.write(f"__version__, cuda, hip = {version!r}, None, {hip!r}\n")
    config = torch / "include/ATen/cuda/CUDAConfig.h"
    config.write_text(config.read_text().replace("AT_ROCM_ENABLED() 0", "AT_ROCM_ENABLED() 1"))


def hipify_headers(torch, scratch):
    sys.path.insert(0, str(torch / "utils"))
    hipify = importlib.import_module("hipify.hipify_python").hipify
    sys.path.pop(0)
    for name, place in IN_REPOSITORY.items():
        shutil.copytree(torch / "include" / name / "cuda", scratch / place / "cuda")
    hipify(str(scratch), output_directory=str(scratch), show_progress=False)
    for name, place in IN_REPOSITORY.items():
        shutil.copytree(
            scratch / place / "hip", torch / "include" / name / "hip", dirs_exist_ok=True
        )


def for_hip(symbol):
    """A mangled name with HIP for CUDA in each of its parts, which begin with their length."""
    done = ""
    while match := re.search(r"(?<![S_\d])[1-9]\d*|(?<=St)\d+|(?<=_)\d+(?=[A-Za-z])", symbol):
        end = match.end() + int(match[0])
        part = symbol[match.end() : end].replace("CUDA", "HIP").replace("cuda", "hip")
        done, symbol = f"{done}{symbol[: match.start()]}{len(part)}{part}", symbol[end:]
    return done + symbol


def link_libraries(torch, scratch):
    exported = output("nm", "-DP", "--defined-only", torch / "lib/libc10_cuda.so")
    names = set(map(for_hip, re.findall(r"^(_ZNK?3c104cuda\w+) T", exported, re.MULTILINE)))
    names.add(RECORD_STREAM)
    stubs = "".join(f"void {name}(void) {{ __builtin_trap(); }}\n" for name in sorted(names))
    for library, code in (("libc10_hip.so", stubs), ("libtorch_hip.so", "")):
        (scratch / "stubs.c").write_text(code)
        linking = ["-shared", "-fPIC", f"-Wl,-soname,{library}", "-o", torch / "lib" / library]
        output("gcc", *linking, scratch / "stubs.c")
    # Extensions find torch's libraries only because torch has loaded them.
    with (torch / "__init__.py").open("a") as file:
        file.write('ctypes.CDLL(os.path.join(os.path.dirname(__file__), "lib/libc10_hip.so"))\n')


if __name__ == "__main__":
    folder = install()
    claim_hip(folder)
    with tempfile.TemporaryDirectory() as temporary:
        hipify_headers(folder, Path(temporary))
        link_libraries(folder, Path(temporary))
