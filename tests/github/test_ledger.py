"""A release's one file of checksums and one file of records."""

import hashlib
import json
import subprocess
import threading

import pytest
from support import github_faults as faults
from support.wheels import checksums, contents, make_wheel, make_wheels, write_record

RECORDS = "fawheel-records.json"


def recorded(github):
    records = json.loads(github.files("v1", ledger=True)[RECORDS])
    assert records["format"] == 1
    return [record["id"] for record in records["records"]]


def assert_complete(github, wheels):
    ledger = github.files("v1", ledger=True)
    assert sorted(ledger) == ["SHA256SUMS", RECORDS]
    assert ledger["SHA256SUMS"] == checksums(*wheels)
    assert recorded(github) == [wheel.name for wheel in wheels]


@pytest.fixture
def wheels(tmp_path):
    return [write_record(wheel) for wheel in make_wheels(tmp_path / "dist", 4)]


def test_later_runs_add_to_both_files_and_a_rerun_changes_nothing(upload, github, wheels):
    upload(*wheels[2:])
    upload(*wheels[:2])
    assert_complete(github, wheels)
    sums = github.files("v1", ledger=True)["SHA256SUMS"]
    subprocess.run(
        ["sha256sum", "--check", "--quiet"], input=sums, cwd=wheels[0].parent, check=True
    )
    before = [asset.id for asset in github.release("v1").assets]
    upload(*wheels)
    assert [asset.id for asset in github.release("v1").assets] == before


def test_deleted_and_replaced_wheels_drop_out(upload, github, wheels):
    upload(*wheels)
    del github.release("v1").assets[0]
    make_wheel(wheels[1].parent, wheels[1].name.split("-")[1], seed=1)
    upload("--clobber", wheels[1])
    assert github.files("v1", ledger=True)["SHA256SUMS"] == checksums(*wheels[1:])
    assert recorded(github) == [wheel.name for wheel in wheels[2:]]


def test_what_other_tools_put_there_stays(upload, github, wheel):
    release = github.add_release("v1")
    release.add_asset("listed.whl", b"1", has_digest=False)
    release.add_asset("unlisted.whl", b"2", has_digest=False)
    digest = hashlib.sha256(b"1").hexdigest()
    release.add_asset("SHA256SUMS", f"{digest} *listed.whl\r\n{digest}  tool.tar.gz\r\n".encode())
    upload(wheel)
    others = f"{digest}  listed.whl\n{digest}  tool.tar.gz\n".encode()
    assert github.files("v1", ledger=True) == {"SHA256SUMS": checksums(wheel) + others}


@pytest.mark.parametrize(("text", "words"), [(b'{"format": 2}', "newer"), (b"{", "damaged")])
def test_records_that_cannot_be_read_are_not_overwritten(upload, github, wheels, text, words):
    github.add_release("v1").add_asset(RECORDS, text)
    assert words in upload(wheels[0], code=1).stderr
    assert github.files("v1") == contents(wheels[0])
    assert github.files("v1", ledger=True)[RECORDS] == text


@pytest.mark.parametrize("meeting", ["list_assets", "rename_asset", "delete_asset"])
def test_writers_that_race_lose_nothing(upload, github, wheels, meeting):
    upload(wheels[0])
    together = threading.Barrier(3, timeout=60)
    github.inject(meeting, faults.before(together.wait), times=3)
    for process in [upload.start(wheel) for wheel in wheels[1:]]:
        result = process.finish()
        assert result.returncode == 0, result.stderr
    assert_complete(github, wheels)


def test_no_record_is_lost_to_a_kill_after_any_request(upload, github, wheels):
    upload(wheels[0])
    start = list(github.release("v1").assets)
    names = [asset.name for asset in start]
    for step in range(5, 100):
        github.release("v1").assets = list(start)
        for asset, name in zip(start, names):
            asset.name = name
        if upload.signal_at([wheels[1]], "*", step, faults.after).returncode == 0:
            break
        upload(wheels[1])
        assert_complete(github, wheels[:2])
    assert step > 12


def test_gitea_gets_both_although_it_lists_no_digest(fawheel, gitea, wheels):
    repository = gitea.make_repository()
    command = ("upload", "--repo", repository, "--tag", "v1")
    for process in [fawheel.start(*command, wheel, env=gitea.env) for wheel in wheels]:
        result = process.finish()
        assert result.returncode == 0, result.stderr
    ledger = gitea.files(repository, "v1", ledger=True)
    assert ledger.pop("SHA256SUMS") == checksums(*wheels)
    assert len(json.loads(ledger.pop(RECORDS))["records"]) == len(wheels)
    assert not ledger
