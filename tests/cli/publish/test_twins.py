"""A cell's plain wheel and its twin are added, replaced or refused together."""

import os

import pytest
from support import github_faults as faults
from support.wheels import checksums, contents, make_cell, write_record


@pytest.fixture
def earlier(github, tmp_path):
    """The files of an earlier build, which v1 has."""
    files = contents(*make_cell(tmp_path / "earlier", seed=1))
    release = github.add_release("v1")
    for name, data in files.items():
        release.add_asset(name, data)
    return files


def published(github):
    return {name: data for name, data in github.files("v1").items() if name.endswith(".whl")}


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("twin", [None, "manylinux_2_34_x86_64"])
def test_clobber_removes_the_twin_that_the_new_build_lacks(
    upload, github, earlier, tmp_path, twin, recorded
):
    wheels = make_cell(tmp_path / "dist", twin=twin)
    if not recorded:
        next(tmp_path.glob("dist/*.json")).unlink()
    old_twin = list(earlier)[1]
    assert upload("--json", "--clobber", "--dry-run", *wheels).json()["removed"] == [old_twin]
    assert github.files("v1") == earlier
    assert f"{old_twin} is of an earlier build" in upload("--clobber", *wheels).stderr
    assert github.files("v1") == contents(*wheels)
    assert github.files("v1", ledger=True)["SHA256SUMS"] == checksums(*wheels)


@pytest.mark.parametrize("kept", [0, 1])
@pytest.mark.parametrize("named", [[0, 1], [1, 0], [0], [1]])
def test_one_file_of_another_build_refuses_all(upload, github, earlier, tmp_path, kept, named):
    del github.release("v1").assets[1 - kept]
    wheels = make_cell(tmp_path / "dist")
    assert upload.statuses(*(wheels[i] for i in named), code=1) == ["failed"] * len(named)
    assert not github.changes()


def test_a_twin_alone_replaces_nothing(upload, github, earlier, tmp_path):
    _, twin = make_cell(tmp_path / "dist")
    assert "along with its twin" in upload("--clobber", twin, code=1).stderr
    assert github.files("v1") == earlier


def test_a_bad_twin_keeps_the_plain_wheel_back(upload, github, earlier, tmp_path):
    plain, twin = make_cell(tmp_path / "dist")
    os.truncate(twin, 1000)
    assert f"together with {twin.name}" in upload("--clobber", plain, twin, code=1).stderr
    assert not github.changes()


def test_a_folder_with_twins_of_two_builds_is_refused(upload, github, tmp_path):
    plain, twin = make_cell(tmp_path / "dist")
    make_cell(tmp_path / "other", seed=1)[1].replace(twin)
    assert "two builds" in upload(plain, twin, code=1).stderr
    assert not github.changes()


def test_a_missing_twin_is_named_and_made_up(upload, github, tmp_path):
    plain, twin = make_cell(tmp_path)
    assert f"v1 lacks the twin {twin.name}" in upload(plain).stderr
    assert upload.statuses(tmp_path) == ["skipped", "uploaded"]
    assert "lacks" not in upload("--clobber", plain).stderr
    assert github.files("v1") == contents(plain, twin)


def test_a_waiting_twin_goes_once_the_record_has_none(upload, github, tmp_path):
    plain, twin = make_cell(tmp_path)
    upload(plain)
    github.release("v1").add_asset(twin.name + ".fawheel-new", twin.read_bytes())
    upload(plain)
    assert len(github.files("v1")) == 2
    upload(write_record(plain))
    assert github.files("v1") == contents(plain)


@pytest.mark.parametrize("failing", [0, 1])
def test_an_upload_that_fails_publishes_neither(upload, github, tmp_path, failing):
    wheels = make_cell(tmp_path)
    github.inject("upload", faults.bad_gateway, skip=failing, times=faults.ALWAYS)
    assert upload.statuses(tmp_path, code=1) == ["failed", "failed"]
    assert published(github) == {}
    github.clear_faults()
    assert upload.statuses(tmp_path) == ["uploaded", "uploaded"]
    assert github.files("v1") == contents(*wheels)


def test_a_writer_that_loses_the_race_leaves_no_twin(upload, github, earlier, tmp_path):
    release = github.release("v1")
    theirs, release.assets = release.assets[0], []
    github.inject("upload", faults.after(lambda: release.assets.append(theirs)))
    upload(*make_cell(tmp_path / "dist"), code=1)
    assert github.files("v1") == {theirs.name: theirs.data}


@pytest.mark.parametrize("twin", [None, "manylinux_2_28_x86_64"])
@pytest.mark.slow
def test_no_kill_leaves_files_of_two_builds(upload, github, earlier, tmp_path, twin):
    wheels = make_cell(tmp_path / "dist", twin=twin)
    for step in range(len(earlier) + len(wheels)):
        github.releases.clear()
        release = github.add_release("v1")
        for name, data in earlier.items():
            release.add_asset(name, data)
        upload.signal_at(["--clobber", *wheels], "rename_asset", step, faults.after)
        for _ in range(2):
            files = published(github).items()
            assert files <= earlier.items() or files <= contents(*wheels).items()
            upload(*wheels, code=None)
        assert published(github) in (earlier, contents(*wheels))
        upload("--clobber", *wheels)
        assert github.files("v1") == contents(*wheels)


def test_gitea_replaces_a_cell(fawheel, gitea, tmp_path):
    repository = gitea.make_repository()
    command = ("upload", "--repo", repository, "--tag", "v1", "--clobber")
    for seed, twin in enumerate(["manylinux_2_28_x86_64", "manylinux_2_28_x86_64", None]):
        wheels = make_cell(tmp_path / str(seed), seed=seed, twin=twin)
        fawheel(*command, *wheels, env=gitea.env, code=0)
        assert gitea.files(repository, "v1") == contents(*wheels)
        assert gitea.files(repository, "v1", ledger=True)["SHA256SUMS"] == checksums(*wheels)
