"""Which PTX may stand for which, as far as a compared unit of each kind has shown.

The first unit of each kind runs cicc for every target, and compares the results with each other
and with those of other torch versions. The other units wait for that. What it showed is kept as
notes in the step store, where one difference outweighs any number of agreements.
"""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..cache.step_store import StepStore
from ..system import hashing


class Origin(NamedTuple):
    """What a unit's PTX is made from, besides all that names its group of steps."""

    context: str  # A digest of torch and the flags, without the targets.
    target: str
    own: Mapping[str, str]  # A digest of the preprocessed text of each of the project's own files.
    targets: str = ""  # The list of all, which libraries can see.


class _Question(NamedTuple):
    pair: str
    case: str  # The kind of unit, and how its text and its list of targets differ between the two.


def _question(store: StepStore, kind: str, *origins: Origin) -> _Question:
    a, b = sorted(origins, key=lambda origin: origin[:2])
    changes = [(name, a.own.get(name), b.own.get(name)) for name in sorted({*a.own, *b.own})]
    case = [kind, [change for change in changes if change[1] != change[2]]]
    case += [a.targets, b.targets] if a.targets != b.targets else []
    return _Question(hashing.of_value([store.folder.name, a[:2], b[:2]]), hashing.of_value(case))


class Samples:
    """One for a job. Any thread may call it."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._kinds: set[tuple[str, str]] = set()
        self._undecided: set[object] = set()  # First units that may still take up a question.
        self._open: set[_Question] = set()

    def begin(self, unit: object, context: str, kind: str) -> None:
        with self._changed:
            if (context, kind) not in self._kinds:
                self._kinds.add((context, kind))
                self._undecided.add(unit)

    def decided(self, unit: object) -> None:
        """The unit will not call choose() again."""
        with self._changed:
            self._undecided.discard(unit)
            self._changed.notify_all()

    def choose(
        self, unit: object, store: StepStore, kind: str, wanted: Origin, others: Sequence[Origin]
    ) -> tuple[Origin | None, list[Origin]]:
        """The one of `others` that may stand for `wanted`. Else cicc must run, and the caller
        owes a conclude() for each one in the list."""
        asked = [(other, _question(store, kind, wanted, other)) for other in others]
        with self._changed:
            while True:
                asked = [(one, q) for one, q in asked if not store.has_note("different", q.pair)]
                proven = [(one, q) for one, q in asked if store.has_note("same", *q)]
                # Any open question about a pair may yet show a difference.
                doubted = any(q.pair == other.pair for _, q in proven for other in self._open)
                taken = any(question in self._open for _, question in asked)
                if (
                    not asked
                    or unit in self._undecided
                    or not (self._undecided or doubted or taken)
                ):
                    break
                self._changed.wait()
            if proven:
                return proven[0][0], []
            self._open.update(question for _, question in asked)
            return None, [one for one, _ in asked]

    def conclude(
        self, store: StepStore, kind: str, wanted: Origin, other: Origin, *, same: bool
    ) -> None:
        question = _question(store, kind, wanted, other)
        store.note(*(["same", *question] if same else ["different", question.pair]))
        with self._changed:
            self._open.discard(question)
            self._changed.notify_all()
