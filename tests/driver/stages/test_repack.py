"""Wheels whose bytes depend only on their content."""

import base64
import csv
import hashlib
import random
import zipfile

import pytest
from driver.cache.step_store import StepStore
from driver.stages.deflate import Deflater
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
    deflater = Deflater(StepStore(tmp_path, []))
    plain = repack(write_raw(tmp_path / "raw/plain.whl", MEMBERS), tmp_path, deflater)
    members = dict(reversed({**MEMBERS, **change}.items()))
    raw = write_raw(tmp_path / "raw/twin.whl", members)
    alone = repack(raw, tmp_path, deflater).path.read_bytes()
    twin = repack(raw, tmp_path, deflater, like=plain).path
    assert twin.read_bytes() == alone
    with zipfile.ZipFile(twin) as wheel:
        *rows, last = csv.reader(wheel.read("p-1.dist-info/RECORD").decode().splitlines())
        assert last == [wheel.namelist()[-1], "", ""]
        assert {name: wheel.read(name) for name, _, _ in rows} == members
    for name, digest, size in rows:
        expected = base64.urlsafe_b64encode(hashlib.sha256(members[name]).digest()).rstrip(b"=")
        assert (digest, int(size)) == (f"sha256={expected.decode()}", len(members[name]))


def test_an_extension_with_the_same_gpu_code_compresses_only_its_host_code(tmp_path):
    rng, added = random.Random(14), []
    gpu_code = b"".join(b"\x50\xed\x55\xba" + rng.randbytes(1000) * 70 for _ in range(5))

    def pack(host_code, store):
        (tmp_path / store).mkdir(exist_ok=True)
        raw = write_raw(tmp_path / "raw/a.whl", {"ext.so": host_code + gpu_code})
        packed = repack(raw, tmp_path, Deflater(StepStore(tmp_path / store, added))).path
        with zipfile.ZipFile(packed) as wheel:
            assert wheel.read("ext.so") == host_code + gpu_code
        return packed.read_bytes()

    pack(b"one" * 30000, "shared")
    assert len(added) == 6
    warm = pack(b"another" * 30000, "shared")
    assert len(added) == 7
    assert warm == pack(b"another" * 30000, "empty")
