"""Windows cells in `build` and `bundle`, against a scripted engine."""

import hashlib
import io
import json
import subprocess
import tarfile

import pytest
from support.binaries import fatbin, windows_library
from support.fake_engine import FakeEngine, frame
from support.sample import Sample
from support.scripted_server import Answer
from support.wheels import pack_wheel

WHEEL = "flash_attn-2.8.3+cu130torch2.11.sm90-cp311-cp311-win_amd64.whl"
WINDOWS = ("--platform", "windows")


@pytest.fixture
def engine(fawheel):
    with FakeEngine() as fake:
        fake.info["OSType"] = "windows"
        image = {"Id": "sha256:1", "Os": "windows", "Architecture": "amd64"}
        for name in ("msvc", "sha256:1"):
            fake.routes[f"/images/{name}/json"] = [Answer(image)]
        fake.routes["/containers/json"] = [Answer([])]
        fake.routes["/volumes/create"] = [Answer({}, 201)]
        fawheel.env["DOCKER_HOST"] = fake.address
        yield fake


@pytest.fixture
def sample(fawheel):
    return Sample(fawheel, "msvc", "test")


def results(wheel):
    listed = {"name": WHEEL, "size": len(wheel), "sha256": hashlib.sha256(wheel).hexdigest()}
    record = json.dumps({"format": 1, "wheels": [listed]}).encode()
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in ((WHEEL, wheel), ("result.json", record)):
            info = tarfile.TarInfo(f"out/{name}")
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    return archive.getvalue()


def test_a_cell_with_an_image_runs_in_a_windows_container(sample, engine, tmp_path):
    library = windows_library(fatbin("90")).replace(b"python312", b"python311")
    members = {"flash_attn_2_cuda.cp311-win_amd64.pyd": library}
    wheel = pack_wheel(tmp_path / WHEEL, members).read_bytes()
    output = frame(1, b'{"event": "stage", "stage": "compile"}\r\n') + frame(2, b"from cl\r\n")
    engine.routes.update(
        {
            "/containers/create": [Answer({"Id": "c"}, 201)],
            "/containers/c/archive": [Answer(), Answer(results(wheel))],
            "/containers/c/start": [Answer(status=204)],
            "/containers/c/json": [Answer({"State": {"Status": "exited", "ExitCode": 0}})],
            "/containers/c/logs": [Answer(output)],
            "/containers/c": [Answer(status=204)],
        }
    )
    job = sample.job(*WINDOWS)
    assert (sample.dist / WHEEL).read_bytes() == wheel
    assert sample.log(job) == "from cl\n"

    create, put, get = (
        r
        for r in engine.requests
        if r.route.endswith(("s/create", "/archive")) and "volumes" not in r.route
    )
    spec = json.loads(create.body)
    words = spec["Entrypoint"] + spec["Cmd"]
    assert "platform" not in create.query
    assert (words[0], spec["User"]) == ("powershell", "ContainerAdministrator")
    assert not {"Init", "Ulimits", "MemorySwap"} & spec["HostConfig"].keys()
    (mount,) = spec["HostConfig"]["Mounts"]
    assert mount["Source"] == "fawheel-cache-test"
    assert words[words.index("--cache") + 1] == mount["Target"] == r"C:\cache"
    assert words[words.index("--out") + 1] == get.query["path"] == r"C:\out"
    assert words[words.index("-File") + 1] == put.query["path"] + r"bundle\run.ps1"
    with tarfile.open(fileobj=io.BytesIO(put.body)) as bundle:
        assert {"bundle/run.ps1", "bundle/driver/system/windows.py"} <= set(bundle.getnames())
    assert engine.requests[-1].command == "DELETE"


@pytest.mark.parametrize(
    ("system", "arguments", "reason"),
    [
        ("linux", [*WINDOWS, "--emulate"], "windows_x86_64 cell cannot run on this engine"),
        ("windows", ["--emulate"], "linux_x86_64 cell cannot run on this engine"),
        ("windows", [*WINDOWS, "--gpu-test"], "--gpu-test needs CUDA"),
    ],
)
def test_a_cell_that_cannot_run_is_named_with_the_way_out(
    sample, engine, system, arguments, reason
):
    engine.info["OSType"] = system
    result = sample.run(*arguments, code=1)
    assert reason in result.stdout
    assert "fawheel bundle --only fa2.8.3-cp311-" in " ".join(result.stdout.split())


def test_there_is_no_default_image(fawheel, engine):
    cell = ["--flash-attn=2.8.3", "--python=3.12", "--torch=2.9.1", "--cuda=13.0", *WINDOWS]
    output = " ".join(fawheel("build", *cell, code=1).stdout.split())
    assert "only if it names an `image`" in output
    assert "fawheel bundle --only" in output


def test_an_image_for_linux_is_refused(sample, engine):
    engine.routes["/images/msvc/json"][0].body["Os"] = "linux"
    assert "is for linux_x86_64, and the cell for win_amd64" in sample.run(*WINDOWS, code=1).stdout


def test_a_bundle_names_its_launcher_and_refuses_the_other(sample, fawheel):
    written = fawheel("bundle", *sample.cell(*WINDOWS), "--out=job", "--json", code=0).json()
    assert written["command"] == "job/run.ps1"
    assert (fawheel.cwd / "job/run.ps1").is_file()
    command = ["job/run.sh", "--work=work", "--cache=cache"]
    result = subprocess.run(command, cwd=fawheel.cwd, capture_output=True, text=True)
    assert result.returncode == 1
    assert "the cell is for windows_x86_64, and this machine runs linux" in result.stderr
