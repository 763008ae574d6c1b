"""The sample project and its torch, packed as a source archive and a folder of wheels."""

import io
import shutil
import subprocess
import tarfile
import uuid
import zipfile
from pathlib import Path

SAMPLE = Path(__file__).resolve().parent.parent / "sample"
KERNELS = "csrc/flash_attn/src/"
FORWARD_64 = KERNELS + "flash_fwd_hdim64_fp16_sm80.cu"
FORWARD_128 = KERNELS + "flash_fwd_hdim128_bf16_sm80.cu"
BACKWARD_128 = KERNELS + "flash_bwd_hdim128_bf16_sm80.cu"
CUTLASS = "csrc/cutlass/include/cutlass/cutlass.h"
CK = "csrc/composable_kernel/include/ck_tile/"
ONE_KERNEL = ("--head-dims", "64", "--dtypes", "fp16")


def read_tree(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {str(path.relative_to(folder)): path.read_text() for path in paths if path.is_file()}


def project_files():
    """Each call gives other headers, so that a test starts cold in a cache that all share."""
    files = read_tree(SAMPLE / "project")
    # Several, so that a miss is explained by the test's own earlier group, and not a neighbour's.
    for name in ("unique.h", "unique2.h", "unique3.h"):
        files[KERNELS + name] = files[CK + name] = f"// {uuid.uuid4()}\n"
    for name, kind, dtype, size in (
        (FORWARD_64, "fwd", "half_t", 64),
        (FORWARD_128, "fwd", "bfloat16_t", 128),
        (BACKWARD_128, "bwd", "bfloat16_t", 128),
    ):
        files[name] = (
            f'#include "launch.h"\ntemplate <> int run_mha_{kind}_<cutlass::{dtype}, {size}>'
            f"(Params &params) {{ return launch<{size}>(params); }}\n"
        )
    return files


def write_source(path, files):
    with tarfile.open(path, "w") as archive:
        for name, text in sorted(files.items()):
            info = tarfile.TarInfo(f"sample/{name}")
            info.size = len(text.encode())
            archive.addfile(info, io.BytesIO(text.encode()))


def write_second_project(folder):
    """Writes the project file and the source that it names, and gives the former's path."""
    files = read_tree(SAMPLE / "vector_ops")
    files["csrc/scale.cu"] += f"// {uuid.uuid4()}\n"
    folder.mkdir(exist_ok=True)
    write_source(folder / "vector-ops.tar", files)
    return Path(shutil.copy(SAMPLE / "vector-ops.json", folder))


def write_torch(
    folder,
    version,
    *,
    cuda="13.0",
    hip=None,
    header="",
    members="",
    on_import="",
    claims=None,
    like=None,
    requires=(),
):
    """`header`, `on_import` and the `members` of its state are added to it. Once installed, it
    `claims` another version, or has the class of the version that it is `like`."""
    files = {f"torch/{name}": text for name, text in read_tree(SAMPLE / "torch").items()}
    files["torch/version.py"] = f"__version__ = {claims or version!r}\n{cuda = }\n{hip = }\n"
    files["torch/__init__.py"] += on_import
    state = "torch/include/ATen/cuda/CUDAGeneratorImpl.h"
    files[state] = files[state].replace("offset_;", f"offset_;{members}")
    offset = "unsigned long long" if int((like or version).split(".")[1]) >= 10 else "unsigned"
    files["torch/include/c10/version.h"] = (
        f"#pragma once\n// {version}\nnamespace c10 {{ using offset_type = {offset}; }}\n{header}\n"
    )
    write_wheel(folder, "torch", version, files, requires)


def write_wheel(folder, name, version, files, requires=()):
    info = f"{name}-{version}.dist-info"
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    files[f"{info}/METADATA"] += "".join(f"Requires-Dist: {one}\n" for one in requires)
    files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path in sorted(files):
            wheel.writestr(zipfile.ZipInfo(path), files[path])


class Sample:
    """Runs fawheel on a copy of the sample project whose `files` a test may change."""

    def __init__(self, fawheel, image, cache):
        self.fawheel = fawheel
        self.image = image
        self.cache = cache
        self.files = project_files()
        self.dist = fawheel.cwd / "dist"
        self.torches = fawheel.cwd / "torches"
        for version in ("2.9.1", "2.10.0", "2.11.0", "2.12.1"):
            write_torch(self.torches, version)

    def edit(self, name, old, new):
        assert old in self.files[name]
        self.files[name] = self.files[name].replace(old, new)

    def cell(self, *arguments):
        """The options of one cell; `arguments` replace the defaults that they name."""
        write_source(self.fawheel.cwd / "sample.tar", self.files)
        defaults = {
            "--flash-attn": "2.8.3",
            "--python": "3.11",
            "--torch": "2.11.0",
            **({} if "--rocm" in arguments else {"--cuda": "13.0", "--archs": "90"}),
            "--source": "sample.tar",
            "--torch-index": "torches",
            "--image": self.image,
        }
        kept = [word for pair in defaults.items() if pair[0] not in arguments for word in pair]
        return [*kept, *arguments]

    def arguments(self, *arguments):
        cache = [] if "--cache" in arguments else ["--cache", self.cache]
        return ["build", *cache, *self.cell(*arguments)]

    def run(self, *arguments, code=0, timeout=900, **options):
        return self.fawheel(*self.arguments(*arguments), code=code, timeout=timeout, **options)

    def jobs(self, *arguments, **options):
        return self.run("--json", *arguments, **options).json()["jobs"]

    def job(self, *arguments, **options):
        (job,) = self.jobs(*arguments, **options)
        return job

    def log(self, job):
        return (self.fawheel.cwd / job["log"]).read_text()

    def call(self, job, arguments):
        """What the extension in the job's wheel returns, or the message that it raises."""
        script = (
            "import sys, zipfile; zipfile.ZipFile(sys.argv[1]).extractall('/tmp/wheel')\n"
            "sys.path.insert(0, '/tmp/wheel'); import flash_attn_2_cuda as extension\n"
            f"try: print(extension.call({arguments}))\n"
            "except RuntimeError as error: print(error)\n"
        )
        with (self.dist / job["wheel"]).open("rb") as wheel:
            command = ["sh", "-c", 'cat >/tmp/w.whl && python3 -c "$0" /tmp/w.whl', script]
            return docker("run", "--rm", "-i", "--network=none", self.image, *command, stdin=wheel)

    def in_cache(self, script):
        """Runs a shell script in the root of the cache's volume."""
        mount = f"--volume=fawheel-cache-{self.cache}:/cache"
        options = ["--rm", "--network=none", mount, "--workdir=/cache"]
        return docker("run", *options, self.image, "sh", "-ec", script)


def docker(*arguments, **options):
    return subprocess.check_output(["docker", *arguments], text=True, **options).strip()


def compiled(job):
    """Why each kernel that the job compiled was a miss, by its file's name."""
    return job["record"]["kernels"]["misses"]
