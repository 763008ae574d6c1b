"""From a cell to wheels."""

import hashlib
import json
import os
import zipfile

from support.sample import BACKWARD_128, FORWARD_64, ONE_KERNEL, compiled, write_torch

WHEEL = "flash_attn-2.8.3+cu130torch2.11.sm90-cp311-cp311-linux_x86_64.whl"


def test_a_cell_gives_two_tested_wheels_and_a_rerun_does_nothing(sample):
    private = {
        "GH_TOKEN": "ghp_secret",
        "FLASH_ATTENTION_SKIP_CUDA_BUILD": "TRUE",
        "NO_PROXY": "example.invalid",
    }
    result = sample.run(env=private)
    assert "Kernels: 0 from the cache, 3 compiled" in result.stdout
    assert f"dist/{WHEEL}" in result.stdout
    for stage in ("prepare", "patch", "compile", "repair", "test"):
        assert f" {stage}" in result.stderr

    record = json.loads((sample.dist / f"{WHEEL}.json").read_text())
    plain, twin = record["wheels"]
    assert plain["name"] == WHEEL
    assert "manylinux" in twin["name"]
    assert record["versions"]["torch"] == "2.11.0"
    assert record["versions"]["cuda"].startswith("13.0.")
    for wheel in (plain, twin):
        path = sample.dist / wheel["name"]
        assert hashlib.sha256(path.read_bytes()).hexdigest() == wheel["sha256"]
        with zipfile.ZipFile(path) as archive:
            assert archive.testzip() is None
    assert {path.name for path in sample.dist.iterdir()} == {
        *(WHEEL, twin["name"], f"{WHEEL}.json", "logs"),
        *(f"{name}.intoto.jsonl" for name in (WHEEL, twin["name"])),
    }
    assert {path.stat().st_uid for path in sample.dist.rglob("*")} == {os.getuid()}

    (log,) = (path.read_text() for path in (sample.dist / "logs").iterdir())
    assert log.count("loaded flash_attn_2_cuda from") == 2
    seen = next(line for line in log.splitlines() if line.startswith("sample sees:")).split()
    assert {"NO_PROXY", "MAX_JOBS", "NVCC_THREADS"} <= set(seen)
    assert not {"GH_TOKEN", "FLASH_ATTENTION_SKIP_CUDA_BUILD"} & set(seen)

    again = sample.job()
    assert (again["status"], again["log"]) == ("present", None)
    assert sample.call(again, "128, True") == "42"

    assert "has not run on a GPU" in sample.run("--dry-run", "--gpu-test").stderr
    same_name = ("--label", "cu130torch2.11.sm90", "--head-dims", "64")
    assert "(other versions or kernels)" in sample.run("--dry-run", *same_name).stderr
    (sample.dist / WHEEL).write_bytes(b"damaged")
    assert "other bytes than were recorded" in sample.run("--dry-run").stderr
    assert "built differently (other env)" in sample.run("--dry-run", "--env", "A=b").stderr
    sample.edit(FORWARD_64, "return", "return 1 +")
    assert "built differently (other source)" in sample.run("--dry-run").stderr


def test_left_out_kernels_and_features_raise(sample):
    job = sample.job(*ONE_KERNEL, "--disable", "alibi")
    assert list(compiled(job)) == ["flash_fwd_hdim64_fp16_sm80.cu"]
    assert sample.call(job, "64") == "-42"
    assert sample.call(job, "64, False, True").startswith("this build does not support alibi")
    assert sample.call(job, "128").startswith(
        "This flash-attn wheel holds only the kernels for head dimension 64 in fp16, "
        "and this call needs head dimension 128 in bf16."
    )


def test_a_compile_error_shows_its_cause_and_spares_the_other_job(sample):
    write_torch(sample.torches, "2.10.0", header="#error this torch is broken")
    result = sample.run(*ONE_KERNEL, "--torch", "2.10.0,2.11.0", code=1)
    assert "failed (exit code" in result.stdout
    assert "#error this torch is broken" in result.stdout
    assert "log: dist/logs/fa2.8.3-cp311-torch2.10.0-cu13.0-linux_x86_64.log" in result.stdout
    assert "1 of 2 jobs did not succeed" in result.stderr
    assert ["torch2.11" in path.name for path in sample.dist.glob("*.whl")] == [True, True]


def test_a_wrong_torch_or_toolkit_stops_before_compiling(sample):
    write_torch(sample.torches, "2.9.1", claims="2.8.0")
    write_torch(sample.torches, "2.10.0", cuda="12.8")
    jobs = sample.jobs("--torch", "2.9.1,2.10.0", code=1)
    write_torch(sample.torches, "2.7.1", cuda="11.8")
    (sample.fawheel.cwd / "facts.json").write_text(
        '{"schema": 1, "cuda": {"13.0": {"max_gcc": 11}, "11.8": {"max_gcc": 12}}}'
    )
    jobs.append(sample.job("--facts=facts.json", "--cuda", "11.8", "--torch", "2.7.1", code=1))
    jobs.append(sample.job("--facts", "facts.json", code=1))
    assert [job["error"]["message"] for job in jobs] == [
        "the cell asks for torch 2.9.1, but torch 2.8.0 was installed",
        "the cell asks for CUDA 13.0, but torch 2.10.0 is built for CUDA 12.8",
        "the cell asks for CUDA 11.8, but the image has no CUDA compiler",
        "gcc 12.2.0 is too new for CUDA 13.0, which takes up to gcc 11",
    ]
    assert not any("=== compile" in sample.log(job) for job in jobs)


def test_a_missing_symbol_fails_the_job_and_is_named(sample):
    sample.edit(FORWARD_64, "template <>", "namespace gone { int away(); }\ntemplate <>")
    sample.edit(FORWARD_64, "return", "return gone::away() +")
    job = sample.job(*ONE_KERNEL, code=1)
    assert job["error"]["message"].startswith("the extension needs gone::away(), which neither")
    assert not list(sample.dist.glob("*.whl"))


def test_a_failed_repair_costs_only_the_twin(sample):
    # The extension needs a library that only the sample torch can find, as it loads it itself.
    sample.edit(
        "setup.py",
        "compiled = ",
        "os.system('gcc -shared -xc /dev/null -Wl,-soname,libodd.so -o /tmp/libodd.so')\n"
        "extension.extra_link_args = ['-Wl,--no-as-needed', '/tmp/libodd.so']\ncompiled = ",
    )
    load = "import ctypes, glob\nfor odd in glob.glob('/tmp/libodd.so'): ctypes.CDLL(odd)\n"
    write_torch(sample.torches, "2.11.0", on_import=load)
    result = sample.run(*ONE_KERNEL)
    assert "no manylinux twin: auditwheel failed" in result.stdout
    assert "libodd.so" in result.stdout
    assert ["manylinux" in path.name for path in sample.dist.glob("*.whl")] == [False]


def test_a_build_that_bypasses_ninja_fails(sample):
    sample.edit("setup.py", "if compiled else", "if False else")
    assert "never called ninja" in sample.job(code=1)["error"]["message"]


def test_a_compiler_killed_for_memory_is_called_that(sample):
    sample.files[BACKWARD_128] += '#include "/dev/zero"\n'
    result = sample.run("--json", "--memory", "600M", "--head-dims", "128", code=1)
    (job,) = result.json()["jobs"]
    assert job["error"]["message"].startswith("out of memory: flash_bwd_hdim128_bf16_sm80.cu")


def test_what_is_missing_is_found_before_any_container(sample, closed_url, tmp_path):
    result = sample.run("--engine", f"unix://{tmp_path}/none.sock", code=4)
    assert "hint:" in result.stderr
    assert "GH_TOKEN" in sample.run("--repo", "a/b", "--tag", "v1", "--force", code=4).stderr
    for arguments, cause in (
        (("--image", f"{closed_url.removeprefix('http://')}/none:1"), "/none:1"),
        (("--flash-attn", "2.7.4"), "2.7.4"),
        (("--platform", "linux_aarch64"), "the engine is linux_x86_64"),
    ):
        job = sample.job(*arguments, code=1)
        assert cause in job["error"]["message"]
        assert job["error"]["hint"]
        assert job["log"] is None


def test_a_private_index_reaches_the_job_and_is_never_shown(sample, closed_url):
    index = closed_url.replace("//", "//user:hunter2@") + "/private/simple"
    result = sample.run(
        *("--torch-index", "pypi", "--torch", "2.12.0", "--network", "host"),
        env={"PIP_INDEX_URL": index},
        code=1,
    )
    shown = result.stdout + result.stderr + next(sample.dist.glob("logs/*")).read_text()
    assert "<PIP_INDEX_URL>" in shown
    assert "hunter2" not in shown
    assert "/private/simple" not in shown


def test_a_gpu_test_without_a_gpu_fails_before_compiling(sample):
    # An engine without a GPU refuses the container; with one, the sample torch cannot use it.
    job = sample.job("--gpu-test", code=1)
    assert "GPU" in job["error"]["message"] + job["error"]["hint"]
    assert "=== compile" not in sample.log(job)
