"""Digests that outlive a job."""

import os

from driver.cache import digests
from driver.system import hashing
from driver.system.files import files_under


def test_a_digest_is_remembered_until_a_file_changes_even_with_its_size_and_time(
    tmp_path, monkeypatch
):
    headers, notes, read = tmp_path / "include", tmp_path / "notes", []
    headers.mkdir()
    notes.mkdir()
    of_file = hashing.of_file
    monkeypatch.setattr(hashing, "of_file", lambda path: read.append(path) or of_file(path))
    monkeypatch.setattr(digests, "_notes", notes)
    monkeypatch.setattr(digests, "_SETTLED_NANOSECONDS", -(10**9))

    def in_a_new_job(text=None):
        before = text and (headers / "a.h").exists() and (headers / "a.h").stat().st_ctime_ns
        while text and (not before or (headers / "a.h").stat().st_ctime_ns == before):
            (headers / "a.h").write_text(text)
            os.utime(headers / "a.h", (1, 1))
            before = before or 1
        monkeypatch.setattr(digests, "_known", {})
        return digests.of_folder(str(headers))

    first = in_a_new_job("one")
    assert (in_a_new_job(), len(read)) == (first, 1)
    assert in_a_new_job("two") != first


def test_files_come_in_the_order_that_stored_keys_rest_on(tmp_path):
    for name in ("b/z.h", "b/a/y.h", "a/x.h", "m.h", "__pycache__/no.pyc"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for link, target in (("c", "a"), ("a/loop", ".."), ("l.h", "m.h"), ("gone", "nothing")):
        (tmp_path / link).symlink_to(target)
    found = [os.path.relpath(path, tmp_path) for path in files_under(tmp_path)]
    assert found == ["l.h", "m.h", "a/x.h", "b/z.h", "b/a/y.h"]
