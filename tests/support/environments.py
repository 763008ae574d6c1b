"""Users' Python environments, with the sample torch in them."""

import hashlib
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from support.sample import write_torch

SEES_GPU = """
import types
gpu = types.SimpleNamespace(name="Sample GPU", gcnArchName="gfx942:xnack-", major=9, minor=0)
cuda = types.SimpleNamespace(is_available=lambda: {}, device_count=lambda: 1, set_device=int)
cuda.get_device_properties = lambda _: gpu
"""


class Environment:
    """A virtual environment, with or without pip. The keywords are those of write_torch()."""

    def __init__(self, folder, torch="2.11.0", pip=True, gpu=False, **details):
        self.folder = folder
        self.python = folder / "bin/python"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        self.site = next(folder.glob("lib/python*/site-packages"))
        write_torch(folder / "torch", torch, on_import=SEES_GPU.format(gpu), **details)
        self.add(next((folder / "torch").iterdir()))
        # As with ROCm's torch, no package has that name.
        (self.site / "triton.py").write_text("__version__ = '3.6.0'")
        if pip:
            (self.site / "pip").symlink_to(Path(sysconfig.get_path("purelib"), "pip"))

    def add(self, wheel):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(self.site)

    def run(self, code):
        return subprocess.check_output([self.python, "-B", "-c", code], text=True).strip()

    def files(self):
        """Their hashes by path, without what Python compiles and the file that uv locks."""
        paths = (p for p in self.folder.rglob("*") if p.is_file() and p.suffix != ".pyc")
        paths = (path for path in paths if path.name != ".lock")
        return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}
