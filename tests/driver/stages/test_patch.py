"""Patching the source."""

from types import SimpleNamespace

import pytest
from driver.environment.toolkit import Toolkit
from driver.stages import patch
from driver.system.errors import JobError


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
