"""Sources from archives on disk and on a package index."""

import hashlib
import io
import random
import tarfile
import zipfile

import pytest
from support.git_server import LoopbackServer, QuietHandler, Repository

WANTED = ("version=2.8.3", "with=csrc/cutlass", "without=csrc/ck")
KEPT = {
    "csrc/cutlass/größe.h": "cutlass",
    "flash_attn/__init__.py": '__version__ = "2.8.3"\r\n',
    "setup.py": "setup",
}
FILES = {**KEPT, "csrc/ck/ck.h": "ck"}


def member(name, kind=tarfile.REGTYPE, target=""):
    made = tarfile.TarInfo(name)
    made.type, made.linkname = kind, target
    return made


def pack(files, kind="gz", top="flash_attn-2.8.3/", extra=()):
    packed = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(packed, "w") as archive:
            for name, text in files.items():
                archive.writestr(top + name, text)
        return packed.getvalue()
    with tarfile.open(fileobj=packed, mode=f"w:{kind}") as archive:
        for name, text in files.items():
            header = member(top + name)
            header.size = len(text)
            archive.addfile(header, io.BytesIO(text.encode()))
        for header in extra:
            archive.addfile(header)
    return packed.getvalue()


@pytest.fixture
def save(tmp_path):
    def write(content):
        (tmp_path / "archive").write_bytes(content)
        return tmp_path / "archive"

    return write


def test_every_form_of_one_tree_gives_the_same_bytes(sources, save, tmp_path):
    repository = Repository(tmp_path / "main.git")
    repository.commit(FILES, tag="v2.8.3")
    expected = sources.get(repository.path, *WANTED)
    assert expected["files"] == KEPT
    chance = random.Random(1)
    cluttered = [*FILES.items(), (".git/HEAD", ""), ("._setup.py", ""), ("csrc/.DS_Store", "")]
    for kind in ("", "gz", "bz2", "xz", "zip"):
        chance.shuffle(cluttered)
        for top in ("", "./", "./top/"):
            content = pack(dict(cluttered), kind, top)
            source = sources.get(save(content), *WANTED)
            assert source["bytes"] == expected["bytes"]
            assert source["identity"] == f"sha256:{hashlib.sha256(content).hexdigest()}"


def test_links_within_the_tree_are_kept(sources, save):
    links = [
        member("csrc/link", tarfile.SYMTYPE, "../setup.py"),
        member("copy", tarfile.LNKTYPE, "./setup.py"),
    ]
    source = sources.get(save(pack(FILES, top="", extra=links)))
    assert source["members"]["csrc/link"].linkname == "../setup.py"
    assert source["files"]["copy"] == "setup"


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (member("../x"), "'../x' leads out"),
        (member("/x"), "'/x' leads out"),
        (member("setup.py"), "'setup.py' twice"),
        (member("setup.py/x"), "lies in 'setup.py', which is not a folder"),
        (member("x", tarfile.SYMTYPE, "/x"), "may lead out"),
        (member("a/x", tarfile.SYMTYPE, "../../x"), "may lead out"),
        (member("a/x", tarfile.SYMTYPE, "link/../x"), "may lead out"),
        (member("x", tarfile.LNKTYPE, "../x"), "does not hold"),
        (member("x", tarfile.FIFOTYPE), "not a file, a folder or a link"),
        (member("x" * 4096), "longer than the limit of 4095"),
    ],
)
def test_unsafe_members_are_refused(sources, save, extra, cause):
    path = save(pack({**FILES, "setup.py.in": ""}, top="", extra=[extra]))
    refusal = sources.refusal(path)
    assert refusal.startswith(f"reading {path}: ")
    assert cause in refusal


def test_the_size_limit_is_met_before_any_content_is_read(sources, save):
    huge = member("huge")
    huge.size = 5 << 30
    assert "larger than the limit of 4" in sources.refusal(save(huge.tobuf()))


@pytest.mark.parametrize(
    "content",
    [
        b"<html>Not found</html>",
        b"",
        pack(FILES)[:-40],
        pack(FILES, "")[:2048],
        pack(FILES, "zip")[:-10],
        pack(FILES, "zip").replace(b"__version__", b"__VERSION__"),
    ],
    ids=["html", "empty", "cut-gzip", "cut-tar", "cut-zip", "wrong-crc"],
)
def test_damaged_archives_are_refused(sources, save, content):
    assert "not a whole, readable archive" in sources.refusal(save(content))


@pytest.mark.parametrize("files", [FILES, {"PKG-INFO": "Name: flash_attn\nVersion: 2.8.3\n"}])
def test_another_version_is_refused_even_when_cached(sources, save, files):
    path = save(pack(files))
    sources.get(path, "version=2.8.3")
    assert "holds version 2.8.3, but 2.8.2 was asked for" in sources.refusal(path, "version=2.8.2")


def test_an_archive_without_its_submodule_is_refused(sources, save):
    folder = member("top/csrc/cutlass", tarfile.DIRTYPE)
    sources.get(save(pack(FILES, top="top/", extra=[folder])), *WANTED)
    path = save(pack({"setup.py": ""}, top="top/", extra=[folder]))
    assert "csrc/cutlass is an empty folder" in sources.refusal(path, *WANTED)


class Pages(QuietHandler):
    def do_GET(self):
        if self.admit():
            body = self.server.pages.get(self.path, b"")
            self.begin(200 if body else 404, len(body))
            self.wfile.write(body)


SDIST = pack(FILES)
SDIST_PATH = "/files/flash_attn-2.8.3.tar.gz"
SDIST_HASH = hashlib.sha256(SDIST).hexdigest()


def listing(base="../.."):
    links = [
        f"{base}/files/flash_attn-2.7.4.post1.tar.gz",
        f"{base}/files/flash_attn-2.8.3-py3-none-any.whl",
        f"{base}{SDIST_PATH}#sha256={SDIST_HASH}",
    ]
    return "".join(f'<a href="{link}">file</a>' for link in links).encode()


@pytest.fixture
def index(sources):
    with LoopbackServer(Pages) as server:
        server.pages = {"/simple/flash-attn/": listing(), SDIST_PATH: SDIST}
        sources.probe.env["PIP_INDEX_URL"] = f"{server.url}/simple"
        yield server


def test_an_sdist_is_downloaded_once(sources, index):
    source = sources.get("pypi", *WANTED)
    assert source["files"] == KEPT
    assert (source["identity"], source["location"]) == (f"sha256:{SDIST_HASH}", "pypi")
    assert sources.get("pypi", "version=2.8.3")["files"] == FILES
    assert [path for path, _ in index.requests] == ["/simple/flash-attn/", SDIST_PATH]


@pytest.mark.parametrize(("variable", "name"), [("UV_DEFAULT_INDEX", "own="), ("UV_INDEX_URL", "")])
def test_uvs_variables_and_a_redirected_page(sources, index, variable, name):
    index.redirects["/a/b/c/flash-attn/"] = "/simple/flash-attn/"
    env = {"PIP_INDEX_URL": None, variable: f"{name}{index.url}/a/b/c/"}
    assert sources.get("pypi", *WANTED, env=env)["files"] == KEPT


def test_a_wrong_hash_is_refused_and_not_cached(sources, index):
    index.pages[SDIST_PATH] = pack(KEPT)
    assert f"but the index lists {SDIST_HASH}" in sources.refusal("pypi", *WANTED)
    index.pages[SDIST_PATH] = SDIST
    assert sources.get("pypi", *WANTED)["identity"] == f"sha256:{SDIST_HASH}"


def test_what_the_index_lacks(sources, index, closed_url):
    assert sources.refusal("pypi", "version=2.7.4").endswith("there are 2.7.4.post1, 2.8.3")
    assert "not the commit abcdef0" in sources.refusal("pypi", ref="abcdef0")
    assert "status 404" in sources.refusal("pypi", *WANTED, env={"PIP_INDEX_URL": index.url})
    assert "PIP_INDEX_URL" in sources.refusal("pypi", *WANTED, env={"PIP_INDEX_URL": closed_url})
    index.redirects["/simple/flash-attn/"] = "/simple/flash-attn/"
    assert "more than 10 redirects" in sources.refusal("pypi", *WANTED)


def test_the_indexs_login_goes_only_to_the_index(sources, index):
    index.login = "me:s3cret@"
    env = {"PIP_INDEX_URL": index.url.replace("://", "://me:s3cret%40@") + "/simple"}
    assert "s3cret" not in sources.refusal("pypi", "version=9", env=env)
    sources.get("pypi", *WANTED, env=env)
    assert not sources.stores("s3cret")
    sources.prune(0)
    with LoopbackServer(Pages) as files:
        files.pages = {SDIST_PATH: SDIST}
        index.pages["/simple/flash-attn/"] = listing(files.url)
        sources.get("pypi", *WANTED, env=env)
    assert files.requests == [(SDIST_PATH, None)]
