import tarfile
from pathlib import Path

import pytest


class Sources:
    """The source module, through its probe."""

    def __init__(self, probe):
        self.probe = probe

    def start(self, location, *options, ref="v2.8.3", **popen):
        return self.probe.start("get", location, ref, *options, **popen)

    def attempt(self, location, *options, ref="v2.8.3", env=None):
        return self.probe("get", location, ref, *options, env=env, code=0).json()

    def get(self, *arguments, **options):
        source = self.attempt(*arguments, **options)
        assert "tar" in source, source
        with tarfile.open(source["tar"], "r:", encoding="utf-8") as tar:
            source["members"] = {member.name: member for member in tar}
            source["files"] = {m.name: tar.extractfile(m).read().decode() for m in tar if m.isreg()}
        source["bytes"] = Path(source["tar"]).read_bytes()
        return source

    def refusal(self, *arguments, **options):
        """The message and the hint, on a line each."""
        outcome = self.attempt(*arguments, **options)
        assert outcome.get("kind") == "failed", outcome
        assert not self.cached("*.part")
        return f"{outcome['error']}\n{outcome['hint']}"

    def cached(self, pattern):
        return sorted(self.probe.cache.rglob(pattern))

    def stores(self, secret):
        return any(secret.encode() in f.read_bytes() for f in self.cached("*") if f.is_file())

    def size(self):
        return self.probe("size", code=0).json()["bytes"]

    def prune(self, keep):
        return self.probe("prune", keep, code=0).json()["bytes"]


@pytest.fixture
def sources(program):
    probe = program("source_probe")
    probe.env["LC_ALL"] = "C"
    return Sources(probe)
