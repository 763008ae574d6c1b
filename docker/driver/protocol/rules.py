"""What the general parts of the driver are told about the project that they build."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..system.errors import JobError

# fawheel sets these for every project.
_READ_BY_TORCH = ("MAX_JOBS", "NVCC_THREADS", "PYTORCH_ROCM_ARCH")


@dataclass(frozen=True)
class Rules:
    switches: re.Pattern[str]  # Variables that change the wheel, and so are never inherited.
    setup_variables: re.Pattern[str]  # Those that only setup.py reads, and that no key holds.
    kernel_names: tuple[re.Pattern[str], ...]  # Each finds a head dimension and a dtype.
    time_shares: Mapping[str, float]  # By a part of a unit's name: its time over its kind's.
    compared_part: str  # Is in the names of kernels that use all that any kernel uses of torch.
    sampled: bool  # Whether reuse may rest on comparing a sample.
    libraries: tuple[str, ...]  # The folders of the source that are not the project's own text.

    @staticmethod
    def of(project: Mapping[str, Any]) -> Rules:
        """From `project` in job.json, whose members are those of a project file."""
        listed, kernels = project.get("setup_variables", []), project.get("kernels", {})
        named = project.get("variables", {}).values()
        return Rules(
            switches=_any_of(listed),
            setup_variables=_any_of([*listed, *named, *_READ_BY_TORCH]),
            kernel_names=tuple(map(_kernel_name, kernels.get("patterns", []))),
            time_shares={part: max(n, 1) / 100 for part, n in kernels.get("percent", {}).items()},
            compared_part=kernels.get("compared", ""),
            sampled=kernels.get("sampling", False),
            libraries=tuple(kernels.get("libraries", [])),
        )

    def selector(self, name: str) -> str:
        """Such as "128/bf16"; empty for a unit that every wheel has."""
        matches = (pattern.search(name) for pattern in self.kernel_names)
        return next((f"{match[1]}/{match[2]}" for match in matches if match), "")

    def time_share(self, name: str) -> float:
        """The longest part that fits counts."""
        parts = [part for part in self.time_shares if part in name]
        return self.time_shares[max(parts, key=len)] if parts else 1


def _any_of(globs: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs)))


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
