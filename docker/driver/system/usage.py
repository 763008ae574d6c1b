"""What a program uses, on either system."""

from typing import NamedTuple


class Resident(NamedTuple):
    """The bytes in memory of a running process, without its children. Zero if unknown."""

    now: int = 0
    peak: int = 0


class Usage(NamedTuple):
    code: int
    cpu_seconds: float  # With its children's.
    peak_memory: int  # Of the largest single process, in bytes.
