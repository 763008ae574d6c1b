"""How `plan` maps its options onto planning. The planner's own rules are tested elsewhere."""

import json

import pytest

CELL = ("--flash-attn", "2.8.3", "--python", "3.12", "--torch", "2.9.1", "--cuda", "12.8")
JOB = "fa2.8.3-cp312-torch2.9.1-cu12.8-linux_x86_64"
WITH_REFUSAL = (*CELL, "--cuda", "11.8", "--platform", "linux_x86_64")
SIZE = ("--cpus", "8", "--memory", "64G")


def ids(result):
    return [job["id"] for job in result.json()["jobs"]]


def test_one_cell_needs_no_file(fawheel):
    arguments = ("plan", *CELL, "--platform", "linux_x86_64", *SIZE)
    result = fawheel(*arguments, "--json", code=0)
    assert ids(result) == [JOB]
    assert result.json()["schema"] == 1
    assert result.json() == fawheel(*arguments, "--format", "json", code=0).json()
    assert JOB in fawheel(*arguments, code=0).stdout


def test_a_matrix_comes_from_a_file_or_stdin_and_options_override_it(fawheel):
    axes = {
        "flash-attn-version": ["2.8.3"],
        "python-version": ["3.11", "3.13"],
        "torch-version": ["2.9.1"],
        "cuda-version": ["12.8"],
    }
    matrix = json.dumps({"linux": axes})
    (fawheel.cwd / "m.json").write_text(matrix)
    from_file = ids(fawheel("plan", "--matrix", "m.json", "--json", code=0))
    assert len(from_file) == 2
    assert ids(fawheel("plan", "--matrix=-", "--json", stdin=matrix, code=0)) == from_file
    assert ids(fawheel("plan", "--matrix=m.json", "--python=3.12", "--json", code=0)) == [JOB]


def test_selectors_repeat(fawheel):
    arguments = ("plan", *CELL, "--python", "3.10,3.11,3.13", "--platform=linux_x86_64", "--json")
    chosen = ("--only", "*cp310* *cp311*", "--only", "*cp312*", "--skip=*cp310*", "--skip=*cp311*")
    assert ids(fawheel(*arguments, *chosen, code=0)) == [JOB]
    assert fawheel(*arguments, "--only", "*cp39*", code=3).json()["error"]["kind"] == "no_match"


def test_strict_fails_on_a_refusal_and_still_prints_the_plan(fawheel):
    lenient = fawheel("plan", *WITH_REFUSAL, *SIZE, "--json", code=0).json()
    strict = fawheel("plan", *WITH_REFUSAL, *SIZE, "--json", "--strict", code=1).json()
    assert strict.pop("error")["message"] == "1 of 2 cells refused"
    assert strict == lenient
    fawheel("plan", *CELL, "--strict", code=0)


def test_the_github_format_reports_refusals_beside_it(fawheel):
    result = fawheel("plan", *WITH_REFUSAL, "--format", "github", code=0)
    assert [entry["only"] for entry in result.json()["include"]] == [JOB]
    assert "torch2.9.1-cu11.8-linux_x86_64 is refused" in result.stderr


def test_cpus_and_memory_may_exceed_this_machine(fawheel):
    result = fawheel("plan", *CELL, "--cpus", "512", "--memory", "8T", "--json", code=0)
    env = result.json()["jobs"][0]["env"]
    assert 64 <= int(env["MAX_JOBS"]) * int(env["NVCC_THREADS"]) <= 512


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "'plan' needs a matrix file or a cell"),
        (["--matrix", "absent.json"], "absent.json: No such file"),
        (["matrix.json"], "unexpected argument 'matrix.json'"),
        ([*CELL, "--facts", "absent.json"], "absent.json: No such file"),
        ([*CELL, "--cpus", "0"], "--cpus cannot be '0'"),
        ([*CELL, "--memory", "lots"], "--memory cannot be 'lots'"),
        ([*CELL, "--memory", "16"], "--memory 16 is only 16 B"),
        ([*CELL, "--json", "--format", "github"], "ask for different output"),
    ],
)
def test_bad_usage(fawheel, arguments, message):
    assert message in fawheel("plan", *arguments, code=2).stderr


def test_a_password_without_a_scheme_is_hidden_too(fawheel):
    cell = ("--flash-attn=2.8.3", "--python=3.12", "--torch=2.9.1", "--cuda=12.8")
    result = fawheel("plan", *cell, "--source=me:hunter2@example.com/fa.git", code=0)
    assert "hunter2" not in result.stdout + result.stderr
