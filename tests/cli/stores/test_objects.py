"""A folder and a bucket: their pages, and what people do to them by hand."""

import hashlib
import json
import subprocess
import zipfile

import pytest
from support import listings
from support.stores import LISTING, fetch
from support.wheels import contents, make_cell, make_wheel

VERSION = "1.0+cu130torch2.11"
PAGE = "whl/cu130torch2.11/demo/index.html"
WHICH = ("--python=3.12", "--torch=2.9.1", "--rocm=7.2", "--platform=linux_x86_64")


def test_a_link_has_all_that_a_resolver_asks(run, objects, tmp_path):
    plain, _ = make_cell(tmp_path, VERSION, python=">=3.9,<4")
    run(objects, "upload", tmp_path)
    link = objects.links()[plain.name]
    metadata = zipfile.ZipFile(plain).read(f"demo-{VERSION}.dist-info/METADATA")
    assert fetch(link["href"].partition("#")[0] + ".metadata") == metadata
    assert link["data-core-metadata"] == f"sha256={hashlib.sha256(metadata).hexdigest()}"
    assert link["data-requires-python"] == ">=3.9,<4" and link["data-upload-time"].endswith("Z")
    assert json.loads(objects.beside(plain.name, ".json"))["id"] == plain.name
    pages = b"".join(objects.read(key) for key in objects.all_keys() if key.endswith(".html"))
    assert b"a+b c" not in pages and b"127.0.0.1" not in pages


def test_sha256sum_checks_a_folder(run, folder, tmp_path):
    run(folder, "upload", *make_cell(tmp_path, VERSION))
    lines = subprocess.check_output(["sha256sum", "--check", "SHA256SUMS"], cwd=folder.folder)
    assert lines.count(b": OK") == 2


def test_only_the_pages_that_change_are_written(run, folder, tmp_path):
    def inodes():
        return {key: (folder.folder / key).stat().st_ino for key in folder.all_keys()}

    run(folder, "upload", make_wheel(tmp_path), *make_cell(tmp_path, VERSION))
    before = inodes()
    run(folder, "upload", tmp_path)
    assert inodes() == before
    run(folder, "upload", *make_cell(tmp_path / "more", "0.9+cu130torch2.11"))
    written = {key for key, inode in before.items() if inodes()[key] != inode}
    assert written == {"index.html", "SHA256SUMS", LISTING, PAGE}


def test_replaced_files_go_and_old_bytes_get_a_new_path(run, objects, tmp_path):
    paths = set()
    for seed in (0, 1, 0):
        cell = make_cell(tmp_path, VERSION, seed)
        run(objects, "upload", "--clobber", *cell)
        paths.add(objects.key_of(cell[0].name))
        assert objects.wheels() == contents(*cell) and not objects.leftovers()
    assert len(paths) == 3


def test_a_wheel_that_is_deleted_by_hand_leaves_the_pages(run, objects, tmp_path):
    wheel, (other,) = make_wheel(tmp_path), make_cell(tmp_path, VERSION, twin=None)
    run(objects, "upload", tmp_path)
    objects.write("whl/mine/index.html", b"mine")
    objects.remove(objects.key_of(wheel.name))
    run(objects, "which", *WHICH, code=1)
    run(objects, "pages")
    assert objects.wheels() == contents(other) and not objects.leftovers()
    assert objects.read("whl/mine/index.html") == b"mine"
    assert not [key for key in objects.all_keys() if "triton" in key]


def test_a_damaged_wheel_and_a_lost_page_are_mended(run, objects, tmp_path):
    (wheel,) = make_cell(tmp_path, VERSION, twin=None)
    run(objects, "upload", wheel)
    objects.change(wheel.name, wheel.read_bytes()[:100])
    objects.remove(PAGE)
    run(objects, "verify", code=1)
    run(objects, "upload", wheel)
    assert objects.wheels() == contents(wheel)
    objects.change(wheel.name, wheel.read_bytes()[::-1])
    run(objects, "upload", "--clobber", wheel)
    assert objects.wheels() == contents(wheel)


@pytest.mark.parametrize("name", ["index.html", "SHA256SUMS"])
def test_a_place_with_other_peoples_files_is_refused(run, objects, tmp_path, name):
    objects.write(name, b"mine")
    assert "is not a store" in run(objects, "upload", make_wheel(tmp_path), code=2).stderr
    assert objects.all_keys() == [name]


def test_a_page_that_someone_has_put_in_its_place_stays(run, folder, tmp_path):
    run(folder, "upload", make_wheel(tmp_path))
    folder.write("index.html", b"mine")
    assert "move it away" in run(folder, "upload", *make_cell(tmp_path, VERSION), code=1).stderr
    assert folder.read("index.html") == b"mine"


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda text: text.splitlines(True)[0], "damaged at line 1"),
        (lambda text: text.replace(b'"files/', b'"files/../../'), "damaged at line 2"),
        (lambda text: text.replace(b'"format":1', b'"format":2'), "upgrade fawheel"),
    ],
)
def test_a_listing_that_cannot_be_read_is_never_overwritten(run, folder, tmp_path, edit, words):
    run(folder, "upload", make_wheel(tmp_path))
    folder.write(LISTING, text := edit(folder.read(LISTING)))
    assert words in run(folder, "upload", *make_cell(tmp_path, VERSION), code=1).stderr
    assert folder.read(LISTING) == text


def test_the_settings_of_the_pages_last(run, folder, tmp_path):
    (tmp_path / "f.json").write_text('{"defaults": {"torch_index": "https://me:hush@t.test/whl"}}')
    settings = ("--title=Ours <b>", "--base-url=https://w.test/a", "--facts", tmp_path / "f.json")
    run(folder, "pages", *settings)
    run(folder, "upload", *make_cell(tmp_path, VERSION))
    page = folder.read("whl/cu130torch2.11/index.html")
    assert b"https://w.test/a/whl/cu130torch2.11/" in page and b"https://t.test/whl/cu130" in page
    assert b"Ours &#60;b" in folder.read("index.html")
    assert not any(b"hush" in folder.read(key) for key in folder.all_keys())


def test_the_newest_commit_is_the_one_uploaded_last(run, folder, tmp_path):
    for commit in ("bbbbbbb", "ccccccc", "aaaaaaa"):
        run(folder, "upload", make_wheel(tmp_path, f"2.8.4+rocm72torch2.9tritongit{commit}"))
    assert "aaaaaaa" in run(folder, "which", *WHICH).stdout
    page = folder.read("whl/rocm72torch2.9triton/flash-attn/index.html")
    assert b"aaaaaaa" in page and b"ccccccc" not in page


def test_a_web_address_is_read_and_never_written(fawheel, run, folder, tmp_path):
    wheel = make_wheel(tmp_path)
    run(folder, "upload", wheel)
    with listings.serve(folder.folder) as server:
        address = server.url.replace("//", "//me:hush@") + "/index.html?python=3.12"
        result = fawheel("which", "--store", address, *WHICH, code=0)
        assert fetch(result.stdout) == wheel.read_bytes() and "hush" not in result.stdout
        assert "only be read" in fawheel("upload", "--store", address, wheel, code=4).stderr
        assert (
            "no store at" in fawheel("which", "--store", f"{server.url}/a", *WHICH, code=4).stderr
        )


@pytest.mark.parametrize(
    "words",
    [
        ("--store=a", "--repo=a/b"),
        ("--store=a", "--draft"),
        ("--store=gs://a",),
        ("--store=s3://",),
        ("--store=s3://key:hush@a/b",),
        ("--store=s3://a/../b",),
    ],
)
def test_wrong_usage_makes_nothing(fawheel, tmp_path, words):
    result = fawheel("upload", *words, make_wheel(tmp_path), code=2)
    assert "hint" in result.stderr and "hush" not in result.stderr and not [*fawheel.cwd.iterdir()]


def test_a_tag_alone_takes_the_repository_of_the_workflow_and_a_store_never(
    fawheel, github, folder, tmp_path
):
    env, wheel = {**github.env, "GITHUB_REPOSITORY": github.repository}, make_wheel(tmp_path)
    assert "no effect" in fawheel("upload", *folder.options, "--tag=v1", wheel, env=env).stderr
    assert folder.wheels() and not github.requests
    fawheel("upload", "--tag=v1", wheel, env=env, code=0)
    assert github.files("v1") == contents(wheel)


def test_a_mistyped_address_makes_no_store(fawheel, tmp_path):
    cell = make_cell(tmp_path, "1.0+cu130torch2.11")
    for address in ("s3:/acme/wheels", "s3:acme", "https:/example.test"):
        assert "not the address" in fawheel("upload", "--store", address, *cell, code=2).stderr
    assert "there is no store" in fawheel("pages", "--store=typo", code=4).stderr
    assert not list(fawheel.cwd.iterdir())
    fawheel("upload", "--store=./a:b", *cell, code=0)
