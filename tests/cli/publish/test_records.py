"""What a record holds, and when a published wheel counts as built differently."""

import hashlib
import json
import tarfile

import pytest

RECORDS = "fawheel-records.json"
PATCH = {"name": "mine", "file": "setup.py", "find": "a", "replace": "b"}


class Cell:
    """A cell whose record is begun by `bundle`, which needs no engine."""

    def __init__(self, fawheel, github):
        self.fawheel, self.github = fawheel, github
        self.keys = {
            "flash-attn-version": "2.8.3",
            "python-version": "3.12",
            "torch-version": "2.9.1",
            "cuda-version": "12.8",
            "source": "source.tar",
            "image": "builder:1",
            "torch-index": "https://me:old@mirror.test/cu128",
        }
        self.write_source("")

    def write_source(self, text):
        tree = self.fawheel.cwd / "tree"
        (tree / "flash_attn").mkdir(parents=True, exist_ok=True)
        (tree / "flash_attn/__init__.py").write_text('__version__ = "2.8.3"\n')
        (tree / "setup.py").write_text(text)
        with tarfile.open(self.fawheel.cwd / "source.tar", "w") as archive:
            archive.add(tree, "tree")

    def run(self, command, *arguments):
        (self.fawheel.cwd / "matrix.json").write_text(json.dumps({"linux": self.keys}))
        return self.fawheel(
            command, "--matrix=matrix.json", *arguments, env=self.github.env, code=0
        )

    def record(self):
        self.run("bundle", "--out", "bundle")
        job = json.loads(next(self.fawheel.cwd.glob("bundle/**/job.json")).read_text())
        wheel = {"name": job["wheel"], "sha256": hashlib.sha256(b"x").hexdigest()}
        return {**job["record"], "wheels": [wheel], "image": {"name": self.keys["image"]}}

    def publish(self, record):
        release = self.github.add_release("v1")
        release.add_asset(record["wheels"][0]["name"], b"x")
        release.add_asset(RECORDS, json.dumps({"format": 1, "records": [record]}).encode())
        return release

    def plan(self, *arguments):
        return self.run("plan", "--json", "--repo", self.github.repository, *arguments)

    def difference(self):
        (found,) = self.plan().json()["published"]
        return found["difference"]


@pytest.fixture
def cell(fawheel, github):
    return Cell(fawheel, github)


def test_what_makes_a_published_wheel_another_build(cell):
    cell.keys["env"] = {"MAX_JOBS": "2", "A": "1", "HF_TOKEN": "old"}
    cell.publish(cell.record())
    original = cell.keys
    for change, difference in [
        ({"image": "builder:2"}, "image"),
        ({"torch-index": "https://mirror.test/other"}, "torch-index"),
        ({"torch-index": "https://me:new@mirror.test/cu128/?token=new"}, None),
        ({"env": {"MAX_JOBS": "2", "A": "2", "HF_TOKEN": "old"}}, "env"),
        ({"env": {"MAX_JOBS": "4", "A": "1", "HF_TOKEN": "new"}}, None),
        ({"env": {"NVCC_THREADS": "1", "https_proxy": "p:1", "A": "1", "HF_TOKEN": "a"}}, None),
        ({"patches": [PATCH]}, "patches"),
    ]:
        cell.keys = {**original, **change}
        assert cell.difference() == difference, change
    cell.keys = original
    cell.write_source("# edited")
    assert cell.difference() == "source"


def test_what_an_earlier_record_lacks_is_no_difference(cell):
    cell.keys["env"] = {"URL": "https://a.test/x?token=new"}
    record = cell.record()
    del record["torch_index_sha256"], record["cell"]["switches"]
    record["env"] = {"URL": "https://a.test/x?token=old", "MAX_JOBS": "8"}
    record.update(compiler_patches=[PATCH], kernels={"uncached": {"a.cu": "why"}})
    cell.publish(record)
    cell.keys["torch-index"] = "https://other.test/"
    assert cell.difference() is None
    cell.keys["image"] = "builder:2"
    assert cell.difference() == "image"


def test_no_login_and_no_index_is_recorded(cell):
    cell.keys["torch-index"] = "https://me:hush@mirror.test/hush/?token=hush"
    cell.keys["patches"] = [{**PATCH, "replace": 'get("https://me:hush@a.test/?sig=hush")'}]
    cell.keys["env"] = {
        "https_proxy": "me:hush@proxy:3128",
        "URLS": "https://a.test/x?token=hush https://me:hush@b.test/",
        "HF_TOKEN": "hush",
    }
    record = cell.record()
    assert "hush" not in json.dumps(record) and "mirror" not in json.dumps(record)
    assert record["env"]["https_proxy"] == "proxy:3128"
    assert record["patches"][-1]["replace"] == 'get("https://a.test/")'


@pytest.mark.parametrize("told_by", ["record", "staged copy"])
def test_a_cell_that_lacks_its_twin_is_still_to_publish(cell, told_by):
    record = cell.record()
    plain = record["wheels"][0]["name"]
    twin = plain.replace("-linux_", "-manylinux_2_28_")
    if told_by == "record":
        record["wheels"].append({"name": twin})
    release = cell.publish(record)
    if told_by == "staged copy":
        release.assets.pop()
        release.add_asset(twin + ".fawheel-new", b"y")
    assert f"v1 lacks the twin {twin}" in cell.plan().stderr
    result = cell.plan("--tag", "v1")
    assert f"v1 lacks the twin {twin}" in result.stderr
    assert [job["wheel"] for job in result.json()["jobs"]] == [plain]
    release.add_asset(twin, b"y")
    result = cell.plan("--tag", "v1")
    assert not result.json()["jobs"] and "lacks" not in result.stderr
