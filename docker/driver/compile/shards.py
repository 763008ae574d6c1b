"""Dividing a group's kernels among machines that do not talk to each other.

The shares depend only on the kernels' names, never on what a cache holds or has measured. So
they are disjoint and complete, whenever and wherever each one runs.
"""

from __future__ import annotations

import heapq
from collections.abc import Mapping

from ..system import hashing


def divide(weights: Mapping[str, float], total: int, kernel_group: str) -> list[list[str]]:
    """Heaviest first, each to the lightest share. `kernel_group` turns the shares round, so that
    the heavy ones of several groups fall to different machines."""
    turn = int(hashing.of_value(kernel_group), 16)
    shares: list[list[str]] = [[] for _ in range(total)]
    loads = [(0.0, index) for index in range(total)]
    for name in sorted(weights, key=lambda name: (-weights[name], name)):
        load, index = loads[0]
        heapq.heapreplace(loads, (load + weights[name], index))
        shares[(index + turn) % total].append(name)
    return shares
