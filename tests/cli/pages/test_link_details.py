"""What the links to a repository's wheels say, where its listing does not."""

import hashlib
import html

import pytest
from support import listings
from support.stores import links
from support.wheels import make_cell, make_wheel

VERSION = "1.0+cu130torch2.11"


@pytest.fixture
def index(fawheel, github):
    def run(*arguments):
        github.requests.clear()
        fawheel(
            "pages", "--repo", github.repository, "--out=site", *arguments, env=github.env, code=0
        )
        pages = fawheel.cwd.glob("site/whl/*/*/index.html")
        return {name: link for page in pages for name, link in links(page.read_bytes()).items()}

    return run


def upload(fawheel, github, *arguments):
    fawheel("upload", "--repo", github.repository, "--tag=v1", *arguments, env=github.env, code=0)


def has_hash(link, wheel):
    return link["href"].endswith(f"#sha256={hashlib.sha256(wheel.read_bytes()).hexdigest()}")


def test_a_hash_comes_from_the_checksums_or_from_one_download(fawheel, github, index, tmp_path):
    github.gives_digests = False
    ours, by_hand = make_cell(tmp_path, VERSION)[0], make_wheel(tmp_path)
    upload(fawheel, github, ours)
    github.release("v1").add_asset(by_hand.name, by_hand.read_bytes(), has_digest=False)
    found = index("--no-download")
    assert has_hash(found[ours.name], ours) and "#" not in found[by_hand.name]["href"]
    requests = len(github.requests)
    assert has_hash(index()[by_hand.name], by_hand) and len(github.requests) > requests
    assert has_hash(index()[by_hand.name], by_hand) and len(github.requests) == requests


def test_pythons_times_and_metadata(fawheel, github, index, tmp_path):
    plain, twin = make_cell(tmp_path, VERSION, python=">=3.10")
    record = plain.with_name(f"{plain.name}.json")
    upload(fawheel, github, plain, twin, make_wheel(tmp_path))
    record.unlink()
    upload(fawheel, github, plain, twin)
    assert (
        plain.name.encode() + b'","seconds'
        in github.files("v1", ledger=True)["fawheel-records.json"]
    )
    found = index()
    assert [found[one.name]["data-requires-python"] for one in (plain, twin)] == [">=3.10"] * 2
    assert all(
        "data-upload-time" in one and "data-core-metadata" not in one for one in found.values()
    )

    plain, twin = make_cell(tmp_path, VERSION, seed=1, python=">=3.11")
    record.unlink()
    upload(fawheel, github, "--clobber", "--sidecars", plain, twin)
    link, metadata = index()[twin.name], github.files("v1")[f"{twin.name}.metadata"]
    assert link["data-core-metadata"] == f"sha256={hashlib.sha256(metadata).hexdigest()}"
    assert link["data-requires-python"] == ">=3.11"

    upload(fawheel, github, "--clobber", *make_cell(tmp_path, VERSION, seed=2))
    assert "data-core-metadata" not in index()[twin.name]
    assert all(name.endswith(".whl") for name in github.files("v1"))


@pytest.mark.parametrize(
    ("label", "lines"),
    [
        ("cu128torch2.9", '"torch==2.9.*" --index-url "https://download.pytorch.org/whl/cu128"'),
        ("cu131torch2.9", '"torch==2.9.*" --index-url "https://download.pytorch.org/whl/cu130"'),
        ("rocm64torch2.9", '--index-url "https://download.pytorch.org/whl/rocm6.4"'),
        ("rocm72torch2.9", '--find-links "https://repo.radeon.com/rocm/manylinux/rocm-rel-7.2/"'),
        (
            "cu130torch2.12.dev20260101",
            '2.12.0.dev20260101" --index-url "https://download.pytorch.org/whl/nightly/cu130"',
        ),
        ("cu128torch2.10rc1", "# pip, with its torch installed"),
    ],
)
def test_the_recipes_name_the_right_torch(pages, label, lines):
    site = pages([listings.release("v1", [listings.name(label=label)])])
    assert lines in html.unescape(site[f"whl/{label}/index.html"])
