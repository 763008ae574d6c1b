"""A unit's PTX for each target: from the cache, from PTX shown to be the same, or from cicc."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..cache.group import NAME_PART, Entry
from ..cache.step_store import NO_MAKER, StepStore
from ..compilers.dry_run import CICC, Command
from ..compilers.preprocessed import Preprocessed
from ..compilers.ptx import Ptx
from ..resources.costs import History, Work
from ..system import log
from .samples import Origin, Samples


class Sampling(NamedTuple):
    """For a unit whose project allows reuse that rests on a sample."""

    samples: Samples
    kind: str
    context: str
    is_own: Callable[[str], bool]  # Whether a file is the project's, and not a library's.


@dataclass
class _Target:
    command: Command
    origin: Origin
    ptx: Ptx | None = None
    ready: threading.Event = field(default_factory=threading.Event)
    # What its PTX must be compared with: of another torch, or None for that of a lower target.
    owed: list[tuple[Origin, Ptx | None]] = field(default_factory=list)
    avoidable: bool = False  # Whether a comparison has shown that cicc need not have run.

    @property
    def module_id_file(self) -> Path:
        """Older toolkits write it in their first cicc, and newer ones before that."""
        words = self.command.words
        return Path(words[words.index("--module_id_file_name") + 1])


class UnitPtx:
    """provide() and keep() run on the threads of the unit's cicc steps."""

    def __init__(
        self, store: StepStore, name: str, sampling: Sampling | None, history: History
    ) -> None:
        self._history = history
        self._store, self._name, self._sampling = store, name, sampling
        self._targets: dict[str, _Target] = {}
        self._undecided: set[str] = set()
        self._lock = threading.Lock()
        self.rests_on_sample = False
        if sampling:
            sampling.samples.begin(self, sampling.context, sampling.kind)

    def add_target(
        self, command: Command, targets: str, text: Preprocessed, *, debug: bool
    ) -> None:
        """`targets` is the list of all, as ptx.target_list() gives it."""
        self._list, self._debug, sampling = targets, debug, self._sampling
        own = text.digests(sampling.is_own) if sampling else {}
        origin = Origin(sampling.context if sampling else NO_MAKER, command.target, own, targets)
        self._targets[command.target] = _Target(command, origin)
        self._undecided.add(command.target)

    def provide(self, name: str, key: str) -> bool:
        """Writes the outputs of cicc for this target, if it need not run."""
        target = self._targets[name]
        cached = filter(None, (self._read(entry, name) for entry in self._store.entries(key)))
        ptx = next((ptx for _, ptx in cached), None) or self._derive(target, key)
        with self._lock:
            if not target.owed:
                self._count(target, run=not ptx)
            self._undecided.discard(name)
            if not self._undecided:
                self.end()
        if ptx:
            for path, content in zip(target.command.outputs, (ptx.code, ptx.stub, ptx.module_id)):
                Path(path).write_bytes(content)
            self._arrive(target, ptx)
        return ptx is not None

    def keep(self, name: str, key: str) -> None:
        """After cicc has run for this target."""
        target = self._targets[name]
        paths = [*map(Path, target.command.outputs[:2]), target.module_id_file]
        code, stub, module_id = (path.read_bytes() for path in paths)
        about = json.dumps({"targets": self._list, "own": target.origin.own}, sort_keys=True)
        files = {"ptx": code, "stub": stub, "module_id": module_id, "about": about.encode()}
        self._store.add(key, files, target.origin.context)
        self._arrive(target, Ptx(code, stub, module_id, self._list))

    def end(self) -> None:
        if self._sampling:
            self._sampling.samples.decided(self)

    def _read(self, entry: Entry, target: str) -> tuple[Origin, Ptx] | None:
        files = self._store.read(entry) or {}
        try:
            about = json.loads(files["about"])
            ptx = Ptx(files["ptx"], files["stub"], files["module_id"], str(about["targets"]))
            origin = Origin(entry.maker, target, dict(about["own"]), ptx.targets)
        except (KeyError, ValueError, TypeError):
            return None
        renamed = ptx.for_list(self._list)
        return (origin, renamed) if renamed else None

    def _derive(self, target: _Target, key: str) -> Ptx | None:
        if not (sampling := self._sampling):
            return None
        wanted, module_id = target.origin, target.module_id_file
        others: dict[tuple[str, str], tuple[Origin, Ptx | None]] = {}
        for entry in self._store.entries(key[:NAME_PART]):
            is_new = entry.maker not in (wanted.context, NO_MAKER, *(one for one, _ in others))
            found = self._read(entry, wanted.target) if is_new else None
            if found and (not module_id.exists() or module_id.read_bytes() == found[1].module_id):
                others[found[0][:2]] = found
        # Targets with a letter have features of their own.
        plain = sorted(map(int, filter(str.isdigit, self._targets)))
        if str(module_id) in target.command.outputs:  # Then the other targets wait for this one.
            plain = []
        for lower in (n for n in plain if wanted.target.isdigit() and n < int(wanted.target)):
            if (origin := self._targets[str(lower)].origin).own == wanted.own:
                others[origin[:2]] = (origin, None)
        origins = [origin for origin, _ in others.values()]
        chosen, owed = sampling.samples.choose(self, self._store, sampling.kind, wanted, origins)
        with self._lock:
            target.owed = [others[one[:2]] for one in owed]
        if not chosen:
            return None
        self.rests_on_sample = True
        log.write(f"derived the PTX for {wanted.target} of {self._name} from {self._words(chosen)}")
        if ptx := others[chosen[:2]][1]:
            return ptx
        source = self._targets[chosen.target]
        source.ready.wait()
        return source.ptx and source.ptx.for_target(wanted.target)

    def _arrive(self, arrived: _Target, ptx: Ptx) -> None:
        with self._lock:
            arrived.ptx = ptx
            for target in [one for one in self._targets.values() if one.owed]:
                target.owed = [one for one in target.owed if not self._compare(target, *one)]
                if not target.owed:
                    self._count(target, run=not target.avoidable)
        arrived.ready.set()

    def _count(self, target: _Target, *, run: bool) -> None:
        """A sample counts as what it shows of the units to come."""
        self._history.count(Work(self._name, CICC, target.origin.target), run=run)

    def _compare(self, target: _Target, origin: Origin, other: Ptx | None) -> bool:
        """False if one of the two is not there yet."""
        name, sampling = target.origin.target, self._sampling
        if not other and (lower := self._targets[origin.target].ptx):
            other = lower.for_target(name)
        if not (sampling and target.ptx and other):
            return False
        same = other.gives_the_object_of(target.ptx, debug=self._debug)
        sampling.samples.conclude(self._store, sampling.kind, target.origin, origin, same=same)
        target.avoidable |= same
        result = "is the same as" if same else "differs from"
        log.write(f"the PTX for {name} of {self._name} {result} {self._words(origin)}")
        return True

    def _words(self, origin: Origin) -> str:
        is_ours = self._sampling and origin.context == self._sampling.context
        return f"that for {origin.target}" if is_ours else "that of another torch"
