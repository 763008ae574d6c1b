"""The C code's layers and seams, as docs/architecture.md draws them."""

import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SOURCE, PUBLIC = ROOT / "src", ROOT / "include/fawheel"
FILES = [*SOURCE.rglob("*.[ch]"), *PUBLIC.rglob("*.h")]
BACKENDS = {"executor": ("docker", "kubernetes", "local"), "store": ("github", "objects")}


def name_of(path):
    """Such as ("executor", "docker", "api"), for a .c file and its header alike."""
    return path.relative_to(SOURCE if SOURCE in path.parents else PUBLIC).with_suffix("").parts


def included_by(path):
    for name in re.findall(r'^#include "(.*)"', path.read_text(), re.M):
        places = (path.parent / name, PUBLIC.parent / name, SOURCE / name)
        yield next(place for place in places if place.exists())


USES = [(path, used) for path in FILES for used in included_by(path)]


def levels():
    rows = re.findall(r"^\| (\d+) \| (`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    return {name: int(level) for level, cell in rows for name in re.findall(r"`src/(\w+)`", cell)}


def test_a_folder_uses_only_lower_ones_and_only_their_public_headers():
    level = levels()
    assert set(level) == {name_of(path)[0] for path in FILES}
    for path, used in USES:
        own, other = name_of(path)[0], name_of(used)[0]
        assert own == other or (level[other] > level[own] and PUBLIC in used.parents), (path, used)


def test_a_public_header_is_used_by_another_folder():
    wanted = {used for path, used in USES if name_of(path)[0] != name_of(used)[0]}
    wanted |= {used for path, used in USES if PUBLIC in path.parents}
    assert set(PUBLIC.rglob("*.h")) - wanted == set()


def test_a_backend_is_used_by_no_other_code():
    for path, used in USES:
        folder, below = name_of(used)[:2]
        assert below not in BACKENDS.get(folder, ()) or name_of(path)[:2] == (folder, below), path


def test_no_files_use_each_other_in_a_circle():
    graph = graphlib.TopologicalSorter()
    for path, used in USES:
        if name_of(path) != name_of(used):
            graph.add(name_of(path), name_of(used))
    graph.prepare()


@pytest.mark.parametrize(
    ("folder", "words"),
    [
        (
            "executor",
            r"fw_(engine|cluster|container|kube|pod|docker|kubernetes)(?!s|_options)|->ops\b|k8s://(?![A-Z])",
        ),
        ("store", r"fw_(github|reply|target)\b|fw_github_|\bown_url|tag_name|browser_download_url"),
    ],
)
def test_only_a_seam_knows_its_backends(folder, words):
    inside = [path for path in FILES if name_of(path)[0] == folder]
    assert any(re.search(words, path.read_text()) for path in inside)
    outside = [path for path in FILES if name_of(path)[0] not in BACKENDS]
    assert [path for path in outside if re.search(words, path.read_text())] == []


def test_the_files_that_the_architecture_names_exist():
    text = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"\| `((?:src|docker/driver)/\w+)` \|.*\| (.*) \|$", text, re.M)
    assert len(rows) > 20
    for folder, files in rows:
        for name in re.findall(r"`([a-z_/]+)`(?! commands)", files):
            assert list((ROOT / folder).glob(f"{name}.*")), (folder, name)
