"""The fuzz target for what the driver reads from compilers: dry runs, text, PTX and AMD's objects.

Run as a script, it needs atheris.
"""

import contextlib
import sys
from pathlib import Path


def read_output(data):
    """Whatever the bytes, nothing is raised. Gives the number of dry runs that are understood."""
    from driver.compilers import amd_code, dry_run, preprocessed, ptx

    amd_code.functions(data)
    text = preprocessed.Preprocessed(data)
    assert all(len(digest) == 32 for digest in text.digests(lambda _: True).values())
    text.included()
    renamed = ptx.Ptx(data, b"", b"", "800").for_list("800_900")
    assert not renamed or len(renamed.code) >= len(data)

    understood = 0
    for read in (dry_run.of_nvcc, dry_run.of_clang):
        with contextlib.suppress(dry_run.NotUnderstoodError):
            made = set()
            for command in read(data.decode(errors="replace"), Path("/o/unit.o")).commands:
                assert made.issuperset(command.inputs)
                made.update(command.outputs)
            assert all(path.startswith("/o/") for path in made)
            understood += 1
    return understood


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["driver"]):
        read_output(b"")
    atheris.Setup(sys.argv, read_output)
    atheris.Fuzz()
