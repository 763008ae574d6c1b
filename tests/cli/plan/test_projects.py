"""Project files as people write them, and matrices that name them."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[3]
LEAST = {"name": "My.Kernels"}
CELL = {"project-version": "1.0.0", "python": "3.12", "torch": "2.9.1", "cuda": "12.8"}
FLAGS = [f"--{key}={value}" for key, value in CELL.items()]


@pytest.fixture
def project(fawheel):
    def write(**keys):
        (fawheel.cwd / "p.json").write_text(json.dumps({**LEAST, **keys}))
        return "p.json"

    return write


def test_a_name_is_enough(plan, project):
    (job,) = plan({"project": project(), **CELL})["jobs"]
    assert job["wheel"] == "my_kernels-1.0.0+cu128torch2.9-cp312-cp312-linux_x86_64.whl"
    assert job["kernel_group"].startswith("my-kernels-1.0.0-cu12.8-")
    assert (job["source"], job["ref"], job["directory"]) == ("pypi", "v1.0.0", ".")
    assert set(job["env"]) == {"TORCH_CUDA_ARCH_LIST", "MAX_JOBS", "NVCC_THREADS"}


@pytest.mark.parametrize(("keys", "groups"), [({}, 2), ({"cuda": {"torch_free": True}}, 1)])
def test_torches_are_not_expected_to_share_an_ordinary_projects_kernels(
    plan, project, keys, groups
):
    torches = {"torch": ["2.11.0", "2.13.0"], "cuda": "13.0", "python": ["3.12", "3.13"]}
    jobs = plan({"project": project(**keys), **CELL, **torches})["jobs"]
    assert (len(jobs), len({job["kernel_group"] for job in jobs})) == (4, groups)


def test_paths_start_from_the_file_that_holds_them(fawheel):
    (fawheel.cwd / "a/b").mkdir(parents=True)
    (fawheel.cwd / "a/matrix.json").write_text(json.dumps({"project": "b/p.json", **CELL}))
    (fawheel.cwd / "a/b/p.json").write_text(json.dumps({**LEAST, "source": "kernels.tar"}))
    (job,) = fawheel("plan", "--json", "--matrix=a/matrix.json", code=0).json()["jobs"]
    assert job["source"] == str(fawheel.cwd / "a/b/kernels.tar")


def test_each_project_of_a_matrix_keeps_its_own_patches(plan, project, fawheel):
    edit = {"file": "setup.py", "find": "a", "replace": "b"}
    (fawheel.cwd / "facts.json").write_text(json.dumps({"patches": {"by-facts": edit}}))
    patches = {"old": {**edit, "when": {"project-version": "<1"}}, "own": edit}
    matrix = {
        **CELL,
        "torch": "2.14.0",
        "cuda": "13.0",
        "linux": {"project-version": "2.8.3"},
        "linux_arm64": {"project": project(patches=patches)},
    }
    jobs = plan(matrix, "--facts=facts.json")["jobs"]
    names = [[patch["name"] for patch in job["patches"]] for job in jobs]
    assert names == [["c++20", "by-facts"], ["own"]]


def test_versions_inherit_from_the_top_and_from_each_other(plan, project):
    versions = {"1.0.0": {"cuda": {"archs": [80]}}, "2.0.0": {"modules": ["next._C"]}}
    file = project(modules="my_kernels._C", directory="python", versions=versions)
    result = plan({**CELL, "project": file, "project-version": ["1.0.0", "2.1.0"]})
    assert [(job["module"], job["archs"], job["directory"]) for job in result["jobs"]] == [
        ("my_kernels._C", ["80"], "python"),
        ("next._C", ["80"], "python"),
    ]
    assert "my-kernels 2.1.0 is not a release" in result["warnings"][0]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"project-version": "fa3:" + "a" * 40}, "my-kernels has no version fa3:aaaaaaa"),
        ({"head-dims": 64}, "head-dims cannot work"),
        ({"cuda": None, "rocm": "6.4"}, "does not support ROCm; if it does"),
    ],
)
def test_what_a_project_lacks_is_refused(plan, project, changes, words):
    (refused,) = plan({"project": project(), **CELL, **changes})["refused"]
    assert words in refused["reason"]


@pytest.mark.parametrize(
    ("keys", "cause", "step"),
    [
        ({"format": 2, "novelty": 1}, ":1:34: this fawheel reads only", "upgrade fawheel"),
        ({"sorce": "pypi"}, ':1:24: unknown key "sorce"', 'did you mean "source"'),
        ({"name": "../x"}, ':1:10: "../x" is not a name', "letters, digits"),
        ({"variables": {"label": "A B"}}, "not a variable's name", "underscores"),
        ({"test": "absent.py"}, "absent.py: No such file", "from the project file's folder"),
        ({"cuda": {"archs_by": "patch"}}, 'has no "arch_patch"', "at the top"),
        ({"cuda": {"features": ["x"]}}, "cuda leaves out features", 'under "switches"'),
        ({"cuda": {"head_dims": [64]}}, 'has no "head_dims"', 'under "variables"'),
        ({"cuda": {"kernels_by": "files"}}, 'has no "patterns"', 'under "kernels"'),
        ({"versions": {"2.0.0": {"triton": {}}}}, 'versions."2.0.0".triton is', '"variables"'),
        ({"commits": {"latest": {}}}, 'commits."latest".title is missing', "add it"),
    ],
)
def test_a_bad_file_gets_place_cause_and_next_step(fawheel, project, keys, cause, step):
    result = fawheel("plan", "--json", "--project", project(**keys), *FLAGS, code=2)
    error = result.json()["error"]
    assert error["message"].startswith(f"{fawheel.cwd}/p.json:")
    assert cause in error["message"]
    assert step in error["hint"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--project=nameless.json", *FLAGS], 'the project has no "name"'),
        (["--project=absent.json", *FLAGS], "absent.json: No such file"),
        (["--project=mine", *FLAGS], "`fawheel init --project mine` writes"),
        (["--project=p.json", *FLAGS[1:]], "--project-version is missing"),
        (["--project-version=x", *FLAGS[1:]], '"x" is not a valid project-version'),
    ],
)
def test_a_project_that_cannot_be_had_is_explained(fawheel, arguments, words):
    (fawheel.cwd / "nameless.json").write_text("{}")
    assert words in fawheel("plan", *arguments, code=2).stderr


def test_a_matrix_holds_projects_by_name_and_as_objects(plan, fawheel):
    own = {"name": "own", "source": "here", "tag_prefix": "", "rocm": {}}
    matrix = {**CELL, "platform": "linux_x86_64", "a": {"project": "gsplat"}, "b": {"project": own}}
    matrix["rocm"] = {
        "project": own,
        "project-version": "1.0rc1",
        "rocm": "6.4",
        "archs": "gfx1100",
    }
    del matrix["cuda"]
    for section in "ab":
        matrix[section]["cuda"] = "12.8"
    jobs = plan(matrix)["jobs"]
    assert [job["id"].partition("-cp312-torch2.9.1-")[::2] for job in jobs] == [
        ("gsplat-1.0.0", "cu12.8-linux_x86_64"),
        ("own-1.0.0", "cu12.8-linux_x86_64"),
        ("own-1.0rc1", "rocm6.4-linux_x86_64"),
    ]
    assert (jobs[1]["source"], jobs[1]["ref"]) == (str(fawheel.cwd / "here"), "1.0.0")
    assert jobs[2]["wheel"].startswith("own-1.0rc1+rocm64torch2.9.gfx1100-")

    text = json.dumps(CELL)[:-1] + ',\n "project": {"name": "x", "sorce": 1}}'
    assert "<stdin>:2:27: unknown key" in fawheel("plan", "--matrix=-", stdin=text, code=2).stderr


@pytest.mark.parametrize(
    ("keys", "asked", "built"),
    [
        ({}, ["90", "75", "86"], ["75", "80", "90"]),
        ({}, ["75", "80", "90", "100", "120"], ["75", "80", "90", "100", "120"]),
        ({"cuda": {"archs": [90], "more_archs": [89]}}, ["89"], ["89"]),
        ({"cuda": {"archs": [80, 90]}}, ["75"], None),
    ],
)
def test_targets_that_are_allowed_and_not_the_default(plan, project, keys, asked, built):
    jobs = plan({"project": project(**keys), **CELL, "archs": asked})["jobs"]
    assert [job["archs"] for job in jobs] == ([built] if built else [])
    assert all(job["label"].split(".")[2:] == [f"sm{one}" for one in built] for job in jobs)


def test_the_schema_takes_the_built_in_files_and_has_every_key():
    text = (ROOT / "matrix/project.schema.json").read_text()
    validator = jsonschema.Draft202012Validator(json.loads(text))
    for path in ROOT.glob("matrix/projects/*.json"):
        validator.validate(json.loads(path.read_text()))
    assert not any(
        map(validator.is_valid, [{}, {**LEAST, "sorce": 1}, {**LEAST, "cuda": {"a": 1}}])
    )
    tables = dict(
        re.findall(r"field (\w+)\[\] = (.*?);", (ROOT / "src/project/format.c").read_text(), re.S)
    )
    of_facts = ("defaults", "torch", "cuda", "rocm", "env_rule", "followed", "facts_file")
    keys = {
        key for name in tables.keys() - of_facts for key in re.findall(r'"([\w$]+)"', tables[name])
    }
    assert len(keys) > 70 and {key for key in keys if f'"{key}"' not in text} == set()
