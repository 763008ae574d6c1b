"""ROCm cells: where their torch comes from, Triton wheels, and CK-like ones with Debian's hipcc."""

import functools
import http.server
import json
import re
import subprocess
import threading
import uuid
import zipfile

import pytest
from driver.compilers import amd_code
from support.sample import CK, SAMPLE, compiled, write_torch, write_wheel
from support.vendors import image_with

TRITON = ("--torch", "2.9.1", "--rocm", "7.2", "--rocm-backend", "triton")
AMD_TORCH, AMD_TRITON = "2.9.1+rocm7.2.0.lw.git7e1940d4", "3.5.1+rocm7.2.0.gita272dfa8"
GFX90A = ("--rocm", "5.2", "--archs", "gfx90a", "--torch-index", "rocm")
CK_KERNELS = ["fmha_fwd_d128.cu", "fmha_fwd_d64.cu"]


def write_triton(folder, version):
    write_wheel(folder, "triton", version, {"triton/__init__.py": f"__version__ = {version!r}\n"})


def write_rocm_torch(folder, version, hip, triton=AMD_TRITON):
    write_torch(folder, version, cuda=None, hip=hip, requires=[f"triton=={triton}"])
    write_triton(folder, triton)


@pytest.fixture
def site(tmp_path):
    """Serves `tmp_path` with a page of links for each folder, at an address new to the cache."""
    folder = tmp_path / uuid.uuid4().hex
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield folder, f"http://127.0.0.1:{server.server_port}/{folder.name}"
        server.shutdown()


def test_torch_comes_from_a_flat_page_and_never_from_the_default_index(sample, site):
    folder, url = site
    write_triton(folder / "amd", AMD_TRITON)
    write_rocm_torch(folder / "older", "2.8.0+rocm7.2.0", "7.2.26015")
    # Only the default index has sample_helper, which this torch needs beside its triton.
    needs = [f"triton=={AMD_TRITON}", "sample_helper", "absent; extra == 'more'"]
    write_torch(folder / "amd", AMD_TORCH, cuda=None, hip="7.2.26015", requires=needs)
    write_wheel(folder / "pypi/sample-helper", "sample_helper", "1.0", {})
    write_torch(folder / "pypi/torch", "2.9.1")
    write_torch(folder / "pypi/torch", "2.9.1+xpu")  # It sorts after AMD's.
    write_triton(folder / "pypi/triton", "3.5.1")

    def build(page, code):
        options = ("--force", "--network", "host", "--torch-index", f"flat:{url}/{page}/")
        return sample.job(*TRITON, *options, env={"UV_EXTRA_INDEX_URL": f"{url}/pypi"}, code=code)

    job = build("amd", 0)
    assert job["wheel"] == "flash_attn-2.8.3+rocm72torch2.9triton-py3-none-any.whl"
    assert job["record"]["versions"]["torch"] == AMD_TORCH
    assert f"the Triton backend uses triton {AMD_TRITON}" in sample.log(job)

    assert build("older", 1)["error"]["message"].startswith("cannot install torch 2.9.1")


def test_torch_is_the_images_own_only_when_it_is_the_cells(sample, builder_image, tmp_path):
    # As in rocm/pytorch: a virtual environment on PATH, with build tools and without einops.
    write_rocm_torch(tmp_path, AMD_TORCH, "7.2.26015")
    write_rocm_torch(sample.fawheel.cwd / "rocm", "2.9.1+rocm7.1", "7.1.25424", triton="3.5.1")
    script = """python3 -m venv --system-site-packages --without-pip /opt/venv
        /opt/venv/bin/python -m pip install --no-index --find-links /wheels torch
        cp -r /usr/lib/python3/dist-packages/pip/_vendor/packaging /opt/venv/lib/*/site-packages"""
    path = "ENV PATH=/opt/venv/bin:/usr/bin:/bin"
    with image_with(builder_image, tmp_path, script, path) as image:
        options = ("--image", image, "--torch-index", "rocm", "--rocm-backend", "triton")
        jobs = sample.jobs(*options, "--torch", "2.9.1", "--rocm", "7.1,7.2")
    assert [job["record"]["versions"]["torch"] for job in jobs] == ["2.9.1+rocm7.1", AMD_TORCH]
    assert f"the Triton backend uses triton {AMD_TRITON}" in sample.log(jobs[1])


def test_a_ck_bundle_makes_room_for_its_link_line_without_an_engine(sample):
    write_rocm_torch(sample.fawheel.cwd / "rocm", "2.11.0", "5.2.21153")
    sample.fawheel("bundle", *sample.cell(*GFX90A), "--out", "job", code=0)
    job = sample.fawheel.cwd / "job"
    (job / "driver/stages/pipeline.py").write_text(
        "import os\ndef run(*_, **__): os.system('ulimit -s')"
    )
    options = f"--work {job}/work --cache {job}/cache --out {job}/out"
    for hard, expected in ((131072, 65536), (16384, 16384)):
        script = f"ulimit -s {hard}; ulimit -S -s 8192; exec {job}/run.sh {options}"
        assert int(subprocess.check_output(["sh", "-ec", script])) == expected


@pytest.fixture
def hip(sample, builder_image):
    """The sample, in an image with hipcc and with two torches of different classes for it."""
    subprocess.run([SAMPLE.parents[1] / "scripts/builder-image", "--hip"], check=True)
    sample.image = f"{builder_image}-hip"
    for version in ("2.9.1", "2.11.0"):
        write_rocm_torch(sample.fawheel.cwd / "rocm", f"{version}+rocm5.2", "5.2.21153")
    return sample


@pytest.mark.real
def test_ck_and_triton_wheels_both_survive_and_each_is_tested(hip):
    ck, triton = hip.jobs(*GFX90A, "--rocm-backend", "ck,triton")
    plain, twin = (wheel["name"] for wheel in ck["record"]["wheels"])
    assert {path.name for path in hip.dist.glob("*.whl")} == {plain, twin, triton["wheel"]}
    assert hip.log(ck).count("loaded flash_attn_2_cuda from") == 2
    assert "the Triton backend uses" in hip.log(triton)
    assert sorted(compiled(ck)) == CK_KERNELS
    assert hip.call(ck, "128") == "128"

    with zipfile.ZipFile(hip.dist / twin) as wheel:
        (library,) = (name for name in wheel.namelist() if ".so" in name)
        assert b"libamdhip64.so.5\0" in wheel.read(library)
        assert b"amdgcn-amd-amdhsa--gfx90a" in wheel.read(library)


@pytest.mark.real
def test_ck_kernels_are_reproducible_and_shared_by_all_torches(hip):
    cold = hip.job(*GFX90A, "--no-cache")
    stored = hip.job(*GFX90A, "--force")
    assert cold["record"]["wheels"] == stored["record"]["wheels"]
    other = hip.job(*GFX90A, "--torch", "2.9.1")
    assert other["record"]["kernels"] == {
        "total": 2,
        "hits": 2,
        "misses": {},
        "uncached": {"flash_api.cu": "it is a binding, as it includes torch/python.h"},
        "steps": {
            "preprocess": {"run": 1, "reused": 0},
            "device": {"run": 1, "reused": 0},
            "binding": {"run": 1, "reused": 0},
        },
    }

    line = next(line for line in hip.log(other).splitlines() if line.startswith("cache group "))
    group, command = line.removeprefix("cache group ").split(": ")
    assert "torch" not in command and "python" not in command
    manifest = json.loads(hip.in_cache(f"cat v1/kernels/{group}/group.json"))
    parts = "\n".join(manifest["ingredients"])
    for part in ("/hipcc", "/clang", "/lld", "/libLLVM", "/ocml.bc", "/oclc_isa_version_90a.bc"):
        assert part in parts
    assert "system headers /usr/include\n" in parts  # Debian keeps HIP's there.
    assert "variable ROCM_PATH" not in parts  # It hides the device libraries of Debian 13.

    hip.edit(CK + "fmha.hpp", "return HeadDim", "return 1 + HeadDim")
    changed = hip.job(*GFX90A, "--force")
    assert set(compiled(changed).values()) == {f"header {CK}fmha.hpp changed"}
    assert hip.call(changed, "64") == "65"


@pytest.mark.real
def test_a_link_line_of_megabytes_works_and_its_failure_loses_no_kernel(hip):
    hip.edit(
        "setup.py",
        "compiled = ",
        "os.system('gcc -c -xc /dev/null -o /tmp/empty.o; ulimit -Hs; ls -d /dev/kfd /dev/dri')\n"
        "extension.extra_objects = ['/tmp/' + './' * 500 + 'empty.o'] * 2300 + ['-lmissing']\n"
        "compiled = ",
    )
    failed = hip.job(*GFX90A, code=1)
    assert failed["error"]["message"].startswith("linking failed")
    assert "cannot find -lmissing" in "".join(failed["error"]["excerpt"])
    assert "\n65536\n" in hip.log(failed)
    assert hip.log(failed).count("ls: cannot access '/dev/") == 2

    hip.edit("setup.py", " + ['-lmissing']", "")
    assert compiled(hip.job(*GFX90A)) == {}


@pytest.mark.real
def test_a_compilers_patch_is_applied_and_recorded_only_for_that_compiler(hip):
    patches = {
        name: {"compiler": compiler, "file": CK + "fmha.hpp", "find": "return H", "replace": new}
        for name, compiler, new in (("ours", "Debian", "return 1 + H"), ("other", "AMD", "#error"))
    }
    (hip.fawheel.cwd / "facts.json").write_text(json.dumps({"schema": 1, "patches": patches}))
    job = hip.job(*GFX90A, "--facts", "facts.json")
    assert [patch["name"] for patch in job["record"]["compiler_patches"]] == ["ours"]
    assert (job["record"]["patches"], hip.call(job, "64")) == ([], "65")


@pytest.mark.real
def test_a_header_that_only_the_gpus_pass_reads_is_in_the_key(hip):
    hip.files[CK + "device.txt"] = "#define SCALE 2\n"
    chosen = '#ifdef __HIP_DEVICE_COMPILE__\n#define NAME "device.txt"\n#include NAME\n#else\n'
    hip.edit(
        CK + "fmha.hpp", "// Each returns", chosen + "#define SCALE 0\n#endif\n// Each returns"
    )
    hip.edit(CK + "fmha.hpp", "HeadDim * sinf", "SCALE * sinf")
    first = hip.job(*GFX90A)
    hip.edit(CK + "device.txt", "2", "3")
    second = hip.job(*GFX90A, "--force")
    assert set(compiled(second).values()) == {f"its source or {CK}device.txt changed"}
    assert first["record"]["wheels"] != second["record"]["wheels"]


@pytest.mark.real
def test_a_further_target_compiles_no_other(hip):
    hip.job(*GFX90A)
    both = ("--rocm", "5.2", "--archs", "gfx908,gfx90a", "--torch-index", "rocm")
    job = hip.job(*both)
    assert set(re.findall(r"ran device (\w+) of fmha", hip.log(job))) == {"gfx908"}
    hip.fawheel("cache", "audit", "--cache", hip.cache, *hip.cell(*both), code=0)


@pytest.mark.real
@pytest.mark.parametrize("factor", ["2", "__COUNTER__"])
def test_units_are_joined_only_where_their_gpu_code_stays(hip, factor):
    for number in range(6):
        hip.files[f"build/fmha_bwd_d64_bf16_variant{number}.cu"] = (
            f"#include <ck_tile/fmha.hpp>\nusing trait_0 = char[{number + 1}];\n"
            f"__global__ void bwd{number}(int *out) {{ *out = sizeof(trait_0) * {factor}; }}\n"
        )
    hip.edit("setup.py", "(64, 128))]", '(64, 128)), *map(str, Path("build").glob("*bwd*"))]')
    result = hip.run("--json", *GFX90A)
    (job,) = result.json()["jobs"]
    joined = factor == "2"
    assert ("fmha_joined_bwd_d64_bf16_1.cu" in compiled(job)) == joined
    assert ("are not joined: that would change the GPU code" in result.stderr) != joined
    with zipfile.ZipFile(hip.dist / job["wheel"]) as wheel:
        (library,) = (name for name in wheel.namelist() if name.endswith(".so"))
        kernels = {name for _, name in amd_code.functions(wheel.read(library))}
    assert {b"_Z4bwd%dPi" % number for number in range(6)} <= kernels

    again = hip.job(*GFX90A, "--force")["record"]
    assert (again["kernels"]["total"], again["kernels"]["hits"]) == (8, 8)
    assert again["wheels"] == job["record"]["wheels"]
