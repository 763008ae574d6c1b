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


def _differs(entry: Entry, compiled: Compiled) -> bool:
    return entry.digest != hashlib.sha256(compiled.content).hexdigest()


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

    entries = {kernel: entry for kernel in sample if (entry := _entry(kernel))}
    differing = {kernel for kernel, entry in entries.items() if _differs(entry, fresh[kernel])}

    def excuse(kernel: Kernel, compiled: Compiled) -> None:
        if not _differs(entries[kernel], compiled):
            differing.remove(kernel)

    # Release 0.1.0 left the id of a unit to clang.
    for kernel in [one for one in differing if not one.keys.command.uses_nvcc]:
        then = functools.partial(excuse, kernel)
        scheduler.add(steps.repeatable(kernel.unit, kernel.keys.command, then, own_id=True))
    scheduler.finish()

    wrong = []
    for kernel, entry in entries.items():
        group = kernel.group
        if kernel in differing or group.read(entry) is None:
            wrong.append(kernel.unit.name)
            kernel.check_sampled(entry.key, fresh[kernel])
            # Another torch's entry stays: beside ours, it is the proof that ends the sharing.
            if entry.maker == group.maker:
                group.remove(entry)
            with contextlib.suppress(UncacheableError):
                kernel.store(fresh[kernel])
    checked = sorted(kernel.unit.name for kernel in sample)
    return AuditResult(len(cached), checked, sorted(wrong))
