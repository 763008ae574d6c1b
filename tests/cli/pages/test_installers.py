"""Real pip and uv, on the index that `pages` writes, with the lines that it gives."""

import html
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import listings
from support.wheels import pack_wheel

pytestmark = pytest.mark.slow

LABEL = "rocm72torch2.9triton"
RIGHT = f"2.10.0+{LABEL}"


@pytest.fixture
def lines(fawheel, github, tmp_path):
    """The paragraphs of instructions on the label's page, by their headings."""
    versions = [f"2.9.0+{LABEL}", RIGHT, "2.10.0+rocm72torch2.10triton", "3+rocm73torch2.9triton"]
    for number, version in enumerate(versions):
        path = tmp_path / f"flash_attn-{version}-py3-none-any.whl"
        pack_wheel(path, {"flash_attn/__init__.py": b""})
        github.add_release(f"v{number}").add_asset(path.name, path.read_bytes())
    with listings.serve(tmp_path / "site") as server:
        places = ("--out", tmp_path / "site", "--base-url", server.url)
        fawheel("pages", "--repo", github.repository, *places, env=github.env, code=0)
        page = (tmp_path / f"site/whl/{LABEL}/index.html").read_text()
        text = html.unescape(re.search("<pre>(.*)</pre>", page, re.S)[1])
        yield {part.split()[0].strip(","): part.partition("\n")[2] for part in text.split("# ")[1:]}


@pytest.fixture
def run(tmp_path):
    """The installers' default index is an empty folder, so that nothing leaves this machine."""
    (tmp_path / "empty").mkdir()
    env = {
        "PATH": str(Path(sys.executable).parent),
        "HOME": str(tmp_path),
        "PIP_CONFIG_FILE": "/dev/null",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_INDEX_URL": (tmp_path / "empty").as_uri(),
        "UV_DEFAULT_INDEX": (tmp_path / "empty").as_uri(),
        "UV_PYTHON": sys.executable,
    }
    return lambda line: subprocess.run(
        shlex.split(line), env=env, cwd=tmp_path, capture_output=True, text=True
    )


@pytest.mark.parametrize("installer", ["pip", "uv", "pip -r", "uv pip -r"])
def test_the_right_wheel_is_installed(lines, run, tmp_path, installer):
    (tmp_path / "requirements.txt").write_text(lines["requirements.txt"])
    line = lines.get(installer) or installer.replace("-r", "install -r requirements.txt")
    result = run(f"{line} --target target")
    assert result.returncode == 0, result.stderr
    assert (tmp_path / f"target/flash_attn-{RIGHT}.dist-info").is_dir()


def test_uv_lock(lines, run, tmp_path):
    project = '[project]\nname = "a"\nversion = "1"\ndependencies = ["flash-attn"]\n'
    (tmp_path / "pyproject.toml").write_text(project + lines["pyproject.toml"])
    result = run("uv lock")
    assert result.returncode == 0, result.stderr
    lock = (tmp_path / "uv.lock").read_text()
    assert f'version = "{RIGHT}"' in lock and 'hash = "sha256:' in lock


def test_a_changed_file_is_refused_by_its_hash(lines, run, github):
    github.release("v1").assets[0].data += b"\0"
    result = run(f"{lines['pip']} --target target")
    assert result.returncode and "DO NOT MATCH THE HASHES" in result.stderr
