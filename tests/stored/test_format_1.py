"""What users keep in format 1 must open in every release. Add cases here, and change none.

record-1.json is a real build's record, but each of its wheels holds only its own name.
"""

import hashlib
import io
import json
import tarfile
from pathlib import Path

import pytest
from driver.cache import maintenance, packs
from driver.cache.group import CacheGroup, read_manifest
from driver.cache.layout import KERNELS, Cache

RECORD_TEXT = Path(__file__).with_name("record-1.json").read_text()
RECORD = json.loads(RECORD_TEXT)
WHEELS = [wheel["name"] for wheel in RECORD["wheels"]]
MATRIX = """{"source": "pypi", "torch-index": "pypi", "archs": ["90"], "head-dims": [32],
  "dtypes": ["fp16", "bf16"], "disable": ["alibi", "softcap", "local"],
  "linux": {"flash-attn-version": ["2.8.3"], "python-version": ["3.12"],
            "torch-version": ["2.11.0"], "cuda-version": ["13.0"]}}"""

GROUP, KEY, MAKER, OBJECT = "0a" * 16, "1b" * 22, "2c" * 16, b"a kernel"
ENTRY = f"{KEY}.{MAKER}.{hashlib.sha256(OBJECT).hexdigest()}.o"
INGREDIENTS = {"flags": "-O3"}


@pytest.mark.docker
def test_a_record_in_the_output_folder_still_stands_for_its_cell(fawheel):
    (fawheel.cwd / "matrix.json").write_text(MATRIX)
    dist = fawheel.cwd / "dist"
    dist.mkdir()
    (dist / f"{WHEELS[0]}.json").write_text(RECORD_TEXT)
    for name in WHEELS:
        (dist / name).write_text(name)
    result = fawheel("build", "--matrix", "matrix.json", "--dry-run", "--json", code=0)
    (job,) = result.json()["jobs"]
    assert (job["id"], job["status"], job["record"]) == (RECORD["id"], "present", RECORD)


def test_a_record_in_a_release_still_stands_for_its_cell(fawheel, github):
    def differences(*options):
        command = ("plan", "--matrix", "matrix.json", "--repo", github.repository, "--json")
        document = fawheel(*command, *options, env=github.env, code=0).json()
        return [found["difference"] for found in document["published"]]

    (fawheel.cwd / "matrix.json").write_text(MATRIX)
    release = github.add_release("v1")
    release.add_asset(WHEELS[0], WHEELS[0].encode())
    ledger = f'{{"format": 1, "records": [{RECORD_TEXT}]}}'
    release.add_asset("fawheel-records.json", ledger.encode())
    assert differences() == [None]
    assert differences("--env", "NAME=value") == ["env"]


def assert_holds_the_kernel(cache):
    folder = cache.use(KERNELS, GROUP)
    store = CacheGroup(folder, MAKER)
    assert store.read(store.usable(KEY)) == OBJECT
    assert read_manifest(folder) == INGREDIENTS
    assert maintenance.size(cache)["kernels"] == 1
    cache.close()


def test_a_cache_keeps_its_kernels(tmp_path):
    folder = tmp_path / "v1" / "kernels" / GROUP
    folder.mkdir(parents=True)
    (folder / "group.json").write_text(json.dumps({"ingredients": INGREDIENTS}))
    (folder / ENTRY).write_bytes(OBJECT)
    assert_holds_the_kernel(Cache(tmp_path))


def test_a_pack_brings_its_kernels(tmp_path):
    header = {"format": 1, "group": GROUP, "entries": 1, "ingredients": INGREDIENTS}
    path = tmp_path / "old.fawpack"
    with tarfile.open(path, "w:gz") as pack:
        for name, content in (("pack.json", json.dumps(header).encode()), (ENTRY, OBJECT)):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            pack.addfile(member, io.BytesIO(content))
    cache = Cache(tmp_path / "cache")
    assert packs.import_all(cache, [path])[0]["error"] is None
    assert_holds_the_kernel(cache)


def test_a_section_may_have_the_name_of_a_later_key(fawheel):
    cell = {**json.loads(MATRIX)["linux"], "platform": "linux_x86_64"}
    matrix = {"project": cell, "project-version": False}
    (fawheel.cwd / "matrix.json").write_text(json.dumps(matrix))
    (job,) = fawheel("plan", "--matrix=matrix.json", "--json", code=0).json()["jobs"]
    assert job["section"] == "project"


def test_facts_about_an_older_tag_change_no_later_one(fawheel):
    older = {"project": "old", "package": "old", "directory": "old", "module": "old_cuda"}
    (fawheel.cwd / "facts.json").write_text(json.dumps({"flash-attn": {"0.2.8": older}}))
    cell = ("--flash-attn=1.0.9", "--python=3.11", "--torch=2.11.0", "--cuda=12.8", "--json")
    plain = fawheel("plan", *cell, code=0).json()["jobs"]
    assert plain and fawheel("plan", *cell, "--facts=facts.json", code=0).json()["jobs"] == plain
