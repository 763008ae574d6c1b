"""Compiling a unit as the steps of its compiler's dry run, each of which is looked up first."""

from __future__ import annotations

import dataclasses
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..cache import digests
from ..cache.step_store import StepStore, step_key
from ..compilers import ptx
from ..compilers.dry_run import CICC, CUDAFE, HOST, PREPROCESS, Command, NotUnderstoodError
from ..compilers.kernel_command import Compiled, KernelCommand
from ..compilers.preprocessed import Preprocessed
from ..compilers.units import Unit
from ..resources.costs import History, Work
from ..system import hashing, log
from ..system.files import GIB
from ..system.process import Outcome, combined
from .cache_counts import CacheCounts
from .ptx_reuse import Sampling, UnitPtx
from .scheduler import Scheduler, Step
from .steps import missing_header


@dataclass(frozen=True)
class Request:
    unit: Unit
    command: KernelCommand
    store: StepStore
    scan_key: str  # Its steps' keys hold this too, besides commands and preprocessed text.
    then: Callable[[Compiled], None]  # Also gets the failure for lack of a header.
    instead: Callable[[str], None]  # Gets the reason, if the compiler must run whole.
    sampling: Sampling | None = None
    urgent: bool = False
    last_step: str = HOST  # Its name in records and timings.
    may_fail: bool = False  # Whether `then` gets any failure. Not with `sampling`.
    by_text: StepStore | None = None  # Keeps objects of one command by their preprocessed text.


class UnitSteps:
    """start() and what follows from a finished step run on the scheduler's thread."""

    def __init__(
        self, scheduler: Scheduler, history: History, counts: CacheCounts, request: Request
    ) -> None:
        self._scheduler, self._history, self._counts = scheduler, history, counts
        self._request = request
        self._unit, self._store = request.unit, request.store
        self._folder = request.command.folder_of(request.unit.source)
        self._ptx = UnitPtx(request.store, request.unit.name, request.sampling, history)
        self._problem = ""
        self._listed: list[str] = []
        self._digests: dict[str, str] = {}  # Of preprocessed files, which are not kept.
        self._embeds = False
        self._keys: dict[tuple[str, str], str] = {}
        self._outcomes: list[Outcome] = []

    def start(self) -> None:
        rest = (one for one in self._history.expected(self._unit.name) if one.step != PREPROCESS)
        first = self._step(PREPROCESS, "", lambda _: self._preprocess())
        first.later = [(one.cost, one.runs) for one in rest]
        first.after = sum(cost.seconds * count for cost, count in first.later)
        first.tolerates = lambda one: self._problem or missing_header(one) or self._tolerates(one)
        first.then = self._add_the_rest
        self._scheduler.add(first)

    def _step(self, step: str, target: str, command: Callable[[int], Outcome]) -> Step:
        name, urgent = self._unit.name, self._request.urgent
        return Step(
            name, command, step=step, target=target, urgent=urgent, tolerates=self._tolerates
        )

    def _tolerates(self, outcome: Outcome) -> bool:
        return self._request.may_fail and not outcome.ran_out_of_memory

    def _run(self, commands: Sequence[Command]) -> Outcome:
        run = self._request.command.run
        return combined(run(one.words, self._folder, **self._variables) for one in commands)

    def _preprocess(self) -> Outcome:
        self._started = time.monotonic()
        try:
            self._variables, self._commands = self._request.command.dry_run(self._unit.source)
            outcome = self._run([one for one in self._commands if one.step == PREPROCESS])
            if not outcome.code:
                self._read_texts()
        except NotUnderstoodError as error:
            self._problem = str(error)
            return Outcome(1, "", 0, 0, 0)
        return outcome

    def _read_texts(self) -> None:
        listed: set[str] = set()
        readers = {path: one for one in self._commands for path in one.inputs}
        for command in (one for one in self._commands if one.step == PREPROCESS):
            (path,) = command.outputs
            text = Path(path).read_bytes()
            preprocessed = Preprocessed(text)
            listed |= preprocessed.included()
            self._embeds |= b".incbin" in text
            if (reader := readers.get(path)) and reader.step == CICC:
                targets = ptx.target_list(command.words)
                self._ptx.add_target(reader, targets, preprocessed, debug="-g" in command.words)
                text = ptx.without_target_list(text, targets)
            self._digests[path] = hashlib.sha256(text).hexdigest()
        self._listed = self._request.command.outside(self._folder, sorted(listed))

    def _add_the_rest(self, outcome: Outcome) -> None:
        if outcome.code:
            self._end()
            if self._problem:
                self._request.instead(self._problem)
            else:
                self._request.then(Compiled(outcome, b"", []))
            return
        self._count(PREPROCESS, outcome)
        middle = [one for one in self._commands if one.step not in (PREPROCESS, HOST)]
        steps = [*map(self._cached_step, middle), self._last_step(middle)]
        for step in reversed(steps):
            users = (other for other in steps if set(step.outputs) & set(other.inputs))
            step.after = max((self._scheduler.rank(other) for other in users), default=0)
        self._scheduler.add(*steps)

    def _key(self, command: Command) -> str:
        """Paths give way to contents, since they hold the other targets or a random part."""

        def stands_for(word: str) -> str:
            if word in command.inputs:
                return self._digests.get(word) or hashing.of_file(word)
            if word.endswith(".bc"):  # clang's libraries differ by target.
                return digests.of_file(os.path.realpath(word))
            return "" if word in command.outputs or word in command.scratch else word

        family = [self._request.scan_key, command.step, command.target]
        key = step_key(family, [stands_for(word) for word in (*command.words, *command.inputs)])
        self._keys[command.step, command.target] = key
        return key

    def _cached_step(self, command: Command) -> Step:
        work = Work(self._unit.name, command.step, command.target)

        def reuse() -> bool:
            if self._embeds:
                self._ptx.end()
                return False
            if command.step == CICC:
                return self._ptx.provide(command.target, self._key(command))
            found = self._restore(self._key(command), command.outputs, self._store)
            self._history.count(work, run=not found)
            return found

        def run(_threads: int) -> Outcome:
            Path(command.outputs[0]).parent.mkdir(exist_ok=True)
            outcome = self._run([command])
            if outcome.code or self._embeds:
                return outcome
            if command.step == CICC:
                self._ptx.keep(command.target, self._key(command))
            else:
                self._keep(self._key(command), command.outputs)
            return outcome

        def done(outcome: Outcome) -> None:
            self._count(command.step, outcome)
            for path in (*command.scratch, *self._digests.keys() & command.inputs):
                Path(path).unlink(missing_ok=True)  # Hundreds of megabytes.

        return dataclasses.replace(
            self._step(command.step, command.target, run),
            inputs=list(map(Path, command.inputs)),
            outputs=list(map(Path, command.outputs)),
            reuse=reuse,
            then=done,
        )

    def _last_step(self, middle: list[Command]) -> Step:
        request, commands = self._request, [one for one in self._commands if one.step == HOST]
        output = self._folder / "unit.o"
        by_text = None if self._embeds else request.by_text
        source = self._unit.source
        key = step_key(source, [hashing.of_file(source), *self._digests.values()])

        def reuse() -> bool:
            return bool(by_text and self._restore(key, [str(output)], by_text))

        def run(_threads: int) -> Outcome:
            if (before := combined(self._outcomes)).code:
                return before
            for command in commands:  # clang's dry run names folders that it has removed again.
                for word in (w for w in command.words if w.startswith(f"{self._folder}/")):
                    Path(word).parent.mkdir(exist_ok=True)
            outcome = self._run(commands)
            if by_text and not outcome.code:
                by_text.add(key, {"0": output.read_bytes()})
            return outcome

        def done(outcome: Outcome) -> None:
            self._count(request.last_step, outcome)
            total = combined(self._outcomes)
            content = b"" if total.code else output.read_bytes()
            self._end()
            if not total.code:
                log.write(
                    f"compiled {self._unit.name} in {time.monotonic() - self._started:.1f} s "
                    f"({total.cpu_seconds:.1f} s of CPU, {total.peak_memory / GIB:.1f} GiB)"
                )
            request.then(Compiled(total, content, self._listed, self._ptx.rests_on_sample))
            # It is large, and serves only this very object.
            if front := self._keys.get((CUDAFE, "")):
                for entry in self._store.entries(front):
                    self._store.remove(entry)

        return dataclasses.replace(
            self._step(request.last_step, "", run),
            inputs=[Path(path) for command in middle for path in command.outputs],
            outputs=[self._unit.output],
            reuse=reuse if by_text and by_text.entries(key) else None,
            then=done,
        )

    def _restore(self, key: str, outputs: Sequence[str], store: StepStore) -> bool:
        files = store.find(key)
        if not files or len(files) != len(outputs):
            return False
        for path, content in zip(map(Path, outputs), files.values()):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content)
        return True

    def _keep(self, key: str, outputs: Sequence[str]) -> None:
        self._store.add(key, {str(n): Path(path).read_bytes() for n, path in enumerate(outputs)})

    def _count(self, step: str, outcome: Outcome) -> None:
        self._outcomes.append(outcome)
        self._counts.step(step, reused=outcome.reused)

    def _end(self) -> None:
        self._ptx.end()
        shutil.rmtree(self._folder, ignore_errors=True)
