"""Keys against a real preprocessor: whatever the files do, one key never stands for two texts."""

import functools
import random
import subprocess

import pytest
from driver import hashing
from driver.kernels import inputs
from driver.kernels.includes import Scanner
from driver.kernels.inputs import Coverage, Inputs, Project, Torch, UncacheableError
from driver.kernels.recipe import parse_dependencies

FOLDERS = ("src", "src/inner", "known", "hidden", "elsewhere", ".")
NAMES = ("a.h", "b.txt", "c d.h", "inner/a.h", "../known/b.txt")
NO_TORCH = Torch([], lambda: "", False, lambda *_: True)


def random_text(generator):
    name = generator.choice(NAMES)
    spelled = generator.choice([f'"{name}"', f"<{name}>"])
    macro = f"#undef NAME\n#define NAME {spelled}\n"
    line = generator.choice(
        [
            f"#if __has_include({spelled})\n#include {spelled}\n#endif",
            f"#if __has_include({spelled})\nexists\n#endif",
            f"{macro}#if __has_include(NAME)\n#include NAME\n#endif",
            f"{macro}#include NAME",
            f"%:include {spelled}",
            "",
        ]
    )
    return f"#pragma once\n{line}\nword{generator.randrange(1000)}\n"


def forecast(root):
    """As a group and its keys are made, where only `known` is seen to be an include folder."""
    headers = {str(path) for path in (root / "known").rglob("*.h")}
    source = str(root / "src/k.cu")
    foreseen = Scanner([str(root / "known")]).reach(source).files
    key = hashing.of_value({path: hashing.of_file(path) for path in {source, *headers, *foreseen}})
    searched = [str(root / "known"), str(root / "hidden")]
    coverage = Coverage(Project(str(root), "/none"), headers, [], searched, NO_TORCH)
    return key[:44], coverage, functools.partial(coverage.inputs, source, foreseen)


def preprocess(root):
    folders = [f"-I{root}/known", f"-I{root}/hidden"]
    command = ["gcc", "-E", "-P", "-H", "-nostdinc", "-xc++", *folders, root / "src/k.cu"]
    done = subprocess.run(command, capture_output=True, text=True)
    listed = [line.lstrip(".")[1:] for line in done.stderr.splitlines() if line.startswith(".")]
    return (None if done.returncode else done.stdout), listed


@pytest.mark.parametrize("seed", range(6))
def test_a_hit_is_never_stale(tmp_path, seed):
    generator, stored, hits = random.Random(seed), [], 0
    for folder in FOLDERS:
        (tmp_path / folder).mkdir(exist_ok=True)
    for name in NAMES[:3]:
        (tmp_path / "hidden" / name).write_text(random_text(generator))
    (tmp_path / "src/k.cu").write_text('#define FIRST "a.h"\n#include FIRST\n%:include "b.txt"\n')
    for _ in range(60):
        path = tmp_path / generator.choice(FOLDERS) / generator.choice(NAMES[:3])
        if generator.random() < 0.4 and path.parent.name != "hidden":
            path.unlink(missing_ok=True)
        else:
            path.write_text(random_text(generator))
        inputs._plain.cache_clear()
        first, coverage, describe = forecast(tmp_path)
        text, listed = preprocess(tmp_path)
        served = [old for key, read, old in stored if coverage.key(first, read) == key]
        assert all(old == text for old in served)
        hits += bool(served)
        if text is not None:
            read = describe(listed).encode()
            stored.append((coverage.key(first, read), read, text))
    assert hits > 5


def test_a_file_of_the_same_name_matters_only_where_it_could_be_found(tmp_path):
    for folder in FOLDERS:
        (tmp_path / folder).mkdir(exist_ok=True)
    (tmp_path / "src/k.cu").write_text("#include <a.h>\n")
    (tmp_path / "known/a.h").touch()
    (tmp_path / "elsewhere/a.h").touch()
    first, coverage, describe = forecast(tmp_path)
    read = describe([str(tmp_path / "known/a.h")]).encode()
    assert coverage.key(first, read) == first
    (tmp_path / "hidden/a.h").touch()
    assert forecast(tmp_path)[1].key(first, read) != first


@pytest.mark.parametrize("text", ['asm(".incbin \\"a.bin\\"");', '#embed "a.bin"'])
def test_what_no_compiler_lists_is_not_cached(tmp_path, text):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/k.cu").write_text(text)
    with pytest.raises(UncacheableError, match="which no compiler lists"):
        forecast(tmp_path)[2]([])


def test_nvccs_list_is_read_as_nvcc_writes_it():
    text = "unit.o : /k.cu \\\n    /a\\ 90#$.h \\\n    C:/x/../b.h\n"
    assert parse_dependencies(text) == ["/k.cu", "/a 90#$.h", "C:/x/../b.h"]


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"{}", b"\xff", Inputs([1], [], [], [], False).encode()]
)
def test_a_damaged_list_gives_no_key(content):
    assert Inputs.decode(content) is None
