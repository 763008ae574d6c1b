"""What release 0.1.0 has stored serves this one, and both make the same extension."""

import json
import subprocess
import zipfile

import pytest
from support.sample import compiled

pytestmark = pytest.mark.real

RUN_BUNDLE = """tar -c job | docker run --rm -i --network=none "$0" sh -ec '
    mkdir /here; cd /here; tar -x; job/run.sh --out bundled >&2; tar -c bundled' | tar -x"""


def extension(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith(".so"))
        return archive.read(name)


def test_its_cache_packs_records_and_bundle(sample, first_release, new_cache, gitea):
    cwd = sample.fawheel.cwd
    env = {name: str(value) for name, value in {**sample.fawheel.env, **gitea.env}.items()}
    # Each binary has a folder of its own on this machine, so that packs come from the release.
    env["XDG_CACHE_HOME"] = str(cwd / "first-cache")
    repository = ("--repo", gitea.make_repository())
    released = (*repository, "--cache-release", "kernels")

    def first(*arguments):
        return subprocess.check_output([first_release, *arguments], cwd=cwd, env=env)

    arguments = sample.arguments("--json", "--out", "first", *released, "--tag", "v1")
    (old,) = json.loads(first(*arguments))["jobs"]
    first("cache", "export", "--cache", sample.cache, "--out", "packs")
    first("bundle", *sample.cell(), "--out", "job")
    subprocess.run(["bash", "-eo", "pipefail", "-c", RUN_BUNDLE, sample.image], cwd=cwd, check=True)
    assert len(compiled(old)) == 3

    for folder in ("first", "bundled"):
        assert sample.job("--out", folder)["status"] == "present"
    published = sample.job(*repository, env=gitea.env)
    assert (published["status"], published["difference"]) == ("published", None)

    imported = new_cache()
    sample.fawheel("cache", "import", "packs", "--cache", imported, "--image", sample.image, code=0)
    for source in ((), ("--cache", imported), ("--cache", new_cache(), *released)):
        job = sample.job("--force", *source, env=gitea.env)
        assert (job["record"]["kernels"]["hits"], compiled(job)) == (3, {})
        for folder in ("first", "bundled"):
            assert extension(sample.dist / job["wheel"]) == extension(cwd / folder / job["wheel"])
