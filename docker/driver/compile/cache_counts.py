"""What the cache did for a job: the record's `kernels`."""

from __future__ import annotations

from collections import Counter

from ..compilers.units import Unit
from ..protocol import events
from ..protocol.result import KernelsResult
from ..system import log


class CacheCounts:
    """`total` and `hits` leave out bindings. The reasons are by unit name."""

    def __init__(self) -> None:
        self.total = self.hits = 0
        self.misses: dict[str, str] = {}
        self.uncached: dict[str, str] = {}
        self.steps: dict[str, dict[str, int]] = {}
        self.gpu_units = 0  # With those that are bindings.
        self._warned = False
        self._named: dict[str, Unit] = {}

    def _name(self, unit: Unit) -> str:
        """Its file's name; or its path, if another unit has that name."""
        return unit.name if self._named.setdefault(unit.name, unit) == unit else unit.source

    def miss(self, unit: Unit, reason: str) -> None:
        self.misses[self._name(unit)] = log.redact(reason)
        log.write(f"miss {unit.name}: {reason}")

    def step(self, name: str, *, reused: bool) -> None:
        self.steps.setdefault(name, {"run": 0, "reused": 0})["reused" if reused else "run"] += 1

    def bypass(self, unit: Unit, reason: str) -> None:
        name = self._name(unit)
        self.misses.pop(name, None)
        reason = self.uncached[name] = log.redact(reason)
        log.write(f"uncached {name}: {reason}")
        if not self._warned and 2 * len(self.uncached) > self.gpu_units:
            self._warned = True
            ((usual, _),) = Counter(self.uncached.values()).most_common(1)
            events.warn(
                "most kernels bypass the cache, so they are not shared or sharded: " + usual
            )

    def result(self) -> KernelsResult:
        return KernelsResult(self.total, self.hits, self.misses, self.uncached, self.steps)
