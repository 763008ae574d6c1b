"""What one cell becomes: its name, torch, image, targets, kernels and patches, or a refusal."""

import pytest

COMMIT = "e2743ab5b3803bb672b16437ba98a3b1d4576c50"
FA3 = f"fa3:{COMMIT}"
PYTORCH = "https://download.pytorch.org/whl/"
AMD = "https://repo.radeon.com/rocm/manylinux/"


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({}, "-2.8.3+cu128torch2.9-cp312-cp312-linux_x86_64"),
        ({"python": "3.13t"}, "-2.8.3+cu128torch2.9-cp313-cp313t-linux_x86_64"),
        ({"platform": "windows_x86_64"}, "-2.8.3+cu128torch2.9-cp312-cp312-win_amd64"),
        ({"rocm": "7.1.1"}, "-2.8.3+rocm71torch2.9-cp312-cp312-linux_x86_64"),
        ({"rocm": "7.2", "rocm_backend": "triton"}, "-2.8.3+rocm72torch2.9triton-py3-none-any"),
        ({"flash_attn": FA3}, "_3-3.0.0+cu128torch2.9gite2743ab-cp39-abi3-linux_x86_64"),
        (
            {"flash_attn": f"2.8.4@{COMMIT}"},
            "-2.8.4+cu128torch2.9gite2743ab-cp312-cp312-linux_x86_64",
        ),
    ],
)
def test_wheel_names(job, changes, name):
    assert job(**changes)["wheel"] == f"flash_attn{name}.whl"


@pytest.mark.parametrize(
    ("changes", "label"),
    [
        ({"archs": [120, 100, 90, 80], "dtypes": ["bf16", "fp16"]}, "cu128torch2.9"),
        ({"archs": ["sm_90", "8.6", 89]}, "cu128torch2.9.sm80.sm90"),
        ({"head_dims": [128.0, 80], "dtypes": "bfloat16"}, "cu128torch2.9.hdim96.hdim128.bf16"),
        ({"disable": ["uneven-k", "alibi"]}, "cu128torch2.9.noalibi.nounevenk"),
        ({"torch": "2.9.0.dev20250909"}, "cu128torch2.9.dev20250909"),
        ({"rocm": "7.2", "archs": "gfx942"}, "rocm72torch2.9.gfx942"),
        ({"label": "Acme-007"}, "acme.7"),
        ({"label": "{label}.acme", "archs": 90}, "cu128torch2.9.sm90.acme"),
    ],
)
def test_a_label_says_what_is_left_out(job, changes, label):
    assert job(**changes)["env"]["FLASH_ATTN_LOCAL_VERSION"] == label


@pytest.mark.parametrize(
    ("changes", "kind", "location"),
    [
        ({}, "index", PYTORCH + "cu128"),
        ({"cuda": "13.1"}, "index", PYTORCH + "cu130"),
        ({"torch": "2.6.0", "cuda": "12.5"}, "index", PYTORCH + "cu124"),
        ({"torch": "2.8.0", "platform": "linux_aarch64"}, "index", PYTORCH + "cu129"),
        ({"cuda": "12.9", "platform": "windows_x86_64"}, "index", PYTORCH + "cu128"),
        ({"torch": "2.12.0", "cuda": "12.9"}, "index", PYTORCH + "cu126"),
        ({"torch": "2.9.0.dev20250909"}, "index", PYTORCH + "nightly/cu128"),
        ({"torch": "2.7.1", "rocm": "6.2"}, "index", PYTORCH + "rocm6.2.4"),
        ({"rocm": "7.2"}, "flat", AMD + "rocm-rel-7.2/"),
        ({"rocm": "7.1"}, "flat", AMD + "rocm-rel-7.1.1/"),
        ({"torch_index": "https://m.example/{cuda}"}, "index", "https://m.example/12.8"),
        ({"torch_index": "flat:https://m.example/"}, "flat", "https://m.example/"),
        ({"torch_index": "file:///srv/wheels"}, "folder", "/srv/wheels"),
        ({"torch_index": "pypi"}, "pypi", "pypi"),
    ],
)
def test_where_torch_comes_from(job, changes, kind, location):
    planned = job(**changes)
    assert (planned["torch_index_kind"], planned["torch_index"]) == (kind, location)


def test_images(job):
    assert job()["image"] == "pytorch/manylinux2_28-builder:cuda12.8"
    assert job(platform="linux_aarch64")["image"] == "pytorch/manylinuxaarch64-builder:cuda12.8"
    assert job(cuda="13.1")["base_image"] == "nvidia/cuda:13.1.1-devel-rockylinux8"
    assert job(rocm="7.2")["image"].startswith("rocm/pytorch:rocm7.2_")
    assert job(rocm="6.4")["image"] == "pytorch/manylinux2_28-builder:rocm6.4"
    assert job(platform="windows_x86_64")["image"] is None
    own = job(cuda="13.1", image="mine:{cuda}-{python}-{torch}")
    assert (own["image"], own["base_image"]) == ("mine:13.1-3.12-2.9.1", None)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"torch": "2.2.0", "cuda": "13.0"}, ["11.8, 12.1", "13.0"]),
        ({"torch": "2.2.0", "cuda": "13.9"}, ["11.8, 12.1", "13.9"]),
        ({"torch": "2.5.1", "python": "3.14"}, ["3.9, 3.10, 3.11, 3.12, 3.13", "3.14"]),
        ({"torch": "2.3.1", "platform": "linux_aarch64"}, ["no CUDA build", "linux_aarch64"]),
        ({"torch": "2.4.1", "python": "3.8"}, ["Python >=3.9"]),
        ({"cuda": "12.6", "archs": [90, 120]}, ["120", ">=12.8", "80, 90"]),
        ({"archs": 75}, ["75", "80, 90, 100, 120"]),
        ({"flash_attn": "2.6.3", "archs": 120}, ["120", "80, 90"]),
        ({"rocm": "7.2", "archs": "gfx90a gfx1100"}, ["gfx1100", "gfx942, gfx950", "Triton"]),
        ({"rocm": "7.2", "archs": 90}, ["no ROCm target"]),
        ({"rocm": "7.2", "platform": "linux_aarch64"}, ["linux_x86_64"]),
        ({"rocm": "7.2", "flash_attn": "2.5.9"}, ["does not support ROCm"]),
        ({"rocm": "7.2", "flash_attn": FA3}, ["rocm-backend to triton"]),
        ({"rocm": "7.2", "flash_attn": "2.8.2", "dtypes": "bf16"}, ["dtypes cannot work", "ck"]),
        ({"rocm": "7.2", "image": "mine:{cuda}"}, ["{cuda}"]),
        ({"flash_attn": FA3, "python": "3.13t"}, ["abi3", "3.13t"]),
        ({"flash_attn": FA3, "cuda": "12.1"}, ["CUDA >=12.3"]),
        ({"flash_attn": FA3, "source": "pypi"}, ["git repository"]),
        ({"head_dims": 512}, ["512", "256"]),
        ({"head_dims": 128, "platform": "windows_x86_64"}, ["only on Linux"]),
        ({"disable": "alibbi"}, ["alibbi", "alibi, backward"]),
        ({"flash_attn": "2.5.9", "disable": "softcap"}, ["softcap"]),
        ({"label": "cu128torch2.9", "archs": 90}, ["cu128torch2.9.sm90"]),
        ({"env": {"FLASH_ATTN_CUDA_ARCHS": "90"}}, ["set archs"]),
        ({"env": {"FLASH_ATTENTION_SKIP_CUDA_BUILD": "TRUE"}}, ["no kernels"]),
        ({"env": {"NVCC_APPEND_FLAGS": "-DFLASHATTENTION_DISABLE_ALIBI"}}, ["set disable"]),
    ],
)
def test_a_refusal_says_what_would_work(plan, section, changes, words):
    (refusal,) = plan(section(**changes))["refused"]
    assert [word for word in words if word not in refusal["reason"]] == []


@pytest.mark.parametrize(
    "changes",
    [
        {"torch": "2.17.0"},
        {"torch": "2.9.7"},
        {"torch": "2.15.0.dev20260901", "python": "3.9"},
        {"cuda": "13.5"},
        {"cuda": "14.0"},
        {"rocm": "8.0"},
        {"python": "3.16"},
        {"flash_attn": "2.9.0"},
        {"flash_attn": "fa3:" + "a" * 40},
    ],
)
def test_what_is_new_is_planned_with_a_warning(plan, section, changes):
    result = plan(section(**changes))
    version = next(iter(changes.values())).removeprefix("fa3:")[:7]
    assert len(result["jobs"]) == 1
    assert any(version in warning for warning in result["warnings"])


def test_what_is_known_gives_no_warning(plan, section):
    assert plan(section(), "--memory", "64G")["warnings"] == []


def test_default_targets_are_all_that_the_tag_and_the_toolkit_allow(job):
    assert job()["env"]["FLASH_ATTN_CUDA_ARCHS"] == "80;90;100;120"
    assert job(cuda="12.6")["env"]["FLASH_ATTN_CUDA_ARCHS"] == "80;90"
    assert job(flash_attn="2.6.3")["archs"] == ["80", "90"]
    assert job(flash_attn="2.7.4", rocm="6.5")["archs"] == ["gfx90a", "gfx942"]


def test_no_target_or_head_size_changes_silently(job):
    remarks = job(archs=[86, "gfx942"], head_dims=80)["remarks"]
    assert "86 is built as 80" in remarks
    assert "targets: gfx942" in remarks
    assert "80 is served by the kernels for 96" in remarks
    assert "always holds target 90" in job(flash_attn=FA3, archs=80)["remarks"]


def test_rocm_sets_both_variables_and_takes_its_default_from_either(plan, section):
    for name in ("GPU_ARCHS", "PYTORCH_ROCM_ARCH"):
        result = plan(section(rocm="7.2"), env={name: "gfx942;gfx90a"})
        env = result["jobs"][0]["env"]
        assert env["GPU_ARCHS"] == env["PYTORCH_ROCM_ARCH"] == "gfx90a;gfx942"
        assert name in " ".join(result["notices"])
    own = plan(section(rocm="7.2", archs="gfx950"), env={"GPU_ARCHS": "gfx942"})
    assert own["jobs"][0]["archs"] == ["gfx950"]


def test_native_asks_nvidia_smi(plan, section, tmp_path):
    env = {"PATH": tmp_path}
    assert "no NVIDIA GPU" in plan(section(archs="native"), env=env)["refused"][0]["reason"]
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 8.6; echo 12.0; echo 8.6\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert plan(section(archs="native"), env=env)["jobs"][0]["archs"] == ["80", "120"]


def test_each_backend_trims_with_its_own_switches(job):
    fa2 = job(head_dims=128)
    assert (fa2["head_dims"], fa2["dtypes"], fa2["units"]) == ([128], ["fp16", "bf16"], 12)
    ck = job(rocm="7.2", head_dims=[96, 64])
    assert (ck["head_dims"], ck["dtypes"], ck["units"]) == ([64, 128], ["fp16", "bf16"], 4 * 346)
    fa3 = job(flash_attn=FA3, archs=90, head_dims=[64, 128], dtypes="bf16", disable="split")
    prefix = "FLASH_ATTENTION_DISABLE_"
    off = {name.removeprefix(prefix) for name in fa3["env"] if name.startswith(prefix)}
    assert off == {"SM80", "HDIM96", "HDIM192", "HDIMDIFF192", "HDIM256", "FP16", "FP8", "SPLIT"}
    assert fa3["defines"] == fa3["head_dims"] == []


@pytest.mark.parametrize(
    ("changes", "names"),
    [
        ({"torch": "2.13.0"}, []),
        ({"torch": "2.14.0"}, ["c++20"]),
        ({"torch": "2.14.0", "rocm": "7.2", "rocm_backend": "triton"}, []),
        ({"torch": "2.14.0", "flash_attn": FA3}, ["c++20-fa3"]),
        ({"torch": "2.13.0", "platform": "windows_x86_64"}, ["msvc-c++20"]),
        ({"flash_attn": "2.6.3", "archs": 90}, ["without-sm80"]),
        ({"flash_attn": "2.4.3"}, ["read-nvcc-threads"]),
    ],
)
def test_built_in_patches(job, changes, names):
    assert [patch["name"] for patch in job(**changes)["patches"]] == names


def test_a_users_patch_applies_where_its_condition_holds(job):
    edit = {"name": "mine", "file": "setup.py", "find": "-O3", "replace": "-O2"}
    patches = [{**edit, "when": {"cuda": ">=12.8,<13", "platform": "linux_*"}}]
    assert job(patches=patches)["patches"] == [edit]
    assert job(patches=patches, cuda="13.0")["patches"] == []
    assert job(patches=patches, rocm="7.2")["patches"] == []


def test_fa3_on_windows_downloads_no_linux_compiler(job):
    def patches(cuda):
        found = job(platform="windows", flash_attn="fa3:" + "e" * 40, cuda=cuda)["patches"]
        return [patch["name"] for patch in found]

    assert "msvc-keep-toolkit" in patches("12.6")
    assert "msvc-keep-toolkit" not in patches("12.8") + patches("13.0")


def test_windows_variables(job):
    assert job(platform="windows")["env"]["DISTUTILS_USE_SDK"] == "1"
    env = job(platform="windows", torch="2.12.1", cuda="13.2")["env"]
    assert "/Zc:preprocessor" in env["NVCC_APPEND_FLAGS"]
    assert "DISTUTILS_USE_SDK" not in job()["env"]


def test_env_that_agrees_with_the_name_passes(job):
    given = {"FLASH_ATTN_CUDA_ARCHS": "90", "FLASH_ATTENTION_SKIP_CUDA_BUILD": "FALSE", "A": "b c"}
    assert given.items() <= job(archs=90, env=given)["env"].items()


def test_parallelism_follows_the_budget_unless_it_is_forced(plan, section):
    def chosen(env=None, **changes):
        result = plan(section(**changes), "--cpus", "8", "--memory", "64G", env=env)
        variables = result["jobs"][0]["env"]
        return variables["MAX_JOBS"], variables["NVCC_THREADS"], bool(result["warnings"])

    assert chosen() == ("8", "1", False)
    assert chosen({"NVCC_THREADS": "2"}) == ("4", "2", False)
    assert chosen({"MAX_JOBS": "32"}) == ("32", "1", True)


@pytest.mark.parametrize(("name", "value"), [("MAX_JOBS", "many"), ("GPU_ARCHS", "mi300")])
def test_a_bad_variable_is_named(fawheel, name, value):
    cell = ("--flash-attn", "2.8.3", "--python", "3.12", "--torch", "2.9.1", "--rocm", "7.2")
    assert name in fawheel("plan", *cell, env={name: value}, code=2).stderr
