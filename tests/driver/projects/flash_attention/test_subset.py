"""Which kernels a subset leaves out, and what stands in for them."""

import subprocess

import pytest
from driver.projects.flash_attention import subset
from driver.protocol.job import Selection
from support.rules import RULES

SELECTION = Selection([128], ["bf16"])
# The shape of CK's dispatchers, which know their kernels only as declarations.
DISPATCHER = """#include <cstdio>
#include <stdexcept>
struct FmhaFwdBf16; struct FmhaFwdFp16; struct FmhaBwdBf16;
template <int, typename, bool> struct fmha_fwd_appendkv_traits_ {};
template <typename> float fmha_fwd_appendkv_(int);
template <int size, typename type, bool flag = false> void call() {
    try { fmha_fwd_appendkv_<fmha_fwd_appendkv_traits_<size, type, flag>>(0); }
    catch (const std::runtime_error &error) { puts(error.what()); }
}
int main() { call<256, FmhaFwdBf16>(); call<256, FmhaBwdBf16, true>(); call<128, FmhaFwdFp16>(); }
"""


@pytest.mark.parametrize(
    ("name", "selector"),
    [
        ("flash_fwd_split_hdim64_fp16_causal_sm80.cu", "64/fp16"),
        ("fmha_bwd_dot_do_o_d128_bf16_batch_o2_ps.hip", "128/bf16"),
        ("fmha_fwd_splitkv_combine_d64_fp8_batch_b32.hip", "64/fp8"),
        ("fmha_fwd_splitkv_api.hip", ""),
        ("mha_fwd_kvcache.hip", ""),
    ],
)
def test_a_files_name_gives_its_head_dimension_and_dtype(name, selector):
    assert RULES.selector(name) == selector
    assert SELECTION.holds(selector) == (selector in ("", "128/bf16"))


def test_a_left_out_ck_kernel_raises_and_a_lost_one_stays_undefined(tmp_path):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    (tmp_path / "api.cpp").write_text(DISPATCHER)
    run("g++", "-c", "api.cpp")
    missing = set(run("nm", "-u", "--format=just-symbols", "api.o").split())
    (tmp_path / "stubs.cpp").write_text(subset.stubs(SELECTION, False, missing))
    run("g++", "api.o", "stubs.cpp")
    needs = [line.partition("needs ")[2].partition(".")[0] for line in run("./a.out").splitlines()]
    assert needs == [*["head dimension 256 in bf16"] * 2, "head dimension 128 in fp16"]

    wanted = {name.replace("Li256E", "Li128E") for name in missing if "Bf16" in name}
    assert wanted
    assert "fmha" not in subset.stubs(SELECTION, False, wanted)


def test_cudas_stubs_are_the_functions_of_the_first_release():
    names = [f"_Z12run_mha_{way}_IN7cutlass6half_tELi64ELb0EEvv" for way in ("bwd", "fwd")]
    lines = subset.stubs(SELECTION, False, set(names)).splitlines()[1:]
    assert [line.partition("()")[0] for line in lines] == [f'extern "C" void {n}' for n in names]
