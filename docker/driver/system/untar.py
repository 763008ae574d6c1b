"""untar.py ARCHIVE unpacks into the current folder as Windows needs it: links become copies,
no file is read-only, and a path may be of any length."""

from __future__ import annotations

import os
import posixpath
import re
import shutil
import sys
import tarfile
from pathlib import Path

_NOT_IN_A_NAME = re.compile(r'[\\:*?"<>|\x00-\x1f]')


def _place(root: Path, name: str) -> Path | None:
    parts = posixpath.normpath(name).split("/")
    return None if parts[0] in ("", "..") or _NOT_IN_A_NAME.search(name) else root.joinpath(*parts)


def unpack(archive: Path, root: Path) -> None:
    links: dict[Path, Path] = {}
    with tarfile.open(archive, encoding="utf-8") as tar:
        for member in tar:
            if not (path := _place(root, member.name)):
                sys.exit(f"error: {member.name!a} cannot be the name of a file on Windows")
            (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
            if member.issym() or member.islnk():
                base = posixpath.dirname(member.name) if member.issym() else ""
                if target := _place(root, posixpath.join(base, member.linkname)):
                    links[path] = target
            elif content := tar.extractfile(member):
                with path.open("wb") as file:
                    shutil.copyfileobj(content, file)
                os.utime(path, (member.mtime, member.mtime))
    _copy_links(links)


def _copy_links(links: dict[Path, Path]) -> None:
    """Each after those that it leads to. One that leads nowhere or in a circle is left out."""

    def is_ready(target: Path) -> bool:
        return target.exists() and not any(target in other.parents for other in links)

    while ready := [path for path, target in links.items() if is_ready(target)]:
        for path in ready:
            target = links.pop(path)
            if target.is_dir():
                shutil.copytree(target, path)
            else:
                shutil.copy2(target, path)


if __name__ == "__main__":
    here = os.getcwd()
    unpack(Path(sys.argv[1]), Path("\\\\?\\" + here if re.match(r"\w:", here) else here))
