"""Patching, repacking and what is hidden from the log."""

import base64
import csv
import hashlib
import os
import subprocess
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from driver.environment import disk, network
from driver.environment.toolkit import Toolkit
from driver.environment.workspace import work_folder
from driver.stages import patch
from driver.stages.repack import repack
from driver.system import log
from driver.system.errors import JobError

MEMBERS = {"p/__init__.py": b"a", "ext.so": b"b" * 9000, "p-1.dist-info/WHEEL": b"linux"}


def write_raw(path, members):
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in {**members, "p-1.dist-info/RECORD": b"stale"}.items():
            wheel.writestr(name, content)
    return path


@pytest.mark.parametrize(
    "change",
    [{"p-1.dist-info/WHEEL": b"many"}, {"ext.so": b"c", "p.libs/x,y.so": b"d"}, {}],
)
def test_a_twin_has_the_bytes_that_packing_it_alone_would_give(tmp_path, change):
    plain = repack(write_raw(tmp_path / "raw/plain.whl", MEMBERS), tmp_path)
    members = dict(reversed({**MEMBERS, **change}.items()))
    raw = write_raw(tmp_path / "raw/twin.whl", members)
    alone = repack(raw, tmp_path).path.read_bytes()
    twin = repack(raw, tmp_path, like=plain).path
    assert twin.read_bytes() == alone
    with zipfile.ZipFile(twin) as wheel:
        *rows, last = csv.reader(wheel.read("p-1.dist-info/RECORD").decode().splitlines())
        assert last == [wheel.namelist()[-1], "", ""]
        assert {name: wheel.read(name) for name, _, _ in rows} == members
    for name, digest, size in rows:
        expected = base64.urlsafe_b64encode(hashlib.sha256(members[name]).digest()).rstrip(b"=")
        assert (digest, int(size)) == (f"sha256={expected.decode()}", len(members[name]))


def apply(folder, file, find):
    job = SimpleNamespace(
        remove=[],
        compiler_patches=[],
        patches=[{"name": "p", "file": file, "find": find, "replace": "x\ny"}],
    )
    patch.apply(SimpleNamespace(job=job, workspace=SimpleNamespace(source=folder)), Toolkit())


def test_a_patch_edits_every_match_and_keeps_line_endings(tmp_path):
    (tmp_path / "f").write_bytes(b"a\r\nb\r\na\r\nb")
    apply(tmp_path, "f", "a\nb")
    assert (tmp_path / "f").read_bytes() == b"x\r\ny\r\nx\r\ny"


@pytest.mark.parametrize(
    ("file", "cause"), [("f", "matches nothing"), ("g", "no file"), ("../f", "not inside")]
)
def test_a_patch_that_cannot_apply_fails(tmp_path, file, cause):
    (tmp_path / "f").write_text("other")
    with pytest.raises(JobError, match=cause):
        apply(tmp_path, file, "a")


def test_too_little_disk_is_found_beforehand(tmp_path):
    with pytest.raises(JobError, match="too little disk: torch needs about"):
        disk.require_space(tmp_path, 1 << 60, "torch")


def test_private_addresses_are_hidden_in_every_form(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(log, "_hidden", {})
    (tmp_path / "network.json").write_text(
        '{"PIP_INDEX_URL": "https://u:pw@mirror.example/tok/simple/", "ALL_PROXY": "p.example:80"}'
    )
    network.apply(tmp_path, "https://own.example/whl?token=secret")
    assert log.redact("host='p.example' whl?token=secret https://u:p@ss@x/") == (
        "host='<ALL_PROXY>' whl?<query of torch-index> https://***@x/"
    )
    assert os.environ["UV_DEFAULT_INDEX"] == "https://u:pw@mirror.example/tok/simple/"
    text = "https://mirror.example/tok/simple/torch via p.example:80, https://a:b@other/"
    assert log.redact(text) == "https://<PIP_INDEX_URL>/torch via <ALL_PROXY>, https://***@other/"


def test_secrets_in_the_cells_variables_are_hidden(monkeypatch):
    monkeypatch.setattr(log, "_hidden", {})
    secret = {"https_proxy": "me:hunter2@proxy:3128", "X": "h/x?t=hunter3", "HF_TOKEN": "hunter4"}
    plain = {"TOKENIZERS_PARALLELISM": "sometimes", "GPU_ARCHS": "gfx90a:xnack-", "A_TOKEN": "1"}
    network.hide_secrets({**secret, **plain})
    assert log.redact(" ".join([*secret.values(), "'https://h/x?t=hunter5'"])) == (
        "<secret of https_proxy>@proxy:3128 h/x?<secret of X> <secret of HF_TOKEN> 'https://h/x?***'"
    )
    assert list(map(log.redact, plain.values())) == list(plain.values())


def test_a_killed_run_leaves_no_compiler_behind_for_the_next(tmp_path):
    def start(folder):
        return subprocess.Popen(["sleep", "60"], env={**os.environ, "TMPDIR": str(folder)})

    with start(tmp_path / "work/obj/unit") as compiler, start(tmp_path / "workshop") as other:
        while b"TMPDIR" not in Path(f"/proc/{compiler.pid}/environ").read_bytes():
            assert compiler.poll() is None
        with work_folder(tmp_path):
            assert compiler.wait() == -9
        assert other.poll() is None
        other.kill()
