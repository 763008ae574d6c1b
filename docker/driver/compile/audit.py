"""Recompiling a sample of cached kernels, to check that the cache holds what a compiler makes."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import random

from ..cache.group import Entry
from ..compilers.kernel_command import Compiled
from ..keys.inputs import UncacheableError
from ..keys.kernel import Kernel
from ..protocol import events
from ..protocol.events import KernelsEvent
from ..protocol.result import AuditResult
from . import steps
from .scheduler import Scheduler


def _entry(kernel: Kernel) -> Entry | None:
    unchecked = kernel.group.usable(kernel.scan_key) if kernel.awaits_check() else None
    return kernel.entry() or unchecked


def audit(scheduler: Scheduler, kernels: list[Kernel], count: int) -> AuditResult:
    """A wrong entry is replaced. The result names the checked and the wrong units."""
    cached = list(filter(_entry, kernels))
    sample = random.sample(cached, min(count, len(cached)))
    fresh: dict[Kernel, Compiled] = {}

    def keep(kernel: Kernel, compiled: Compiled) -> None:
        fresh[kernel] = compiled
        events.send(KernelsEvent(len(fresh), len(sample)))

    scheduler.add(
        *(steps.repeatable(k.unit, k.keys.command, functools.partial(keep, k)) for k in sample)
    )
    scheduler.finish()

    wrong = []
    for kernel, entry in [(kernel, _entry(kernel)) for kernel in sample]:
        group = kernel.group
        digest = hashlib.sha256(fresh[kernel].content).hexdigest()
        if entry and (entry.digest != digest or group.read(entry) is None):
            wrong.append(kernel.unit.name)
            # Another torch's entry stays: beside ours, it is the proof that ends the sharing.
            if entry.maker == group.maker:
                group.remove(entry)
            with contextlib.suppress(UncacheableError):
                kernel.store(fresh[kernel])
    checked = sorted(kernel.unit.name for kernel in sample)
    return AuditResult(len(cached), checked, sorted(wrong))
