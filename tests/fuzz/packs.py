"""The fuzz target for what the driver reads: packs, and lists of inputs.

Run as a script, it needs atheris.
"""

import contextlib
import gzip
import hashlib
import io
import sys
import tempfile
from pathlib import Path


def with_header_sums(data):
    """Mends the checksum of each tar header, or hardly any change would get past it."""
    blocks = [bytearray(data[at : at + 512]) for at in range(0, len(data), 512)]
    for block in blocks:
        if block[257:262] == b"ustar":
            block[148:156] = b" " * 8
            block[148:155] = b"%06o\0" % sum(block)
    return b"".join(blocks)


def import_pack(data):
    """Whatever the bytes, nothing is raised, and only whole kernels reach the cache."""
    from driver.cache import layout, packs
    from driver.cache.group import entries_in
    from driver.compilers.kernel_command import parse_dependencies
    from driver.keys import inputs, torch_names

    inputs.Inputs.decode(data)
    text = data.decode(errors="replace")
    assert not any("\n" in path for path in parse_dependencies(f"unit.o : {text}"))
    torch_names.unshown_state(f"struct PhiloxCudaState {{{text}", unpacked=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stderr(io.StringIO()):
        forms = [Path(scratch, "as-given"), Path(scratch, "packed")]
        forms[0].write_bytes(data)
        forms[1].write_bytes(gzip.compress(with_header_sums(data), 1))
        with contextlib.closing(layout.Cache(Path(scratch))) as cache:
            results = packs.import_all(cache, forms)
            for group in cache.items(layout.KERNELS):
                for entry in entries_in(group):
                    content = (group / entry.name).read_bytes()
                    assert hashlib.sha256(content).hexdigest() == entry.digest
    return results[1]


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["driver", "tarfile"]):
        import driver.cache.packs  # noqa: F401
    atheris.Setup(sys.argv, import_pack)
    atheris.Fuzz()
