"""Making a key cover every file that the compiler says it read.

A kernel's scan key comes from a scan of its includes, which may miss some. The compiler's
own list then shows what that key lacks: files that it read, and files whose mere existence could
change what it finds. Where there are none, the scan key is the key.
"""

from __future__ import annotations

import functools
import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ..cache.group import NAME_PART
from ..system import hashing
from ..system.files import files_under, is_inside
from .include_scan import read_code

# The two ways to depend on a file that no compiler lists.
_EMBEDS = re.compile(r"\.incbin\b|#[ \t]*embed\b|__has_embed\b")
_PROBES = re.compile(r"""__has_include(?:_next)?\s*\(\s*(?:[<"]([^>"\n]+)[>"])?""")
ANY_NAME = ""  # What a probe asks for when a macro gives the name.


class UncacheableError(Exception):
    """No key can describe the unit; the message says why."""

    def __init__(self, reason: str, *, needs_own_command: bool = False) -> None:
        super().__init__(reason)
        self.needs_own_command = needs_own_command  # Else an object made without it is right.


class Inputs(NamedTuple):
    """What a unit depends on, without the unit's own name, so that thousands share one list."""

    read: list[str]
    extra: list[str]  # The files that the scan key lacks.
    folders: list[str]  # Where in the project the compiler looks for headers.
    probed: list[str]  # The names in __has_include.
    all_of_torch: bool  # Whether it uses more of torch than its group's name holds.

    def encode(self) -> bytes:
        return json.dumps(self._asdict(), sort_keys=True).encode()

    @staticmethod
    def decode(content: bytes) -> Inputs | None:
        try:
            inputs = Inputs(**json.loads(content))
        except (ValueError, TypeError, RecursionError):
            return None
        sound = (isinstance(x, list) and all(isinstance(s, str) for s in x) for x in inputs[:-1])
        return inputs if all(sound) else None


@functools.lru_cache(maxsize=1 << 16)
def _plain(path: str) -> str:
    """Without its dots, unless they lead through a link. A link stays, as it may be repointed."""
    if not os.path.isfile(path):
        raise UncacheableError(f"the compiler lists {path}, which is no file")
    plain = os.path.normpath(path)
    same = plain == path or (os.path.isfile(plain) and os.path.samefile(path, plain))
    return plain if same else path


def _ends_with(path: str, name: str) -> bool:
    return (os.sep + os.path.normcase(path)).endswith(os.sep + os.path.normcase(name))


class SourceTree:
    """The source tree, as it is when ninja is called."""

    def __init__(self, root: str, outputs: str) -> None:
        """Compilers write to the folder `outputs` meanwhile."""
        self.root = root
        self._outputs = [] if is_inside(root, [outputs]) else [outputs]
        self.digest = functools.cache(hashing.of_file)
        self.probes = functools.cache(self._probes)

    @functools.cached_property
    def files(self) -> list[str]:
        return [path for path in files_under(self.root) if not is_inside(path, self._outputs)]

    def relative(self, path: str) -> str:
        return path.removeprefix(self.root + os.sep)

    def _probes(self, path: str) -> set[str]:
        text = read_code(path)
        if embeds := _EMBEDS.search(text):
            raise UncacheableError(
                f"{self.relative(path)} has {embeds[0]}, which no compiler lists"
            )
        return set(_PROBES.findall(text))


class Torch(NamedTuple):
    """What a group's name holds of torch."""

    folders: Sequence[str]
    digest: Callable[[], str]  # Of all its headers.
    searched: bool  # Whether the group's command has its folders.
    # Whether it holds what a unit needs that read these files of torch, and these of its own
    # that the scan did not see.
    covers: Callable[[set[str], set[str]], bool]


class Coverage:
    """What a group's name holds: `files`, everything under `folders`, and `torch`."""

    def __init__(
        self,
        tree: SourceTree,
        files: set[str],
        folders: Iterable[str],
        searched: Iterable[str],
        torch: Torch,
    ) -> None:
        """`searched` are the project's folders that the compiler searches, by whatever route."""
        self._tree = tree
        self._files = files
        self._folders = list(folders)
        self._searched = set(searched)
        self._torch = torch
        self._is_system_header = functools.cache(self._lies_in_covered_folder)
        self._states: dict[bytes, str] = {}
        self._shared_inputs = functools.lru_cache(maxsize=64)(self._inputs)

    def inputs(self, source: str, scanned: frozenset[str], listed: Iterable[str]) -> Inputs:
        """`listed` is the compiler's list for `source`; its scan key holds `scanned`."""
        read = frozenset(map(_plain, listed)) - {source}
        probes = frozenset(self._tree.probes(source))
        return self._shared_inputs(os.path.dirname(source), probes, scanned, read)

    def _inputs(
        self, home: str, probes: frozenset[str], scanned: frozenset[str], read: frozenset[str]
    ) -> Inputs:
        """For a unit in the folder `home` that itself has these `probes`."""
        of_torch = {path for path in read if is_inside(path, self._torch.folders)}
        own = {path for path in read - of_torch if not self._is_system_header(path)}
        probed = probes.union(*map(self._tree.probes, own))
        asked = self._asked_of_torch(probed)
        if asked and not self._torch.searched:
            name = min(asked) or "a file that a macro names"
            raise UncacheableError(f"it asks whether torch has {name}", needs_own_command=True)

        beside = {home, *map(os.path.dirname, own)}
        folders = self._searched | {f for f in beside if is_inside(f, [self._tree.root])}
        present = self._candidates(folders, [], probed)
        unscanned = own - scanned
        shared = self._torch.covers(of_torch, unscanned) and not asked
        extra = (unscanned | present) - scanned - self._files
        return Inputs(sorted(read), sorted(extra), sorted(folders), sorted(probed), not shared)

    def key(self, scan_key: str, encoded: bytes) -> str | None:
        """The key that a unit with these inputs has now. None if the list is damaged."""
        if encoded not in self._states:
            if not (inputs := Inputs.decode(encoded)):
                return None
            self._states[encoded] = self._state(inputs)
        if not (state := self._states[encoded]):
            return scan_key
        return scan_key[:NAME_PART] + hashing.of_value([scan_key, state])[:32]

    def beyond_scan_key(self, encoded: bytes) -> str:
        """Words for what a key with these inputs holds besides its scan key, if anything."""
        inputs = Inputs.decode(encoded)
        paths = sorted({*inputs.extra, *self._others(inputs)}) if inputs else []
        names = list(map(self._tree.relative, paths))
        names += ["torch"] if inputs and self._needs_this_torch(inputs) else []
        more = f" and {len(names) - 2} more files" if len(names) > 2 else ""
        return ", ".join(names[:2]) + more

    def _others(self, inputs: Inputs) -> set[str]:
        return self._candidates(inputs.folders, inputs.read, inputs.probed).difference(inputs.read)

    def _state(self, inputs: Inputs) -> str:
        digests = {p: os.path.isfile(p) and self._tree.digest(p) for p in inputs.extra}
        torch = self._torch.digest() if self._needs_this_torch(inputs) else ""
        state = [digests, sorted(self._others(inputs)), torch]
        return hashing.of_value(state) if any(state) else ""

    def _needs_this_torch(self, inputs: Inputs) -> bool:
        """Asked again at each use, as the torch that made the list may have had other files."""
        return (
            inputs.all_of_torch
            or bool(self._asked_of_torch(inputs.probed))
            or not self._torch.covers(set(), set(filter(os.path.isfile, inputs.extra)))
        )

    def _candidates(
        self, folders: Iterable[str], read: Iterable[str], probed: Iterable[str]
    ) -> set[str]:
        """The uncovered files of the project that an include which found one of `read`, or a
        probe, could find. A name may begin with "..", so the folders' parents count too."""
        names = {os.path.normpath(name).rpartition(".." + os.sep)[2] for name in probed if name}
        by_name: dict[str, list[str]] = {}
        for path in (*read, *names):
            by_name.setdefault(os.path.normcase(os.path.basename(path)), []).append(path)
        if not by_name and ANY_NAME not in probed:
            return set()
        starts = set()
        for start in folders:
            while start not in starts and is_inside(start, [self._tree.root]):
                starts.add(start)
                start = os.path.dirname(start)

        def could_be_found(path: str) -> bool:
            namesakes = by_name.get(os.path.normcase(os.path.basename(path)), ())
            return (ANY_NAME in probed and is_inside(path, folders)) or any(
                is_inside(path, [start]) and _ends_with(namesake, path[len(start) + 1 :])
                for namesake in namesakes
                for start in starts
            )

        return set(filter(could_be_found, self._tree.files)) - self._files

    def _lies_in_covered_folder(self, path: str) -> bool:
        return not is_inside(path, [self._tree.root]) and (
            (path == os.path.normpath(path) and is_inside(path, self._folders))
            or is_inside(os.path.realpath(path), self._folders)
        )

    def _asked_of_torch(self, probed: Iterable[str]) -> set[str]:
        """The probes that torch's folders could answer."""
        return {
            name
            for name in probed
            for folder in self._torch.folders
            if name == ANY_NAME or os.path.isfile(os.path.join(folder, name))
        }
