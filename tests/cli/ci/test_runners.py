"""Which runner `plan` names for a job, and keeping within a small one."""

import json

import pytest

CELL = {"flash-attn": "2.8.3", "python": "3.12", "torch": "2.9.1", "cuda": "12.8"}
OWN = "self-hosted"


@pytest.mark.parametrize(
    ("section", "written", "runner", "labels"),
    [
        ("linux", None, "ubuntu-24.04", ["ubuntu-24.04"]),
        ("linux_arm64", None, "ubuntu-24.04-arm", ["ubuntu-24.04-arm"]),
        ("linux_self_hosted", None, OWN, [OWN, "linux", "x64"]),
        ("linux_arm64_no_container", None, OWN, [OWN, "linux", "arm64"]),
        ("windows_self_hosted", None, OWN, [OWN, "windows", "x64"]),
        ("linux", "my big one", "my big one", ["my big one"]),
        ("linux", ["big"], ["big"], ["big"]),
        ("linux", [OWN, "linux", "x64"], [OWN, "linux", "x64"], [OWN, "linux", "x64"]),
        ("linux", f"{OWN}, gpu", [OWN, "gpu"], [OWN, "gpu", "linux", "x64"]),
        (
            "linux_arm64",
            ["Self-Hosted", "X64"],
            ["Self-Hosted", "X64"],
            ["Self-Hosted", "X64", "linux"],
        ),
    ],
)
def test_a_runner_and_its_labels(fawheel, section, written, runner, labels):
    matrix = json.dumps({section: {**CELL, "runner": written}})
    for form, member in (("github", "include"), ("json", "jobs")):
        plan = fawheel("plan", "--matrix=-", "--format", form, stdin=matrix, code=0)
        (entry,) = plan.json()[member]
        assert (entry["runner"], entry["runner_labels"]) == (runner, labels)


def test_the_flag_replaces_a_list(fawheel):
    matrix = json.dumps({**CELL, "runner": ["a", "b"]})
    plan = fawheel("plan", "--matrix=-", "--json", "--runner=c,d", stdin=matrix, code=0)
    assert plan.json()["jobs"][0]["runner"] == ["c", "d"]


@pytest.mark.parametrize("written", [[], "", ",", ["a", " "], ["a\nb"], [["a"]], {"group": "a"}])
def test_a_bad_runner_is_refused_at_its_place(fawheel, written):
    (fawheel.cwd / "m.json").write_text(json.dumps({**CELL, "runner": written}))
    assert "m.json:1:" in fawheel("plan", "--matrix=m.json", code=2).stderr
