"""Recompiling a sample of cached kernels, to check that the cache holds what a compiler makes."""

from __future__ import annotations

import contextlib
import hashlib
import random
from concurrent.futures import ThreadPoolExecutor

from ..cache.group import Entry
from ..compilers.kernel_command import Compiled
from ..keys.inputs import UncacheableError
from ..keys.kernel import Kernel
from ..protocol import events
from ..protocol.events import KernelsEvent
from ..protocol.result import AuditResult
from ..stages.context import Context
from ..system import process
from .compiling import Compilers


def _entry(kernel: Kernel) -> Entry | None:
    unchecked = kernel.shelf.store.usable(kernel.scan_key) if kernel.awaits_check() else None
    return kernel.entry() or unchecked


def audit(context: Context, kernels: list[Kernel]) -> AuditResult:
    """A wrong entry is replaced. The result names the checked and the wrong units."""
    compilers = Compilers(context)
    cached = list(filter(_entry, kernels))
    sample = random.sample(cached, min(context.audit, len(cached)))
    fresh: dict[Kernel, Compiled] = {}

    def recompile(kernel: Kernel) -> None:
        def attempt(threads: int) -> process.Outcome:
            fresh[kernel] = kernel.shelf.group.command.compile(kernel.unit.source, threads)
            return fresh[kernel].outcome

        compilers.run(kernel.unit, attempt)
        events.send(KernelsEvent(len(fresh), len(sample)))

    pool = ThreadPoolExecutor(context.budget.limit.cpus)
    try:
        list(pool.map(recompile, sample))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)

    wrong = []
    for kernel, entry in [(kernel, _entry(kernel)) for kernel in sample]:
        store = kernel.shelf.store
        digest = hashlib.sha256(fresh[kernel].content).hexdigest()
        if entry and (entry.digest != digest or store.read(entry) is None):
            wrong.append(kernel.unit.name)
            # Another torch's entry stays: beside ours, it is the proof that ends the sharing.
            if entry.maker == store.maker:
                store.remove(entry)
            with contextlib.suppress(UncacheableError):
                kernel.store(fresh[kernel])
    checked = sorted(kernel.unit.name for kernel in sample)
    return AuditResult(len(cached), checked, sorted(wrong))
