"""Cells together: merging, ids, selection, kernel groups and the three formats."""

import json
import random

import pytest

FA3 = "fa3:e2743ab5b3803bb672b16437ba98a3b1d4576c50"
ID = "fa2.8.3-cp312-torch2.9.1-cu12.8-linux_x86_64"


def ids(result):
    return [job["id"] for job in result["jobs"]]


def render(fawheel, matrix, form):
    arguments = ("plan", "--matrix", "-", "--format", form)
    return fawheel(*arguments, stdin=json.dumps(matrix), code=0)


def test_the_newest_patch_version_stands_for_the_others(plan, section):
    result = plan(section(torch=["2.9.0", "2.9.1"], cuda=["12.8.1", "12.8"]))
    assert ids(result) == ["fa2.8.3-cp312-torch2.9.1-cu12.8.1-linux_x86_64"]
    assert any("2.9.0 and 2.9.1" in notice for notice in result["notices"])


def test_runners_and_needless_pythons_merge(plan, section):
    pythons = ["3.11", "3.12", "3.13"]
    for matrix in (
        {**section(), "linux": {}, "linux_self_hosted": {}, "linux_no_container": {}},
        section(flash_attn=FA3, python=pythons),
        section(rocm="7.2", rocm_backend="triton", python=pythons),
    ):
        assert [job["cells"] for job in plan(matrix)["jobs"]] == [3]


@pytest.mark.parametrize(
    "change",
    [
        {"source": "pypi"},
        {"image": "other"},
        {"torch-index": "pypi"},
        {"env": {"CFLAGS": "-g"}},
        {"patches": [{"file": "setup.py", "find": "-O3", "replace": "-O2"}]},
    ],
)
def test_another_wheel_of_the_same_name_is_refused(plan, section, change):
    result = plan({**section(), "linux": {}, "linux_self_hosted": change})
    (refusal,) = result["refused"]
    assert f"{ID} and {ID}-linux_self_hosted differ in {next(iter(change))}" in refusal["reason"]


def test_one_label_does_not_merge_two_torches(plan, section):
    (refusal,) = plan(section(torch=["2.9.1", "2.10.0"], label="mine"))["refused"]
    assert "differ in torch-version" in refusal["reason"]


def test_ids_are_unique_and_do_not_depend_on_the_selection(plan, section):
    matrix = {**section(), "linux": {}, "h100": {"platform": "linux", "archs": 90}}
    assert ids(plan(matrix)) == ids(plan(matrix, "--only", "*_x86_64")) == [ID, ID + "-h100"]
    assert ids(plan(matrix, "--section", "h100")) == [ID + "-h100"]
    assert ids(plan(matrix, "--only", ID)) == [ID]
    assert ids(plan(matrix, "--skip", "*_x86_64")) == []


def test_selectors_combine(plan, section):
    matrix = section(python=["3.10", "3.11", "3.12", "3.13"])
    result = plan(matrix, "--only", "*cp310* *cp311*", "--only", "*cp312*", "--skip", "*cp31[01]*")
    assert ids(result) == [ID]


@pytest.mark.parametrize(
    ("arguments", "code", "hint"), [(("--only", "cp312"), 3, ID), (("--section", "x"), 2, "linux")]
)
def test_a_selector_that_finds_nothing_shows_what_there_is(fawheel, section, arguments, code, hint):
    result = fawheel("plan", "--matrix", "-", *arguments, stdin=json.dumps(section()), code=code)
    assert hint in result.stderr


@pytest.mark.parametrize(
    ("changes", "groups"),
    [
        ({"python": ["3.11", "3.12", "3.13t"]}, 1),
        ({"torch": ["2.7.1", "2.8.0", "2.9.1"]}, 1),
        ({"flash_attn": ["2.8.0", "2.8.3"]}, 1),
        ({"flash_attn": FA3, "torch": ["2.9.1", "2.10.0"]}, 1),
        ({"torch": ["2.9.1", "2.10.0"]}, 2),
        ({"torch": ["2.15.0", "2.16.0"], "cuda": "13.2"}, 2),
        ({"torch": ["2.5.1", "2.6.0"], "cuda": "12.4"}, 1),
        ({"torch": ["2.5.1", "2.6.0"], "cuda": "12.6"}, 2),  # The C++ ABI changes.
        ({"cuda": ["12.8", "12.9"]}, 2),
        ({"flash_attn": ["2.8.3", "2.8.3.post2", "2.8.3.post9"]}, 3),
        ({"flash_attn": ["2.8.0", "2.8.3"], "rocm": "6.4"}, 2),
    ],
)
def test_kernel_groups(plan, section, changes, groups):
    result = plan(section(**changes))
    assert len({job["kernel_group"] for job in result["jobs"]}) == groups
    assert result["cost"]["kernel_groups"] == groups


def test_partial_builds_share_their_units(plan, section):
    matrix = {
        **section(platform="linux", dtypes="bf16"),
        "small": {"head-dims": [64, 128]},
        "large": {"head-dims": [128, 256]},
    }
    cost = {"kernel_groups": 1, "uncounted_groups": 0, "units": 18, "plain_units": 24}
    assert plan(matrix)["cost"] == cost
    matrix["complete"] = {"dtypes": []}
    assert plan(matrix)["cost"] == {**cost, "units": 72, "plain_units": 96}


def test_the_table_shows_everything_within_100_columns(fawheel, plan, section):
    matrix = {
        **section(torch=["2.5.1", "2.9.1"], cuda=["13.0", "13.1"]),
        "linux_arm64": {},
        "rocm": {"rocm": "7.1.1", "rocm-backend": ["ck", "triton"]},
    }
    table, result = render(fawheel, matrix, "table").stdout, plan(matrix)
    assert max(map(len, table.splitlines())) <= 100
    fields = ("id", "wheel", "image", "torch_index")
    shown = [job[field] for job in result["jobs"] for field in fields]
    shown += [text for refusal in result["refused"] for text in refusal.values()]
    assert result["refused"]
    assert [text for text in shown if text not in " ".join(table.split())] == []


@pytest.mark.parametrize("form", ["table", "json", "github"])
def test_no_password_is_shown(fawheel, section, form):
    url = "https://user:hunter2@mirror.example/simple"
    result = render(fawheel, section(source=url, torch_index=url, env={"PIP_INDEX_URL": url}), form)
    assert ID in result.stdout
    assert "hunter2" not in result.stdout + result.stderr


def test_github_gets_each_job_once_and_each_group_whole(fawheel, plan, section):
    tags = [f"2.9.{patch}" for patch in range(150)]
    matrix = {**section(flash_attn=tags, python=["3.12", "3.13"]), "linux": {}, "windows": {}}
    entries = render(fawheel, matrix, "github").json()["include"]
    jobs = {job["id"]: job for job in plan(matrix)["jobs"]}
    assert 128 < len(entries) <= 256
    assert sorted(id_ for entry in entries for id_ in entry["only"].split()) == sorted(jobs)
    homes = {}
    for entry in entries:
        for job in map(jobs.get, entry["only"].split()):
            assert (job["platform"], job["runner"]) == (entry["platform"], entry["runner"])
            assert homes.setdefault(job["kernel_group"], entry) is entry
    assert render(fawheel, {"linux": False}, "github").json() == {"include": []}


@pytest.mark.parametrize("seed", range(8))
def test_a_jobs_id_selects_that_very_job(plan, seed):
    choose = random.Random(seed)
    axes = {
        "flash-attn": ["2.6.3", "2.8.3", FA3],
        "python": ["3.9", "3.12", "3.13t"],
        "torch": ["2.6.0", "2.9.0", "2.9.1"],
        "cuda": ["12.6", "12.8", "12.8.1", "13.0"],
    }
    extras = [{}, {"archs": 90}, {"head-dims": 128}, {"source": "pypi"}, {"runner": "big"}]
    matrix = {
        name: {key: choose.sample(values, 2) for key, values in axes.items()}
        | choose.choice(extras)
        for name in ("linux", "linux_self_hosted", "linux_no_container", "windows")
    }
    whole = plan(matrix)
    again = plan(matrix, "--only", " ".join(ids(whole)))

    def recipes(result):
        return {job["id"]: (job["wheel"], job["torch"], job["source"]) for job in result["jobs"]}

    assert recipes(again) == recipes(whole)
    assert again["refused"] == []
