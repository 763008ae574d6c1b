"""How a program ended, on either system."""

from typing import NamedTuple


class Usage(NamedTuple):
    code: int
    cpu_seconds: float  # With its children's.
    peak_memory: int  # Of the largest single process, in bytes.
