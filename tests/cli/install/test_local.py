"""`--engine local` and `install`, building the sample project with the real nvcc."""

import json
import os
import shutil
import stat
import subprocess
import sys
import uuid
import zipfile
from pathlib import Path

import pytest
from support import listings
from support.environments import Environment
from support.sample import ONE_KERNEL, Sample, compiled, write_source

pytestmark = pytest.mark.slow

PYTHON = "{}.{}".format(*sys.version_info)
ALPHA = "2.11.0a0+5228986c39.nv26.2"


@pytest.fixture(scope="module")
def shared_cache(tmp_path_factory):
    """So that the toolkit is downloaded once."""
    folder = Path(os.environ.get("FAWHEEL_TEST_LOCAL_CACHE") or tmp_path_factory.mktemp("local"))
    yield folder
    if "FAWHEEL_TEST_LOCAL_CACHE" not in os.environ:
        shutil.rmtree(folder)


@pytest.fixture
def local(fawheel, shared_cache):
    fawheel.env.update(XDG_CACHE_HOME=shared_cache, UV_PYTHON_DOWNLOADS="never")
    fawheel.env["DOCKER_HOST"] = "unix:///nowhere"
    return Sample(fawheel, "unused", "test")


def test_a_matrix_is_built_cached_and_published_in_a_clean_environment(local, github):
    engine = ("--engine", "local", "--python", PYTHON, *ONE_KERNEL, "--torch", "2.11.0,2.12.1")
    env = {**github.env, "MY_SECRET": "x", "CXXFLAGS": "-bad-flag", "PYTHONPATH": "/nowhere"}
    jobs = local.jobs(*engine, "--repo", github.repository, "--tag", "v1", env=env)
    assert [job["status"] for job in jobs] == ["built", "built"]
    assert all(len(job["uploads"]) == 2 for job in jobs)
    seen = local.log(jobs[0]).partition("sample sees:")[2].partition("\n")[0].split()
    assert "CUDA_HOME" in seen and not {"MY_SECRET", "CXXFLAGS", "GH_TOKEN", "GITHUB_TOKEN"} & {
        *seen
    }

    again = local.job(*engine[:-1], "2.11.0", "--force")
    assert (again["record"]["kernels"]["hits"], compiled(again)) == (1, {})
    assert again["record"]["wheels"] == jobs[0]["record"]["wheels"]
    packs = local.fawheel(
        "cache", "export", "--engine=local", "--cache=test", "--out=packs", "--json", code=0
    )
    assert packs.json()["packs"]
    private = Path(local.fawheel.env["XDG_CACHE_HOME"], "fawheel/engine-test")
    assert stat.S_IMODE(private.stat().st_mode) == 0o700


def test_build_never_turns_to_this_machine_unasked(local):
    assert "--engine local" in local.run(code=4).stderr


def test_install_refuses_the_releases_wheel_for_an_alpha_and_builds_its_own(local, tmp_path):
    """As in NVIDIA's image: an alpha torch, a flash-attention of its own, and pins for pip."""
    fawheel = local.fawheel
    environment = Environment(tmp_path / "env", torch=ALPHA)
    (environment.site / "einops.py").touch()
    (tmp_path / "pins").write_text(f"torch=={ALPHA}\nflash-attn==2.7.3\n")
    for_release = listings.name(label="cu130torch2.11", python=PYTHON.replace(".", ""))
    listings.save([listings.release("v1", [for_release])], fawheel.cwd / "assets.json")
    model = {"n_embd": 768, "n_head": 12, "dtype": "float16", "n_positions": 1024}
    (fawheel.cwd / "config.json").write_text(json.dumps(model))
    write_source(fawheel.cwd / "sample.tar", local.files)
    torch_files = {
        path: digest for path, digest in environment.files().items() if "torch" in str(path)
    }

    options = (
        "--source=sample.tar",
        "--assets=assets.json",
        "--cache=test",
        "--archs=90",
        "--out=kept",
    )
    env = {"VIRTUAL_ENV": environment.folder, "PIP_CONSTRAINT": tmp_path / "pins"}
    result = fawheel("install", *options, "--model=.", "--inference", env=env, code=0, timeout=900)
    assert "torch 2.11, not 2.11a0local" in result.stderr
    assert result.stdout.startswith(
        "Installed flash_attn-2.8.3+cu130torch2.11a0local5228986c39nv262.sm90."
    )
    assert torch_files.items() <= environment.files().items()
    (wheel,) = (fawheel.cwd / "kept").glob("*.whl")
    assert zipfile.is_zipfile(wheel)

    call = "import flash_attn_2_cuda as e\ntry: e.call({})\nexcept RuntimeError as x: print(x)"
    for arguments, wanted in [
        ("128", ".hdim64.hdim128."),
        ("64, False, True", ".fp16.nobackward."),
    ]:
        command = environment.run(call.format(arguments)).partition("run: fawheel ")[2].split()
        assert wanted in fawheel(*command, "--dry-run", "--json", env=env, code=0).json()["builds"]


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("unshare"), reason="acts as other users")
def test_two_users_get_work_folders_that_the_other_cannot_enter(build_folder):
    script = """
        exec 3<"$0"; mount -t tmpfs -o size=8g,mode=1777 none /tmp || exit
        cat <&3 >/tmp/fawheel-bin
        chmod 755 /tmp/fawheel-bin
        for user in 1001 1002; do
            setpriv --reuid $user --regid $user --clear-groups env HOME=/tmp/home$user \
                /tmp/fawheel-bin doctor --engine local --json
        done
        stat -c '%n %u %a' /tmp/fawheel /tmp/fawheel-1002 /tmp/home*/.cache/fawheel/engine"""
    command = ["unshare", "--mount", "sh", "-c", script, build_folder / "fawheel"]
    env = {"PATH": os.defpath + ":/usr/sbin"}
    lines = subprocess.check_output(command, env=env, cwd="/", text=True).splitlines()
    (notice,) = (line for line in lines if "another user" in line)
    assert "/tmp/fawheel-1002" in notice and "will miss" in notice
    assert [line.split()[1:] for line in lines[-4:]] == [["1001", "700"], ["1002", "700"]] * 2


ORDINARY_SETUP = """import torch
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

class AtOnce(BuildExtension):
    def compile_with_ninja(self, sources, output_dir, **rest):
        return super().compile_with_ninja(sources, f"{output_dir}/{len(sources)}", **rest)

flags = {"cxx": [], "nvcc": ["-gencode", "arch=compute_70,code=sm_70", "-I../../../include"]}
extensions = [
    CUDAExtension("ops._C", ["api.cu", "scale.cu", "host.cpp"], [], flags),
    CUDAExtension("ops._registered", ["other.cu"], [], flags),
]
setup(
    name="ops",
    version="0.3",
    packages=["ops"],
    install_requires=["torch"],
    ext_modules=extensions if torch.cuda.is_available() else [],
    cmdclass={"build_ext": AtOnce},
    options={"build_ext": {"parallel": 2}},
)
"""
ORDINARY = {
    "setup.py": ORDINARY_SETUP,
    "ops/__init__.py": "from . import _C",
    "scale.cu": '#include "factor.h"\n__global__ void scale(int *x) { *x *= FACTOR; }',
    "other.cu": "__global__ void other(int *x) { *x = 1; }",
    "host.cpp": "int host() { return 1; }",
    "api.cu": """#include <torch/python.h>
        __global__ void fill(int *x) { *x = 1; }
        static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1};
        PyMODINIT_FUNC PyInit__C() { return PyModule_Create(&definition); }""",
}


def test_an_authors_tree_is_installed_and_an_edit_compiles_one_file(local, tmp_path):
    """Its setup.py asks for a GPU, names a target that is gone, and calls ninja twice at once."""
    fawheel = local.fawheel
    for name, text in {
        **ORDINARY,
        "include/factor.h": f"#define FACTOR 2 // {uuid.uuid4()}",
    }.items():
        (fawheel.cwd / name).parent.mkdir(exist_ok=True)
        (fawheel.cwd / name).write_text(text)
    environment = Environment(tmp_path / "env")
    env = {"VIRTUAL_ENV": environment.folder}
    fawheel("init", "--project=.", env=env, code=0)

    def install():
        options = ("--project=ops.json", "--archs=80", "--cache=test", "--json", "--out=dist")
        (job,) = fawheel("install", *options, env=env, code=0, timeout=900).json()["jobs"]
        assert job["record"]["kernels"]["uncached"] == {}
        return job

    assert sorted(compiled(install())) == ["api.cu", "other.cu", "scale.cu"]
    assert environment.run("import ops; print(ops._C.__name__)") == "ops._C"
    (verdict,) = fawheel("verify", "--json", "--project=ops.json", "dist", code=0).json()["wheels"]
    assert (verdict["version"], verdict["targets"]) == ("0.3+cu130torch2.11.sm80", ["80"])

    with (fawheel.cwd / "scale.cu").open("a") as kernel:
        kernel.write("\n__global__ void more() {}")
    job = install()
    assert list(compiled(job)) == ["scale.cu"]
    assert job["record"]["kernels"]["steps"]["binding"] == {"run": 0, "reused": 1}

    cell = ("--matrix=matrix.json", "--engine=local", "--archs=80", "--cache=test", "--dry-run")
    assert "other project file" not in fawheel("build", *cell, env=env, code=0).stderr
    described = json.loads((fawheel.cwd / "ops.json").read_text())
    (fawheel.cwd / "ops.json").write_text(json.dumps({**described, "env": {"OPS_FAST": "1"}}))
    assert "other project file" in fawheel("build", *cell, env=env, code=0).stderr
