"""What the general parts of the driver are told about the project that they build."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class CostGuess(NamedTuple):
    """For one GPU target, and the units whose names contain `part`."""

    part: str
    seconds: float
    memory: int


@dataclass(frozen=True)
class Rules:
    switches: re.Pattern[str]  # Variables that change the wheel, and so are never inherited.
    setup_variables: re.Pattern[str]  # Those that only setup.py reads, and that no key holds.
    kernel_names: tuple[re.Pattern[str], ...]  # Each finds a head dimension and a dtype.
    guesses: tuple[CostGuess, ...]  # The first that fits counts; the last has an empty part.
    time_shares: Mapping[str, float]  # A unit whose name has this part takes so much of that time.
    compared_part: str  # Is in the names of kernels that use all that any kernel uses of torch.

    def selector(self, name: str) -> str:
        """Such as "128/bf16"; empty for a unit that every wheel has."""
        matches = (pattern.search(name) for pattern in self.kernel_names)
        return next((f"{match[1]}/{match[2]}" for match in matches if match), "")

    def guess(self, name: str) -> CostGuess:
        return next(guess for guess in self.guesses if guess.part in name)

    def time_share(self, name: str) -> float:
        return next((share for part, share in self.time_shares.items() if part in name), 1)

    def weight(self, name: str) -> float:
        """A unit's relative cost, which is the same on every machine."""
        return self.guess(name).seconds * self.time_share(name)
