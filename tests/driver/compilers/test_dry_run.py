"""Reading a compiler's steps from its dry run."""

from pathlib import Path

import pytest
from driver.compilers import dry_run
from driver.compilers.targets import without_targets
from support.dry_runs import CLANG, NVCC

OUTPUT = Path("/o/unit.o")


def test_each_of_nvccs_steps_knows_its_files():
    variables, commands = dry_run.of_nvcc(NVCC, OUTPUT)
    assert variables == {"CICC_PATH": "/cuda/nvvm/bin"}
    assert [f"{one.step}{one.target}" for one in commands if one.step != "preprocess"] == [
        *("cudafe++", "cicc80", "ptxas80", "cicc90", "ptxas90", "host", "host")
    ]
    cicc = commands[3]
    assert (cicc.words[0], commands[2].words[-3]) == ("/cuda/nvvm/bin/cicc", "/s/a b.cu")
    assert cicc.inputs == ["/o/unit.o.id", "/o/unit.o.80.ii"]
    assert cicc.outputs == ["/o/unit.o.80.ptx", "/o/unit.o.80.stub.c"]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("#$ ptxas", "#$ nvlink", "it runs nvlink"),
        ("-arch=sm_80", "-arch=sm_80 $FLAGS", "needs a shell"),
        ("-arch=sm_80", r'"-DA=\$"', "needs a shell"),
        ("-arch=sm_80", '"open', "cannot be read"),
        ("-arch compute_80", '-arch compute_80 -olto "/o/unit.o.ltoir"', "uses unit.o.ltoir"),
        ("--stub_file_name", "--stub", "cicc lacks --stub_file_name"),
        ("/o/unit.o.80.cubin", "a.cubin", "keeps its files elsewhere"),
        ("#$ ", "", "does not lead from the source to the object"),
    ],
)
def test_anything_unusual_is_not_understood(old, new, reason):
    with pytest.raises(dry_run.NotUnderstoodError, match=reason):
        dry_run.of_nvcc(NVCC.replace(old, new), OUTPUT)


def test_each_of_clangs_passes_is_preprocessed_first():
    commands = dry_run.of_clang(CLANG, OUTPUT).commands
    assert [one.step for one in commands] == ["preprocess", "device", "host", "preprocess", "host"]
    assert (commands[1].target, commands[1].inputs) == ("gfx942", commands[0].outputs)
    assert "-E" in commands[0].words and "/o/a-1.o" not in commands[0].words
    with pytest.raises(dry_run.NotUnderstoodError, match="several passes"):
        dry_run.of_clang(CLANG.replace('"hip"', '"ir"'), OUTPUT)


def test_targets_leave_the_flags_in_each_spelling():
    flags = "-O3 -gencode arch=a,code=b -arch=sm_90a --offload-arch=gfx942 -archive -gencode=c"
    assert without_targets(flags.split()) == ["-O3", "-archive"]
