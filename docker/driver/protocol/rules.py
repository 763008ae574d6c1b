"""What the general parts of the driver are told about the project that they build."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..system.errors import JobError

_USUAL_SECONDS, _USUAL_MIB = 60, 3482
# fawheel sets these for every project.
_READ_BY_TORCH = ("MAX_JOBS", "NVCC_THREADS", "PYTORCH_ROCM_ARCH")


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

    @staticmethod
    def of(project: Mapping[str, Any]) -> Rules:
        """From `project` in job.json, whose members are those of a project file."""
        listed, kernels = project.get("setup_variables", []), project.get("kernels", {})
        named = project.get("variables", {}).values()
        return Rules(
            switches=_any_of(listed),
            setup_variables=_any_of([*listed, *named, *_READ_BY_TORCH]),
            kernel_names=tuple(map(_kernel_name, kernels.get("patterns", []))),
            guesses=tuple(map(_guess, [*kernels.get("costs", []), {}])),
            time_shares={part: max(n, 1) / 100 for part, n in kernels.get("percent", {}).items()},
            compared_part=kernels.get("compared", ""),
        )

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


def _any_of(globs: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs)))


def _guess(cost: Mapping[str, Any]) -> CostGuess:
    seconds, mib = cost.get("seconds") or _USUAL_SECONDS, cost.get("mib") or _USUAL_MIB
    return CostGuess(cost.get("part", ""), seconds, mib << 20)


def _kernel_name(text: str) -> re.Pattern[str]:
    place = f"the project file's kernels.patterns has '{text}'"
    hint = "write a regular expression with two groups: the head dimension, and the dtype"
    try:
        pattern = re.compile(text)
    except re.error as error:
        raise JobError(f"{place}: {error}", hint) from error
    if pattern.groups != 2:
        raise JobError(f"{place}, which has not two groups", hint)
    return pattern
