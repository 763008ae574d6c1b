"""`doctor` and `init`."""

import json

from support.engines import running_engine

VERSIONS = ("--python", "3.12", "--torch", "2.9.1+cu128")


def checks(result):
    return {one["check"]: one for one in result.json()["checks"]}


def test_doctor_looks_at_everything_and_changes_nothing(fawheel, github):
    version = running_engine().docker("version", "--format={{.Server.Version}}")
    found = checks(fawheel("doctor", "--json", "--repo", github.repository, env=github.env))
    assert list(found) == ["engine", "memory", "disk", "emulation", "cache", "token"]
    assert version in found["engine"]["message"]
    assert found["token"]["status"] == "ok"
    assert all(one["hint"] for one in found.values() if one["status"] != "ok")
    assert github.releases == []


def test_doctor_goes_on_after_a_failure_and_says_how_to_mend_each(fawheel, github, tmp_path):
    github.role = "read"
    (tmp_path / "file").touch()
    env = {**github.env, "XDG_CACHE_HOME": tmp_path / "file"}
    arguments = ("doctor", "--engine", tmp_path / "none", "--repo", github.repository)
    found = checks(fawheel(*arguments, "--json", env=env, code=4))
    assert {name: one["status"] for name, one in found.items()} == dict.fromkeys(
        ("engine", "cache", "token"), "failed"
    )
    text = fawheel(*arguments, env=env, code=4).stdout
    assert text.count("hint: ") == 3
    assert github.env["GH_TOKEN"] not in text


def test_doctor_warns_of_too_little_memory(fawheel):
    found = checks(fawheel("doctor", "--json", f"--engine={running_engine().address}?memory=4G"))
    assert found["memory"]["status"] == "warning"


def test_init_writes_a_matrix_for_this_gpu_and_keeps_an_existing_file(fawheel, tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 9.0; echo 9.0\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    written = fawheel("init", *VERSIONS, env={"PATH": tmp_path}, code=0).stdout
    (job,) = fawheel("plan", "--matrix", "matrix.json", "--json", code=0).json()["jobs"]
    assert job["wheel"].startswith("flash_attn-2.8.3+cu128torch2.9.sm90-cp312-")

    assert "--force" in fawheel("init", *VERSIONS, "--archs=80", code=1).stderr
    assert "8o" in fawheel("init", *VERSIONS, "--archs=8o", "--force", code=2).stderr
    assert (fawheel.cwd / "matrix.json").read_text() == written


def test_init_for_other_machines(fawheel):
    def sections(*arguments):
        result = fawheel("init", "--out=-", "--python=3.13", "--torch=2.9.1", *arguments, code=0)
        return list(json.loads(result.stdout)), "refused" in result.stderr

    assert sections("--rocm=7.2", "--platform=linux_x86_64") == (["rocm"], False)
    assert sections("--cuda=12.8", "--platform=win_amd64") == (["windows"], False)
    assert sections("--cuda=11.8", "--platform=linux_aarch64") == (["linux_arm64"], True)
    assert list(fawheel.cwd.iterdir()) == []
