"""Keys against a real preprocessor: whatever the files do, one key never stands for two texts."""

import functools
import random
import subprocess

import pytest
from driver.compilers.kernel_command import parse_dependencies
from driver.compilers.units import unpredictable
from driver.keys import inputs
from driver.keys.include_scan import Scanner
from driver.keys.inputs import Coverage, Inputs, SourceTree, Torch, UncacheableError
from driver.system import hashing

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


def scan_key(root):
    """As a group and its keys are made, where only `known` is seen to be an include folder."""
    headers = {str(path) for path in (root / "known").rglob("*.h")}
    source = str(root / "src/k.cu")
    scanned = Scanner([str(root / "known")]).reach(source).files
    key = hashing.of_value({path: hashing.of_file(path) for path in {source, *headers, *scanned}})
    searched = [str(root / "known"), str(root / "hidden")]
    coverage = Coverage(SourceTree(str(root), "/none"), headers, [], searched, NO_TORCH)
    return key[:44], coverage, functools.partial(coverage.inputs, source, scanned)


def preprocess(root):
    folders = [f"-I{root}/known", f"-I{root}/hidden"]
    command = ["gcc", "-E", "-P", "-H", "-nostdinc", "-xc++", *folders, root / "src/k.cu"]
    done = subprocess.run(command, capture_output=True, text=True)
    listed = [line.lstrip(".")[1:] for line in done.stderr.splitlines() if line.startswith(".")]
    return (None if done.returncode else done.stdout), listed


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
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
        first, coverage, describe = scan_key(tmp_path)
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
    first, coverage, describe = scan_key(tmp_path)
    read = describe([str(tmp_path / "known/a.h")]).encode()
    assert coverage.key(first, read) == first
    (tmp_path / "hidden/a.h").touch()
    assert scan_key(tmp_path)[1].key(first, read) != first


@pytest.mark.parametrize("text", ['asm(".incbin \\"a.bin\\"");', '#embed "a.bin"'])
def test_what_no_compiler_lists_is_not_cached(tmp_path, text):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/k.cu").write_text(text)
    with pytest.raises(UncacheableError, match="which no compiler lists"):
        scan_key(tmp_path)[2]([])


def test_nvccs_list_is_read_as_nvcc_writes_it():
    text = "unit.o : /k.cu \\\n    /a\\ 90#$.h \\\n    C:/x/../b.h\n"
    assert parse_dependencies(text) == ["/k.cu", "/a 90#$.h", "C:/x/../b.h"]


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"{}", b"\xff", Inputs([1], [], [], [], False).encode()]
)
def test_a_damaged_list_gives_no_key(content):
    assert Inputs.decode(content) is None


def coverage_with(root, torch):
    return Coverage(SourceTree(str(root), "/none"), set(), [], [], torch)


def test_a_probe_is_answered_by_the_torch_that_asks_for_the_kernel(tmp_path):
    for folder in ("src", "old", "new"):
        (tmp_path / folder).mkdir()
    (tmp_path / "new/feature.h").touch()
    source = tmp_path / "src/k.cu"
    source.write_text("#if __has_include(<feature.h>)\n#endif\n// __has_include(NAME)\n")
    old, new = (
        coverage_with(source.parent, Torch([str(tmp_path / n)], n.upper, False, lambda *_: True))
        for n in ("old", "new")
    )
    read = old.inputs(str(source), frozenset(), []).encode()
    assert old.key("a" * 44, read) == "a" * 44 != new.key("a" * 44, read)
    with pytest.raises(UncacheableError, match="whether torch has feature") as caught:
        new.inputs(str(source), frozenset(), [])
    assert caught.value.needs_own_command


def test_a_probe_by_macro_needs_torchs_folders(tmp_path):
    source = tmp_path / "k.cu"
    source.write_text("#if __has_include(NAME)\n#endif\n")
    coverage = coverage_with(tmp_path, Torch(["/torch"], str, False, lambda *_: True))
    with pytest.raises(UncacheableError, match="a file that a macro names"):
        coverage.inputs(str(source), frozenset(), [])


def test_a_hidden_file_is_judged_again_for_each_torch(tmp_path):
    source, hidden = tmp_path / "k.cu", tmp_path / "hidden.txt"
    source.touch()
    hidden.touch()
    plain = coverage_with(tmp_path, Torch([], lambda: "a", True, lambda *_: True))
    declares_more = coverage_with(tmp_path, Torch([], lambda: "b", True, lambda _, own: not own))
    read = plain.inputs(str(source), frozenset(), [str(hidden)]).encode()
    assert plain.key("a" * 44, read) != declares_more.key("a" * 44, read)


@pytest.mark.parametrize(
    ("flag", "refused"),
    [
        ("@f", True),
        ("-Xcompiler=@f", True),
        ("-Wp,@f", True),
        ("-B/a", True),
        ("-Bsymbolic", False),
    ],
)
def test_flags_that_name_a_file_of_flags_have_no_key(flag, refused):
    assert bool(unpredictable([flag], [])) == refused
