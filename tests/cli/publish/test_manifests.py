"""A release's one file of checksums and one file of records."""

import hashlib
import json
import subprocess
import threading

import pytest
from support import github_faults as faults
from support.wheels import checksums, contents, make_cell, make_wheel, make_wheels, write_record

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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_comments_and_lines_of_other_forms_stay_in_place(upload, github, wheel, encoding):
    digest = "ab" * 32
    head = f"# Größe\n\nSHA256 (a.zip) = {digest}\n{'cd' * 64}  b.zip\n"
    tail = f"{digest}  z-1-py3-none-any.whl\n# tools\n{digest}  dist/flash_attn-1.whl\n#\n#\n"
    github.add_release("v1").add_asset("SHA256SUMS", (head + tail).encode(encoding))
    for _ in range(2):
        upload(wheel)
        sums = github.files("v1", ledger=True)["SHA256SUMS"]
        assert sums == head.encode() + checksums(wheel) + tail.encode()


@pytest.mark.parametrize(
    ("text", "words"), [(b"-----BEGIN PGP SIGNED MESSAGE-----\n", "signed"), (b"ab\0c", "not text")]
)
def test_checksums_that_cannot_be_edited_are_not_overwritten(upload, github, wheel, text, words):
    github.add_release("v1").add_asset("SHA256SUMS", text)
    assert words in upload(wheel, code=1).stderr
    assert github.files("v1", ledger=True) == {"SHA256SUMS": text}


@pytest.mark.parametrize(("text", "words"), [(b'{"format": 2}', "newer"), (b"{", "damaged")])
def test_records_that_cannot_be_read_are_not_overwritten(upload, github, wheels, text, words):
    github.add_release("v1").add_asset(RECORDS, text)
    assert words in upload(wheels[0], code=1).stderr
    assert github.files("v1") == contents(wheels[0])
    assert github.files("v1", ledger=True)[RECORDS] == text


@pytest.mark.parametrize(
    ("meeting", "parties"), [("list_assets", 3), ("rename_asset", 2), ("delete_asset", 2)]
)
@pytest.mark.slow
def test_writers_that_race_lose_nothing(upload, github, wheels, meeting, parties):
    """Two meet at a change when the first stalls there, and the second takes over."""
    upload(wheels[0])
    together = threading.Barrier(parties, timeout=60)
    github.inject(meeting, faults.before(together.wait), times=parties)
    upload.together([wheel] for wheel in wheels[1:])
    assert_complete(github, wheels)


def add_others(release, count):
    return [release.add_asset(f"other-{number}.txt", b"x") for number in range(count)]


@pytest.mark.parametrize("assets", [0, 300])
@pytest.mark.slow
def test_twenty_jobs_that_end_together_stay_under_the_hourly_limit(
    upload, github, tmp_path, assets
):
    earlier = make_cell(tmp_path / "earlier", "0.1")
    upload(*earlier)
    add_others(github.release("v1"), assets)
    cells = [make_cell(tmp_path / "dist", f"1.{number:02}") for number in range(20)]
    github.requests.clear()
    together = threading.Barrier(len(cells), timeout=120)
    github.inject("generate_notes", faults.before(together.wait), times=len(cells))
    upload.together(cells)
    print(f"{len(github.requests)} requests")
    assert len(github.requests) < 1000
    wheels = [wheel for cell in (earlier, *cells) for wheel in cell]
    ledger = github.files("v1", ledger=True)
    assert sorted(ledger) == ["SHA256SUMS", RECORDS]
    assert sorted(ledger["SHA256SUMS"].splitlines()) == sorted(checksums(*wheels).splitlines())
    assert recorded(github) == [wheel.name for wheel in wheels[::2]]


@pytest.mark.slow
def test_the_next_run_writes_what_a_killed_one_left_pending(upload, github, wheels):
    upload(wheels[0])
    upload.signal_at([wheels[1]], "upload", 1, faults.after)
    assert "another run is updating the release" in upload(wheels[2]).stderr
    assert_complete(github, wheels[:3])


def test_a_run_that_waits_is_served_unless_it_wants_notes_from_one_without(upload, github, wheels):
    def start_the_others():
        others.extend([upload.start(wheels[1]), upload.start("--no-notes", wheels[2])])
        for process in others:
            assert any("another run" in line for line in process.stderr)

    others = []
    github.inject("rename_asset", faults.before(start_the_others))
    upload("--no-notes", wheels[0])
    assert [process.wait() for process in others] == [0, 0]
    assert_complete(github, wheels[:3])
    assert github.release("v1").body.count("/download/v1/") == 3


def test_no_record_is_dropped_when_the_pages_of_a_listing_shift(upload, github, wheels):
    release = github.add_release("v1")
    add_others(release, 100)
    upload(wheels[0])

    def shift(server, request):
        """Another writer deletes an asset, so the wheel slips from page 2 to page 1."""
        if request.query.get("page") != "2":
            return server.serve(request)
        first = release.assets.pop(0)
        reply = server.serve(request)
        release.assets.insert(0, first)
        return reply

    github.inject("list_assets", shift, times=faults.ALWAYS)
    upload(wheels[1])
    assert_complete(github, wheels[:2])


def test_no_record_is_dropped_when_a_release_comes_without_all_assets(upload, github, wheels):
    def without_the_first(server, request):
        reply = server.serve(request)
        del reply.body["assets"][0]
        return reply

    upload(wheels[0])
    github.inject("get_release", without_the_first, times=faults.ALWAYS)
    upload(wheels[1])
    assert_complete(github, wheels[:2])


def test_no_record_is_dropped_while_its_wheel_is_being_replaced(upload, github, wheels):
    upload(wheels[0])
    github.release("v1").assets[0].name += ".fawheel-old"
    upload(wheels[1])
    assert_complete(github, wheels[:2])


@pytest.mark.slow
def test_four_that_clobber_at_once_in_a_large_release(upload, github, tmp_path):
    wheels = [write_record(wheel) for wheel in make_wheels(tmp_path, 110)]
    upload("--no-verify", tmp_path)
    for wheel in wheels[:4]:
        write_record(make_wheel(tmp_path, wheel.name.split("-")[1], seed=1))
    upload.together(["--clobber", wheel] for wheel in wheels[:4])
    assert_complete(github, wheels)


def test_a_new_record_of_the_same_bytes_replaces_the_old(upload, github, wheel):
    upload(write_record(wheel))
    upload(write_record(wheel, id="rebuilt"))
    assert recorded(github) == ["rebuilt"]


def test_logins_that_an_earlier_release_recorded_are_taken_out(upload, github, wheels):
    old = {"env": {"https_proxy": "me:hush@proxy:3128", "URL": "https://a.test/?token=hush"}}
    upload(wheels[0])
    (records,) = (asset for asset in github.release("v1").assets if asset.name == RECORDS)
    records.data = records.data.replace(b'"seconds":0.1', json.dumps(old)[1:-1].encode())
    upload(write_record(wheels[1], **old))
    assert records not in github.release("v1").assets
    assert not any(b"hush" in request.body for request in github.requests)
    assert github.files("v1", ledger=True)[RECORDS].count(b'"proxy:3128"') == 2


@pytest.mark.parametrize("upload_number", [1, 2, 3])
def test_a_cut_copy_of_these_files_is_never_believed(upload, github, wheels, upload_number):
    upload(wheels[0])
    cut = faults.unanswered(faults.store_altered(faults.cut_short))
    github.inject("upload", cut, skip=upload_number)
    upload(wheels[1])
    assert_complete(github, wheels[:2])


@pytest.mark.slow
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
