"""Other projects' sources: working trees, what `init` finds in them, and what is refused."""

import json
import subprocess
import tarfile

import pytest
from support import listings
from support.sample import write_source

VERSIONS = ("--python=3.12", "--torch=2.11.0", "--cuda=13.0", "--platform=linux_x86_64")
SETUP = """import os, numpy
from torch.utils.cpp_extension import CUDAExtension
PACKAGE_NAME = "my_ops"
FORCE = os.getenv("MY_OPS_FORCE_BUILD", "FALSE") == "TRUE" or torch.version.hip
setup(name=PACKAGE_NAME, version=find_version(), ext_modules=[CUDAExtension(name="my_ops._C")])
"""
FILES = {
    "setup.py": SETUP,
    "pyproject.toml": '[build-system]\nrequires = [\n  "torch>=2",\n  "numpy<3", "torchgen"\n]\n',
    "my_ops/__init__.py": "__version__ = '1.4'\n",
    "csrc/a.cu": "#include <curand_kernel.h>\n",
}
FOUND = {
    "format": 1,
    "name": "my_ops",
    "env": {"MY_OPS_FORCE_BUILD": "TRUE"},
    "build_requires": ["numpy<3", "torchgen"],
    "toolkit_libraries": ["curand"],
    "rocm": {},
    "usual_version": "1.4",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


def commit(folder):
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(folder, *arguments)
    return git(folder, "rev-parse", "HEAD")


def bundled(fawheel, *arguments):
    """The files of the source that a job of matrix.json gets."""
    fawheel("bundle", "--matrix=matrix.json", "--out=../job", *arguments, code=0)
    with tarfile.open(fawheel.cwd.parent / "job/source.tar") as archive:
        return {one.name: archive.extractfile(one).read().decode() for one in archive}


@pytest.mark.parametrize("in_git", [False, True])
def test_a_working_tree_is_built_as_it_is_now(fawheel, in_git):
    write(fawheel.cwd, {**FILES, ".gitignore": "notes/\n"})
    if in_git:
        commit(fawheel.cwd)
        git(fawheel.cwd, "tag", "v1.4")
    fawheel("init", "--project=.", *VERSIONS, code=0)
    assert json.loads((fawheel.cwd / "my-ops.json").read_text()) == {**FOUND, "source": "."}

    left = ["build/a.o", "my_ops/_C.so", "env/pyvenv.cfg", "out/a.whl", "my_ops.egg-info/PKG-INFO"]
    write(
        fawheel.cwd,
        {**dict.fromkeys([*left, "notes/a"], ""), "csrc/a.cu": "edited", "csrc/b.cu": ""},
    )
    files = bundled(fawheel)
    assert files["csrc/a.cu"] == "edited" and "csrc/b.cu" in files
    assert not files.keys() & left and ("notes/a" in files) != in_git
    if in_git:
        assert bundled(fawheel, f"--source=file://{fawheel.cwd}")["csrc/a.cu"] == FILES["csrc/a.cu"]


def test_each_file_is_judged_by_the_repository_that_holds_it(fawheel):
    write(fawheel.cwd / "ext", {**FILES, "third/kept.dat": ""})
    commit(fawheel.cwd / "ext/third")
    git(write(fawheel.cwd, {".gitignore": "*.dat\n"}), "init", "-q")
    left = ["big.dat", ".env", "job/job.json", "job/source.tar"]
    write(fawheel.cwd / "ext", dict.fromkeys(left, ""))
    (fawheel.cwd / "ext/data").symlink_to("/usr")
    fawheel("init", "--project=ext", *VERSIONS, code=0)
    assert bundled(fawheel).keys() == {*FILES, "third/kept.dat"}

    write(fawheel.cwd, {".gitignore": "*\n"})
    assert "setup.py" in bundled(fawheel)


def test_init_for_a_git_url_takes_the_newest_commit_or_the_tag(fawheel, tmp_path):
    modules = '[submodule "x"]\n\tpath = third/x\n\turl = ../x\n'
    nested = {f"cuda/{name}": text for name, text in FILES.items() if "__init__" not in name}
    write(tmp_path, {**nested, ".gitmodules": modules, "cuda/version.txt": "1.4\n"})
    head = commit(tmp_path)
    git(tmp_path, "tag", "1.3")
    url = f"file://{tmp_path}"
    document = fawheel("init", "--project", url, "--json", *VERSIONS, code=0).json()
    assert document["matrix"]["linux"]["project-version"] == [f"1.4@{head}"]
    backend = {"submodules": ["third/x"]}
    assert document["project"] == {
        **FOUND,
        "source": url,
        "directory": "cuda",
        "cuda": backend,
        "rocm": backend,
    }
    assert "cuda/setup.py" in bundled(fawheel)

    arguments = ("init", "--project", url, "--project-version=1.3", "--json", *VERSIONS)
    assert "--force" in fawheel(*arguments, code=1).stderr
    assert fawheel(*arguments, "--force", code=0).json()["project"]["tag_prefix"] == ""
    assert "cuda/setup.py" in bundled(fawheel)


def test_init_for_a_name_on_an_index_takes_its_newest_release(fawheel, tmp_path):
    (tmp_path / "my-ops").mkdir()
    names = [f"my_ops-{version}.tar.gz" for version in ("1.4", "1.10", "1.9", "2.0rc1")]
    write_source(
        tmp_path / "my-ops" / names[1], {**FILES, "PKG-INFO": "Name: my_ops\nVersion: 1.10\n"}
    )
    (tmp_path / "my-ops/index.html").write_text("".join(f'<a href="{one}">x</a>' for one in names))
    with listings.serve(tmp_path) as server:
        env = {"PIP_INDEX_URL": server.url}
        result = fawheel("init", "--project=My_Ops", "--out=-", *VERSIONS, env=env, code=0)
        assert "404" in fawheel("init", "--project=absent", *VERSIONS, env=env, code=1).stderr
    keys = json.loads(result.stdout)["linux"]
    assert keys["project"] == {**FOUND, "name": "my-ops", "usual_version": "1.10"}
    assert not list(fawheel.cwd.iterdir())
    assert "my_ops-1.10+cu130" in fawheel("plan", "--matrix=-", stdin=result.stdout, code=0).stdout


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"setup.py": "run(['cmake'])", "CMakeLists.txt": "", "a.cu": ""}, "builds with CMake"),
        ({"pyproject.toml": "", "CMakeLists.txt": "", "a.cu": ""}, "builds with CMake"),
        ({"setup.py": "setup()", "a.py": ""}, "no GPU code"),
        ({"pyproject.toml": 'build-backend = "maturin"', "a.cu": ""}, "builds with maturin"),
        ({"setup.py": "setup()", "a.py": "cpp_extension.load()", "a.cu": ""}, "at run time"),
    ],
)
def test_what_cannot_be_driven_is_refused_before_any_job(fawheel, files, reason):
    write(fawheel.cwd / "tree", files)
    assert reason in fawheel("init", "--project=tree", *VERSIONS, code=1).stderr
    (fawheel.cwd / "p.json").write_text('{"name": "p", "source": "tree"}')
    cell = ("--project=p.json", "--project-version=1.0", *VERSIONS)
    assert reason in fawheel("bundle", *cell, "--out=job", code=1).stderr
    assert sorted(path.name for path in fawheel.cwd.iterdir()) == ["p.json", "tree"]
