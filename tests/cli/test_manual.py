"""The manual, held against the product."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_NOTHING = ("plan", "completion", "man")


def commands_in(page):
    for block in re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S):
        for line in re.findall(r"(?:^|\$\()fawheel ([^|>)\n]*)", block.replace("\\\n", ""), re.M):
            yield shlex.split(line, comments=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_parse_and_those_that_need_nothing_run(fawheel, page):
    (matrix,) = re.findall(r"<<'END'\n(.*?)^END", PAGES[0].read_text(), re.M | re.S)
    (fawheel.cwd / "matrix.json").write_text(matrix)
    for words in commands_in(page):
        fawheel("--help", *words, code=0)
        if "--repo" not in words and (
            words[0] in NEEDS_NOTHING or words[:2] == ["init", "--python"]
        ):
            assert fawheel(*words, code=0).stdout


def test_every_option_is_in_the_manual(fawheel):
    manual = "".join(page.read_text() for page in PAGES)
    options = set(re.findall(r"' -l ([\w-]+)", fawheel("completion", "fish", code=0).stdout))
    assert len(options) > 50
    assert {name for name in options if not re.search(rf"--{name}(?![\w-])", manual)} == set()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:)(.*?)\)", page.read_text())
    ]
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= {link for _, link in links}
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, link)
