"""The time, memory and disk that a plan expects."""

import json

import pytest
from driver.resources.budget import Amount
from driver.resources.costs import History, duration
from support.rules import RULES
from support.sample import project_files, write_source

CELL = ("--flash-attn", "2.8.3", "--python", "3.12", "--cuda", "13.0")
SMALL, LARGE = ("--cpus=4", "--memory=8G"), ("--cpus=16", "--memory=256G")


@pytest.fixture
def forecast(fawheel):
    def of(*arguments, torch="2.11.0", **options):
        plan = fawheel("plan", "--json", *CELL, "--torch", torch, *arguments, code=0, **options)
        return plan.json()["forecast"]

    return of


def test_memory_bounds_a_small_machine_and_cores_a_large_one(forecast):
    small, large = forecast(*SMALL), forecast(*LARGE)
    assert small["cpu_seconds"] == large["cpu_seconds"] < large["plain_cpu_seconds"] / 1.5
    assert large["seconds"] == pytest.approx(large["cpu_seconds"] / 16, abs=1)
    assert small["cpu_seconds"] / 3 < small["seconds"] < small["cpu_seconds"]
    assert small["all_cores_memory"] == 4 * small["step_memory"]


def test_what_is_left_out_or_shared_costs_less(forecast):
    whole = forecast()
    assert forecast("--head-dims=64")["cpu_seconds"] < whole["cpu_seconds"] / 4
    assert forecast("--disable=alibi,local")["cpu_seconds"] < whole["cpu_seconds"] / 2
    newer, older = forecast(torch="2.11.0,2.14.0"), forecast(torch="2.9.1,2.11.0")
    assert newer["cpu_seconds"] < 1.2 * whole["cpu_seconds"]
    assert older["cpu_seconds"] == pytest.approx(2 * whole["cpu_seconds"], abs=2)
    assert older["disk"] > whole["disk"] > 8 << 30


def test_earlier_builds_correct_the_times(forecast, tmp_path):
    (tmp_path / "fawheel/notes").mkdir(parents=True)

    def with_notes(text):
        (tmp_path / "fawheel/notes/paces.json").write_text(text)
        return forecast(env={"XDG_CACHE_HOME": str(tmp_path)})

    shipped = with_notes("damaged")
    learned = with_notes('{"format": 1, "paces": {"flash-attn cuda": 0.5}}')
    assert (shipped["learned"], learned["learned"]) == (False, True)
    assert learned["seconds"] == pytest.approx(shipped["seconds"] / 2, abs=1)


@pytest.mark.parametrize(("machine", "limit"), [(SMALL, (4, 7 << 30)), (LARGE, (16, 230 << 30))])
def test_the_driver_begins_with_the_plans_time_and_peak(fawheel, forecast, machine, limit):
    write_source(fawheel.cwd / "source.tar", project_files())
    fawheel("bundle", *CELL, "--torch=2.11.0", "--source=source.tar", "--out=job", code=0)
    costs = json.loads((fawheel.cwd / "job/job.json").read_text())["costs"]
    history = History(fawheel.cwd / "timings", RULES, costs)
    names = [f"{kind}_hdim{end}" for kind in ("fwd", "bwd", "split") for end in ("", "_causal")]
    steps = [(one.cost, one.runs) for name in names * 12 for one in history.expected(name)]
    planned = forecast(*machine)
    # The plan adds the samples and the binding.
    assert 0.9 * planned["seconds"] < duration(steps, Amount(*limit)) <= planned["seconds"]
    assert max(cost.memory for cost, _ in steps) == planned["step_memory"]


def test_a_project_can_give_ptxas_more_memory_than_cicc(fawheel):
    write_source(fawheel.cwd / "source.tar", project_files())
    costs = [{"per_mille": 1000, "mib": 700, "ptxas_mib": 3000}]
    project = {"format": 1, "name": "own", "modules": ["m"], "kernels": {"costs": costs}}
    (fawheel.cwd / "own.json").write_text(json.dumps(project))
    cell = ("--project=own.json", "--project-version=1.0", "--python=3.12", "--torch=2.11.0")
    fawheel("bundle", *cell, "--cuda=13.0", "--source=source.tar", "--out=job", code=0)
    steps = json.loads((fawheel.cwd / "job/job.json").read_text())["costs"][0]["steps"]
    assert [steps[name]["mib"] for name in ("cicc", "ptxas", "whole")] == [700, 3000, 3000]
