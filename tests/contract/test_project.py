"""What holds for every project: its file loads, plans, names its wheels and fills a bundle."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.sample import project_files, write_second_project, write_source
from support.wheels import pack_wheel

ROOT = Path(__file__).resolve().parents[2]
CELL = {"python": "3.12", "torch": "2.11.0", "cuda": "13.0"}
FLAGS = [f"--{key}={value}" for key, value in CELL.items()]
ID_END = "-cp312-torch2.11.0-cu13.0-linux_x86_64"
TAGS = "-cp312-cp312-linux_x86_64.whl"


@pytest.fixture(params=["built in", "a copy of the built-in file", "a file of its own"])
def project(request, fawheel):
    if request.param == "a file of its own":
        return SimpleNamespace(
            which=write_second_project(fawheel.cwd / "second"),
            source=(),
            name="vector-ops",
            version="1.2.0",
            id="vector-ops-1.2.0",
            modules=["vector_ops._C", "vector_ops_info"],
            archs={"TORCH_CUDA_ARCH_LIST": "8.0;9.0"},
        )
    write_source(fawheel.cwd / "sample.tar", project_files())
    file = ROOT / "matrix/projects/flash-attention.json"
    return SimpleNamespace(
        which="flash-attn" if request.param == "built in" else file,
        source=("--source", "sample.tar"),
        name="flash-attn",
        version="2.8.3",
        id="fa2.8.3",
        modules=["flash_attn_2_cuda"],
        archs={"FLASH_ATTN_CUDA_ARCHS": "80;90"},
    )


def cell(project):
    return ["--project", project.which, "--project-version", project.version, *FLAGS]


def wheel_name(project, label="cu130torch2.11"):
    return f"{project.name.replace('-', '_')}-{project.version}+{label}{TAGS}"


def test_a_cell_is_named_after_its_project(fawheel, project):
    plan = fawheel("plan", "--json", *cell(project), code=0).json()
    (job,) = plan["jobs"]
    assert (job["id"], job["wheel"]) == (project.id + ID_END, wheel_name(project))
    assert job["module"] == project.modules[0]
    assert job["package"] == project.name.replace("-", "_")
    assert job["archs"] == ["80", "90", "100", "120"]
    assert plan["warnings"] == []


def test_a_matrix_names_it_as_the_flags_do(fawheel, project):
    matrix = {"project": str(project.which), "linux": {"project-version": project.version, **CELL}}
    by_file = fawheel("plan", "--json", "--matrix", "-", stdin=json.dumps(matrix), code=0)
    assert by_file.json() == fawheel("plan", "--json", *cell(project), code=0).json()


def test_fewer_targets_reach_setup_and_the_name(fawheel, project):
    (job,) = fawheel("plan", "--json", *cell(project), "--archs=86,90", code=0).json()["jobs"]
    assert job["wheel"] == wheel_name(project, "cu130torch2.11.sm80.sm90")
    assert project.archs.items() <= job["env"].items()


def test_env_cannot_change_what_the_name_promises(fawheel, project):
    (variable,) = project.archs
    plan = fawheel("plan", "--json", *cell(project), f"--env={variable}=75", code=0).json()
    assert "set archs instead" in plan["refused"][0]["reason"]


def test_pythons_and_labels_share_a_kernel_group(fawheel, project):
    def groups(*arguments):
        jobs = fawheel("plan", "--json", *cell(project), *arguments, code=0).json()["jobs"]
        return [job["kernel_group"] for job in jobs]

    assert groups("--python=3.13") == 2 * groups("--label=mine")


def test_a_bundle_gives_the_driver_its_part(fawheel, project):
    fawheel("bundle", *cell(project), *project.source, "--out=job", code=0)
    job = json.loads((fawheel.cwd / "job/job.json").read_text())
    assert job["wheel"] == wheel_name(project)
    assert (job["project"]["name"], job["project"]["modules"]) == (project.name, project.modules)
    assert job["project"]["setup_variables"]


def test_verify_rejects_its_wheel_without_an_extension(fawheel, project):
    wheel = pack_wheel(fawheel.cwd / wheel_name(project), {"empty.py": b""})
    assert "no extension" in fawheel("verify", "--project", project.which, wheel, code=1).stdout


# What may say "flash" outside a project's own file and code, and where.
RELEASED_NAMES = {
    "--flash-attn": "src/cli/ src/matrix/",
    '"flash-attn"': "src/cli/ src/matrix/ src/pages/search_input.js "
    "include/fawheel/project/tables.h",
    '"flash-attn-version"': "src/matrix/keys.c",
    # A parameter of the page's URL.
    "flash": "src/pages/search.js src/pages/search_model.js src/pages/search_input.js",
    # Help texts.
    "publish flash-attention wheels": "src/cli/",
    "a flash-attention that works": "src/cli/install.c",
    "flash-attention: 2.8.3": "src/matrix/keys.c",
    "fp8 for FlashAttention-3": "src/matrix/spelling.c",
    "flash_attn-2.8.3+cu128torch2.9": "src/wheel/name.c",
}


def test_no_other_code_names_flash_attention():
    paths = [path for top in ("src", "include", "docker") for path in (ROOT / top).rglob("*")]
    found, used = [], set()
    for path in filter(Path.is_file, paths):
        name = path.relative_to(ROOT).as_posix()
        if name.startswith("docker/driver/projects/") or "__pycache__" in name:
            continue
        text = path.read_text()
        for allowed, places in RELEASED_NAMES.items():
            if name.startswith(tuple(places.split())):
                text, count = re.subn(rf"{re.escape(allowed)}(?!\w|-att)", "", text)
                used |= {allowed} if count else set()
        found += [f"{name}: {line}" for line in text.splitlines() if "flash" in line.lower()]
    assert found == []
    assert used == set(RELEASED_NAMES)
