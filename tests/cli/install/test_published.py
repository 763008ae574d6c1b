"""`install` with wheels that need no compiler: choosing, proving, installing and undoing."""

import glob
import json
import os
import shutil
import signal
import sys

import pytest
from support import listings
from support.engines import wait_until
from support.environments import Environment
from support.listings import name
from support.sample import write_wheel
from support.wheels import pack_wheel

VERSION = "2.8.3+rocm72torch2.9triton"
ROCM_TORCH = {"torch": "2.9.1+rocm7.2", "cuda": None, "hip": "7.2.26015"}
PYTHON = "{}{}".format(*sys.version_info)
UV = shutil.which("uv", path=os.path.dirname(sys.executable))


@pytest.fixture
def install(fawheel, tmp_path):
    """Publishes a wheel whose package has this code, and installs it. The index has einops, a
    package that einops needs, and a newer torch."""
    index, published = tmp_path / "index", tmp_path / "published"
    write_wheel(index, "einops", "1.0", {"einops.py": "import helper"}, ["helper", "torch>=3"])
    write_wheel(index, "helper", "1.0", {"helper.py": ""})
    write_wheel(index, "torch", "3.0", {"torch.py": ""})
    published.mkdir()
    fawheel.env.update(PIP_NO_INDEX=1, PIP_FIND_LINKS=index, UV_OFFLINE=1, UV_FIND_LINKS=index)
    fawheel.env.update(UV=UV, UV_PYTHON_DOWNLOADS="never")
    with listings.serve(published) as server:

        def run(
            environment, source="import einops", *arguments, launch=fawheel, version=None, **options
        ):
            requires = [
                "torch>=3",
                "einops",
                "triton==9",
                "absent; os_name == 'nt'",
                "dev; extra == 'dev'",
            ]
            members = {"flash_attn/__init__.py": source.encode()}
            wheel = published / f"flash_attn-{version or VERSION}-py3-none-any.whl"
            pack_wheel(wheel, members, requires=requires)
            wheel.rename(published / f"flash_attn-{VERSION}-py3-none-any.whl")
            listings.save(listings.of_folder(published, server.url), fawheel.cwd / "assets.json")
            where = ["--interpreter", environment.python] if environment else []
            return launch(
                "install", "--assets=assets.json", "--no-build", *where, *arguments, **options
            )

        yield run


def with_older_version(folder, **options):
    environment = Environment(folder / "env", **ROCM_TORCH, **options)
    members = {"flash_attn/__init__.py": b"old = True", "flash_attn/gone.py": b""}
    environment.add(pack_wheel(folder / "flash_attn-2.0.0-py3-none-any.whl", members))
    return environment


@pytest.mark.parametrize("pip", [True, False], ids=["pip", "uv"])
def test_it_installs_with_what_is_missing_and_leaves_torch(install, fawheel, tmp_path, pip):
    environment = with_older_version(tmp_path, pip=pip)
    (tmp_path / "pins").write_text("flash-attn==2.0.0")
    pins = dict.fromkeys(("PIP_CONSTRAINT", "UV_CONSTRAINT"), tmp_path / "pins")
    result = install(environment, "import einops", "--json", env=pins, code=0)
    document = result.json()
    assert (document["action"], document["added"]) == ("download", ["einops", "helper"])
    assert document["tested_on"] is None and "TRITON_AMD_ENABLE=TRUE" in result.stderr
    versions = "from importlib.metadata import version as v; print(v('flash_attn'), v('torch'))"
    assert environment.run(f"import flash_attn; {versions}") == f"{VERSION} 2.9.1+rocm7.2"
    assert not (environment.site / "flash_attn/gone.py").exists()
    assert not list(fawheel.cache.glob("fawheel/install/*"))


@pytest.mark.parametrize(
    ("trouble", "pip", "message"),
    [
        ("import", True, "undefined symbol"),
        ("gpu", False, "fails its test on the Sample GPU"),
        ("hidden", True, "would hide the new flash_attn"),
        ("hidden", False, "would hide the new flash_attn"),
    ],
)
def test_a_failure_leaves_the_environment_as_it_was(install, tmp_path, trouble, pip, message):
    environment = with_older_version(tmp_path, pip=pip, gpu=trouble == "gpu")
    (tmp_path / "path").mkdir()
    if trouble == "hidden":
        (tmp_path / "path/flash_attn.py").touch()
    source = "raise ImportError('undefined symbol')" if trouble == "import" else ""
    before = environment.files()
    assert (
        message
        in install(environment, source, env={"PYTHONPATH": tmp_path / "path"}, code=1).stderr
    )
    assert environment.files() == before
    assert environment.run("import flash_attn; print(flash_attn.old)") == "True"


@pytest.mark.parametrize("pip", [True, False], ids=["pip", "uv"])
def test_a_wheel_with_its_label_only_in_its_name_as_upstreams(install, tmp_path, pip):
    environment = Environment(tmp_path / "env", pip=pip, **ROCM_TORCH)
    (environment.site / "einops.py").touch()
    install(environment, "new = True", version="2.8.3", code=0)
    assert environment.run("import flash_attn; print(flash_attn.new)") == "True"


@pytest.mark.parametrize("trouble", ["installed by setup.py", "einops is needed"])
def test_what_would_fail_at_the_end_fails_first(install, tmp_path, trouble):
    environment = with_older_version(tmp_path, pip=False)
    next(tmp_path.glob("index/einops*" if "einops" in trouble else "env/**/flash*/RECORD")).unlink()
    result = install(environment, code=1)
    assert trouble in result.stderr and "downloading" not in result.stderr


def test_ctrl_c_leaves_the_environment_as_it_was(install, fawheel, tmp_path):
    environment = with_older_version(tmp_path, pip=False)
    before = environment.files()
    source = f"import time; open({str(tmp_path / 'importing')!r}, 'w'); time.sleep(100)"
    running = install(environment, source, launch=fawheel.start, start_new_session=True)
    wait_until((tmp_path / "importing").exists, "the wheel is imported")
    assert (environment.site / "einops.py").exists()
    os.killpg(running.pid, signal.SIGINT)
    assert running.finish().returncode == 130
    assert environment.files() == before


def test_an_environment_that_takes_nothing_is_refused_before_any_download(install, tmp_path):
    environment = Environment(tmp_path / "env", pip=False, **ROCM_TORCH)
    result = install(environment, env={"UV": None, "PATH": "/nowhere"}, code=1)
    assert "no pip, and there is no uv" in result.stderr and "download" not in result.stderr


def test_a_system_python_that_is_managed_is_refused(install, tmp_path):
    python = "/usr/bin/python3"
    if not glob.glob("/usr/lib/python3*/EXTERNALLY-MANAGED"):
        pytest.skip("this system's Python is not managed")
    environment = Environment(tmp_path / "env", **ROCM_TORCH)
    env = {"PYTHONPATH": environment.site, "PIP_CONFIG_FILE": os.devnull}
    result = install(None, "", "--interpreter", python, "--dry-run", env=env, code=1)
    assert "--system-site-packages" in result.stderr


@pytest.mark.parametrize("way", ["VIRTUAL_ENV", "PATH", ".venv"])
def test_it_finds_the_users_python(install, fawheel, tmp_path, way):
    folder = fawheel.cwd / ".venv" if way == ".venv" else tmp_path / "env"
    environment = Environment(folder, pip=False, **ROCM_TORCH)
    env = {"VIRTUAL_ENV": {way: folder}, "PATH": {way: folder / "bin"}}.get(way)
    (fawheel.cwd / "torch.py").write_text("raise SystemExit('this is no torch')")
    before = environment.files()
    document = install(None, "", "--dry-run", "--json", env=env, code=0).json()
    assert os.path.dirname(document["environment"]["interpreter"]) == str(folder / "bin")
    assert environment.files() == before


@pytest.fixture
def decide(fawheel, tmp_path):
    """What `install` would do, where the releases have wheels with these labels."""

    def run(labels, *arguments, code=0, **torch):
        environment = Environment(tmp_path / "env", pip=False, **torch)
        (environment.site / "einops.py").touch()
        files = [
            name(label=label, python=PYTHON, platform=f"linux_{os.uname().machine}")
            for label in labels
        ]
        listings.save([listings.release("v1", files)], fawheel.cwd / "assets.json")
        options = (
            "--interpreter",
            environment.folder,
            "--assets=assets.json",
            "--dry-run",
            "--json",
        )
        return fawheel("install", *options, *arguments, env={"UV": UV}, code=code)

    return run


SMALL = "cu130torch2.11.sm90.hdim64.bf16.nobackward"


@pytest.mark.parametrize(
    ("arguments", "action"),
    [
        ("--archs=90 --model=model --inference", "download"),
        ("--archs=90 --model=model", "build"),
        ("--archs=80 --model=model --inference", "build"),
        ("--model=model --inference", "build"),
        ("--archs=90 --inference", "build"),
        ("--archs=90 --model=model --inference --head-dims=128", "build"),
    ],
)
def test_a_smaller_wheel_is_taken_only_if_it_has_all_that_is_needed(
    decide, fawheel, arguments, action
):
    (fawheel.cwd / "model").mkdir()
    model = {"head_dim": 64, "torch_dtype": "bfloat16", "rope_theta": 1}
    (fawheel.cwd / "model/config.json").write_text(json.dumps(model))
    assert decide([SMALL], *arguments.split()).json()["action"] == action


def test_before_a_long_build_it_says_how_long_and_how_to_shorten_it(decide):
    result = decide([], "--cpus=2")
    assert result.json()["forecast"]["seconds"] > 3600
    assert all(
        word in result.stderr for word in ("on 2 cores", "--archs", "--model", "--inference")
    )


def test_an_alpha_gets_a_wheel_of_its_own(decide):
    document = decide(["cu129torch2.8"], torch="2.8.0a0+5228986c39.nv25.5", cuda="12.9").json()
    assert document["action"] == "build" and "torch2.8a0local5228986c39nv255-" in document["builds"]


@pytest.mark.parametrize(
    ("arguments", "torch", "code", "message"),
    [
        ("--archs=75", {}, 1, "no kernels for target 75"),
        ("--disable=nothing", {}, 1, "offers only"),
        ("--cuda=12.8", {}, 2, "cannot build for a torch of CUDA 13.0"),
        ("--no-build", {}, 1, "leave out --no-build"),
        ("--model=nowhere", {}, 2, "config.json"),
        ("--inference", {"torch": "2.11.0+cpu", "cuda": None}, 2, "neither CUDA nor ROCm"),
    ],
)
def test_what_cannot_be_done_says_why(decide, arguments, torch, code, message):
    assert message in decide([], arguments, code=code, **torch).stderr
