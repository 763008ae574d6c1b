"""Preprocessed text, PTX and AMD's code objects."""

import random
import subprocess

from driver.compilers import amd_code
from driver.compilers.preprocessed import Preprocessed
from driver.compilers.ptx import Ptx, without_target_list
from support.binaries import amd_object


def test_preprocessed_text_names_its_files_and_tells_which_of_them_changed(tmp_path):
    odd = tmp_path / "a \\ é.h"
    odd.write_text("#if LEVEL > 1\nint more;\n#endif\nint some;\n")
    (tmp_path / "empty.h").touch()
    (tmp_path / "u.c").write_text(f'#include "{odd.name}"\n#include "empty.h"\nint own;\n')

    def read(level):
        command = ["gcc", "-E", "-nostdinc", f"-DLEVEL={level}", tmp_path / "u.c"]
        return Preprocessed(subprocess.check_output(command))

    assert read(1).included() == {str(odd), str(tmp_path / "empty.h")}
    low, same, high = (read(level).digests(lambda _: True) for level in (0, 1, 2))
    assert low == same
    assert [name for name in low if low[name] != high[name]] == [str(odd)]


def thrust(targets):
    name = f"THRUST_300001_SM_{targets}_NS"
    cub = f"CUB_300001_SM_{targets}"
    code = f".target sm_80\n_ZN3_V2{len(name)}{name}3seqE, _ZN3cub{len(cub)}{cub}6detailE"
    return Ptx(code.encode(), f"::thrust::{name}::seq".encode(), b"id", targets)


def test_ptx_for_one_list_of_targets_becomes_that_for_any_other():
    rng = random.Random(14)
    for _ in range(100):
        old, new = (
            "_".join(rng.sample(["750", "800", "900", "1200"], n))
            for n in rng.choices([1, 2, 4], k=2)
        )
        assert thrust(old).for_list(new) == thrust(new)
        texts = {without_target_list(thrust(one).stub, one) for one in (old, new)}
        assert len(texts) == 1


def test_a_name_that_ptx_spells_out_in_numbers_cannot_be_replaced():
    for separator in (", ", "\n.b8 "):
        spelled = separator.join(map(str, b"in THRUST_300001")).encode()
        assert thrust("800")._replace(code=spelled).for_list("900") is None


def test_any_other_use_of_the_list_tells_texts_apart():
    assert without_target_list(b"pick<800,900>", "800_900") == b"pick<800,900>"


def test_only_debug_information_shows_a_stubs_local_names():
    one, other = (thrust("800")._replace(stub=name) for name in (b"void **__T12", b"void **__T7"))
    assert one.gives_the_object_of(other, debug=False)
    assert not one.gives_the_object_of(other, debug=True)
    assert not one.for_target("90").gives_the_object_of(other, debug=False)


def test_kernels_are_compared_by_gpu_and_name_and_not_by_their_place():
    def descriptor(offset, registers):
        return bytes(16) + bytes([offset] * 8) + bytes([registers] * 40)

    alone = amd_code.functions(b"host" + amd_object({b"k": b"code", b"k.kd": descriptor(1, 9)}))
    together = {b"j": b"more", b"k": b"code", b"k.kd": descriptor(2, 9)}
    assert len(alone) == 2
    assert alone.items() <= amd_code.functions(amd_object(together)).items()
    for changed in (
        amd_object(together, gpu=0x3F),
        amd_object({**together, b"k": b"Code"}),
        amd_object({**together, b"k.kd": descriptor(2, 8)}),
    ):
        assert not alone.items() <= amd_code.functions(changed).items()
