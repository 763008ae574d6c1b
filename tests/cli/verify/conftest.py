"""Wheels around small real libraries, whose GPU sections are written byte by byte."""

import subprocess

import pytest
from support.binaries import fatbin, offload_bundle
from support.wheels import pack_wheel

NAME = "flash_attn-2.8.3+cu128torch2.9-cp312-cp312-linux_x86_64.whl"
EXTENSION = "flash_attn_2_cuda.cpython-312-x86_64-linux-gnu.so"


class Wheels:
    name = NAME
    extension = EXTENSION
    fatbin = staticmethod(fatbin)
    offload_bundle = staticmethod(offload_bundle)

    def __init__(self, fawheel):
        self._fawheel = fawheel

    def library(self, code="", *flags, gpu=None, section=".nv_fatbin"):
        data = ",".join(map(str, fatbin("80", "90") if gpu is None else gpu))
        source = (
            f'__attribute__((section("{section}"), used, aligned(8)))\n'
            f"static const unsigned char gpu[] = {{{data}}};\n"
            f'extern "C" void PyInit_flash_attn_2_cuda() {{}}\n{code}'
        )
        path = self._fawheel.cwd / "library.so"
        command = ["g++", "-shared", "-fPIC", "-xc++", "-", "-o", path, *flags]
        subprocess.run(command, input=source, text=True, check=True)
        return path.read_bytes()

    def pack(self, members=None, name=NAME, **details):
        members = {EXTENSION: self.library()} if members is None else members
        return pack_wheel(self._fawheel.cwd / name, members, **details)

    def verdict(self, path, *arguments):
        result = self._fawheel("verify", "--json", *arguments, path)
        (verdict,) = result.json()["wheels"]
        assert result.returncode == (0 if verdict["ok"] else 1)
        return verdict

    def problems(self, members=None, *arguments, **details):
        return self.verdict(self.pack(members, **details), *arguments)["problems"]


@pytest.fixture
def wheels(fawheel):
    return Wheels(fawheel)
