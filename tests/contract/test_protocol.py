"""The driver writes exactly the examples in protocol/, which the binary's tests read."""

import dataclasses
import json
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

from driver.cache.group import CacheGroup, note_kernel_group
from driver.cache.layout import KERNELS, Cache
from driver.protocol import events
from driver.protocol.events import Event, KernelsEvent
from driver.protocol.job import Job
from driver.protocol.result import BuildResult, KernelsResult, StageTime, WheelFile, write_result
from driver.system.errors import Cause
from driver.system.process import Outcome
from support.keys import Key

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = Path(__file__).with_name("protocol")


def test_events(monkeypatch, capsys):
    monkeypatch.setattr(events, "_enabled", True)
    events.stage("prepare")
    events.detail("installing torch 2.11.0 for Python 3.12")
    events.stage("compile")
    events.detail("")
    events.send(KernelsEvent(0, 12, seconds_left=840))
    events.send(KernelsEvent(9, 12, hits=8, uncached=1, seconds_left=95))
    events.warn("cannot prune the cache: [Errno 30] Read-only file system")
    retry = "out of memory in flash_bwd_hdim128_bf16_sm80.cu; trying again with fewer threads"
    events.warn(retry, Cause.OUT_OF_MEMORY)
    for what, output in (
        ("linking failed", "ld: out of memory allocating 65536 bytes"),
        ("setup.py failed", "error: invalid command"),
    ):
        events.fail(Outcome(1, output, 0, 0, 0).error(what))
    assert capsys.readouterr().out == (EXAMPLES / "events.jsonl").read_text()


def test_the_result_of_a_wheel(tmp_path):
    text = (EXAMPLES / "result-wheel.json").read_text()
    example = json.loads(text)
    of_the_binary = "format id fawheel source patches env cell torch_index_sha256"
    result = BuildResult(
        versions=example["versions"],
        kernels=KernelsResult(**example["kernels"]),
        wheels=[WheelFile(**wheel) for wheel in example["wheels"]],
        stages={name: StageTime(**times) for name, times in example["stages"].items()},
        seconds=147.5,
        cpu_seconds=182.69,
    )
    record = {name: example[name] for name in of_the_binary.split()}
    write_result(result.after(record), tmp_path / "result.json")
    assert (tmp_path / "result.json").read_text() == text


def test_the_result_of_gathering(tmp_path):
    with closing(Cache(tmp_path / "cache")) as cache:
        group = CacheGroup(cache.use(KERNELS, "0a" * 16), "2c" * 16)
        group.note_check("1b" * 22, b"inputs")
        group.add("1b" * 22, b"object")
        note_kernel_group(group.folder, "wanted")
    shutil.copytree(ROOT / "docker", tmp_path / "bundle")
    (tmp_path / "bundle/known.json").write_text('{"wanted": {}}')
    call = ["sh", "bundle/run.sh", "--events", "--cache=cache", "--out=out", "--upkeep=gather"]
    subprocess.run(call, cwd=tmp_path, check=True)
    written = (tmp_path / "out/result.json").read_text()
    assert written == (EXAMPLES / "result-gather.json").read_text()
    assert (tmp_path / "out/wanted" / f"{group.folder.name}-0.fawpack").is_file()


def test_the_manual_names_every_cause_and_member():
    manual = (ROOT / "docs/protocol.md").read_text()
    kinds = [Job, BuildResult, *Event.__subclasses__()]
    names = [member.name for kind in kinds for member in dataclasses.fields(kind)]
    names += [cause.value for cause in Cause]
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_a_cache_that_took_an_unchecked_pack_is_refused_until_it_is_emptied(tmp_path):
    key = Key(tmp_path, "builds")
    checking = ("--allowed-signers", key.signers)

    def upkeep(task, cache, *options, code=0):
        call = ["sh", ROOT / "docker/run.sh", "--packs=packs", "--out=out", "--cache", cache]
        done = subprocess.run([*call, "--upkeep", task, *options], cwd=tmp_path, check=False)
        assert done.returncode == code
        return json.loads((tmp_path / "out/result.json").read_text())

    with closing(Cache(tmp_path / "own")) as cache:
        CacheGroup(cache.use(KERNELS, "0a" * 16), "2c" * 16).add("1b" * 22, b"object")
    upkeep("export", "own")
    assert upkeep("import", "careful", *checking)["packs"] == []
    upkeep("export", "own", *checking, "--sign-key", key.path)
    for cache, options in (("careful", checking), ("careless", ())):
        assert [pack["added"] for pack in upkeep("import", cache, *options)["packs"]] == [1]
    upkeep("export", "careful", "--packs-checked")
    for task in ("export", "import", "gather"):
        upkeep(task, "careless", "--packs-checked", code=1)
    upkeep("prune", "careless", "--cache-limit=0")
    upkeep("import", "careless", *checking)
