"""Recompiling a sample of cached kernels, to check that the cache holds what a compiler makes."""

from __future__ import annotations

import hashlib
import random
from concurrent.futures import ThreadPoolExecutor

from .. import process, report
from ..context import Context
from .compiling import Compilers
from .scheduler import Kernel


def audit(context: Context, kernels: list[Kernel]) -> dict[str, object]:
    """A wrong entry is replaced. The result names the checked and the wrong units."""
    compilers = Compilers(context)
    cached = [kernel for kernel in kernels if kernel.shelf.store.usable(kernel.key)]
    sample = random.sample(cached, min(context.audit, len(cached)))
    fresh: dict[Kernel, bytes] = {}

    def recompile(kernel: Kernel) -> None:
        def attempt(threads: int) -> process.Outcome:
            outcome, fresh[kernel] = kernel.shelf.group.recipe.compile(kernel.unit.source, threads)
            return outcome

        compilers.run(kernel.unit, attempt)
        report.event("kernels", done=len(fresh), total=len(sample), hits=0, seconds_left=0)

    pool = ThreadPoolExecutor(context.budget.limit.cpus)
    try:
        list(pool.map(recompile, sample))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)

    wrong = []
    for kernel, entry in [(kernel, kernel.shelf.store.usable(kernel.key)) for kernel in sample]:
        store = kernel.shelf.store
        digest = hashlib.sha256(fresh[kernel]).hexdigest()
        if entry and (entry.digest != digest or store.read(entry) is None):
            wrong.append(kernel.unit.name)
            # Another torch's entry stays: beside ours, it is the proof that ends the sharing.
            if entry.maker == store.maker:
                store.remove(entry)
            store.add(kernel.key, fresh[kernel])
    checked = sorted(kernel.unit.name for kernel in sample)
    return {"cached": len(cached), "checked": checked, "wrong": sorted(wrong)}
