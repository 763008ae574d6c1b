"""`upload` and `build` keep the release's notes up to date."""

import threading

import pytest
from support import github_faults as faults
from support.listings import name
from support.wheels import make_wheels

START, END = "<!-- fawheel:start -->", "<!-- fawheel:end -->"


def test_what_a_person_wrote_is_kept(upload, github, tmp_path):
    first, second = make_wheels(tmp_path, 2)
    release = github.add_release("v1", body=f"Before.\r\n{START}\r\nhalf a pair")
    upload(first)
    release.body += "After."
    upload(second)
    assert release.body.startswith(f"Before.\r\n{START}\r\nhalf a pair\r\n\r\n{START}\r\n")
    assert release.body.endswith(f"{END}\r\nAfter.")
    assert release.body.count("/download/v1/") == 2 and "TRITON_AMD_ENABLE" in release.body
    upload(first, second)
    assert len(github.seen("update_release")) == 2


def test_no_notes(upload, github, wheel):
    upload("--no-notes", wheel)
    assert github.release("v1").body is None


def test_a_draft_keeps_its_tag_and_gets_no_links(upload, github, wheel):
    upload("--draft", wheel)
    body = github.release("v1").body
    assert "ROCm 7.2, Triton" in body and "http" not in body


@pytest.mark.parametrize(("own", "rows"), [(0, 901), (100_000, None), (124_900, 0)])
def test_the_notes_stay_under_the_limit(upload, github, wheel, own, rows):
    release = github.add_release("v1", body="x" * own)
    for number in range(900):
        release.add_asset(name(label=f"cu128torch2.{number}"), b"x")
    upload(wheel)
    assert release.body.startswith("x" * own)
    shown = release.body.count("| flash-attn ")
    assert shown == rows if rows is not None else 0 < shown < 900 and "not fit" in release.body


@pytest.mark.slow
def test_writers_that_race_leave_every_wheel_listed(upload, github, tmp_path):
    wheels = make_wheels(tmp_path, 3)
    # The first writer stalls here until the second has taken over.
    together = threading.Barrier(2, timeout=60)
    github.inject("update_release", faults.before(together.wait), times=2)
    for process in [upload.start(wheel) for wheel in wheels]:
        assert process.finish().returncode == 0
    body = github.release("v1").body
    assert body.count("/download/v1/") == 3 and "Missing" not in body
