"""The planner against publishers' matrices and the names of their wheels."""

import csv
import json
import re
from collections import Counter

from support import reference

FA3 = "fa3:e2743ab5b3803bb672b16437ba98a3b1d4576c50"
WHEEL = re.compile(
    r"flash_attn(?P<fa3>_3)?-(?P<version>[^+]+)\+cu(?P<major>\d+)(?P<minor>\d)torch(?P<torch>[\d.]+)"
    r"\w*-cp3(?P<python>\d+)-\w+?(?P<threads>t?)-(?P<platform>\w+)\.whl"
)


@reference.each_folder
def test_every_matrix_gives_its_expected_cells(plan, folder):
    with (folder / "matrices" / "expected-counts.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert {row["file"] for row in rows} == {path.name for path in folder.glob("matrices/*.json")}
    for row in rows:
        matrix = json.loads((folder / "matrices" / row["file"]).read_text())
        selection = () if row["section"] == "TOTAL" else ("--section", row["section"])
        assert plan(matrix, *selection)["cells"] == int(row["jobs"]), row


def cell_for(name):
    """A name lacks torch's patch version. The first release had the most Pythons."""
    parts = WHEEL.fullmatch(name)
    return {
        "flash-attn": FA3 if parts["fa3"] else parts["version"],
        "python": "3.12" if parts["fa3"] else f"3.{parts['python']}{parts['threads']}",
        "torch": parts["torch"] + ".0",
        "cuda": f"{parts['major']}.{parts['minor']}",
        "platform": parts["platform"],
    }


@reference.each_folder
def test_every_published_name_is_planned(plan, folder):
    lines = (folder / "wheel-names.txt").read_text().splitlines()
    names = {line.split("\t")[0] for line in lines if "manylinux" not in line}
    result = plan({"include": [cell_for(name) for name in sorted(names)]})
    assert result["refused"] == []
    assert {job["wheel"] for job in result["jobs"]} == names
    groups = Counter(
        job["kernel_group"]
        for job in result["jobs"]
        if (job["ref"], job["platform"]) == ("v2.8.3", "linux_x86_64")
    )
    assert (sum(groups.values()), len(groups)) == ((8, 5) if folder == reference.OWN else (185, 13))
