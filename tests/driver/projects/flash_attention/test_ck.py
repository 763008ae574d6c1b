"""Which of CK's units are left out, and how the others are joined."""

import subprocess
from types import SimpleNamespace

import pytest
from driver.compile.batches import Joining, form
from driver.compilers.units import Unit
from driver.projects.flash_attention import ck_batches, ck_unused, subset
from driver.protocol.job import Selection

HEADER = """
struct fmha_fwd_traits { int size; bool has_logits_soft_cap; bool has_lse; bool skip = false; };
struct fmha_fwd_splitkv_traits { bool is_group_mode; bool has_logits_soft_cap; bool has_lse; };
"""
BINDING = """
fmha_fwd_traits plain(const mask &mask, bool has_lse) { return fmha_fwd_traits{f(1, 2), false, has_lse}; }
fmha_fwd_splitkv_traits split(bool has_lse) { return fmha_fwd_splitkv_traits{true, /* cap */ false, has_lse}; }
void call() {
    bool has_lse = true;
    if (paged_KV) { auto traits = split(has_lse); } else { auto traits = plain(masks.at(0), has_lse); }
}
"""  # noqa: E501
NAMES = {
    "cap": "fmha_fwd_d64_bf16_batch_logits_lse_dropout.hip",
    "lse": "fmha_fwd_splitkv_combine_d64_bf16_batch_nlse_nsquant.hip",
    "pages": "fmha_fwd_splitkv_d64_bf16_group_nlogits_lse_npagedkv.hip",
    "called": "fmha_fwd_splitkv_d64_bf16_batch_nlogits_lse_npagedkv.hip",
}


@pytest.mark.parametrize(
    ("old", "new", "dead"),
    [
        ("", "", "cap lse pages"),
        ("/* cap */ false", "cap > 0", "lse pages"),
        ("bool has_lse = true;", "bool has_lse = training;", "cap pages"),
        ("bool has_lse = true;", "bool has_lse = true; has_lse &= training;", "cap pages"),
        ("split(has_lse);", "split(false);", "cap pages"),
        ("if (paged_KV)", "if (paged_KV || splits)", "cap lse"),
        ("void call() {", "void call() { auto later = split;", "cap"),
        ("void call() {", "void call() { fmha_fwd_traits own{};", ""),
        ("void call() {", "void call() { split_traits.has_lse = false;", ""),
        (BINDING, "", ""),
    ],
)
def test_a_kernel_is_left_out_only_while_the_source_shows_it_dead(tmp_path, old, new, dead):
    files = {
        "csrc/composable_kernel/example/ck_tile/01_fmha/fmha_fwd.hpp": HEADER,
        "csrc/flash_attn_ck/mha.cpp": BINDING.replace(old, new),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    pattern = ck_unused.never_called(tmp_path)
    assert [word for word, name in NAMES.items() if pattern and pattern.match(name)] == dead.split()


def test_a_kernel_that_is_called_after_all_raises(tmp_path):
    (tmp_path / "api.cpp").write_text("""#include <cstdio>
        #include <stdexcept>
        struct FmhaFwdBf16;
        template <int, typename> struct fmha_fwd_traits_ {};
        template <typename> float fmha_fwd_(int);
        int main() {
            try { fmha_fwd_<fmha_fwd_traits_<64, FmhaFwdBf16>>(0); }
            catch (const std::runtime_error &error) { puts(error.what()); }
        }""")
    script = "g++ -c api.cpp && nm -u --format=just-symbols api.o"
    missing = set(subprocess.check_output(script, shell=True, cwd=tmp_path, text=True).split())
    (tmp_path / "stubs.cpp").write_text(
        subset.stubs(SimpleNamespace(selection=Selection([], [])), True, missing)
    )
    said = subprocess.check_output("g++ api.o stubs.cpp && ./a.out", shell=True, cwd=tmp_path)
    assert b"--no-sampling, which keeps every kernel" in said


def batches_in(folder, sizes):
    folder.mkdir()
    units = []
    for size, number in ((size, number) for size in sizes for number in range(45)):
        path = folder / f"fmha_bwd_d{size}_bf16_variant{number}.cpp"
        path.write_text(
            f"using trait_0 = char[{number + 1}];\nnamespace {{ struct instance {{}}; }}\n"
            f"int size_{size}_{number}() {{ return sizeof(trait_0) * sizeof(instance); }}\n"
        )
        units.append(Unit(str(path), path.with_suffix(".o"), f"hipcc -c {path}", "hipcc", (), 1))
    batches = form(reversed(units), Joining(ck_batches.family, ck_batches.join))
    assert all(batch.unit.command == f"hipcc -c {batch.unit.source}" for batch in batches)
    return {batch.unit.name: [unit.name for unit in batch.members] for batch in batches}


def test_a_subset_has_the_batches_of_a_complete_build_and_they_compile(tmp_path):
    subset_batches, all_batches = (
        batches_in(tmp_path / "a", [64]),
        batches_in(tmp_path / "b", [32, 64]),
    )
    assert subset_batches.items() < all_batches.items()
    assert list(map(len, subset_batches.values())) == [15, 15, 15]
    subprocess.run(["g++", "-fsyntax-only", *subset_batches], cwd=tmp_path / "a", check=True)
