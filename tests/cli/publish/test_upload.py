"""The `upload` command when the server behaves."""

import hashlib
import os
import shutil
from urllib.parse import quote

import pytest
from support import github_faults as faults
from support.wheels import contents, make_wheel, make_wheels


def test_creates_the_release_and_prints_the_download_url(upload, github, wheel):
    result = upload(wheel)
    assert github.files("v1") == contents(wheel)
    assert not github.release("v1").draft
    url = f"{github.url}/{github.repository}/releases/download/v1/{quote(wheel.name)}"
    assert result.stdout == f"uploaded {url}\n"
    assert "%2B" in github.seen("upload")[0].target


def test_json_describes_each_wheel(upload, github, wheel):
    document = upload("--json", wheel).json()
    assert document["wheels"][0].pop("url").endswith(quote(wheel.name))
    assert document == {
        "schema": 1,
        "repository": github.repository,
        "tag": "v1",
        "dry_run": False,
        "wheels": [
            {
                "path": str(wheel),
                "name": wheel.name,
                "status": "uploaded",
                "size": wheel.stat().st_size,
                "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest(),
                "draft": False,
            }
        ],
    }


def test_a_folder_gives_its_wheels_and_nothing_else(upload, github, tmp_path):
    wheels = make_wheels(tmp_path, 3)
    (tmp_path / "build.log").write_text("log")
    (tmp_path / f"._{wheels[0].name}").write_text("a resource fork from macOS")
    make_wheel(tmp_path / "below")
    upload(f"{tmp_path}/", wheels[1])
    assert github.files("v1") == contents(*wheels)
    # One at the start, and the rest for the checksums and notes: none for each wheel.
    assert len(github.seen("list_releases", "list_assets", "get_release")) == 6


def test_the_same_bytes_on_the_third_page_are_skipped(upload, github, wheel):
    release = github.add_release("v1")
    for i in range(249):
        release.add_asset(f"other-{i}.whl", b"x")
    release.add_asset(wheel.name, wheel.read_bytes())
    assert upload.statuses(wheel) == ["skipped"]
    assert [request.query.get("page") for request in github.seen("list_assets")[:3]] == [
        None,
        "2",
        "3",
    ]
    assert not github.changes() and not github.seen("download")


def test_an_old_release_among_many_takes_few_requests(upload, github, wheel):
    github.add_release("v1")
    for i in range(99):
        release = github.add_release(f"v2.{i}")
        for j in range(36):
            release.add_asset(f"other-{j}.whl", b"x")
    upload(wheel)
    assert github.files("v1") == contents(wheel)
    assert len(github.seen("list_releases")) == 2


@pytest.mark.parametrize("has_digest", [True, False])
def test_other_bytes_need_clobber(upload, github, wheel, old, has_digest):
    old.has_digest = has_digest
    assert "--clobber" in upload(wheel, code=1).stderr
    assert not github.changes()
    assert upload.statuses("--clobber", wheel) == ["replaced"]
    assert github.files("v1") == contents(wheel)
    assert github.changes() == ["upload", "rename_asset", "rename_asset", "delete_asset"]


def test_an_asset_without_a_digest_is_compared_by_download(upload, github, wheel):
    github.private = True
    github.add_release("v1").add_asset(wheel.name, wheel.read_bytes(), has_digest=False)
    github.inject("download", faults.cut_answer)
    assert upload.statuses(wheel) == ["skipped"]
    assert len(github.seen("download")) == 2


def test_bad_files_do_not_stop_the_others(upload, github, tmp_path):
    huge, empty, good = make_wheels(tmp_path, 3)
    os.truncate(huge, 2 << 30)
    os.truncate(empty, 0)
    copy = shutil.copy(good, tmp_path / good.name.replace(".whl", " (1).whl"))
    epoch = make_wheel(tmp_path, "1!2.0")
    os.mkfifo(pipe := tmp_path / "pipe-1-py3-none-any.whl")
    wheels = upload("--json", huge, empty, copy, epoch, pipe, good, code=1).json()["wheels"]
    causes = ["under 2 GiB", "empty", "not the name of a wheel", "another name", "regular file"]
    for wheel, cause in zip(wheels, causes):
        assert wheel["status"] == "failed" and cause in wheel["message"]
    assert github.files("v1") == contents(good)
    assert len(github.seen("upload")) == 1


def test_a_file_of_2_gib_costs_no_request(upload, github, wheel):
    os.truncate(wheel, 2 << 30)
    assert "archs" in upload(wheel, code=1).stderr
    assert not github.requests


def test_two_files_of_one_name_do_not_clobber_each_other(upload, github, wheel, tmp_path):
    namesake = make_wheel(tmp_path / "other", seed=1)
    assert "same name and other bytes" in upload("--clobber", wheel, namesake, code=1).stderr
    assert github.files("v1") == contents(wheel)


def test_wrong_paths_are_usage_errors(upload, github, wheel, tmp_path):
    assert "No such file" in upload(wheel, tmp_path / "missing.whl", code=2).stderr
    assert "no wheel" in upload(tmp_path, code=2).stderr
    assert not github.requests


@pytest.mark.parametrize("tag", ["a b", "a..b", "v1/", "v1.", "x.lock", "refs/tags/v1", b"\xff"])
def test_an_invalid_tag_is_refused(upload, github, wheel, tag):
    assert "tag" in upload(wheel, tag=tag, code=2).stderr
    assert not github.requests


@pytest.mark.parametrize("tag", ["wheels/v1+cu128", 'v1#"&%41', "größe"])
def test_a_tag_stays_text(upload, github, wheel, tag):
    assert upload.statuses(wheel, tag=tag) + upload.statuses(wheel, tag=tag) == [
        "uploaded",
        "skipped",
    ]
    assert github.files(tag) == contents(wheel)


def test_a_dry_run_only_reads(upload, github, tmp_path):
    new, same, other = make_wheels(tmp_path, 3)
    assert upload.statuses("--dry-run", tmp_path) == ["uploaded"] * 3
    release = github.add_release("v1")
    release.add_asset(new.name, b"", state="starter")
    release.add_asset(same.name, same.read_bytes())
    release.add_asset(other.name, b"other")
    assert upload.statuses("--dry-run", tmp_path, code=1) == ["uploaded", "skipped", "failed"]
    assert upload("--dry-run", "--clobber", tmp_path).stdout.splitlines() == [
        f"would upload {new.name}",
        f"would skip {same.name}",
        f"would replace {other.name}",
    ]
    assert {request.method for request in github.requests} == {"GET"}


def test_a_draft_is_made_once_and_found_again(upload, github, tmp_path):
    first, second = make_wheels(tmp_path, 2)
    assert "is a draft" in upload("--draft", first).stderr
    upload(second)
    assert github.release("v1").draft
    assert github.files("v1") == contents(first, second)


def test_the_published_release_wins_over_drafts(upload, github, wheel):
    github.add_release("v1", draft=True)
    published = github.add_release("v1")
    github.add_release("v1", draft=True)
    assert "--draft has no effect" in upload("--draft", wheel).stderr
    assert [asset.name for asset in published.assets] == [wheel.name, "SHA256SUMS"]


def test_progress_goes_to_stderr(upload, github, tmp_path):
    first, second = make_wheels(tmp_path, 2, size=4 << 20)
    assert f"{first.name}: upload" in upload(first).stderr
    assert upload("--progress", "none", second).stderr == ""
    assert github.files("v1") == contents(first, second)
