"""fawheel's own wheel and tarball. FAWHEEL_PORTABLE names a folder that has them already."""

import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.ca_files import PLACES, reach_servers
from support.program import Program

pytestmark = pytest.mark.real

ROOT = Path(__file__).resolve().parents[2]
UV = Path(sys.executable).with_name("uv")
VERSION = re.search(r"fawheel VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]


def run(*command, **env):
    return subprocess.check_output(command, env={**os.environ, **env}, text=True)


@pytest.fixture(scope="module")
def built():
    if "FAWHEEL_PORTABLE" not in os.environ:
        run(ROOT / "scripts/portable")
    return Path(os.environ.get("FAWHEEL_PORTABLE", ROOT / "build/portable")).resolve()


@pytest.fixture(scope="module")
def wheel(built):
    (path,) = built.glob(f"fawheel-{VERSION}-py3-none-manylinux_2_28_*.whl")
    return path


@pytest.fixture(scope="module")
def prefix(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    (tarball,) = built.glob("*.tar.gz")
    run("tar", "-xf", tarball, "-C", folder)
    return folder / f"fawheel-{VERSION}"


@pytest.fixture
def portable(prefix, tmp_path, closed_url):
    with contextlib.closing(Program(prefix / "bin/fawheel", tmp_path, closed_url)) as made:
        yield made


def loaded(*command, **env):
    """The folders of the libraries that the command's fawheel loads, by their names."""
    result = subprocess.run(
        [*command, "--version"],
        env={**os.environ, **env, "LD_DEBUG": "libs"},
        capture_output=True,
        text=True,
    )
    assert result.stdout == f"fawheel {VERSION}\n", result.stderr
    paths = map(Path, re.findall(r"calling init: (\S+)", result.stderr))
    return {path.name: path.parent.resolve() for path in paths}


@pytest.mark.parametrize("system", PLACES)
def test_it_trusts_the_systems_ca_file(portable, tmp_path, system):
    for result in reach_servers(portable, tmp_path, PLACES[system]):
        assert result.returncode == 0, result.stderr


def test_without_a_ca_file_it_trusts_no_server(portable, tmp_path):
    for result in reach_servers(portable, tmp_path, None):
        assert result.returncode and "SSL_CERT_FILE" in result.stderr


def test_it_loads_its_own_libraries_through_a_link_and_despite_ld_library_path(prefix, tmp_path):
    own = {path.name for path in (prefix / "lib/fawheel").iterdir()}
    for name in own:
        (tmp_path / name).write_text("not a library")
    (tmp_path / "link").symlink_to(prefix / "bin/fawheel")
    folders = loaded(tmp_path / "link", LD_LIBRARY_PATH=str(tmp_path))
    assert {name for name in folders if folders[name] == prefix / "lib/fawheel"} == own
    assert all(re.match(r"ld-|lib(c|m|dl|rt|pthread|resolv)\.", name) for name in {*folders} - own)


def test_no_file_names_the_folder_of_its_build(prefix):
    programs = [prefix / "bin/fawheel", *(prefix / "lib/fawheel").iterdir()]
    assert [path.name for path in programs if b"portable-work" in path.read_bytes()] == []
    (crypto,) = prefix.glob("lib/fawheel/libcrypto.*")
    assert b'OPENSSLDIR: "/nonexistent/ssl"' in crypto.read_bytes()


def test_it_carries_its_licenses_and_the_digest_of_its_source(prefix):
    documents = prefix / "share/doc/fawheel"
    listed = (documents / "licenses/packages.txt").read_text().splitlines()
    names = {line.split()[0] for line in listed}
    assert {"elfutils", "jansson", "libarchive", "libcurl", "libgit2", "nettle", "openssl"} <= names
    assert all(any((documents / "licenses" / name).iterdir()) for name in names)
    assert (documents / "source-digest").read_text() == run(ROOT / "scripts/source-digest")


@pytest.mark.parametrize("mode", ["hardlink", "symlink"])
def test_uvx_runs_the_wheel(wheel, tmp_path, mode):
    options = ["--offline", "--cache-dir", tmp_path, "--python", sys.executable]
    command = [UV, "tool", "run", *options, "--no-index", "--find-links", wheel.parent, "fawheel"]
    assert tmp_path in loaded(*command, UV_LINK_MODE=mode)["libcurl.so.4"].parents


def test_pip_installs_and_removes_the_wheel(wheel, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path)
    run(tmp_path / "bin/pip", "install", "--no-index", wheel)
    assert loaded(tmp_path / "bin/fawheel")["libcurl.so.4"] == tmp_path / "lib/fawheel"
    run(tmp_path / "bin/pip", "uninstall", "--yes", "fawheel")
    assert not list(tmp_path.rglob("*fawheel*"))


def test_pip_compiles_a_git_url(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path)
    run(tmp_path / "bin/pip", "install", f"git+file://{ROOT}")
    assert tmp_path not in loaded(tmp_path / "bin/fawheel")["libcurl.so.4"].parents
    assert (tmp_path / "share/man/man1/fawheel.1").stat().st_size
