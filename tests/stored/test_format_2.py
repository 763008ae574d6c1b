"""Format 2 of packs must open in every release. Add cases here, and change none."""

import hashlib
import io
import json
import tarfile
import zipfile

from driver.cache import packs
from driver.cache.group import CacheGroup
from driver.cache.layout import KERNELS, Cache
from driver.keys.inputs import Inputs

GROUP, KEY, MAKER, OBJECT = "0a" * 16, "1b" * 22, "2c" * 16, b"a kernel"
INPUTS = (
    b'{"all_of_torch": false, "extra": [], "folders": ["/s"], "probed": [], "read": ["/s/a.h"]}'
)
LIST = hashlib.sha256(INPUTS).hexdigest()
MEMBERS = {
    "pack.json": json.dumps(
        {"format": 2, "group": GROUP, "entries": 1, "ingredients": {}}
    ).encode(),
    f"{LIST}.inputs": INPUTS,
    f"{KEY}.{LIST}.checked": b"",
    f"{KEY}.{MAKER}.{hashlib.sha256(OBJECT).hexdigest()}.o": OBJECT,
}


def test_a_pack_brings_its_kernels_with_their_checks_and_passes_them_on(tmp_path):
    with tarfile.open(tmp_path / "in.fawpack", "w:gz") as pack:
        for name, content in MEMBERS.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            pack.addfile(member, io.BytesIO(content))
    cache = Cache(tmp_path / "cache")
    (result,) = packs.import_all(cache, [tmp_path / "in.fawpack"])
    assert (result["added"], result["error"]) == (1, None)
    store = CacheGroup(cache.use(KERNELS, GROUP), MAKER)
    assert store.read(store.usable(KEY)) == OBJECT
    assert store.checks(KEY) == [(KEY, INPUTS)]
    assert Inputs.decode(INPUTS).read == ["/s/a.h"]

    packs.export(cache, [store.folder], tmp_path)
    cache.close()
    with tarfile.open(tmp_path / f"kernels-{GROUP}.fawpack") as pack:
        assert pack.getnames() == list(MEMBERS)


def test_a_pack_of_steps_brings_them_and_their_notes(tmp_path):
    def zipped(files):
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return stream.getvalue()

    note = "86a431bb16add215395691a449576d21740a950dcb7a"
    header = {"format": 2, "group": GROUP, "entries": 0, "steps": 2, "ingredients": {}}
    members = {"pack.json": json.dumps(header).encode()}
    for key, content in ((KEY, zipped({"0": b"a cubin"})), (note, zipped({}))):
        members[f"{key}.{MAKER}.{hashlib.sha256(content).hexdigest()}.step"] = content
    with tarfile.open(tmp_path / "in.fawpack", "w:gz") as pack:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            pack.addfile(member, io.BytesIO(content))
    cache = Cache(tmp_path / "cache")
    (result,) = packs.import_all(cache, [tmp_path / "in.fawpack"])
    assert (result["added"], result["steps"], result["error"]) == (0, 2, None)
    store = cache.steps(KERNELS, GROUP)
    assert store.find(KEY) == {"0": b"a cubin"}
    assert store.has_note("different", "a pair")
    cache.close()
