"""`fawheel cache` and `fawheel bundle`."""

import json
import re
import subprocess
import uuid

import pytest
from support.sample import ONE_KERNEL, compiled, docker


@pytest.fixture
def spare_cache():
    name = f"test-{uuid.uuid4().hex}"
    yield name
    docker("volume", "rm", "--force", f"fawheel-cache-{name}")


def group_of(sample, job):
    return re.search(r"cache group (\w+):", sample.log(job))[1]


@pytest.mark.real
def test_audit_finds_a_forged_entry_and_a_damaged_one_is_a_miss(sample):
    def audit(code):
        cell = sample.cell(*ONE_KERNEL)
        result = sample.fawheel(
            "cache", "audit", "--cache", sample.cache, "--json", *cell, code=code
        )
        return result.json()["jobs"][0]["record"]["audit"]

    job = sample.job(*ONE_KERNEL)
    go_there = f"cd v1/kernels/{group_of(sample, job)}; f=$(ls *.o); echo >> $f; "
    sample.in_cache(go_there + "mv $f $(echo $f | cut -d. -f1,2).$(sha256sum <$f | cut -c-64).o")
    name = "flash_fwd_hdim64_fp16_sm80.cu"
    assert audit(1) == {"cached": 1, "checked": [name], "wrong": [name]}
    assert audit(0) == {"cached": 1, "checked": [name], "wrong": []}

    sample.in_cache(go_there)
    again = sample.job("--force", *ONE_KERNEL)
    assert compiled(again) == {name: "its cache entry was damaged"}
    assert again["record"]["wheels"] == job["record"]["wheels"]


def test_packs_move_kernels_between_caches_and_into_a_bundle(sample, spare_cache):
    def cache(*arguments, code=0):
        options = ("--cache", spare_cache, "--image", sample.image, "--json")
        return sample.fawheel("cache", *arguments, *options, code=code).json()

    job = sample.job(*ONE_KERNEL)
    sample.fawheel("cache", "export", "--cache", sample.cache, "--out", "all", code=0)
    pack = sample.fawheel.cwd / "all" / f"kernels-{group_of(sample, job)}.fawpack"
    cut = sample.fawheel.cwd / "cut.fawpack"
    cut.write_bytes(pack.read_bytes()[:-1500])

    assert cache("size")["bytes"] == 0
    bad, good = cache("import", cut, pack, code=1)["packs"]
    assert (bad["added"], "cut short" in bad["error"]) == (0, True)
    assert (good["added"], good["error"]) == (1, None)
    size = cache("size")
    assert (size["groups"], size["kernels"]) == (1, 1)
    assert "1 kernel in 1 group\n" in sample.fawheel("cache", "size", "--cache", spare_cache).stdout
    assert cache("audit")["checked"] == 1
    assert cache("prune")["freed"] == 0
    assert cache("export", "--out", "packs")["packs"][0]["name"] == pack.name
    assert (sample.fawheel.cwd / "packs" / pack.name).read_bytes() == pack.read_bytes()
    assert cache("clean")["freed"] == size["bytes"]
    assert cache("size")["kernels"] == 0

    # A machine that has Python, torch, setuptools and nvcc, but no network and no kernel.
    sample.fawheel("bundle", *sample.cell(*ONE_KERNEL), "--out", "job", code=0)
    script = """
        mkdir /here; tar -xC /here
        packages=/var/cache/fawheel/v1/packages
        python3 -m venv --without-pip /venv
        python3 -m zipfile -e /here/torches/torch-2.11.0-*.whl /venv/lib/python3.11/site-packages
        cp -r $packages/build-tools-for-Python-3.11-*/files/* /venv/lib/python3.11/site-packages
        export PATH=/venv/bin:$PATH CUDA_HOME=$(echo $packages/CUDA-13.0-*/files/nvidia/cu13)
        /here/job/run.sh --no-repair --packs /here/packs --out /out >&2
        cat /out/*.whl.json
    """
    options = (
        "--rm",
        "-i",
        "--network=none",
        f"--volume=fawheel-cache-{sample.cache}:/var/cache/fawheel:ro",
    )
    with subprocess.Popen(["tar", "-cC", sample.fawheel.cwd, "."], stdout=subprocess.PIPE) as tar:
        output = docker("run", *options, sample.image, "sh", "-ec", script, stdin=tar.stdout)
    record = json.loads(output)
    assert set(record["kernels"].pop("steps")) == {"preprocess", "binding"}
    assert record["kernels"] == {"total": 1, "hits": 1, "misses": {}, "uncached": {}}
    assert [wheel["name"] for wheel in record["wheels"]] == [job["wheel"]]


def test_bundle_refuses_several_jobs_and_a_folder_in_use(sample):
    several = sample.cell("--torch", "2.10.0,2.11.0")
    assert "2 are selected" in sample.fawheel("bundle", *several, "--out", "a", code=2).stderr
    result = sample.fawheel("bundle", *sample.cell(), "--out", "torches", code=2)
    assert "holds other files than a bundle" in result.stderr
    for _ in range(2):
        sample.fawheel("bundle", *sample.cell(), "--out", "job", code=0)
    names = {path.name for path in (sample.fawheel.cwd / "job").iterdir()}
    assert {"job.json", "run.sh", "driver", "source.tar", "wheels"} <= names
    assert not {"network.json", "ca.pem"} & names
