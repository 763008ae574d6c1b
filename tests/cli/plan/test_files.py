"""Matrix and facts files as people save them."""

import json

import pytest

CLEAN = """{
  "linux": {
    "flash-attn-version": ["2.8.3"],
    "python-version": ["3.10", "3.13t"],
    "torch-version": ["2.10.0"],
    "cuda-version": ["13.0"]
  },
  "windows": false
}
"""


def plan_file(fawheel, content):
    (fawheel.cwd / "matrix.json").write_bytes(content)
    return fawheel("plan", "--matrix", "matrix.json", "--json", code=0).json()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_encodings(fawheel, encoding):
    saved = CLEAN.replace("\n", "\r\n").encode(encoding)
    assert plan_file(fawheel, saved) == plan_file(fawheel, CLEAN.encode())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"3.10"', "3.10"),
        ('"13.0"', "13.0"),
        ('["2.8.3"]', '"2.8.3"'),
        ('["2.8.3"]', "2.8.3"),
        ("2.8.3", "v2.8.3"),
        ('"3.10", "3.13t"', '" 3.10, cp313t"'),
        ("python-version", "python_version"),
        ("linux", "Linux"),
        ("false", "False,"),
        ("]", ",]"),
        ("\n", " // été\n"),
        ("\n", " # note\r"),
        (":", "/* : */:\N{NO-BREAK SPACE}"),
        ('"windows"', '"$schema": "matrix.schema.json", "schema": 1, "windows"'),
    ],
)
def test_spellings(fawheel, old, new):
    assert plan_file(fawheel, CLEAN.replace(old, new).encode()) == plan_file(
        fawheel, CLEAN.encode()
    )


def test_paths_start_from_the_file_and_those_of_flags_from_here(fawheel, section):
    folder = fawheel.cwd / "ci"
    folder.mkdir()
    (folder / "m.json").write_text(json.dumps(section(source="./fa", torch_index="wheels")))
    (job,) = fawheel("plan", "--matrix", "ci/m.json", "--json", code=0).json()["jobs"]
    assert (job["source"], job["torch_index"]) == (f"{folder}/fa", f"{folder}/wheels")
    for given, source in [("fa", f"{fawheel.cwd}/fa"), ("git@host:fa.git", "git@host:fa.git")]:
        result = fawheel("plan", "--matrix", "ci/m.json", "--json", "--source", given, code=0)
        assert result.json()["jobs"][0]["source"] == source


@pytest.mark.parametrize(("path", "cause"), [("absent.json", "absent"), ("/dev/zero", "limit")])
def test_a_file_that_cannot_be_read_is_wrong_usage(fawheel, path, cause):
    assert cause in fawheel("plan", "--matrix", path, code=2).stderr


def test_a_flag_that_no_cell_can_take_is_an_error(fawheel):
    result = fawheel("plan", "--matrix", "-", "--rocm", "7.2", stdin=CLEAN, code=2)
    assert "--rocm has no effect" in result.stderr


@pytest.fixture
def facts(tmp_path):
    def write(content):
        (tmp_path / "facts.json").write_text(json.dumps(content))
        return "--facts", tmp_path / "facts.json"

    return write


def test_a_new_torch_and_toolkit_need_only_facts(plan, job, section, facts):
    arguments = facts(
        {
            "torch": {"2.16": {"python": ["3.14"], "linux_x86_64": ["13.0", "13.5"]}},
            "cuda": {"13.5": {"max_gcc": 16, "linux_x86_64": "mine:13.5"}},
        }
    )
    planned = job(*arguments, "--memory", "64G", torch="2.16.0", cuda="13.5", python="3.14")
    assert planned["torch_index"].endswith("/cu135")
    assert (planned["image"], planned["max_gcc"], planned["remarks"]) == ("mine:13.5", 16, "")
    assert "3.14" in plan(section(torch="2.16.0"), *arguments)["refused"][0]["reason"]
    assert job(*arguments)["torch_index"].endswith("/cu128")


def test_a_new_tag_inherits_all_but_its_kernel_class(plan, section, facts):
    arguments = facts({"flash-attn": {"2.8.3.post3": {"cuda": {"archs": [80, 90]}}}})
    old, new = plan(section(flash_attn=["2.8.3", "2.8.3.post3"], cuda="12.6"), *arguments)["jobs"]
    assert (new["module"], new["units"], new["archs"]) == (old["module"], 72, ["80", "90"])
    assert new["kernel_group"] != old["kernel_group"]


def test_facts_replace_or_remove_a_patch(job, facts):
    edit = {"file": "setup.py", "find": "17", "replace": "23"}
    assert job(*facts({"patches": {"c++20": None}}), torch="2.14.0")["patches"] == []
    assert job(*facts({"patches": {"c++20": edit}}))["patches"] == [{"name": "c++20", **edit}]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({"schema": 2, "novelty": 1}, "only facts of schema 1"),
        ({"torch": {"2.16": {"pyhton": []}}}, 'did you mean "python"'),
        ({"torch": {"next": {}}}, "not a version"),
        ({"cuda": {"13.5": {"max_gcc": "new"}}}, "whole number"),
        ({"defaults": {"source": None}}, "expected a string"),
        ({"flash-attn": {"2.8.3": {"cuda": {"archs_by": "flag"}}}}, 'unknown way "flag"'),
    ],
)
def test_bad_facts_are_explained(fawheel, facts, content, words):
    result = fawheel("plan", "--matrix", "-", *facts(content), stdin=CLEAN, code=2)
    assert "facts.json:" in result.stderr
    assert words in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        "# Wheels\nflash-attn-version: [2.8.3]\n",
        "\ufeff    strategy:\r\n      matrix:\r\n",
        "---\nlinux: {}",
        "- python-version: '3.12'",
    ],
)
def test_yaml_is_named_with_the_way_to_convert_it(fawheel, text):
    said = fawheel("plan", "--matrix", "-", stdin=text, code=2).stderr
    assert "this is YAML" in said
    assert "yq -o=json" in said


def test_facts_may_write_whole_numbers_with_a_point(job, facts):
    content = {"schema": 1.0, "flash-attn": {"2.8.3": {"cuda": {"units": 60.0}}}}
    assert job(*facts(content))["units"] == 60


def test_facts_change_the_default_project_under_their_own_keys(job, facts):
    changes = {"2.8.3": {"project": "mine", "module": "mine_cuda"}}
    planned = job(*facts({"defaults": {"source": "pypi"}, "flash-attn": changes}))
    assert (planned["source"], planned["module"]) == ("pypi", "mine_cuda")
    assert planned["wheel"].startswith("mine-2.8.3+")
