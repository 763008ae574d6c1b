"""Run by a candidate interpreter, of any age, to describe itself without importing torch."""

import glob
import importlib.util
import json
import os
import re
import runpy
import site
import sys
import sysconfig


def has(module: str) -> bool:
    try:
        importlib.import_module(module)
    except Exception:
        return False
    return True


def has_cxx11_abi(torch_folder: str) -> "bool | None":
    """By how one of its functions spells std::string."""
    path = os.path.join(torch_folder, "lib", "libc10.so")
    if not os.path.exists(path):
        return None
    with open(path, "rb") as library:
        found = re.search(rb"torchCheckFail\w*?(RKSs|NSt7__cxx11)", library.read())
    return found[1] != b"RKSs" if found else None


def main() -> None:
    free_threaded = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
    includes = [sysconfig.get_path("include"), sysconfig.get_path("platinclude")]
    torch = None
    spec = importlib.util.find_spec("torch")
    if spec and spec.origin:
        folder = os.path.dirname(spec.origin)
        names = runpy.run_path(os.path.join(folder, "version.py"))
        torch = {name: names.get(name) for name in ("__version__", "cuda", "hip", "rocm")}
        torch["folder"] = folder
        torch["cxx11_abi"] = has_cxx11_abi(folder)
        infos = glob.glob(glob.escape(folder) + "-*.dist-info")
        torch["distributions"] = [info[len(folder) + 1 : -len(".dist-info")] for info in infos]
    setuptools = importlib.util.find_spec("setuptools")
    # Once setuptools is imported, its own copy of packaging would be found.
    tools = ("packaging.version", "setuptools", "wheel.bdist_wheel")
    description = {
        "executable": sys.executable,
        "version": f"{sys.version_info[0]}.{sys.version_info[1]}{free_threaded}",
        "full_version": sys.version.split()[0],
        "has_headers": os.path.exists(os.path.join(includes[0], "Python.h")),
        "include_folders": [*includes, os.path.join(sys.exec_prefix, "include")],
        "site_folders": [*site.getsitepackages(), *filter(None, sys.path)],
        "torch": torch,
        "has_einops": bool(importlib.util.find_spec("einops")),
        "setuptools": os.path.dirname(setuptools.origin or "") if setuptools else "",
        "has_tools": bool(torch) and "--tools" in sys.argv and all(map(has, tools)),
    }
    print("\n" + json.dumps(description))


if __name__ == "__main__":
    main()
