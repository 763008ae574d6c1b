"""`init`."""

import json

VERSIONS = ("--python", "3.12", "--torch", "2.9.1+cu128")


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
