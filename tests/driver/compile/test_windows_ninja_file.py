"""The build.ninja that torch writes on Windows."""

from pathlib import Path

from driver import system
from driver.compile import ninja_file
from driver.compilers import units
from driver.system import windows_quoting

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
