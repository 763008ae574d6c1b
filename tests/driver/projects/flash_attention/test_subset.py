"""Which kernels a subset leaves out, and what stands in for them."""

import subprocess
from types import SimpleNamespace

import pytest
from driver.projects.flash_attention import subset
from driver.protocol.job import Selection
from support.rules import RULES

SELECTION = Selection([128], ["bf16"])
CHOICES = {"project-version": ["2.8.3"], "head-dims": ["128"], "dtypes": ["bf16"]}
JOB = SimpleNamespace(selection=SELECTION, choices=CHOICES)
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
    (tmp_path / "stubs.cpp").write_text(subset.stubs(JOB, False, missing))
    run("g++", "api.o", "stubs.cpp")
    needs = [line.partition("needs ")[2].partition(".")[0] for line in run("./a.out").splitlines()]
    assert needs == [*["head dimension 256 in bf16"] * 2, "head dimension 128 in fp16"]

    wanted = {name.replace("Li256E", "Li128E") for name in missing if "Bf16" in name}
    assert wanted
    assert "fmha" not in subset.stubs(JOB, False, wanted)


@pytest.mark.parametrize(
    ("kernel", "flags"),
    [
        ("6half_tELi64", "--head-dims 128,64 --dtypes bf16,fp16 --disable local,uneven_k"),
        ("10bfloat16_tELi192", "--head-dims 128,192 --dtypes bf16 --disable local"),
    ],
)
def test_a_stub_gives_the_command_that_adds_its_kernel(kernel, flags):
    job = SimpleNamespace(
        selection=SELECTION, choices={**CHOICES, "disable": ["local", "uneven_k"]}
    )
    code = subset.stubs(job, False, {f"_Z12run_mha_fwd_IN7cutlass{kernel}ELb0EEvv"})
    assert f'run: fawheel install --flash-attn 2.8.3 {flags}"' in code


def test_the_bindings_errors_give_the_command_that_adds_a_feature(tmp_path):
    errors = ["local attention.", "headdim not being a multiple of 32.", "alibi."]
    api = tmp_path / "flash_api.cpp"
    api.write_text("".join(f'CHECK("This build does not support {one}");\n' for one in errors))
    job = SimpleNamespace(choices={"disable": ["local", "uneven_k"]}, directory=".")
    subset.advise_on_features(job, SimpleNamespace(source=tmp_path))
    commands = [line.partition("run: ")[2] for line in api.read_text().splitlines()]
    assert commands == [*(f'fawheel install --disable {o}");' for o in ("uneven_k", "local")), ""]


def test_without_the_backward_pass_its_files_are_stubs(tmp_path):
    choices = {"disable": ["backward", "local"]}
    job = SimpleNamespace(selection=SELECTION, choices=choices, backend="cuda", defines=[])
    assert not subset.never_called(job, tmp_path)
    job.defines = ["FLASHATTENTION_DISABLE_BACKWARD"]
    names = [f"flash_{way}_hdim128_bf16_sm80.cu" for way in ("fwd", "bwd", "fwd_split")]
    assert list(filter(subset.never_called(job, tmp_path).match, names)) == names[1:2]
    symbols = [f"_Z12run_mha_{way}_IN7cutlass10bfloat16_tELi128ELb0EEvv" for way in ("fwd", "bwd")]
    (stub,) = subset.stubs(job, True, set(symbols)).splitlines()[1:]
    assert symbols[1] in stub and "fawheel install --disable local" in stub
