"""The parts of the Windows side that are plain computation."""

import io
import os
import random
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from driver.system import untar, windows_quoting


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('"a b c" d\te', ["a b c", "d", "e"]),
        (r'"ab\"c" "\\" d', ['ab"c', "\\", "d"]),
        (r'a\\\b d"e f"g h', [r"a\\\b", "de fg", "h"]),
        (r"a\\\"b c", [r"a\"b", "c"]),
        (r'a\\\\"b c" d', [r"a\\b c", "d"]),
        ('a"b"" c d', ['ab" c d']),
        ("'a b' \"\"", ["'a", "b'", ""]),
    ],
)
def test_lines_split_as_the_c_runtime_splits_them(line, words):
    assert windows_quoting.split(line) == words


def test_splitting_undoes_quoting():
    rng = random.Random(1)
    for _ in range(2000):
        words = ["".join(rng.choices('a\\" \té', k=rng.randrange(6))) for _ in range(3)]
        assert windows_quoting.split(subprocess.list2cmdline(words)) == words


def unpacked(folder, members):
    """A member is a file's bytes or a link's target."""
    with tarfile.open(folder / "source.tar", "w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.mode, info.mtime = 0o444, 1000
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    untar.unpack(folder / "source.tar", folder / "out")
    files = [path for path in (folder / "out").rglob("*") if not path.is_dir()]
    assert all(path.lstat().st_mtime == 1000 and path.lstat().st_mode & 0o200 for path in files)
    return {str(path.relative_to(folder / "out")): path.read_bytes() for path in files}


def test_links_become_copies(tmp_path):
    members = {"copy": "d", "d/link": "../a", "a": "é", "é": b"x", "d/file": b"y"}
    nowhere = {"gone": "missing", "circle": "circle", "e/up": "..", "out": "../source.tar"}
    assert unpacked(tmp_path, {**members, **nowhere}) == {
        **dict.fromkeys(["é", "a", "d/link", "copy/link"], b"x"),
        **dict.fromkeys(["d/file", "copy/file"], b"y"),
    }


@pytest.mark.parametrize("name", ["../a", "/a", "C:a", "a\\b", "what?"])
def test_a_name_that_windows_cannot_hold_is_an_error(tmp_path, name):
    with pytest.raises(SystemExit, match="cannot be the name of a file"):
        unpacked(tmp_path, {name: b""})


@pytest.mark.parametrize(
    ("name", "count", "through_file"),
    [("link.exe", 900, True), ("link.exe", 9, False), ("cl.exe", 900, False)],
)
def test_only_a_long_link_goes_through_a_file(tmp_path, name, count, through_file):
    (tmp_path / name).write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (tmp_path / name).chmod(0o755)
    objects = [rf"C:\a folder\{number:030}é.obj" for number in range(count)]
    script = "import driver.system.long_links, subprocess, sys; subprocess.run(sys.argv[1:])"
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-B", "-c", script, tmp_path / name, *objects]
    received = subprocess.check_output(command, env=env, encoding="utf-8").splitlines()
    if through_file:
        lines = Path(received[0].removeprefix("@")).read_text(encoding="utf-16").splitlines()
        received = windows_quoting.split(" ".join(lines))
    assert received == objects
