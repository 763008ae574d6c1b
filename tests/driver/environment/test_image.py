"""What a job takes from its image, and what it leaves."""

import random
import shlex
from contextlib import closing
from types import SimpleNamespace

import pytest
from driver.cache.layout import Cache
from driver.environment import packages, torch_package, variables

NGC = "2.8.0a0+5228986c39.nv25.05"
AMD = "2.9.1+rocm7.2.0.git1a2b3c4d"


@pytest.mark.parametrize(
    ("cell", "inside", "wheel", "serves"),
    [
        ("2.8.0a0+5228986c39.nv25.5", NGC, NGC, True),
        ("2.8.0a0", NGC, NGC, True),
        ("2.8.0", NGC, NGC, False),
        ("2.8.0a0+5228986c39.nv25.6", NGC, NGC, False),
        ("2.9.1+rocm7.2.0.lw.git1a2b3c4d", AMD, "2.9.1+rocm7.2.0.lw.git1a2b3c4d", True),
        (AMD, AMD, "2.9.1+rocm7.2.0.lw.git1a2b3c4d", True),
        ("2.9.1+cu126", "2.9.1+cu128", "2.9.1", False),
        ("2.9.1", "2.9.1+cu128", "2.9.1", True),
        ("2.4.1.post300", "2.4.1.post300", "2.4.1.post300", True),
        ("2.4.1.post300", "2.4.1", "2.4.1", False),
        ("2.10rc1", "2.10.0rc1", "2.10.0rc1", True),
        ("2.10.0rc1", "2.10.0", "2.10.0", False),
        ("2.1.0", "2.10.0", "2.10.0", False),
    ],
)
def test_an_images_torch_serves_the_cell_that_names_it(cell, inside, wheel, serves):
    job = SimpleNamespace(torch=cell, backend="cuda", toolkit="12.9")
    torch = {"__version__": inside, "distributions": [wheel], "cuda": "12.8"}
    assert torch_package.serves(job, torch) == serves


def test_every_spelling_of_a_run_path_leaves_the_link_and_all_else_stays():
    paths = ["-Wl,-rpath=/a", "-Wl,-rpath,/a", "-Wl,--rpath -Wl,/a", "-Wl,-R/a", "-Wl,-R,/a"]
    paths += ["-Xlinker -rpath -Xlinker /a", "'-Wl,-rpath=/a b'"]
    others = ["-L/a", "-Wl,-rpath-link,/a", "-Xlinker -O1", "'-L/a b'", "-Wl,-z,now"]
    pairs = [(path, "") for path in paths] + [(other, other) for other in others]
    pairs.append(("-Wl,-O2,-rpath,/a,--as-needed", "-Wl,-O2,--as-needed"))
    generator = random.Random(13)
    for _ in range(300):
        given, wanted = map(" ".join, zip(*generator.choices(pairs, k=5)))
        assert shlex.split(variables.without_run_paths(given)) == shlex.split(wanted)


@pytest.mark.parametrize(
    ("own", "pip_works", "used"),
    [(packages.UV_VERSION, True, "own"), ("0.4.0", True, "pinned"), ("0.4.0", False, "own")],
)
def test_uv_is_the_pinned_one_if_that_can_be_had(
    tmp_path, monkeypatch, capsys, own, pip_works, used
):
    uv = tmp_path / "uv"
    uv.write_text(f"#!/bin/sh\necho uv {own} own\n")
    uv.chmod(0o755)
    pip = f"""test $5 = uv=={packages.UV_VERSION}; {str(pip_works).lower()}
        mkdir -p $4/bin; sed s/own/pinned/ {uv} >$4/bin/uv; chmod +x $4/bin/uv"""
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    monkeypatch.setattr(packages, "find_pip", lambda: ["sh", "-ec", pip])
    with closing(Cache(tmp_path)) as cache:
        assert packages.run_uv(cache, []).output.split()[-1] == used
    assert ("the machine's uv 0.4.0 serves" in capsys.readouterr().err) == (not pip_works)
