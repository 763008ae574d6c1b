"""Starts the compiling of kernels and bindings: in steps, or whole where those are not known."""

from __future__ import annotations

import dataclasses
import functools
import os
from collections.abc import Callable

from .. import system
from ..compilers.dry_run import NotUnderstoodError
from ..compilers.kernel_command import Compiled
from ..compilers.units import Unit
from ..keys.binding_keys import BindingKeys
from ..keys.inputs import UncacheableError
from ..keys.kernel import Kernel
from ..keys.key_builder import KeySetting
from ..protocol import events
from ..protocol.rules import Rules
from ..resources.costs import WHOLE, History
from ..system import log
from ..system.files import is_inside
from . import steps
from .cache_counts import CacheCounts
from .ptx_reuse import Sampling
from .samples import Samples
from .scheduler import Scheduler
from .steps import NinjaCall
from .unit_steps import Request, UnitSteps

BINDING = "binding"  # Its last step.


class UnitCompiler:
    """One for a job."""

    def __init__(
        self, scheduler: Scheduler, history: History, counts: CacheCounts, rules: Rules
    ) -> None:
        self._scheduler, self._history, self._counts = scheduler, history, counts
        self._rules = rules
        self._samples = Samples()
        self._told = False

    def start_kernel(
        self,
        kernel: Kernel,
        then: Callable[[Compiled], None],
        *,
        urgent: bool = False,
        may_fail: bool = False,
    ) -> None:
        """`then` gets the object, the failure for lack of a header, or with `may_fail` any."""
        unit, keys = kernel.unit, kernel.keys

        def whole(reason: str) -> None:
            if not self._told:
                self._told = self._history.runs_whole = True
                name = os.path.basename(unit.compiler)
                events.warn(f"{name} runs whole, so no step of it is reused: {reason}")
            self._counts.step(WHOLE, reused=False)
            step = steps.repeatable(unit, keys.command, then)
            step.urgent, step.tolerates = urgent, lambda one: may_fail or steps.missing_header(one)
            self._scheduler.add(step)

        if keys.runs_whole:
            whole(keys.runs_whole)
            return
        request = Request(unit, keys.command, kernel.steps, kernel.scan_key, then, whole)
        sampling = None if may_fail else self._sampling(kernel)
        self._start(
            dataclasses.replace(request, sampling=sampling, urgent=urgent, may_fail=may_fail)
        )

    def start_bindings(self, units: list[Unit], call: NinjaCall, setting: KeySetting) -> None:
        """Their objects are written when the scheduler has finished."""
        keys: dict[object, BindingKeys] = {}
        for unit in units:
            command = (unit.compiler, unit.flags, unit.is_gpu_code)
            try:
                if system.MSVC:
                    raise NotUnderstoodError("cl's steps are not known")
                if command not in keys:
                    keys[command] = BindingKeys(setting, unit)
            except NotUnderstoodError as error:
                self._as_asked(unit, call, str(error))
            else:
                self._start_binding(unit, call, keys[command])

    def _start_binding(self, unit: Unit, call: NinjaCall, keys: BindingKeys) -> None:
        if content := keys.find(unit):
            self._counts.step(BINDING, reused=True)
            unit.write_object(content)
            return
        as_asked = functools.partial(self._as_asked, unit, call)

        def then(compiled: Compiled) -> None:
            if compiled.outcome.code:
                as_asked("it needs a header that only its own command finds")
                return
            unit.write_object(compiled.content)
            try:
                keys.keep(unit, compiled)
            except UncacheableError as error:
                log.write(f"{unit.name} is compiled for every wheel: {error}")

        request = Request(unit, keys.command, keys.store, keys.scan_key(unit), then, as_asked)
        self._start(
            dataclasses.replace(request, urgent=True, last_step=BINDING, by_text=keys.by_text)
        )

    def _as_asked(self, unit: Unit, call: NinjaCall, reason: str) -> None:
        log.write(f"{unit.name} is compiled for every wheel: {reason}")
        self._counts.step(BINDING, reused=False)
        self._scheduler.add(dataclasses.replace(steps.as_asked(unit, call), urgent=True))

    def _start(self, request: Request) -> None:
        UnitSteps(self._scheduler, self._history, self._counts, request).start()

    def _sampling(self, kernel: Kernel) -> Sampling | None:
        if not (kernel.group.takes_sampled and kernel.keys.command.uses_nvcc):
            return None
        is_own = functools.partial(_is_own, kernel.keys.root, self._rules.libraries)
        kind = self._history.kind(kernel.unit.name)
        return Sampling(self._samples, kind, kernel.keys.context, is_own)


@functools.cache
def _is_own(root: str, libraries: tuple[str, ...], name: str) -> bool:
    """A #line may give the project's text any name, so a relative one counts as its own."""
    path = os.path.normpath(os.path.join(root, name))
    folders = [os.path.normpath(os.path.join(root, library)) for library in libraries]
    return not name.startswith("<") and is_inside(path, [root]) and not is_inside(path, folders)
