"""FlashAttention-3, nightlies and older tags."""

from support.git_server import GitServer
from support.sample import compiled, write_torch

HOPPER = {
    "hopper/setup.py": """
import os, subprocess
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

subprocess.run(["git", "submodule", "update"])  # The image has no git.
os.getenv("FLASH_ATTENTION_HOME")
flags = {"cxx": ["-DPy_LIMITED_API=0x03090000"], "nvcc": ["-arch=sm_90a", "-lineinfo"]}
extension = CUDAExtension("flash_attn_3._C", ["api.cpp", "flash_fwd.cu"], [], flags)
extension.py_limited_api = True
setup(
    name="flash_attn_3",
    version="3.0.0.b1+" + os.environ["FLASH_ATTN_LOCAL_VERSION"],
    py_modules=["flash_attn_interface"],
    ext_modules=[extension],
    cmdclass={"build_ext": BuildExtension},
    options={"bdist_wheel": {"py_limited_api": "cp39"}},
)
""",
    "hopper/__init__.py": '__version__ = "3.0.0.b1"\n',
    "hopper/flash_attn_interface.py": "",
    "hopper/flash_fwd.cu": "__global__ void kernel() {}\nvoid run() { kernel<<<1, 1>>>(); }\n",
    "hopper/api.cpp": """
#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1};
PyMODINIT_FUNC PyInit__C() { return PyModule_Create(&definition); }
""",
}


def test_fa3_is_one_abi3_wheel_whose_kernels_need_no_torch(sample, github, tmp_path):
    with GitServer(tmp_path / "git") as server:
        project = server.repository("flash-attention")
        commit = project.commit(
            {**HOPPER, "hopper/flash_fwd.cu": f"// {tmp_path}\n" + HOPPER["hopper/flash_fwd.cu"]}
        )
        cell = ("--flash-attn", f"fa3:{commit}", "--source", server.url_of(project))
        cell += ("--python", "3.11,3.12", "--torch", "2.9.1,2.11.0")
        release = ("--repo", github.repository, "--tag", "v1")
        jobs = sample.jobs(*cell, *release, env=github.env)

    # The source names the wheels, and later runs find them under those names.
    assert all(job["wheel"].startswith("flash_attn_3-3.0.0b1+") for job in jobs)
    assert {job["wheel"] for job in jobs} <= github.files("v1").keys()
    assert {job["status"] for job in sample.jobs(*cell)} == {"present"}
    elsewhere = sample.jobs(*cell, *release, "--out", "other", env=github.env)
    assert {job["status"] for job in elsewhere} == {"published"}

    # Two Pythons are one job, and torches of two classes share with no comparison.
    assert [job["wheel"].partition(".sm90")[2] for job in jobs] == [
        "-cp310-abi3-linux_x86_64.whl"
    ] * 2
    assert sum(len(compiled(job)) for job in jobs) == 1
    for job in jobs:
        assert sample.log(job).count("loaded flash_attn_3._C from") == 2


def test_an_old_tag_with_a_nightly_torch(sample):
    for name in ("setup.py", "csrc/flash_attn/flash_api.cpp"):
        sample.edit(name, "flash_attn_2_cuda", "flash_attn_cuda")
    sample.edit("flash_attn/__init__.py", "2.8.3", "1.0.9")
    sample.edit("setup.py", 'os.environ["FLASH_ATTN_CUDA_ARCHS"].split(";")', "(75, 80, 90)")
    sample.files["setup.py"] += 'unused = ["--threads", "4"]\n'
    sample.files["setup.py"] += "import subprocess; subprocess.run(['git', 'submodule'])\n"
    for name in [name for name in sample.files if "hdim128" in name]:
        del sample.files[name]
    sample.edit("csrc/flash_attn/flash_api.cpp", "cutlass::bfloat16_t, 128", "cutlass::half_t, 64")
    sample.edit("csrc/flash_attn/flash_api.cpp", "run_mha_bwd_", "run_mha_fwd_")
    write_torch(sample.torches, "2.11.0.dev20260101")

    job = sample.job(
        "--flash-attn", "1.0.9", "--torch", "2.11.0.dev20260101", "--archs", "75,80,90"
    )
    assert "dev20260101" in job["wheel"]
    assert job["record"]["versions"]["torch"] == "2.11.0.dev20260101"
    assert [patch["name"] for patch in job["record"]["patches"]] == ["read-nvcc-threads"]
    assert "loaded flash_attn_cuda from" in sample.log(job)
