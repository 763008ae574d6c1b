"""The machine code of the kernels in an object that hipcc made."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator

_CODE_OBJECT = re.compile(rb"\x7fELF\x02\x01\x01\x40")  # 64 bits, little endian, AMD's HSA.
_SECTION, _SYMBOL = struct.Struct("<IIQQQQIIQQ"), struct.Struct("<IBBHQQ")
_SYMBOL_TABLE, _FUNCTION = 2, 2
_ENTRY_OFFSET = slice(16, 24)  # In a kernel's descriptor; it depends on the kernel's neighbours.


def functions(content: bytes) -> dict[tuple[int, bytes], bytes]:
    """Each function and kernel descriptor, by its GPU and its name. Empty if the code is
    compressed or cannot be read."""
    try:
        starts = (found.start() for found in _CODE_OBJECT.finditer(content))
        return dict(item for start in starts for item in _functions_of(content[start:]))
    except (struct.error, IndexError, ValueError, OverflowError):
        return {}


def _functions_of(image: bytes) -> Iterator[tuple[tuple[int, bytes], bytes]]:
    table, gpu, count = struct.unpack_from("<QI8xH", image, 40)
    sections = [_SECTION.unpack_from(image, table + n * _SECTION.size) for n in range(count)]
    for _, kind, _, _, offset, size, link, *_ in sections:
        symbols = image[offset : offset + size] if kind == _SYMBOL_TABLE else b""
        for name_at, info, _, index, address, length in _SYMBOL.iter_unpack(symbols):
            start = sections[link][4] + name_at
            name = image[start : image.index(b"\0", start)]
            if 0 < index < count and (info & 15 == _FUNCTION or name.endswith(b".kd")):
                start = sections[index][4] + address - sections[index][3]
                code = bytearray(image[start : start + length])
                if name.endswith(b".kd"):
                    del code[_ENTRY_OFFSET]
                yield (gpu, name), bytes(code)
