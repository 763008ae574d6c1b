"""What publishing promises, in a release, a folder and a bucket alike."""

import json

from support.wheels import contents, make_cell, make_wheel, write_record

VERSION = "1.0+cu130torch2.11"
TRITON = ("--python=3.12", "--torch=2.9.1", "--rocm=7.2", "--rocm-backend=triton")


def statuses(result):
    return [wheel["status"] for wheel in result.json()["wheels"]]


def test_a_bad_wheel_is_never_published_and_stops_no_other(run, any_store, tmp_path):
    good, bad = make_wheel(tmp_path / "dist"), make_cell(tmp_path / "dist", VERSION)[1]
    bad.write_bytes(bad.read_bytes()[:-50])
    run(any_store, "upload", tmp_path / "dist", code=1)
    assert any_store.wheels() == contents(good)


def test_the_same_bytes_are_skipped_and_others_need_clobber(run, any_store, tmp_path):
    old, new = make_cell(tmp_path / "old", VERSION), make_cell(tmp_path / "new", VERSION, seed=1)
    assert statuses(run(any_store, "upload", "--json", "--dry-run", *old)) == ["uploaded"] * 2
    assert not any_store.wheels()
    assert statuses(run(any_store, "upload", "--json", *old)) == ["uploaded"] * 2
    assert statuses(run(any_store, "upload", "--json", *old)) == ["skipped"] * 2
    assert "--clobber" in run(any_store, "upload", *new, code=1).stderr
    assert "along with its twin" in run(any_store, "upload", "--clobber", new[1], code=1).stderr
    run(any_store, "upload", "--clobber", "--dry-run", *new)
    assert any_store.wheels() == contents(*old)
    assert statuses(run(any_store, "upload", "--json", "--clobber", *new)) == ["replaced"] * 2
    assert any_store.wheels() == contents(*new)


def test_the_twin_of_a_replaced_build_goes_with_it(run, any_store, tmp_path):
    old = make_cell(tmp_path / "old", VERSION)
    new = make_cell(tmp_path / "new", VERSION, seed=1, twin=None)
    assert "lacks the twin" in run(any_store, "upload", old[0]).stderr
    run(any_store, "upload", old[1])
    assert run(any_store, "upload", "--json", "--clobber", *new).json()["removed"] == [old[1].name]
    assert any_store.wheels() == contents(*new)


def test_only_what_is_missing_is_planned_and_another_build_is_named(run, any_store, tmp_path):
    def plan():
        return run(
            any_store, "plan", "--json", "--flash-attn=2.8.3", *TRITON, "--torch=2.10"
        ).json()

    assert len(plan()["jobs"]) == 2
    run(any_store, "upload", write_record(make_wheel(tmp_path), env={"A": "1"}))
    (published,), (missing,) = plan()["published"], plan()["jobs"]
    assert published["difference"] == "env" and "torch2.10" in missing["wheel"]


def test_which_and_verify_read_it(run, any_store, tmp_path):
    wheel = make_wheel(tmp_path / "dist")
    run(any_store, "upload", wheel)
    wanted = (*TRITON, "--platform=linux_x86_64", "--download", tmp_path / "got")
    run(any_store, "which", *wanted)
    assert contents(*(tmp_path / "got").iterdir()) == contents(wheel)
    assert [one["ok"] for one in run(any_store, "verify", "--json").json()["wheels"]] == [True]
    assert run(any_store, "release", "--json").json()["status"] == "unchanged"


def test_writers_that_start_together_lose_nothing(fawheel, any_store, tmp_path):
    cells = [make_cell(tmp_path, f"1.{number}+cu130torch2.11") for number in range(8)]
    command, env = ("upload", *any_store.options), {**any_store.env, "FAWHEEL_WAIT_PERCENT": 5}
    for process in [fawheel.start(*command, *cell, env=env) for cell in cells]:
        result = process.finish()
        assert result.returncode == 0, result.stderr
    assert any_store.wheels() == contents(*(wheel for cell in cells for wheel in cell))


def test_doctor_tries_it(run, any_store):
    checks = json.loads(run(any_store, "doctor", "--json", "--engine=local", code=None).stdout)
    assert [one["status"] for one in checks["checks"] if one["check"] == "token"] == ["ok"]
