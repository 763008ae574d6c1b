"""The memory that a running cicc still needs.

Its C++ front end grows to the peak, and frees nearly all of that when it ends. For attention
kernels the optimizer then runs up to six times as long, in at most half of the peak.
"""

from __future__ import annotations

from ..system.usage import Resident

# The plan's step_costs.c forecasts with these two.
_OPTIMIZER_SHARE = 0.5
_OPTIMIZER_LEAST = 1536 << 20  # In a small cicc, the optimizer may need more than the front end.
_NEAR_THE_PEAK = 0.6


def is_past_its_peak(resident: Resident) -> bool:
    return resident.peak > _OPTIMIZER_LEAST and resident.now < resident.peak * _NEAR_THE_PEAK


def still_needed(expected: int, resident: Resident) -> int:
    if not is_past_its_peak(resident):
        return max(expected, resident.now)
    optimizer = max(int(resident.peak * _OPTIMIZER_SHARE), _OPTIMIZER_LEAST)
    return max(min(optimizer, expected), resident.now)
