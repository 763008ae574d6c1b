"""What cicc makes, and how that serves another target or another list of targets."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

# Thrust and CUB name a namespace after their version and the list of all targets.
_LIBRARIES = (b"THRUST_", b"CUB_")
_BEFORE_LIST = rb"(?:THRUST|CUB)_\d+_(?:SM_)?"
_TARGET = re.compile(rb"^\.target sm_\w+", re.MULTILINE)
_TEMPORARY = re.compile(rb"\b__T\d+\b")
# Strings and debug information stand in PTX as lists of numbers.
_SPELLED_OUT = re.compile(
    b"|".join(rb"(?:,\s*|\s+\.b8\s+)".join(b"%d" % byte for byte in name) for name in _LIBRARIES)
)


def target_list(words: Sequence[str]) -> str:
    """As those names spell it, such as 800_900, from the preprocessor's command."""
    lists = (word.partition("=")[2] for word in words if word.startswith("-D__CUDA_ARCH_LIST__="))
    return next(lists, "").replace(",", "_")


def without_target_list(text: bytes, targets: str) -> bytes:
    """Preprocessed text, which any other use of the list still tells apart."""
    listed = re.escape(targets.encode())
    return re.sub(rb"(%s)%s(?=(?:_NS)?\b)" % (_BEFORE_LIST, listed), rb"\1*", text)


def _renamed(text: bytes, old: bytes, new: bytes) -> bytes | None:
    pieces, end = [], 0
    for found in re.finditer(rb"(%s)%s(_NS)?" % (_BEFORE_LIST, re.escape(old)), text):
        name, length = found[1] + new + (found[2] or b""), b"%d" % len(found[0])
        before = text[end : found.start()]
        if before.endswith(length):  # It is mangled.
            pieces += [before.removesuffix(length), b"%d" % len(name), name]
        elif re.match(rb"\w", before[-1:]):
            return None
        else:
            pieces += [before, name]
        end = found.end()
    return b"".join([*pieces, text[end:]])


class Ptx(NamedTuple):
    code: bytes
    stub: bytes  # The host code that launches and registers its kernels.
    module_id: bytes  # Part of the names of its internal symbols.
    targets: str  # From target_list().

    def for_list(self, targets: str) -> Ptx | None:
        """None if the old list stands where it cannot be replaced."""
        if targets == self.targets:
            return self
        old, new = self.targets.encode(), targets.encode()
        code, stub = _renamed(self.code, old, new), _renamed(self.stub, old, new)
        if code is None or stub is None or _SPELLED_OUT.search(code):
            return None
        return Ptx(code, stub, self.module_id, targets)

    def for_target(self, target: str) -> Ptx:
        return self._replace(code=_TARGET.sub(f".target sm_{target}".encode(), self.code, count=1))

    def gives_the_object_of(self, other: Ptx, *, debug: bool) -> bool:
        """The stub's local variables are numbered anew each time, which only `debug` shows."""
        stubs = {one.stub if debug else _TEMPORARY.sub(b"", one.stub) for one in (self, other)}
        return (self.code, self.module_id) == (other.code, other.module_id) and len(stubs) == 1
