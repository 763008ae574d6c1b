"""latest, all, ranges and git:REF, and the facts that they come from."""

import json

import pytest
from support.git_server import GitServer
from support.torch_index import TorchIndex

CELL = {"flash-attn": "2.8.3", "python": "3.12", "torch": "2.9.1", "cuda": "12.8"}


def values(result, member):
    return list(dict.fromkeys(job[member] for job in result["jobs"]))


@pytest.mark.parametrize(
    ("keys", "member", "expected"),
    [
        ({"torch": ">=2.8, <2.11"}, "torch", ["2.8.0", "2.9.1", "2.10.0"]),
        ({"torch": [">=2.9,<2.9.1", "2.8"]}, "torch", ["2.9.0", "2.8.0"]),
        ({"python": "latest"}, "python", ["3.14"]),
        ({"python": ">=3.13"}, "python", ["3.13", "3.14"]),
        ({"python": "ALL"}, "python", ["3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t"]),
        ({"cuda": "all"}, "toolkit", ["12.6", "12.8", "12.9", "13.0"]),
        ({"cuda": "latest", "torch": ["2.5.1", "2.9.1"]}, "toolkit", ["12.4", "13.0"]),
        ({"cuda": "all", "archs": "120"}, "toolkit", ["12.8", "12.9", "13.0"]),
        ({"torch": "<2.11", "python": "3.14"}, "torch", ["2.9.1", "2.10.0"]),
        ({"torch": ">=2.8,<2.11", "exclude": [{"torch": "2.9"}]}, "torch", ["2.8.0", "2.10.0"]),
        ({"torch": ["2.8.0", "2.9.1"], "exclude": [{"torch": ">2.8"}]}, "torch", ["2.8.0"]),
    ],
)
def test_what_exists_is_planned_and_nothing_is_refused(plan, keys, member, expected):
    result = plan({**CELL, **keys})
    assert values(result, member) == expected and not result["refused"]


def test_a_named_combination_and_a_mistake_are_still_refused(plan):
    (refused,) = plan({**CELL, "python": "3.14", "torch": ["2.5.1", "<2.6"]})["refused"]
    assert "torch2.5.1" in refused["id"]
    assert plan({**CELL, "torch": ">=2.9,<2.11", "archs": "gfx942"})["refused"]
    assert "`fawheel facts`" in plan({**CELL, "torch": ">=9"})["warnings"][0]
    assert "left out" in plan({**CELL, "torch": "<2.5", "python": "3.14"})["warnings"][0]


def test_rules_meet_the_versions_that_were_selected(plan):
    include = [{"torch": "latest", "label": "{label}.new"}, {"torch": "2.2.2", "label": "gone"}]
    result = plan({**CELL, "cuda": "13.2", "torch": ["2.12", "latest"], "include": include})
    assert [job["wheel"].count(".new") for job in result["jobs"]] == [0, 1]


@pytest.mark.parametrize("keys", [{"torch": ">=x"}, {"torch": "git:main"}, {"flash-attn": "git:"}])
def test_a_malformed_selector_is_refused_at_its_place(fawheel, keys):
    said = fawheel("plan", "--matrix=-", stdin=json.dumps({**CELL, **keys}), code=2).stderr
    assert "<stdin>:1:" in said and "a range like" in said


def test_pin_torch_is_part_of_the_job(fawheel, plan):
    assert "pin_torch" not in plan({**CELL, "pin-torch": False})["jobs"][0]
    assert plan(CELL, "--pin-torch")["jobs"][0]["pin_torch"]
    twice = {**CELL, "linux": {"pin_torch": True}, "linux_self_hosted": {}}
    assert "differ in pin-torch" in plan(twice)["refused"][0]["reason"]
    written = fawheel("init", "--out=-", "--python=3.12", "--torch=2.9.1", "--cuda=12.8", code=0)
    assert written.json()["linux"]["pin-torch"] is True


def tree(version):
    return {"flash_attn/__init__.py": f'__version__ = "{version}"\n'}


@pytest.fixture
def upstream(tmp_path):
    with GitServer(tmp_path / "git") as server:
        repository = server.repository("upstream")
        repository.url = server.url_of(repository)
        yield repository


@pytest.mark.parametrize("remote", [True, False])
def test_a_ref_is_its_commit_now(fawheel, plan, upstream, remote):
    def wheel(ref):
        source = upstream.url if remote else str(upstream.path)
        (job,) = plan({**CELL, "source": source, "flash-attn": f"git:{ref}"})["jobs"]
        return job["wheel"].partition("-cp")[0]

    first = upstream.commit(tree("2.8.3"), tag="Fork/v1")
    assert wheel("main") == wheel("Fork/v1") == f"flash_attn-2.8.3+cu128torch2.9git{first[:7]}"
    second = upstream.commit(tree("2.8.4.dev0"))
    assert wheel("main") == f"flash_attn-2.8.4.dev0+cu128torch2.9git{second[:7]}"
    assert wheel(first[:8]) == wheel("Fork/v1")
    cell = {**CELL, "source": upstream.url.replace("//", "//me:hush@"), "flash-attn": "git:mian"}
    said = fawheel("plan", "--matrix=-", stdin=json.dumps(cell), code=1).stderr
    assert "did you mean main?" in said and "hush" not in said
    cell["source"] = "pypi"
    assert "not a git" in fawheel("plan", "--matrix=-", stdin=json.dumps(cell), code=2).stderr


@pytest.fixture
def index(fawheel, upstream, tmp_path):
    upstream.commit(tree("2.8.3"), tag="v2.8.3")
    with TorchIndex(tmp_path / "index") as server:
        server.add("2.9.1", "cu128")
        base = {"defaults": {"torch_index": server.url, "source": upstream.url}}
        (fawheel.cwd / "base.json").write_text(json.dumps(base))
        yield server


def refresh(fawheel, *arguments, code=0):
    words = ("facts", "--facts=base.json", "--out=facts.json", "--json", *arguments)
    return fawheel(*words, code=code).json()


def test_the_facts_follow_the_index_and_the_tags(fawheel, plan, index, upstream):
    matrix = {"flash-attn": "latest", "python": "all", "torch": "all", "cuda": "all"}

    def ids():
        result = plan(matrix, "--facts=facts.json")
        return [job["id"].removesuffix("-linux_x86_64") for job in result["jobs"]]

    assert refresh(fawheel)["new"] == {}
    assert ids() == ["fa2.8.3-cp312-torch2.9.1-cu12.8"]

    index.add("2.99.0", "cu139")
    index.add("2.99.1", "cu139", ["313", "313t"])
    index.add("2.99.1", "rocm7.2.1", ["313"])
    index.add("2.99.2", "cpu")
    index.add("2.100.0rc1", "cu139")
    index.link("cu139", "torch-2.101.0+cu139-cp312-cp312-linux_x86_64.whl", " data-yanked")
    index.link("cu139", "torch-2.99.1-cp313-cp313-manylinux_2_28_aarch64.whl")
    for tag in ("v2.9.0", "v2.10.0rc1", "fa4-v4.0.0", "v0.2.1"):
        upstream.commit(tree(tag), tag=tag)
    assert refresh(fawheel)["new"] == {"flash-attn": ["2.9.0"], "torch": ["2.99.0", "2.99.1"]}
    assert ids() == [
        "fa2.9.0-cp312-torch2.9.1-cu12.8",
        "fa2.9.0-cp313-torch2.99.1-cu13.9",
        "fa2.9.0-cp313t-torch2.99.1-cu13.9",
    ]
    torch = json.loads((fawheel.cwd / "facts.json").read_text())["torch"]
    assert (torch["2.99"]["linux_aarch64"], torch["2.99"]["rocm"]) == (["13.9"], ["7.2.1"])
    assert torch["2.99.0"]["python"] == ["3.12"]


def test_the_facts_pin_a_matrixs_branch_until_they_are_written_again(
    fawheel, plan, index, upstream
):
    matrix = {**CELL, "flash-attn": "git:main", "torch-index": f"{index.url}/cu128"}
    (fawheel.cwd / "matrix.json").write_text(json.dumps(matrix))
    refresh(fawheel, "--matrix=matrix.json")
    before = plan(matrix, "--facts=facts.json")["jobs"]
    commit = upstream.commit(tree("2.8.4"))
    assert plan(matrix, "--facts=facts.json")["jobs"] == before
    fawheel("facts", "--matrix=matrix.json", "--facts=facts.json", "--out=facts.json", code=0)
    assert commit[:7] in plan(matrix, "--facts=facts.json")["jobs"][0]["wheel"]


def test_facts_that_cannot_be_had_leave_the_file_alone(fawheel, index, closed_url):
    (fawheel.cwd / "facts.json").write_text("old")
    for option in (
        f"--torch-index={closed_url}",
        f"--torch-index={index.url}/a",
        f"--source={closed_url}",
    ):
        refresh(fawheel, option, code=4)
    assert (fawheel.cwd / "facts.json").read_text() == "old"


def test_only_versions_that_follow_need_an_index_that_can_be_listed(fawheel, index):
    def facts(keys, code=0):
        (fawheel.cwd / "matrix.json").write_text(json.dumps({**CELL, **keys}))
        words = ("--facts=base.json", "--matrix=matrix.json", "--out=facts.json")
        return fawheel("facts", *words, code=code).stderr

    for place, code in ((index.url + "/cu{cuda}", 2), (index.url + "/nightly", 4)):
        facts({"flash-attn": "git:main", "torch-index": place})
        facts({"torch": "latest", "torch-index": place}, code)
    sections = {"linux": {}, "linux_arm64": {"torch-index": f"{index.url}/cu128"}}
    assert "give each index a matrix" in facts({"torch": "latest", **sections})
