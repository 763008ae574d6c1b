"""conda_install.py PREFIX KEPT SPEC... installs from conda-forge, with py-rattler on the path.

Of the packages that the specs come to, it takes those whose name matches the pattern KEPT.
"""

import asyncio
import importlib
import re
import sys


async def main(prefix: str, kept: str, *specs: str) -> None:
    rattler = importlib.import_module("rattler")
    machine = rattler.VirtualPackage.detect()
    solved = await rattler.solve(["conda-forge"], list(specs), virtual_packages=machine)
    records = [record for record in solved if re.fullmatch(kept, record.name.normalized)]
    print(*(record.file_name for record in records), sep="\n")
    await rattler.install(records, prefix, execute_link_scripts=False, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
