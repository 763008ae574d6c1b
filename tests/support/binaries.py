"""GPU sections and Windows libraries, written byte by byte."""

import struct


def fatbin(*targets):
    entries = b""
    for target in targets:
        flags = 0x100000 if target.endswith("a") else 0
        kind, number = (1 if target.startswith("ptx") else 2), int(target.strip("ptxa"))
        entries += struct.pack("<HHIQ12xI8xQ16x8s", kind, 0x101, 64, 8, number, flags, b"code")
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def offload_bundle(*targets):
    names = ["host-x86_64-unknown-linux", *(f"hipv4-amdgcn-amd-amdhsa--{t}" for t in targets)]
    index = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(names))
    for number, name in enumerate(names):
        index += struct.pack("<QQQ", 4096, 16 if number else 0, len(name)) + name.encode()
    return index.ljust(4096, b"\0") + b"c" * 16


def windows_library(gpu, module="flash_attn_2_cuda", machine=0x8664):
    """A PE32+ file that imports python312.dll, exports the module, and has `gpu` for CUDA code."""
    base = 0x1000
    exports = struct.pack("<24xI4xI4x", 1, base + 80)
    imports = struct.pack("<12xI4x20x", base + 84)
    tables = exports + imports + struct.pack("<I16s", base + 100, b"python312.dll")
    tables += f"PyInit_{module}\0".encode()
    optional = struct.pack("<H110xIIII", 0x20B, base, 40, base + 40, 40)
    head = struct.pack("<2s58xI4sHH12xH2x", b"MZ", 64, b"PE", machine, 2, len(optional)) + optional
    head += struct.pack("<8s4xIII16x", b".rdata", base, len(tables), 512)
    head += struct.pack("<8s4xIII16x", b".nv_fatb", 2 * base, len(gpu), 1024)
    return head.ljust(512, b"\0") + tables.ljust(512, b"\0") + gpu


def amd_object(symbols, gpu=0x4C):
    """A code object as hipcc embeds it, with these functions and kernel descriptors by name."""
    names, table, code = b"\0", bytes(24), b""
    for name, content in symbols.items():
        kind = 1 if name.endswith(b".kd") else 2
        table += struct.pack("<IBBHQQ", len(names), kind, 0, 1, 0x1000 + len(code), len(content))
        names, code = names + name + b"\0", code + content
    sections, offset = bytes(64), 64
    for kind, address, content in ((1, 0x1000, code), (2, 0, table), (3, 0, names)):
        sections += struct.pack(
            "<IIQQQQIIQQ", 0, kind, 0, address, offset, len(content), 3, 0, 0, 0
        )
        offset += len(content)
    header = b"\x7fELF\x02\x01\x01\x40".ljust(40, b"\0") + struct.pack("<QI8xHH", offset, gpu, 4, 0)
    return header + code + table + names + sections
