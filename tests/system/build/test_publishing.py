"""Uploading from `build`."""

import json
import os
import re
import subprocess
import sys

from support import github_faults
from support.git_server import GitServer
from support.sample import CUTLASS, ONE_KERNEL


def local_wheels(sample):
    return {path.name: path.read_bytes() for path in sample.dist.glob("*.whl")}


def test_from_a_tag_on_a_git_server_to_pip(sample, gitea, tmp_path):
    repository = gitea.make_repository()
    with GitServer(tmp_path / "git") as server:
        cutlass = server.repository("cutlass")
        pinned = cutlass.commit({CUTLASS.removeprefix("csrc/cutlass/"): sample.files.pop(CUTLASS)})
        cutlass.commit({"include/cutlass/cutlass.h": "#error not the pinned commit"})
        project = server.repository("flash-attention")
        submodules = {"csrc/cutlass": (server.url_of(cutlass), pinned)}
        commit = project.commit(sample.files, submodules=submodules, tag="v2.8.3")
        publishing = ("--source", server.url_of(project), "--repo", repository, "--tag", "v1")
        job = sample.job(*ONE_KERNEL, *publishing, env=gitea.env)

    assert job["record"]["source"]["identity"] == commit
    assert gitea.files(repository, "v1").items() >= local_wheels(sample).items()
    pip = [sys.executable, "-m", "pip", "install", "--isolated", "--no-index", "--no-deps"]
    target = ["--target", tmp_path / "site", "--python-version", "3.11", "--only-binary=:all:"]
    subprocess.run([*pip, *target, job["uploads"][0]["url"]], check=True)
    assert list((tmp_path / "site").glob("flash_attn_2_cuda.cpython-311-*.so"))


def test_a_wheel_outlives_a_failed_upload_and_is_never_built_twice(sample, github):
    def job(tag, *arguments, code=0):
        publishing = ("--repo", github.repository, "--tag", tag)
        return sample.job(*ONE_KERNEL, *publishing, *arguments, env=github.env, code=code)

    github.inject("upload", github_faults.status(401, "Bad credentials"), skip=1)
    expired = job("v1", code=4)
    assert expired["error"]["message"].startswith("the wheel is kept, but its upload failed")
    assert len(local_wheels(sample)) == 2

    rerun = job("v1")
    assert (rerun["status"], rerun["log"]) == ("present", None)
    assert [upload["outcome"] for upload in rerun["uploads"]] == ["uploaded", "uploaded"]
    assert github.files("v1").items() >= local_wheels(sample).items()

    elsewhere = job("v2", "--out", "other")
    assert (elsewhere["status"], elsewhere["release"]) == ("published", "v1")
    assert [release.tag for release in github.releases] == ["v1"]

    published = json.loads(github.files("v1", ledger=True)["fawheel-records.json"])["records"]
    assert [record["wheels"] for record in published] == [rerun["record"]["wheels"]]

    different = job("v1", "--out", "other", "--env", "A=1")
    assert (different["status"], different["difference"]) == ("published", "env")

    # A twin that is missing is made up, although the release has the cell's wheel.
    assets = github.release("v1").assets
    assets[:] = [asset for asset in assets if "manylinux" not in asset.name]
    assert [upload["outcome"] for upload in job("v1")["uploads"]] == ["skipped", "uploaded"]

    # Another run replaces the wheel after its check.
    github.releases.clear()
    plain = sample.dist / rerun["wheel"]
    verified = plain.read_bytes()
    github.inject("generate_notes", github_faults.before(lambda: plain.write_bytes(b"other")))
    assert "has changed since it was checked" in job("v1", code=1)["error"]["message"]
    assert not github.releases
    plain.write_bytes(verified)

    # Without its record a wheel is taken if it is valid, and only then.
    next(sample.dist.glob("*.json")).unlink()
    assert [upload["outcome"] for upload in job("v1")["uploads"]] == ["uploaded"] * 2
    github.releases.clear()
    os.truncate(sample.dist / rerun["wheel"], 1000)
    assert job("v1", "--dry-run")["status"] == "not_started"


def test_one_added_cell_starts_one_container(sample, github):
    for tag, torch in (("v1", "2.9.1"), ("v2", "2.10.0")):
        (planned,) = sample.fawheel(
            "plan", "--json", *sample.cell(*ONE_KERNEL, "--torch", torch)
        ).json()["jobs"]
        github.add_release(tag).add_asset(planned["wheel"], b"x")
    cells = (*ONE_KERNEL, "--torch", "2.9.1,2.10.0,2.11.0", "--repo", github.repository)
    jobs = sample.jobs(*cells, env=github.env)
    assert [job["status"] for job in jobs] == ["published", "published", "built"]
    assert len(list(sample.dist.glob("logs/*"))) == 1


def test_notes_and_index_name_the_wheel_that_failed(sample, github):
    (sample.torches / "torch-2.9.1-py3-none-any.whl").unlink()
    cells = (*ONE_KERNEL, "--torch", "2.9.1,2.11.0", "--repo", github.repository, "--tag", "v1")
    failed, built = sample.jobs(*cells, env=github.env, code=1)
    tables, _, missing = github.release("v1").body.partition("## Missing")
    assert built["uploads"][0]["url"] in tables
    assert re.findall("`(.*)`", missing) == [failed["wheel"]]
    sample.fawheel("pages", "--repo", github.repository, "--out", "site", env=github.env, code=0)
    (page,) = sample.fawheel.cwd.glob("site/whl/*torch2.9*/flash-attn/index.html")
    assert f"Not built yet: {failed['wheel']}" in page.read_text()
