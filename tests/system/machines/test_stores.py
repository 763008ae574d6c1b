"""Builds with a store for their wheels and packs: following torch, the SBOM, and signatures."""

import gzip
import hashlib
import io
import json
import shutil
import tarfile
import zipfile

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from support.git_server import GitServer
from support.keys import Key
from support.sample import ONE_KERNEL, compiled, write_torch
from support.stores import LISTING


def member(data, ending):
    wheel = zipfile.ZipFile(io.BytesIO(data))
    (name,) = (name for name in wheel.namelist() if name.endswith(f".dist-info/{ending}"))
    return wheel.read(name).decode()


def test_a_new_torch_gets_its_wheel_and_nothing_else_is_built(fawheel, sample, folder, tmp_path):
    shutil.rmtree(sample.torches)
    write_torch(sample.torches, "2.11.0+cu130")
    cutlass = {
        name.removeprefix("csrc/cutlass/"): text
        for name, text in sample.files.items()
        if "/cutlass/" in name
    }
    patch = {"name": "mine", "file": "setup.py", "find": "setup(", "replace": "setup( "}
    matrix = {"flash-attn": "git:main", "python": "3.11", "torch": "all", "cuda": "latest"}
    matrix |= {"archs": "90", "image": sample.image, "torch-index": "torches", "pin-torch": True}

    def run():
        shutil.rmtree(sample.dist, ignore_errors=True)
        fawheel("facts", "--matrix=matrix.json", "--out=facts.json", code=0)
        words = ("--matrix=matrix.json", "--facts=facts.json", "--cache", sample.cache, *ONE_KERNEL)
        result = fawheel("build", "--json", *words, *folder.options, code=0, timeout=900)
        return [job["status"] for job in result.json()["jobs"]]

    with GitServer(tmp_path / "git") as server:
        pinned, main = server.repository("cutlass").commit(cutlass), server.repository("main")
        commit = main.commit(sample.files, submodules={"csrc/cutlass": ("../cutlass.git", pinned)})
        source = server.url_of(main)
        (fawheel.cwd / "matrix.json").write_text(
            json.dumps({**matrix, "source": source, "patches": [patch]})
        )
        assert run() == ["built"]
        first = folder.wheels()
        assert run() == ["published"] and not list(sample.dist.rglob("*.*"))
        write_torch(sample.torches, "2.99.0+cu130")
        assert run() == ["published", "built"]
    wheels = folder.wheels()
    assert len(first) == 2 and len(wheels) == 4 and first.items() < wheels.items()

    for name, data in first.items():
        assert f"git{commit[:7]}" in name
        assert "\nRequires-Dist: torch==2.11.*\n" in member(data, "METADATA")
        text = member(data, "sboms/fawheel.cdx.json")
        assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
        sbom = json.loads(text)
        project, submodule, _ = sbom["components"]
        assert project["externalReferences"][0]["url"] == source
        assert project["pedigree"]["commits"] == [{"uid": commit}]
        assert project["pedigree"]["patches"][-1]["resolves"][0]["name"] == "mine"
        assert (submodule["name"], submodule["version"]) == ("csrc/cutlass", pinned)
        assert [tool["name"] for tool in sbom["metadata"]["tools"]["components"]] == ["nvcc", "gcc"]
        assert pinned.encode() in folder.beside(name, ".intoto.jsonl")


def with_a_changed_object(pack):
    """Every hash inside fits, so only a signature can tell."""
    changed = io.BytesIO()
    with (
        tarfile.open(fileobj=io.BytesIO(pack)) as old,
        tarfile.open(fileobj=changed, mode="w") as new,
    ):
        for info in old:
            data = old.extractfile(info).read()
            if info.name.endswith(".o"):
                digest, data = hashlib.sha256(data).hexdigest(), data.replace(b"GCC: (", b"BAD: (")
                assert digest in info.name and b"BAD: (" in data
                info.name, info.pax_headers = (
                    info.name.replace(digest, hashlib.sha256(data).hexdigest()),
                    {},
                )
            new.addfile(info, io.BytesIO(data))
    return gzip.compress(changed.getvalue())


def forge(store):
    """Replaces the pack of kernels, and drops that of steps."""
    head, *files = map(json.loads, store.read(f"packs/{LISTING}").splitlines())
    (entry,) = (one for one in files if "-steps-" not in one["path"])
    old, data = (
        f"packs/{entry['path']}",
        with_a_changed_object(store.read(f"packs/{entry['path']}")),
    )
    digest = hashlib.sha256(data).hexdigest()
    entry.update(
        path=entry["path"].replace(entry["sha256"][:32], digest[:32]), sha256=digest, size=len(data)
    )
    store.write(f"packs/{entry['path']}", data)
    store.write(f"packs/{entry['path']}.sig", store.read(f"{old}.sig"))
    store.write(
        f"packs/{LISTING}", f"{json.dumps({**head, 'files': 1})}\n{json.dumps(entry)}\n".encode()
    )


def test_a_forged_pack_is_refused_and_its_kernel_compiled(sample, bucket, new_cache, tmp_path):
    key = Key(tmp_path, "builds")
    checking = ("--allowed-signers", key.signers)

    def elsewhere(*arguments, cache=None, code=0):
        options = ("--json", "--cache", cache or new_cache(), "--cache-store", bucket.address)
        result = sample.run(*options, *ONE_KERNEL, *arguments, env=bucket.env, code=code)
        (job,) = result.json().get("jobs", [None])
        return job, result.stderr

    signed, _ = elsewhere("--sign-key", key.path)
    for name in (name for name in bucket.all_keys() if name.endswith(".fawpack")):
        assert key.has_signed(bucket.read(name), bucket.read(f"{name}.sig"))
    sample.fawheel("verify", *checking, sample.dist, code=0)
    assert elsewhere(*checking)[0]["status"] == "present"
    shutil.rmtree(sample.dist)
    job, _ = elsewhere(*checking)
    assert not compiled(job) and job["record"]["wheels"] == signed["record"]["wheels"]
    assert b".fawpack" in (sample.dist / f"{job['wheel']}.intoto.jsonl").read_bytes()

    forge(bucket)
    misled = new_cache()
    shutil.rmtree(sample.dist)
    job, _ = elsewhere(cache=misled)
    assert not compiled(job) and job["record"]["wheels"] != signed["record"]["wheels"]
    assert "were not checked" in elsewhere(*checking, cache=misled, code=1)[1]
    job, said = elsewhere(*checking)
    assert "may hold kernels of unchecked packs, so it is built again" in said
    assert "is passed over: its signature is not of these bytes" in said
    assert len(compiled(job)) == 1 and job["record"]["wheels"] == signed["record"]["wheels"]


def test_import_takes_only_signed_packs(sample, new_cache, tmp_path):
    key, fawheel = Key(tmp_path, "builds"), sample.fawheel
    sample.run("--shard=1/1", *ONE_KERNEL)
    fawheel("cache", "export", "--cache", sample.cache, "--sign-key", key.path, code=0)
    next(fawheel.cwd.glob("packs/steps-*.sig")).unlink()
    words = ("--cache", new_cache(), "--image", sample.image, "--allowed-signers", key.signers)
    packs = fawheel("cache", "import", "--json", *words, "packs", code=1).json()["packs"]
    assert [(one["added"], one["error"]) for one in packs] == [(1, None), (0, "it is not signed")]
