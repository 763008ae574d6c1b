"""Uploading from `build`."""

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
    assert [upload["outcome"] for upload in rerun["uploads"]] == ["skipped", "uploaded"]
    assert github.files("v1").items() >= local_wheels(sample).items()

    elsewhere = job("v2", "--out", "other")
    assert (elsewhere["status"], elsewhere["release"]) == ("published", "v1")
    assert [release.tag for release in github.releases] == ["v1"]
