"""Real pip and uv, with the recipes of the manual and of the label's page, on each kind of host."""

import contextlib
import getpass
import html
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support import conda, listings
from support.engines import wait_until
from support.gitea import free_port
from support.sample import write_torch
from support.torch_index import TorchIndex
from support.wheels import pack_wheel

pytestmark = pytest.mark.slow

DOCS = Path(__file__).resolve().parents[3] / "docs"
LABEL = "cu128torch2.9"
RIGHT = {f"flash_attn-2.8.3+{LABEL}.dist-info", "torch-2.9.1+cu128.dist-info"}
PROJECT = '[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.9"\n'
NGINX = """
user {}; daemon off; master_process off; pid nginx.pid; events {{}}
http {{ access_log access.log; types {{ text/html html; }}
       server {{ listen 127.0.0.1:{}; root "{}"; }} }}
"""


@pytest.fixture
def wheels(tmp_path):
    """One is right. Their torch is not pinned, so only the recipes can get that right."""
    versions = [f"2.8.2+{LABEL}", f"2.8.3+{LABEL}", "2.8.3+cu128torch2.10", "3+cu130torch2.9"]
    paths = [tmp_path / f"dist/flash_attn-{one}-py3-none-any.whl" for one in versions]
    members = {"flash_attn/__init__.py": b""}
    return [pack_wheel(path, members, requires=["torch"], python=">=3.9") for path in paths]


@pytest.fixture
def torch_index(tmp_path):
    with TorchIndex(tmp_path / "torch") as index:
        for version in ("2.9.1", "2.10.0"):
            index.add_sample(version, "cu128")
        yield index.url


@pytest.fixture
def run(tmp_path):
    """The default index has only a newer torch, and nothing leaves this machine."""
    write_torch(tmp_path / "pypi/torch", "2.12.1")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)
    with listings.serve(tmp_path / "pypi") as pypi:
        env = {
            "PATH": str(Path(sys.executable).parent),
            "HOME": str(tmp_path),
            "PIP_CONFIG_FILE": "/dev/null",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_PYTHON": str(tmp_path / ".venv/bin/python"),
            "PIP_INDEX_URL": pypi.url,
            "UV_DEFAULT_INDEX": pypi.url,
            "UV_PYTHON_DOWNLOADS": "never",
        }

        def call(lines, fails=False):
            for line in lines.strip().splitlines():
                words = shlex.split(line)
                result = subprocess.run(
                    words, env=env, cwd=tmp_path, capture_output=True, text=True
                )
                if result.returncode:
                    break
            assert bool(result.returncode) == fails, result.stderr
            return result.stderr

        call.installed = lambda: {one.name for one in tmp_path.glob(".venv/lib/*/*/*.dist-info")}
        yield call


@pytest.fixture
def lines(fawheel, github, wheels, torch_index, tmp_path):
    """The recipes on the label's page for a repository, by their headings."""
    for number, path in enumerate(wheels):
        github.add_release(f"v{number}").add_asset(path.name, path.read_bytes())
    (tmp_path / "facts.json").write_text(f'{{"defaults": {{"torch_index": "{torch_index}"}}}}')
    with listings.serve(tmp_path / "site") as server:
        places = (
            "--out",
            tmp_path / "site",
            "--base-url",
            server.url,
            "--facts",
            tmp_path / "facts.json",
        )
        fawheel("pages", "--repo", github.repository, *places, env=github.env, code=0)
        page = (tmp_path / f"site/whl/{LABEL}/index.html").read_text()
        text = html.unescape(re.search("<pre>(.*)</pre>", page, re.S)[1])
        yield {part.split()[0].strip(","): part.partition("\n")[2] for part in text.split("# ")[1:]}


@pytest.mark.parametrize("installer", ["pip", "uv", "pip -r", "uv pip -r", "uv sync"])
def test_the_pages_recipes_give_the_right_wheel_and_torch(lines, run, tmp_path, installer):
    (tmp_path / "requirements.txt").write_text(lines["requirements.txt"])
    if installer == "uv sync":
        (tmp_path / "pyproject.toml").write_text(
            lines["pyproject.toml"].replace("[project]\n", PROJECT)
        )
    run(lines.get(installer) or installer.replace("-r", "install -r requirements.txt"))
    assert run.installed() == RIGHT


def test_a_changed_file_is_refused_by_its_hash(lines, run, github):
    github.release("v1").assets[0].data += b"\0"
    assert "DO NOT MATCH THE HASHES" in run(lines["pip"], fails=True)


@contextlib.contextmanager
def nginx(root, folder):
    port = free_port()
    (folder / "nginx.conf").write_text(NGINX.format(getpass.getuser(), port, root))
    (folder / "var/tmp/nginx").mkdir(parents=True)
    program = conda.install("nginx", "nginx") / "nginx"
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            with socket.socket() as probe:
                wait_until(lambda: not probe.connect_ex(("127.0.0.1", port)), "nginx")
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


@pytest.fixture(params=["folder", "bucket"])
def recipes(request, fawheel, wheels, torch_index, tmp_path):
    """The manual's shell lines for that host, and a function for its requests."""
    store = request.getfixturevalue(request.param)
    fawheel("upload", *store.options, "--no-verify", *wheels, env=store.env, code=0)
    with contextlib.ExitStack() as stack:
        if request.param == "folder":
            text, written = (DOCS / "finding.md").read_text(), "https://wheels.example.org"
            url = stack.enter_context(nginx(store.folder, tmp_path))
            requests = (tmp_path / "access.log").read_text
        else:
            text, written = (DOCS / "stores.md").read_text(), "https://acme.s3.amazonaws.com/wheels"
            url = store.url.replace(store.server.url, store.proxy.url)
            store.proxy.requests.clear()

            def requests():
                return "".join(f"{path} " for _, path in store.proxy.requests)

        text = text.replace(written, url).replace("https://download.pytorch.org/whl", torch_index)
        shell = re.search(r'```sh\n(pip install "torch.*?)```', text, re.S)[1]
        toml = re.search(r"```toml\n.*?(\[project\].*?)```", text, re.S)[1]
        (tmp_path / "pyproject.toml").write_text(toml.replace("[project]\n", PROJECT))
        yield shell, requests


def test_pip_follows_the_manual(recipes, run):
    run(recipes[0])
    assert run.installed() == RIGHT


def test_uv_locks_without_a_download_and_by_the_time_and_syncs(recipes, run, tmp_path):
    if "flat" not in (tmp_path / "pyproject.toml").read_text():  # There uv minds no time.
        assert "flash-attn" in run("uv lock --exclude-newer 2021-01-01", fails=True)
    run("uv lock --exclude-newer 2999-01-01")
    assert ".whl.metadata " in recipes[1]() and ".whl " not in recipes[1]()
    assert f'{LABEL}-py3-none-any.whl", hash = "sha256:' in (tmp_path / "uv.lock").read_text()
    run("uv sync")
    assert run.installed() == RIGHT
