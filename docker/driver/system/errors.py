"""The error that ends a job."""

from __future__ import annotations

from collections.abc import Sequence


class JobError(Exception):
    """A failure that a person can act on. `excerpt` holds the relevant lines of the log."""

    def __init__(self, message: str, hint: str | None = None, excerpt: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.hint = hint
        self.excerpt = list(excerpt)
