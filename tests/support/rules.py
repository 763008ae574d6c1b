"""flash-attention's rules, as the driver has them."""

import json
from pathlib import Path

from driver.protocol.rules import Rules
from driver.resources.costs import History

FILE = Path(__file__).resolve().parents[2] / "matrix/projects/flash-attention.json"
RULES = Rules.of(json.loads(FILE.read_text()))


def _kind(cost):
    steps = {
        "cicc": {"seconds": cost["seconds"], "mib": cost["mib"], "count": 4, "runs": 2},
        "ptxas": {"seconds": cost["ptxas"], "mib": 600, "count": 4, "runs": 4},
        "whole": {
            "seconds": cost["seconds"] + cost["ptxas"],
            "mib": cost["mib"],
            "count": 0,
            "runs": 0,
        },
    }
    return {"part": cost["part"], "steps": steps}


# Like `costs` in job.json, with only the long steps.
COSTS = [_kind(c) for c in json.loads(FILE.read_text())["kernels"]["costs"] if "ptxas" in c]


def weights(names):
    """What shards are divided by."""
    history = History(FILE.with_name("no timings"), RULES, COSTS)
    return {name: history.weight(name) for name in names}
