"""Wheels whose bytes depend only on their content."""

import base64
import csv
import hashlib
import zipfile

import pytest
from driver.stages.repack import repack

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
