"""The parts of the Windows side that are plain computation."""

import io
import os
import random
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from driver import system
from driver.compile import ninja_file
from driver.compilers import units
from driver.environment import msvc_toolkit
from driver.keys.torch_names import TorchNames, like_gcc
from driver.system import untar, windows_quoting
from driver.system.errors import JobError

# In the shape that torch writes on Windows. The test fills in nvcc's path.
BUILD_NINJA = r"""
nvcc = NVCC
cflags = /nologo /MD "-IC:\Program Files (x86)\Windows Kits\10\\include\ucrt" /EHsc
cuda_cflags = -std=c++17 -Xcompiler /MD --use-local-env "-IC:\a b\include" -IC:\torch\include
cuda_post_cflags = --threads 3 -gencode arch=compute_80,code=sm_80 -DNAME=\"x\"
rule compile
  command = cl /showIncludes $cflags -c $in /Fo$out $post_cflags
  deps = msvc
rule cuda_compile
  command = $nvcc  $cuda_cflags -c $in -o $out $cuda_post_cflags
build C$:\w\Release\api.obj: compile C$:\w\api.cpp
build C$:\w$ x\Release\k.obj: cuda_compile C$:\w$ x\k.cu
build C$:\w\Release\l.obj: cuda_compile C$:\w\l.cu
""".replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('"a b c" d\te', ["a b c", "d", "e"]),
        (r'"ab\"c" "\\" d', ['ab"c', "\\", "d"]),
        (r'a\\\b d"e f"g h', [r"a\\\b", "de fg", "h"]),
        (r"a\\\"b c", [r"a\"b", "c"]),
        (r'a\\\\"b c" d', [r"a\\b c", "d"]),
        ('a"b"" c d', ['ab" c d']),
        ("'a b' \"\"", ["'a", "b'", ""]),
    ],
)
def test_lines_split_as_the_c_runtime_splits_them(line, words):
    assert windows_quoting.split(line) == words


def test_splitting_undoes_quoting():
    rng = random.Random(1)
    for _ in range(2000):
        words = ["".join(rng.choices('a\\" \té', k=rng.randrange(6))) for _ in range(3)]
        assert windows_quoting.split(subprocess.list2cmdline(words)) == words


def test_torchs_build_file_gives_units(tmp_path, monkeypatch):
    for name in ("quote", "join", "split_command"):
        monkeypatch.setattr(system, name, getattr(windows_quoting, name))
    nvcc = tmp_path / "NVIDIA GPU Computing Toolkit" / "nvcc"
    nvcc.parent.mkdir()
    nvcc.with_suffix(".exe").touch()
    edges = ninja_file.parse(BUILD_NINJA.replace("NVCC", str(nvcc)))
    binding, spaced, plain = (
        units.from_command(edge.command, edge.inputs, edge.outputs[0], Path(), ["X"])
        for edge in edges
    )

    assert windows_quoting.split_command(binding.command) == [
        *("cl", "/nologo", "/MD", r"-IC:\Program Files (x86)\Windows Kits\10\\include\ucrt"),
        *("/EHsc", "-c", r"C:\w\api.cpp", r"/FoC:\w\Release\api.obj", "-DX"),
    ]
    assert not binding.is_gpu_code
    assert (spaced.compiler, spaced.source, spaced.threads) == (str(nvcc), r"C:\w x\k.cu", 3)
    assert spaced.flags == plain.flags
    assert plain.flags == (
        *("-std=c++17", "-Xcompiler", "/MD", "--use-local-env", r"-IC:\a b\include"),
        *(r"-IC:\torch\include", "-gencode", "arch=compute_80,code=sm_80", '-DNAME="x"', "-DX"),
    )


def test_torchs_names_are_read_from_cls_listing(tmp_path):
    header = tmp_path / "torch" / "a.h"
    header.parent.mkdir()
    header.write_text("#if 0\n#  define MAYBE 1\n#endif\n// #define COMMENT\n")
    listing = (
        f'#line 1 "{tmp_path}/torch/../torch/a.h"\n'
        "__pragma(warning(push)) namespace c10 { int inner; } __declspec(dllimport) int outer();\n"
        '    #line 7 "C:\\\\MSVC\\\\vector"\nint of_the_system;\n'
    )
    folders = [str(header.parent)]
    names = TorchNames.declared_in(like_gcc(listing, folders), folders)
    assert (names.namespaces, names.plain) == ({"c10"}, {"MAYBE", "outer"})


def test_which_toolkits_get_another_ptxas():
    versions = ["11.8", "12.4.1", "12.6", "12.8", "12.9", "13.0"]
    assert list(filter(msvc_toolkit.needs_other_ptxas, versions)) == ["12.4.1", "12.6"]


def test_msvc_must_be_one_that_the_toolkit_takes(tmp_path):
    (tmp_path / "include" / "crt").mkdir(parents=True)
    (tmp_path / "include/crt/host_config.h").write_text("#if _MSC_VER < 1910 || _MSC_VER >= 1940")
    job = type("Job", (), {"toolkit": "12.1"})
    for version in ("19.10.1", "19.39.33523"):
        msvc_toolkit.check_compiler(job, version, tmp_path)
    for version in ("19.00.24215", "19.40.33811"):
        with pytest.raises(JobError, match=rf"CUDA 12\.1 takes .* this is {version}"):
            msvc_toolkit.check_compiler(job, version, tmp_path)


def unpacked(folder, members):
    """A member is a file's bytes or a link's target."""
    with tarfile.open(folder / "source.tar", "w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.mode, info.mtime = 0o444, 1000
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    untar.unpack(folder / "source.tar", folder / "out")
    files = [path for path in (folder / "out").rglob("*") if not path.is_dir()]
    assert all(path.lstat().st_mtime == 1000 and path.lstat().st_mode & 0o200 for path in files)
    return {str(path.relative_to(folder / "out")): path.read_bytes() for path in files}


def test_links_become_copies(tmp_path):
    members = {"copy": "d", "d/link": "../a", "a": "é", "é": b"x", "d/file": b"y"}
    nowhere = {"gone": "missing", "circle": "circle", "e/up": "..", "out": "../source.tar"}
    assert unpacked(tmp_path, {**members, **nowhere}) == {
        **dict.fromkeys(["é", "a", "d/link", "copy/link"], b"x"),
        **dict.fromkeys(["d/file", "copy/file"], b"y"),
    }


@pytest.mark.parametrize("name", ["../a", "/a", "C:a", "a\\b", "what?"])
def test_a_name_that_windows_cannot_hold_is_an_error(tmp_path, name):
    with pytest.raises(SystemExit, match="cannot be the name of a file"):
        unpacked(tmp_path, {name: b""})


@pytest.mark.parametrize(
    ("name", "count", "through_file"),
    [("link.exe", 900, True), ("link.exe", 9, False), ("cl.exe", 900, False)],
)
def test_only_a_long_link_goes_through_a_file(tmp_path, name, count, through_file):
    (tmp_path / name).write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (tmp_path / name).chmod(0o755)
    objects = [rf"C:\a folder\{number:030}é.obj" for number in range(count)]
    script = "import driver.system.long_links, subprocess, sys; subprocess.run(sys.argv[1:])"
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-B", "-c", script, tmp_path / name, *objects]
    received = subprocess.check_output(command, env=env, encoding="utf-8").splitlines()
    if through_file:
        lines = Path(received[0].removeprefix("@")).read_text(encoding="utf-16").splitlines()
        received = windows_quoting.split(" ".join(lines))
    assert received == objects
