"""The manual, held against the product."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Words that nobody can guess. A page defines each in italics, or links it, where it first uses it.
TERMS = ["ABI probe", "binding", "bundle", "cache group", "cell", "class", "driver", "engine"]
TERMS += ["facts", "kernel group", "pack", "record", "shard", "twin", "unit"]
EXEMPT = ("glossary",)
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
    names = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    names += re.findall(r'<a id="(.*?)">', page.read_text())
    return {re.sub(r"[^\w -]", "", name.lower()).replace(" ", "-") for name in names}


def test_links_lead_somewhere():
    links = [
        (page, link)
        for page in [*PAGES, ROOT / "CONTRIBUTING.md"]
        for link in re.findall(r"\]\((?!https?:)(.*?)\)", page.read_text())
    ]
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= {link for _, link in links}
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, link)


def prose(page):
    """The page with its code, headings and links' addresses blanked out."""
    pattern = r"^```(?s:.*?)^```|`[^`]*`|^#.*|(?<=\])\(.*?\)"
    return re.sub(pattern, lambda found: " " * len(found[0]), page.read_text(), flags=re.M)


def unexplained(page):
    text = prose(page)
    marked = [found.span() for found in re.finditer(r"\[[^]]*\]|(?<!\*)\*\w[\w ]*\*", text)]
    for term in TERMS:
        first = re.search(rf"(?<![\w-]){term}(e?s)?(?![\w-])".replace(" ", r"\s"), text, re.I)
        if first and not any(start < first.start() < end for start, end in marked):
            yield term, first


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.stem not in EXEMPT], ids=lambda page: page.name
)
def test_a_term_is_explained_where_a_page_first_uses_it(page):
    assert [term for term, _ in unexplained(page)] == []
    assert not re.search("witness", prose(page), re.I)


def test_the_tutorial_installs_the_wheels_that_it_plans(fawheel):
    page = ROOT / "docs/tutorial.md"
    (plan,) = [words for words in commands_in(page) if words[0] == "plan"]
    shown = ""
    for words in commands_in(page):
        if words[0] == "init":
            fawheel(*words, code=0)
            shown += fawheel(*plan, code=0).stdout
    wheels = re.findall(r"^pip install dist/(.*)", page.read_text(), re.M)
    (excerpt,) = re.findall(r"^```text\n(.*?)^```", page.read_text(), re.M | re.S)
    assert len(wheels) == 2 and all(text in shown for text in [*wheels, excerpt])
