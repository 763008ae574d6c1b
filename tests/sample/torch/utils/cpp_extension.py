import os
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools import Extension
from setuptools.command.build_ext import build_ext

from .. import version

INCLUDE = Path(__file__).absolute().parent.parent / "include"
HOME = Path(os.environ.get("ROCM_HOME" if version.hip else "CUDA_HOME", "/nowhere"))


def CUDAExtension(name, sources, include_dirs, extra_compile_args):
    return Extension(
        name,
        sources,
        include_dirs=[*include_dirs, str(INCLUDE), str(HOME / "include")],
        library_dirs=[str(HOME / "lib64")],
        libraries=["amdhip64"] if version.hip else ["cudart_static", "rt", "dl"],
        extra_compile_args=extra_compile_args,
        language="c++",
    )


class BuildExtension(build_ext):
    def build_extensions(self):
        assert shutil.which("ninja")
        subprocess.check_output(["ninja", "--version"])
        self.compiler.compile = self.compile_with_ninja
        super().build_extensions()

    def compile_with_ninja(self, sources, output_dir, include_dirs, extra_postargs, **_):
        folder = Path(output_dir).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        common = [f"-I{path}" for path in (*include_dirs, sysconfig.get_path("include"))]
        common.append(f'-DPYBIND11_BUILD_ABI="{version.__version__}"')
        # As the real one does, only an older torch spells out the compiler's default.
        if version.__version__.startswith(("2.9.", "2.10.")):
            common.append("-D_GLIBCXX_USE_CXX11_ABI=1")
        pic = ["-fPIC"] if version.hip else ["--compiler-options", "-fPIC"]
        # As the real one does, where setup.py names no target.
        if not any("arch" in flag for flag in extra_postargs["nvcc"]):
            archs = os.environ["TORCH_CUDA_ARCH_LIST"].replace(".", "").split(";")
            pic += [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in archs]
        dependencies = "" if version.hip else "-MD -MF $out.d "
        lines = [
            "ninja_required_version = 1.3",
            f"cxx = {os.environ['CXX']}",
            f"nvcc = {HOME / 'bin' / ('hipcc' if version.hip else 'nvcc')}",
            f"cflags = -fPIC {shlex.join(common + extra_postargs['cxx'])}",
            f"cuda_cflags = {shlex.join(common + pic + extra_postargs['nvcc'])}",
            "rule compile",
            "  command = $cxx -MMD -MF $out.d $cflags -c $in -o $out",
            "rule cuda_compile",
            f"  command = $nvcc {dependencies}$cuda_cflags -c $in -o $out",
        ]
        objects = [str(folder / Path(source).with_suffix(".o")) for source in sources]
        for source, output in zip(sources, objects):
            rule = "cuda_compile" if source.endswith(".cu") else "compile"
            lines.append(f"build {output}: {rule} {Path(source).absolute()}")
        (folder / "build.ninja").write_text("\n".join(lines) + "\n")
        subprocess.run(["ninja", "-v", "-j", os.environ["MAX_JOBS"]], cwd=folder, check=True)
        return objects
