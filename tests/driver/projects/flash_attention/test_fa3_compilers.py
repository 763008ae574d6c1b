"""The compilers that FlashAttention-3's setup.py downloads."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import pytest
from driver.cache.layout import Cache
from driver.projects.flash_attention import fa3_compilers
from driver.system.errors import JobError
from support.serving import Serving

# Like the real one, it trusts a file that exists, and makes it before it has the content.
SETUP = """import os, urllib.request
path = os.path.join(os.environ["FLASH_ATTENTION_HOME"], "nvcc")
if not os.path.exists(path):
    with open(path, "wb") as file:
        file.write(urllib.request.urlopen(urllib.request.Request({!r}), timeout=300).read())
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(200)
        self.send_header("Content-Length", "4")
        self.end_headers()
        self.wfile.write(b"nv" if self.server.cuts else b"nvcc")


@pytest.fixture
def server():
    with Serving(("127.0.0.1", 0), Handler) as server:
        server.requests, server.cuts = 0, False
        yield server


def write_setup(folder, server, name):
    (folder / "setup.py").write_text(SETUP.format(f"http://127.0.0.1:{server.server_port}/{name}"))


def provide(folder):
    job, env = SimpleNamespace(directory=".", toolkit="12.6", env={}), {}
    with closing(Cache(folder / "cache")) as cache:
        workspace = SimpleNamespace(source=folder)
        fa3_compilers.provide(
            job, cache, workspace, SimpleNamespace(executable=sys.executable), env
        )
    return Path(env["FLASH_ATTENTION_HOME"], "nvcc").read_bytes()


def test_jobs_share_one_download_and_never_a_cut_one(tmp_path, server, capsys):
    write_setup(tmp_path, server, "new.tar.xz")
    server.cuts = True
    with pytest.raises(JobError, match="cannot download its compilers"):
        provide(tmp_path)
    server.cuts = False
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(provide, [tmp_path] * 4)) == [b"nvcc"] * 4
    assert server.requests == 2
    assert "has no checksum for: new.tar.xz (SHA-256 " in capsys.readouterr().err


def test_a_known_archive_with_other_bytes_is_refused(tmp_path, server):
    write_setup(tmp_path, server, "cuda_nvcc-linux-x86_64-12.6.85-archive.tar.xz")
    with pytest.raises(JobError) as raised:
        provide(tmp_path)
    assert "and not NVIDIA's 840deff2" in "".join(raised.value.excerpt)
    assert not list((tmp_path / "cache").rglob("nvcc"))
