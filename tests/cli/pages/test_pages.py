"""The files that `pages` writes."""

import copy
import html
import json
import random
import re

import pytest
from markdown_it import MarkdownIt
from support import listings, reference
from support.listings import EVERY_KIND, FA3, MANYLINUX, TRITON, name, release, url

START, END = "<!-- fawheel:start -->", "<!-- fawheel:end -->"


def links(page):
    return [html.unescape(link).partition("#")[0] for link in re.findall('href="([^"]*)"', page)]


def test_every_kind_is_in_the_tables_and_versions_sort_as_versions(pages):
    site = pages(EVERY_KIND)
    history = site["release_history.md"]
    assert re.findall(r"^## \[(.*?)\]", history, re.M) == ["v0.10", "v0.9"]
    assert re.findall("^### (.*)", history, re.M)[:4] == [
        "Linux x86_64",
        "Linux arm64",
        "Windows x86_64",
        "Any",
    ]
    assert re.findall(r"^\| flash.*", history, re.M)[:6] == [
        "| flash-attn 2.8.3 | 2.9 | CUDA 12.8 | 3.9, 3.12, 3.14t |",
        "| flash-attn 2.8.3 | 2.9 | ROCm 7.2 | 3.12 |",
        "| flash-attn 2.8.3 | 2.10 | CUDA 12.8 | 3.12 |",
        "| flash-attn 2.8.3 | 2.10 | CUDA 13.0, sm90.hdim128 | 3.12 |",
        "| flash-attn 2.8.3 | 2.12.dev20260101 | CUDA 13.0 | 3.12 |",
        "| flash-attn-3 3.0.0 (0123abc) | 2.9 | CUDA 12.8 | 3.9+ (abi3) |",
    ]
    for path in ("packages.md", "notes/v0.10.md"):
        assert all(one["browser_download_url"] in site[path] for one in EVERY_KIND[1]["assets"])
    for path, text in site.items():
        assert "notes.txt" not in text and "cp313" not in text
        if "triton-py3" in text or "Triton |" in text:
            assert "FLASH_ATTENTION_TRITON_AMD_ENABLE=TRUE" in text, path


def test_an_index_has_the_newest_copy_of_each_wheel_with_its_hash(pages):
    site = pages(EVERY_KIND)
    page = site["whl/cu128torch2.9/flash-attn/index.html"]
    assert [link for link in links(page) if "/v0.9/" in link] == [url("v0.9", name("2.7.4.post1"))]
    assert EVERY_KIND[1]["assets"][0]["digest"].replace(":", "=") in page
    assert len(links(page)) == 7
    newest = url("v0.10", FA3.format("0123abc"))
    assert links(site["whl/cu128torch2.9/flash-attn-3/index.html"]) == [newest]
    assert "whl/cu128torch2.9gitfffffff/flash-attn-3/index.html" in site


def test_what_pip_would_discard_is_left_out(pages, fawheel):
    listing = [release("v1", [name(python=one) for one in ("39", "310", "311", "312", "313")])]
    dotted, cut, bad, renamed, good = listing[0]["assets"]
    dotted["name"] = dotted["name"].replace("+", ".")
    cut["state"] = "starter"
    renamed["browser_download_url"] += ".1"
    good["digest"] = None
    verdicts = {"wheels": [{"path": bad["browser_download_url"], "ok": False}]}
    site = pages(listing, "--verdicts", listings.save(verdicts, fawheel.cwd / "verdicts.json"))
    page = site["whl/cu128torch2.9/flash-attn/index.html"]
    assert links(page) == [good["browser_download_url"]] and "sha256" not in page


def test_the_same_listing_in_any_order_gives_the_same_bytes(pages):
    first, chance = pages(EVERY_KIND), random.Random(1)
    for _ in range(3):
        shuffled = copy.deepcopy(EVERY_KIND)
        for items in (shuffled, *(one["assets"] for one in shuffled)):
            chance.shuffle(items)
        assert pages(shuffled) == first


def test_only_pages_that_are_no_longer_made_are_removed(pages, fawheel):
    pages(EVERY_KIND)
    for own in ("CNAME", "whl/own.html", "../outside"):
        (fawheel.cwd / "site" / own).write_text("mine")
    with (fawheel.cwd / "site/.fawheel-pages").open("a") as manifest:
        manifest.write("CNAME\nwhl/../../outside\n")
    site = pages(EVERY_KIND[:1])
    assert "notes/v0.10.md" not in site and not (fawheel.cwd / "site/whl/rocm72torch2.9").exists()
    assert site["CNAME"] == site["whl/own.html"] == (fawheel.cwd / "outside").read_text()


def test_coverage_names_the_missing_cells(pages, fawheel):
    cells = {"flash-attn-version": "2.8.3", "torch-version": "2.9.1", "cuda-version": "12.8"}
    matrix = {"linux": {**cells, "python-version": ["3.11", "3.12", "3.13"]}}
    listing = [release("v1", [name(python="311"), name(platform=MANYLINUX)])]
    readme = fawheel.cwd / "README.md"
    readme.write_bytes(f"caf\xe9 `{START}`\r\n{START}\r\nold\r\n{END}\r\nafter".encode("latin-1"))
    matrix_file = listings.save(matrix, fawheel.cwd / "matrix.json")
    site = pages(listing, "--matrix", matrix_file, "--readme", readme)
    assert "| Linux x86_64 | 2 | 1 | 66% |" in site["coverage.md"]
    assert re.findall("- `(.*)`", site["coverage.md"]) == [name(python="313")]
    page = site["whl/cu128torch2.9/flash-attn/index.html"]
    assert len(links(page)) == 2 and f"Not built yet: {name(python='313')}" in page
    text = readme.read_bytes().decode("latin-1")
    assert text.startswith(f"caf\xe9 `{START}`\r\n{START}\r\n| Platform")
    assert text.endswith(f"| Total | 2 | 1 | 66% |\r\n{END}\r\nafter")


@pytest.mark.parametrize("text", [b"plain", START.encode(), f"{START}\n{END}".encode("utf-16")])
def test_a_readme_with_no_place_for_the_table_is_left_alone(fawheel, text):
    (fawheel.cwd / "README.md").write_bytes(text)
    assets = listings.save(EVERY_KIND, fawheel.cwd / "assets.json")
    assert END in fawheel("pages", "--assets", assets, "--readme", "README.md", code=2).stderr
    assert (fawheel.cwd / "README.md").read_bytes() == text


@pytest.mark.parametrize(
    "text",
    ["</script><img src=x>", "[a](http://b.example) *c* _d_ `e` | ~~f~~", "../../up", "x" * 300],
)
def test_tags_and_titles_stay_text(pages, fawheel, text):
    listing = [release(text, [name(), name(python="311")], name=f"{text}\n# more")]
    listing[0]["assets"][1]["browser_download_url"] = "javascript:alert(1)"
    site = pages(listing, "--title", text)
    assert sorted(path.name for path in fawheel.cwd.iterdir()) == ["assets.json", "site"]
    for path, page in site.items():
        rendered = MarkdownIt("js-default", {"html": True}).render(page) if ".md" in path else page
        assert "<img" not in rendered and "javascript:" not in rendered
        if path in ("packages.md", "release_history.md"):
            assert text in html.unescape(rendered) and rendered.count("<h1") == 1
            assert all(link.startswith(listings.HOME) for link in links(rendered))


@pytest.mark.parametrize(
    "form",
    [
        lambda listing: json.dumps(listing, indent=1).replace("\n", "\r\n").encode("utf-8-sig"),
        lambda listing: json.dumps(listing).encode("utf-16"),
        lambda listing: "\n".join(json.dumps([one]) for one in listing).encode(),
        lambda listing: json.dumps([listing[:1], listing[1:]]).encode(),
    ],
)
def test_a_listing_as_people_save_it(pages, fawheel, form):
    pages(EVERY_KIND)
    (fawheel.cwd / "saved").write_bytes(form(EVERY_KIND))
    result = fawheel("pages", "--assets", "saved", "--out", "site", "--json", code=0).json()
    assert (result["changed"], result["wheels"], result["passed_over"]) == (0, 15, 1)


@pytest.mark.parametrize(
    ("text", "words"), [("", "line 1"), ("[]\n[{,", "line 2"), ('{"message": "x"}', "tag_name")]
)
def test_a_bad_listing_is_explained(fawheel, text, words):
    result = fawheel("pages", "--assets", "-", "--out", "site", stdin=text, code=2)
    assert words in result.stderr and "gh api" in result.stderr
    assert not (fawheel.cwd / "site").exists()


def test_no_release_gives_empty_pages(pages):
    assert links(pages([])["whl/index.html"]) == []
    assert TRITON not in pages([])["index.html"]


@reference.each_folder
def test_every_published_name_is_understood(pages, folder):
    names = (folder / "wheel-names.txt").read_text()
    published = listings.from_names(names)
    site = pages(published)
    urls = {asset["browser_download_url"] for one in published for asset in one["assets"]}
    assert len(urls) == len(names.splitlines())
    assert set(re.findall(r"\]\((http[^)]*)\)", site["packages.md"])) == urls
    rows = re.findall(r"^\| (.*?) \| (.*?) \| (.*?) \| \[", site["packages.md"], re.M)
    pattern = r"2\.\d+ CUDA 1[123]\.\d 3\.\d+(t|\+ \(abi3\))?"
    assert rows and all(re.fullmatch(pattern, " ".join(row)) for row in rows)
    assert len(re.findall("^## ", site["packages.md"], re.M)) == 3
