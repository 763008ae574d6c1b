"""A new cgroup in every hierarchy."""

import contextlib
import os
from pathlib import Path

from support.engines import unique, wait_until

TOP = Path("/sys/fs/cgroup")


class Cgroup:
    """A command that begins with `enter` runs in it."""

    def __init__(self):
        own = unique()
        self._folders = []
        unified = (TOP / "cgroup.controllers").exists()
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers and not unified:
                continue
            parent = TOP / controllers.removeprefix("name=") / ("" if unified else path[1:])
            folder = parent / own
            folder.mkdir()
            self._folders.append(folder)
            for name in ("cpuset.mems", "cpuset.cpus") if controllers == "cpuset" else ():
                (folder / name).write_text((parent / name).read_text())
        script = "".join(f"echo $$ >{folder}/cgroup.procs; " for folder in self._folders)
        self.enter = ["sh", "-ec", script + 'exec "$@"', "sh"]

    def remove(self):
        def is_gone():
            for top in self._folders:
                for folder, _, _ in os.walk(top, topdown=False):
                    with contextlib.suppress(OSError):
                        os.rmdir(folder)
            return not any(folder.exists() for folder in self._folders)

        wait_until(is_gone, "its processes have ended")
