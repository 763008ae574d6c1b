"""The sample, built in look-alikes of the images that PyTorch, AMD and NVIDIA publish."""

import json
import subprocess
import zipfile

import pytest
from support import offline_image, vendors
from support.sample import ONE_KERNEL, SAMPLE, write_torch
from support.vendors import PIP_ROCM, TOOLSET, look_alike

pytestmark = pytest.mark.real

NGC_TORCH = "2.10.0a0+b4e4ee81d3.nv25.5"
AMD_TORCH = "2.9.1+rocm5.2.3.lw.git351ff442"
GFX90A = ("--rocm", "5.2", "--archs", "gfx90a", "--torch", "2.9.1")
PROBE = """
import json, shutil, sys, torch
seen = dict(os.environ, cxx=shutil.which(os.environ["CXX"]), torch=os.path.realpath(torch.__file__))
print("probe:", json.dumps(dict(seen, python=open(sys.prefix + "/pyvenv.cfg").read())))
"""
LOAD_LIBRARIES = """
import ctypes
library = ctypes.CDLL(__path__[0] + "/lib/libtorch.so")
library.version.restype = ctypes.c_char_p
print("libc10 is of", library.version().decode())
"""


def write_native_torch(folder, version, **options):
    """Its libtorch finds its libc10 by a RUNPATH, over which LD_LIBRARY_PATH wins."""
    write_torch(folder, version, on_import=LOAD_LIBRARIES, **options)
    c10 = f'const char *c10(void) {{ return "{version}"; }}'
    torch = "const char *c10(void); const char *version(void) { return c10(); }"
    link = ["-L.", "-lc10", "-Wl,--enable-new-dtags,-rpath,$ORIGIN"]
    with zipfile.ZipFile(folder / f"torch-{version}-py3-none-any.whl", "a") as wheel:
        for name, code, flags in (("libc10.so", c10, []), ("libtorch.so", torch, link)):
            command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", name, *flags]
            subprocess.run(command, input=code, text=True, cwd=folder, check=True)
            wheel.write(folder / name, f"torch/lib/{name}")


def build(sample, image, *options):
    """The job and what its setup.py saw. Neither of its wheels names a folder of the image."""
    sample.files["setup.py"] = sample.files["setup.py"].removesuffix(PROBE) + PROBE
    job = sample.job("--image", image, *options)
    assert len(job["record"]["wheels"]) == 2, job["record"].get("twin_error")
    for wheel in job["record"]["wheels"]:
        with zipfile.ZipFile(sample.dist / wheel["name"]) as archive:
            (name,) = (name for name in archive.namelist() if name.startswith("flash_attn_2_cuda"))
            extension = archive.extract(name, sample.fawheel.cwd)
        dynamic = subprocess.check_output(["readelf", "--dynamic", extension], text=True)
        assert "(NEEDED)" in dynamic
        assert "PATH)" not in dynamic
    return job, json.loads(sample.log(job).partition("probe: ")[2].splitlines()[0])


@pytest.fixture
def cuda_image(builder_image):
    return offline_image.make(builder_image)


@pytest.fixture
def hip_image(builder_image):
    subprocess.run([SAMPLE.parents[1] / "scripts/builder-image", "--hip"], check=True)
    return f"{builder_image}-hip"


@pytest.mark.parametrize(
    ("more", "python"), [((vendors.CONDA,), "/opt/conda/bin/"), ((), vendors.PYPA_PYTHON)]
)
def test_pytorchs_builder_for_cuda(sample, cuda_image, more, python):
    with look_alike(cuda_image, vendors.CUDA, vendors.MANYLINUX, *more) as image:
        _, seen = build(sample, image, *ONE_KERNEL)
    assert (seen["cxx"], seen["CUDA_HOME"]) == (f"{TOOLSET}/bin/g++", "/usr/local/cuda")
    assert f"command = {python}" in seen["python"]
    assert seen["LD_LIBRARY_PATH"] == f"{TOOLSET}/lib64:{TOOLSET}/lib"


@pytest.mark.parametrize(
    ("rocm", "home"),
    [
        (vendors.OPT_ROCM, "/opt/rocm"),
        (vendors.ROCM_SDK, PIP_ROCM),
        (vendors.ROCM_SCRIPT, PIP_ROCM),
    ],
    ids=["opt", "rocm-sdk", "script"],
)
def test_pytorchs_builder_for_rocm(sample, hip_image, rocm, home):
    write_torch(sample.fawheel.cwd / "rocm", "2.9.1+rocm5.2", cuda=None, hip="5.2.21153")
    with look_alike(hip_image, vendors.MANYLINUX, vendors.ROCM_BUILDER, rocm) as image:
        job, seen = build(sample, image, *GFX90A, "--torch-index", "rocm")
    assert (seen["cxx"], seen["ROCM_HOME"], seen["ROCM_PATH"]) == (f"{TOOLSET}/bin/g++", home, home)
    assert seen["PYTORCH_ROCM_ARCH"] == "gfx90a"
    includes = f"{home}/lib/rocm_sysdeps/include" if rocm is vendors.ROCM_SCRIPT else None
    assert seen.get("CPLUS_INCLUDE_PATH") == includes
    assert job["record"]["versions"]["rocm"] == "5.2.3"
    assert "clang version" in job["record"]["versions"]["clang"]


def test_amds_image_serves_with_its_own_torch(sample, hip_image, tmp_path, closed_url):
    inside = AMD_TORCH.replace(".lw", "")
    write_native_torch(tmp_path, AMD_TORCH, claims=inside, cuda=None, hip="5.2.21153")
    cell = (*GFX90A[:4], "--torch", AMD_TORCH, "--torch-index", closed_url)
    with look_alike(hip_image, vendors.AMD_VENV, vendors.OPT_ROCM, wheels=tmp_path) as image:
        job, seen = build(sample, image, *cell)
    assert seen["torch"].startswith("/opt/venv/")
    assert (seen["cxx"], job["record"]["versions"]["torch"]) == ("/usr/bin/g++", inside)


def test_nvidias_image_lends_its_torch_only_to_the_cell_that_names_it(sample, cuda_image, tmp_path):
    write_native_torch(tmp_path, NGC_TORCH, claims=NGC_TORCH.replace("25.5", "25.05"))
    write_native_torch(sample.torches, "2.11.0")
    pypi = (*ONE_KERNEL, "--torch-index", "pypi")
    with look_alike(cuda_image, vendors.CUDA, vendors.NGC, wheels=tmp_path) as image:
        own, seen = build(sample, image, *pypi, "--torch", NGC_TORCH)
        assert seen["torch"].startswith(vendors.NGC_PACKAGES)
        assert "TORCH_CUDA_ARCH_LIST" not in seen

        other, seen = build(sample, image, *ONE_KERNEL)
        assert "/torch-2.11.0-for-Python-3.11-" in seen["torch"]
        assert seen["LD_LIBRARY_PATH"] == "/usr/local/cuda/compat/lib"

        wrong = sample.job("--image", image, *pypi, "--torch", NGC_TORCH + "1", code=1)
    for job, version in ((own, NGC_TORCH), (other, "2.11.0")):
        loaded = {line for line in sample.log(job).splitlines() if line.startswith("libc10 is of")}
        assert loaded == {f"libc10 is of {version}"}
    assert wrong["error"]["message"].endswith(
        "the image has torch 2.10.0a0+b4e4ee81d3.nv25.05 with CUDA 13.0 for Python 3.11"
    )
    assert "=== compile" not in sample.log(wrong)
