"""Fixtures that plan a matrix with the real binary."""

import io
import json
import tarfile

import pytest

CELL = {"flash-attn": "2.8.3", "python": "3.12", "torch": "2.9.1", "cuda": "12.8"}


@pytest.fixture
def plan(fawheel):
    """Plans a matrix, given as a dict, and checks what holds for every plan."""

    def run(matrix, *arguments, env=None):
        result = fawheel(
            *("plan", "--matrix", "-", "--json", *arguments),
            stdin=json.dumps(matrix),
            env=env,
            code=0,
        ).json()
        jobs, refused = result["jobs"], result["refused"]
        assert result["cells"] == sum(job["cells"] for job in jobs) + len(refused)
        assert len({entry["id"] for entry in jobs + refused}) == len(jobs + refused)
        assert len({job["wheel"] for job in jobs}) == len(jobs)
        return result

    return run


@pytest.fixture
def section():
    """An ordinary section, with the keywords as changes. `rocm` takes the place of `cuda`."""

    def make(**changes):
        keys = {**CELL, **{name.replace("_", "-"): value for name, value in changes.items()}}
        if "rocm" in keys:
            del keys["cuda"]
        return keys

    return make


@pytest.fixture
def source(fawheel):
    """Writes source.tar, an empty project. `init` is the text of its hopper/__init__.py."""

    def write(init=None):
        with tarfile.open(fawheel.cwd / "source.tar", "w") as archive:
            for name, text in {"setup.py": "", "hopper/__init__.py": init}.items():
                if text is not None:
                    info = tarfile.TarInfo(name)
                    info.size = len(text)
                    archive.addfile(info, io.BytesIO(text.encode()))

    return write


@pytest.fixture
def job(plan, section):
    """The one job of such a section, with the plan's warnings and notices as `remarks`."""

    def run(*arguments, **changes):
        result = plan(section(**changes), *arguments)
        assert not result["refused"]
        (only,) = result["jobs"]
        return {**only, "remarks": "\n".join(result["warnings"] + result["notices"])}

    return run
