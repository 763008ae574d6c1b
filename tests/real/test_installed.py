"""fawheel as it is installed: with no checkout, in another folder, and not as root."""

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.program import Program
from support.sample import ONE_KERNEL, Sample

pytestmark = pytest.mark.real

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def as_user():
    """What subprocess needs to run a program as a user who may only use Docker."""
    if os.geteuid():
        return {}
    nobody, docker = pwd.getpwnam("nobody"), os.stat("/var/run/docker.sock").st_gid
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": [docker]}


def give_away(folder, as_user):
    if as_user:
        subprocess.run(["chown", "-R", str(as_user["user"]), folder], check=True)


@pytest.fixture(scope="module")
def installed(as_user):
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        subprocess.run(["git", "clone", "--quiet", f"file://{ROOT}", clone], check=True)
        give_away(scratch, as_user)
        env = {"PATH": os.environ["PATH"], "HOME": scratch}
        for arguments in ([], ["--packages"]):
            subprocess.run([clone / "scripts/install", *arguments], env=env, check=True, **as_user)
        (package,) = clone.glob("build/packages/*.deb")
        subprocess.run(["dpkg", "--extract", package, f"{scratch}/deb"], check=True)
        shutil.rmtree(clone)
        yield Path(scratch)


@pytest.mark.parametrize("prefix", [".local", "deb/usr"])
def test_it_builds_a_wheel(installed, as_user, builder_image, engine_cache, closed_url, prefix):
    assert (installed / prefix / "share/man/man1/fawheel.1").stat().st_size
    folder = Path(tempfile.mkdtemp(dir=installed))
    fawheel = Program(installed / prefix / "bin/fawheel", folder, closed_url)
    sample = Sample(fawheel, builder_image, engine_cache)
    arguments = sample.arguments(*ONE_KERNEL)
    give_away(folder, as_user)
    fawheel(*arguments, code=0, timeout=900, **as_user)
    assert len(list(sample.dist.glob("*.whl"))) == 2
    assert {path.stat().st_uid for path in folder.rglob("*")} == {as_user.get("user", os.geteuid())}
