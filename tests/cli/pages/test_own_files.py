"""`pages` changes only what it wrote."""

import pytest
from support import listings
from support.git_server import Repository
from support.listings import EVERY_KIND


@pytest.fixture
def site(fawheel):
    (fawheel.cwd / "site").mkdir()
    return fawheel.cwd / "site"


@pytest.fixture
def refused(fawheel):
    def run(*arguments):
        assets = listings.save(EVERY_KIND[:1], fawheel.cwd / "assets.json")
        return fawheel("pages", "--assets", assets, *arguments, code=2).stderr

    return run


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def forget_hashes(site):
    """Turns the manifest into format 1."""
    paths = [line[66:] for line in (site / ".fawheel-pages").read_text().splitlines()[1:]]
    (site / ".fawheel-pages").write_text("\n".join(["fawheel pages, format 1", *paths, ""]))


@pytest.mark.parametrize(
    ("page", "earlier"),
    [
        ("index.html", None),
        ("notes/v0.9.md", None),
        ("packages.md", "format 2"),
        ("index.html", "format 2"),
        ("index.html", "format 1"),
    ],
)
def test_a_file_in_a_pages_place_stops_the_run(pages, refused, site, page, earlier):
    if earlier:
        pages(EVERY_KIND)
    if earlier == "format 1":
        forget_hashes(site)
    (site / page).parent.mkdir(exist_ok=True)
    (site / page).write_text("mine")
    before = files(site)
    assert f"{page} is not as fawheel wrote it" in refused("--out", "site")
    assert files(site) == before


def test_it_stops_a_push_too(refused, tmp_path):
    remote = Repository(tmp_path / "remote.git")
    commit = remote.commit({"doc/index.html": "mine"})
    said = refused("--remote", remote.path, "--branch", "main", "--folder", "doc")
    assert "index.html is not as fawheel wrote it" in said and "--folder" in said
    assert remote.git("rev-parse", "main") == commit


def test_an_edited_page_that_is_no_longer_made_stays(pages, site):
    (site / ".nojekyll").write_text("mine")
    pages(EVERY_KIND)
    (site / "notes/v0.10.md").write_text("mine")
    after = pages(EVERY_KIND[:1])
    assert after["notes/v0.10.md"] == after[".nojekyll"] == "mine"


@pytest.mark.parametrize("kept_as", ["format 1", "CRLF"])
def test_pages_as_they_were_kept_are_still_brought_up_to_date(pages, site, kept_as):
    wanted = pages(EVERY_KIND[:1])
    pages(EVERY_KIND)
    if kept_as == "format 1":
        forget_hashes(site)
    else:
        for path, data in files(site).items():
            path.write_bytes(data.replace(b"\n", b"\r\n"))
    assert pages(EVERY_KIND[:1]) == wanted


def test_a_run_that_broke_off_disowns_no_page(pages, fawheel, site):
    wanted = pages(EVERY_KIND[:1])
    (site / "notes/v0.10.md").mkdir()
    assets = listings.save(EVERY_KIND, fawheel.cwd / "assets.json")
    fawheel("pages", "--assets", assets, "--out", "site", code=1)
    assert (site / "index.html").read_text() != wanted["index.html"]
    assert pages(EVERY_KIND[:1]) == wanted


def test_a_login_in_the_base_url_reaches_no_page(pages):
    site = pages(EVERY_KIND, "--base-url", "https://me:hush@a.test/w?token=hush")
    text = "".join(site.values())
    assert "https://a.test/w/whl/" in text and "hush" not in text
