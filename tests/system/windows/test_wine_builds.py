"""Whole builds under wine: NVIDIA's nvcc.exe, torch's own cpp_extension, and clang for cl."""

import json
import shutil
import zipfile

import pytest
from support.sample import BACKWARD_128, FORWARD_128, Sample
from support.wine import MSVC, STANDINS

pytestmark = pytest.mark.real

START = (
    "import runpy, sys; sys.path[0] = sys.argv.pop(1); runpy.run_module('driver', {}, '__main__')"
)
CACHED_KERNELS = r"C:\cache\v1\kernels"


class WindowsSample(Sample):
    def __init__(self, fawheel, wine):
        super().__init__(fawheel, "unused", None)
        self.wine = wine
        del self.files[FORWARD_128], self.files[BACKWARD_128]
        for kind in ("fwd", "bwd"):
            call = f"run_mha_{kind}_<cutlass::bfloat16_t, 128>(params)"
            self.edit("csrc/flash_attn/flash_api.cpp", call, "0")
        self.edit("setup.py", '"cxx": ["-O1", "-std=c++17"]', '"cxx": ["/std:c++17"]')
        extra = {
            **wine.real_torch_files(),
            "typing_extensions.py": "deprecated = lambda *_, **__: id",
        }
        extra["torch/__init__.py"] = (STANDINS / "torch_init.py").read_text()
        for path in self.torches.iterdir():
            self._add_to_wheel(path, extra)
        shutil.rmtree(wine.path("packs"), ignore_errors=True)

    @staticmethod
    def _add_to_wheel(path, extra):
        with zipfile.ZipFile(path) as wheel:
            files = {name: wheel.read(name) for name in wheel.namelist()}
        record = next(name for name in files if name.endswith("/RECORD"))
        files.update(extra)
        files[record] = "".join(f"{name},,\n" for name in files)
        with zipfile.ZipFile(path, "w") as wheel:
            for name, content in files.items():
                wheel.writestr(zipfile.ZipInfo(name), content)

    def drive(self, *arguments, **options):
        """Bundles a cell and runs it as run.ps1 would. Gives the log."""
        for name in ("a bundle", "dist"):
            shutil.rmtree(self.wine.path(name), ignore_errors=True)
        cell = self.cell("--platform", "windows", *arguments)
        self.fawheel("bundle", *cell, "--out", self.wine.path("a bundle"), code=0)
        driver = ["python", "-B", "-c", START, r"C:\a bundle"]
        return self.wine.run(*driver, "--cache=cache", "--packs=packs", "--memory=64G", **options)

    def build(self, *arguments):
        """The wheel's record."""
        self.drive(*arguments)
        (record,) = self.wine.path("dist").glob("*.json")
        return json.loads(record.read_text())

    def call(self, version, arguments):
        script = (
            "import glob, os, zipfile\n"
            "zipfile.ZipFile(glob.glob('dist/*.whl')[0]).extractall('wheel')\n"
            "for folder in glob.glob('C:/cache/v1/packages/CUDA*/files/nvidia/*/bin/x86_64'):\n"
            "    os.add_dll_directory(folder)\n"
            "os.chdir('wheel'); import flash_attn_2_cuda as extension\n"
            f"print(extension.call({arguments}))"
        )
        return self.wine.run(f"python{version}.exe", "-c", script).strip()


@pytest.fixture
def sample(fawheel, wine):
    return WindowsSample(fawheel, wine)


def reasons(record):
    return list(record["kernels"]["misses"].values())


def test_pythons_and_torches_share_kernels_through_packs(sample, wine):
    # Longer than a command may be, as FlashAttention-3's link is.
    sample.edit("setup.py", "include_dirs=", "library_dirs=['C:/x' * 40] * 300, include_dirs=")
    first = sample.build("--python", "3.12")
    assert first["wheels"][0]["name"].endswith("-cp312-cp312-win_amd64.whl")
    assert first["versions"]["msvc"].startswith("19.40.")
    assert (first["kernels"]["hits"], len(reasons(first))) == (0, 1)
    assert sample.call("3.12", "64") == "42"

    (pack,) = wine.path("packs").iterdir()
    group = wine.path(CACHED_KERNELS) / pack.stem.removeprefix("kernels-")
    ingredients = json.loads((group / "group.json").read_text())["ingredients"]
    programs = {name.rpartition("\\")[2] for name in ingredients if name.startswith("compiler ")}
    assert {"cl.exe", "c2.dll", "nvcc.exe", "cudafe++.exe", "cicc.exe", "ptxas.exe"} <= programs
    assert rf"system headers {MSVC}\include" in ingredients
    assert all(b".nv_fatb" in entry.read_bytes() for entry in group.glob("*.o"))
    assert ingredients["torch"].startswith("witness ")
    assert not any(name.endswith(".cu") for name in ingredients)

    # As on a fresh runner, which has only the packs.
    shutil.rmtree(wine.path(CACHED_KERNELS))
    shutil.rmtree(wine.path(r"cache\v1\notes"))
    other_python = sample.build("--python", "3.11")
    assert (other_python["kernels"]["hits"], reasons(other_python)) == (1, [])
    assert sample.call("3.11", "64") == "42"

    same_class = sample.build("--torch", "2.12.1")
    assert reasons(same_class) == ["compared with another torch's"]
    assert len({entry.name.split(".")[2] for entry in group.glob("*.o")}) == 1


def test_pythons_share_even_if_the_compiler_never_repeats_itself(sample, wine):
    varies = "--env=NVCC_TEST_VARIES=1"
    assert "does not make the same object twice" in sample.drive("--python", "3.12", varies)
    shutil.rmtree(wine.path(r"cache\v1\notes"))
    assert sample.build("--python", "3.11", varies)["kernels"]["hits"] == 1


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"INCLUDE": "C:\\nowhere"}, "MSVC is missing or lacks its headers"),
        ({"CL": "-m32"}, "does not compile for x64"),
        ({"CL": "-fms-compatibility-version=19.50"}, "to before 19.50, and this is 19.50."),
    ],
)
def test_a_wrong_compiler_stops_the_job_early(sample, env, message):
    log = sample.drive(code=1, env=env)
    assert message in log
    assert "=== compile" not in log
