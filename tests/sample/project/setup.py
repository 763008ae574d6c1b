import os
import re
from pathlib import Path

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

HERE = Path(__file__).resolve().parent
assert os.environ["FLASH_ATTENTION_FORCE_BUILD"] == "TRUE"
assert int(os.environ["MAX_JOBS"]) > 0
print("sample sees:", *sorted(os.environ))

version = re.search(r'__version__ = "(.*)"', (HERE / "flash_attn/__init__.py").read_text())[1]
gpu_flags = ["-O1", "-std=c++17"]


def generate_ck_kernel(head_dim):
    path = Path(f"build/fmha_fwd_d{head_dim}.cu")
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        "#include <ck_tile/fmha.hpp>\n"
        f"template <> int fmha_fwd_<{head_dim}>(bool launch)\n"
        f"{{ return ck_tile::run<{head_dim}>(launch); }}\n"
    )
    return str(path)


if os.environ["BUILD_TARGET"] == "rocm":
    archs = os.environ.get("GPU_ARCHS", "native").split(";")
    gpu_flags += [f"--offload-arch={arch}" for arch in archs]
    sources = ["csrc/flash_attn_ck/flash_api.cu", *map(generate_ck_kernel, (64, 128))]
    folders = ["csrc/composable_kernel/include"]
else:
    for arch in os.environ["FLASH_ATTN_CUDA_ARCHS"].split(";"):
        gpu_flags += ["-gencode", f"arch=compute_{arch},code=sm_{arch}"]
    gpu_flags += ["--expt-relaxed-constexpr", "--threads", os.environ["NVCC_THREADS"]]
    kernels = sorted(str(path) for path in Path("csrc/flash_attn/src").glob("*.cu"))
    sources = ["csrc/flash_attn/flash_api.cpp", *kernels]
    folders = ["csrc/flash_attn/src", "csrc/cutlass/include"]

extension = CUDAExtension(
    "flash_attn_2_cuda",
    sources,
    include_dirs=[str(HERE / folder) for folder in folders],
    extra_compile_args={"cxx": ["-O1", "-std=c++17"], "nvcc": gpu_flags},
)
compiled = os.environ.get("FLASH_ATTENTION_TRITON_AMD_ENABLE") != "TRUE"

setup(
    name="flash_attn",
    version=f"{version}+{os.environ['FLASH_ATTN_LOCAL_VERSION']}",
    packages=["flash_attn"],
    ext_modules=[extension] if compiled else [],
    cmdclass={"build_ext": BuildExtension},
    setup_requires=["packaging", "psutil", "ninja"],
)
