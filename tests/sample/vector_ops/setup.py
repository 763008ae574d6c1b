import os

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

assert os.environ["VECTOR_OPS_FORCE_BUILD"] == "TRUE"
flags = {"cxx": ["-O1"], "nvcc": ["-O1"]}

setup(
    name="vector-ops",
    version="1.2.0",
    packages=["vector_ops"],
    ext_modules=[
        CUDAExtension("vector_ops._C", ["csrc/api.cpp", "csrc/scale.cu"], [], flags),
        CUDAExtension("vector_ops_info", ["csrc/info.cpp"], [], flags),
    ],
    cmdclass={"build_ext": BuildExtension},
)
