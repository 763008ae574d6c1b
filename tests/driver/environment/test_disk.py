"""Learning what wheels take, and finding room for them."""

import io
import os
import random
import shutil
import zipfile
from contextlib import closing
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest
from driver.cache.layout import DOWNLOADS, KERNELS, PACKAGES, Cache
from driver.environment import disk, packages
from driver.environment.wheel_sizes import BLOCK, WholeFile, measure
from driver.system.errors import JobError
from driver.system.files import GIB
from support.serving import Serving

MIB = 1 << 20
USUAL = disk.Usual(growth=6, total=16 * GIB)


def wheel_of(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
        for name, data in {**members, "t-1.dist-info/RECORD": b"record"}.items():
            wheel.writestr(name, data)
    return content.getvalue()


class Handler(BaseHTTPRequestHandler):
    """Sends parts of the server's wheel, except under /whole."""

    def do_GET(self):
        content = self.server.wheel
        first, last = self.headers["Range"].removeprefix("bytes=").split("-")
        part = content[int(first) : int(last) + 1] if first else content[-int(last) :]
        whole = self.path == "/whole"
        self.send_response(200 if whole else 206)
        if not whole:
            self.server.sent += len(part)
            self.send_header("Content-Range", f"bytes {first}-{last}/{len(content)}")
        self.send_header("Content-Length", str(len(content if whole else part)))
        self.end_headers()
        self.wfile.write(content if whole else part)


@pytest.fixture
def server():
    with Serving(("127.0.0.1", 0), Handler) as server:
        server.sent, server.url = 0, f"http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None  # A client hangs up on a whole file.
        yield server


@pytest.mark.parametrize("headers", [1, 5000])
def test_a_remote_wheel_is_measured_without_its_content(server, headers):
    members = {f"torch/include/{number:040}.h": b"x" for number in range(headers)}
    server.wheel = wheel_of({"a.so": os.urandom(2 * MIB), "b.so": bytes(8 * MIB), **members})
    assert measure(server.url).size == 10 * MIB + (headers + 1) * BLOCK
    assert server.sent < MIB
    assert measure(f"{server.url}/whole") == WholeFile(len(server.wheel))


def test_a_damaged_wheel_is_measured_or_not_but_raises_nothing(tmp_path):
    generator, sound = random.Random(9), wheel_of({"a": b"a"})
    outcomes = set()
    for _ in range(1500):
        content = bytearray(
            sound[: generator.choice([None, None, generator.randrange(len(sound))])]
        )
        for _ in range(3 if content else 0):
            content[generator.randrange(len(content))] = generator.randrange(256)
        (tmp_path / "t.whl").write_bytes(content)
        outcomes.add(bool(measure((tmp_path / "t.whl").as_uri())))
    assert outcomes == {True, False}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """On a disk that has 10 MiB beside the build's share."""

    def usage(_):
        files = {path.stat().st_ino: path.stat().st_size for path in tmp_path.rglob("*.so")}
        return SimpleNamespace(free=disk.FOR_THE_BUILD + 10 * MIB - sum(files.values()))

    def run_uv(cache, arguments):
        assert arguments == ["cache", "clean"]
        shutil.rmtree(cache.root / DOWNLOADS)

    monkeypatch.setattr(shutil, "disk_usage", usage)
    monkeypatch.setattr(packages, "run_uv", run_uv)
    with closing(Cache(tmp_path)) as cache:
        cache.use(DOWNLOADS, "uv")
        yield cache


def take_room(cache, *locations):
    with disk.room_for(cache, "torch", locations, USUAL):
        pass


def test_what_cannot_fit_is_refused_by_the_best_figure_at_hand(cache, server, closed_url):
    server.wheel = wheel_of({"a.so": os.urandom(2 * MIB)})
    take_room(cache, server.url)
    with pytest.raises(JobError, match="too little disk: torch"):
        take_room(cache, f"{server.url}/whole")
    for locations in ([server.url, closed_url], []):
        with pytest.raises(JobError, match=r"needs about 17\.0 GiB"):
            take_room(cache, *locations)


def test_a_wheel_that_uv_has_takes_no_room(cache, server):
    server.wheel = wheel_of({"a.so": bytes(11 * MIB)})
    record = cache.root / DOWNLOADS / "uv/archive-v0/id/t-1.dist-info/RECORD"
    record.parent.mkdir(parents=True)
    record.write_bytes(b"record")
    take_room(cache, server.url)
    record.write_bytes(b"of another Python")
    with pytest.raises(JobError, match="too little disk"):
        take_room(cache, server.url)


def test_unused_packages_make_room_if_that_helps_and_kernels_stay(cache, server):
    with closing(Cache(cache.root.parent)) as other:
        items = [other.use(PACKAGES, name) for name in ("in-use", "oldest", "newest")]
        items.append(other.use(KERNELS, "group"))
    for age, item in enumerate(items):
        (item / "a.so").write_bytes(bytes(2 * MIB))
        os.link(item / "a.so", cache.root / DOWNLOADS / "uv" / f"{age}.so")
        os.utime(cache.guard(item, shared=True).path, (age, age))
    with cache.guard(items[0], shared=True):
        server.wheel = wheel_of({"a.so": bytes(9 * MIB)})
        with pytest.raises(JobError, match="too little disk"):
            take_room(cache, server.url)
        assert all(item.exists() for item in items)

        server.wheel = wheel_of({"a.so": bytes(3 * MIB)})
        take_room(cache, server.url)
    assert [item.name for item in items if not item.exists()] == ["oldest"]


def test_too_little_disk_is_found_beforehand(tmp_path):
    with pytest.raises(JobError, match="too little disk: torch needs about"):
        disk.require_space(tmp_path, 1 << 60, "torch")
