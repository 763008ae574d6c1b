"""What kernels could include, and which of torch's names they use."""

import random

import pytest
from driver.keys import include_scan
from driver.keys.include_scan import Scanner, read_code
from driver.keys.torch_names import TorchNames, like_gcc, unshown_state

TORCH = """# 1 "/usr/include/stdio.h"
#define EOF -1
int puts(const char *text);
# 1 "/torch/include/c10/all.h" 1
#define C10_CUDA_CHECK(x) check(x)
#define WARP 32
#define PASSING 1
#undef PASSING
namespace at { struct PhiloxCudaState { int seed_; }; int inner(); }
namespace c10_complex_math { template <typename T> T sqrt(T); }
using c10_complex_math::sqrt;
using at::inner;
template <typename T = int> T helper(T value) { int local = 0; return value; }
extern "C" { void plain_c(int argument); }
enum Colour { RED, GREEN = 2 };
enum class Hidden { BLUE };
struct Global final { int member; };
"""
NAMES = TorchNames.declared_in(TORCH, ["/torch/include"])


def test_only_what_torch_makes_global_is_declared():
    assert NAMES.namespaces == {"at", "c10_complex_math"}
    assert NAMES.plain == {
        *("C10_CUDA_CHECK", "WARP", "inner", "helper", "plain_c"),
        *("Colour", "RED", "GREEN", "Hidden", "Global"),
    }


@pytest.mark.parametrize(
    ("code", "used"),
    [
        ('list.at(1); puts("at::x WARP"); sqrt(2.0);\n#include <at/WARP.h>', set()),
        ("at :: cuda::\n philox::unpack(s)", {"at::cuda::philox::unpack"}),
        ("#if WARP > 1\nhelper(RED);", {"WARP", "helper", "RED"}),
        ("using namespace at;", {"at"}),
        ("namespace t = ::at;", {"at"}),
        ("using namespace at::cuda;", {"at::cuda"}),
        ("#define SPACE at\n", {"at"}),
        ("at::PhiloxCudaState s; s.seed_", {"at::PhiloxCudaState", "at::PhiloxCudaState::seed_"}),
    ],
)
def test_uses(code, used):
    assert NAMES.used_by([code]) == used


def reach(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    found = Scanner([str(root / "a"), str(root / "b")]).reach(str(root / "src/k.cu"))
    return {path.removeprefix(f"{root}/") for path in found.files}, found.outside


def test_every_include_counts_in_every_folder_and_branch(tmp_path):
    files = {
        "src/k.cu": '\ufeff#if 0\n# /* c */ include \\\n "x.h"\n#endif\n// #include "no.h"\n',
        "a/x.h": '#include "../src/other.cu"\r\n#include <ATen/y.h>',
        "b/x.h": "#if __has_include(<z.h>)\n#include <x.h>",
        "b/z.h": "",
        "src/other.cu": "",
        "src/no.h": "",
    }
    assert reach(tmp_path, files) == ({"a/x.h", "b/x.h", "b/z.h", "src/other.cu"}, {"ATen/y.h"})


def test_a_computed_include_is_left_to_the_compiler(tmp_path):
    assert reach(tmp_path, {"src/k.cu": "#include NAME", "far/away.txt": ""}) == (set(), set())


STATE = """struct PhiloxCudaState {
  PhiloxCudaState() = default;
  PhiloxCudaState(long first) : held_(true) { long local = first; seed_.val = local; }
  union Payload { long val; long *ptr; };
  at::Payload seed_{};
  bool held_ = false; %s
};
long unpack(PhiloxCudaState s) { if (s.held_) { return *s.seed_.ptr; } return s.seed_.val; }"""


@pytest.mark.parametrize(
    "more", ["int a, b;", "char pad[2];", "int bit : 1;", "int get() const { }"]
)
def test_the_abi_probe_shows_only_the_members_that_unpack_reads(more):
    assert unshown_state(STATE % "", unpacked=True) == ""
    assert "seed_" in unshown_state(STATE % "", unpacked=False)
    assert "seed_" in unshown_state(STATE % more, unpacked=True)


def test_torchs_names_are_read_from_cls_listing(tmp_path):
    header = tmp_path / "torch" / "a.h"
    header.parent.mkdir()
    header.write_text("#if 0\n#  define MAYBE 1\n#endif\n// #define COMMENT\n")
    listing = (
        f'#line 1 "{tmp_path}/torch/../torch/a.h"\n'
        "__pragma(warning(push)) namespace c10 { int inner; } __declspec(dllimport) int outer();\n"
        '    #line 7 "C:\\\\MSVC\\\\vector"\nint of_the_system;\n'
    )
    folders = [str(header.parent)]
    names = TorchNames.declared_in(like_gcc(listing, folders), folders)
    assert (names.namespaces, names.plain) == ({"c10"}, {"MAYBE", "outer"})


def test_the_scan_finds_what_it_would_find_in_the_whole_file(tmp_path):
    rng, path = random.Random(5), tmp_path / "k.cu"
    rare = ['#include "a.h"', "#include /* x\n */ <b.h>", "__has_include(\n<c.h>)", "// import"]
    common = ["/*", "*/", "// c", '"text"', 'R"(', ')"', "int x;", "'\"'"]
    for _ in range(500):
        lines = rng.choices(rare + common, k=8) + rng.choices(common, k=rng.randrange(40))
        path.write_text("\n".join(lines))
        whole = {a or b for a, b in include_scan._INCLUDE.findall(read_code(str(path)))}
        assert Scanner([]).reach(str(path)).outside == whole, lines
