"""What a run of scripts/fault-test finds around it, and what must hold after the run."""

import hashlib
import json
import shutil

from support import github_faults as faults
from support.sample import ONE_KERNEL
from support.wheels import contents, make_cell

RECORDS = "fawheel-records.json"
ENV = {"MIRROR": "me:hush@proxy:3128", "WEIGHTS": "https://a.test/?token=hush"}
LOGINS = [f"--env={name}={value}" for name, value in ENV.items()]


def checksum(name, data):
    return f"{hashlib.sha256(data).hexdigest()}  {name}"


class NewRelease:
    """The run is to publish the build in `good`: it uploads a copy, or builds the same bytes."""

    def __init__(self, sample, github, good, builds, chance):
        self.sample, self.github, self.good = sample, github, good
        self.builds, self.chance = builds, chance
        self.wheels = contents(*sorted(good.glob("*.whl")))
        self.plain, self.twin = self.wheels
        self.record = json.loads((good / f"{self.plain}.json").read_text())
        self.target = ("--repo", github.repository, "--tag", "v1")
        self.cell = (*ONE_KERNEL, *LOGINS, *self.target)
        self.command = sample.arguments(*self.cell) if builds else ["upload", *self.target, "dist"]
        self.scratch = sample.fawheel.cwd / "others"
        for folder in (sample.dist, self.scratch):
            shutil.rmtree(folder, ignore_errors=True)
        if not builds:
            shutil.copytree(good, sample.dist)
        github.releases.clear()
        github.requests.clear()
        github.gives_digests = True
        self.release = github.add_release("v1")
        self.release.add_asset("earlier.txt", b"earlier")
        self.expected = {"earlier.txt": b"earlier", **self.wheels}
        self.recorded = {self.record["id"]}
        self.foreign_lines = []

    def add(self, files, records=()):
        for name, data in files.items():
            self.release.add_asset(name, data)
        if records:
            self.release.add_asset(RECORDS, json.dumps({"format": 1, "records": records}).encode())

    def clobber(self):
        self.command += ["--clobber", "--force"] if self.builds else ["--clobber"]

    def visible(self):
        """The cell's files that can be downloaded."""
        files = self.github.files("v1").items()
        return {n: d for n, d in files if d and n.startswith("flash_attn") and n.endswith(".whl")}

    def arrange(self):
        pass

    def check_disturbed(self):
        assert self.visible().items() <= self.wheels.items()

    def check_finished(self):
        assert self.github.files("v1") == self.expected
        ledger = self.github.files("v1", ledger=True)
        assert sorted(ledger) == ["SHA256SUMS", RECORDS]
        sums = [checksum(n, d) for n, d in sorted(self.expected.items()) if n.endswith(".whl")]
        assert ledger["SHA256SUMS"].decode().splitlines() == sums + self.foreign_lines
        ids = [record["id"] for record in json.loads(ledger[RECORDS])["records"]]
        assert sorted(ids) == sorted(self.recorded)


class EarlierBuild(NewRelease):
    """Its twin may have another tag than the new one."""

    def arrange(self):
        twin = self.twin.replace("manylinux_2", self.chance.choice(["manylinux_2", "manylinux_1"]))
        self.old = {self.plain: b"old", twin: b"old twin"}
        self.add(self.old)
        self.clobber()

    def check_disturbed(self):
        visible = self.visible().items()
        assert visible <= self.old.items() or visible <= self.wheels.items()
        assert b"old" in self.github.files("v1").values() or visible == self.wheels.items()


class MissingTwin(NewRelease):
    def arrange(self):
        self.add({self.plain: self.wheels[self.plain]}, [self.record])


class WheelReplacedInTheFolder(NewRelease):
    def arrange(self):
        shutil.copytree(self.good, self.sample.dist, dirs_exist_ok=True)
        self.path = self.sample.dist / self.chance.choice(list(self.wheels))

        def replace():
            other = self.path.with_name("other")
            other.write_bytes(b"never verified")
            other.replace(self.path)

        self.github.inject("*", faults.before(replace), skip=self.chance.randrange(1, 8))

    def check_disturbed(self):
        super().check_disturbed()
        assert not any(request.body == b"never verified" for request in self.github.requests)
        self.path.write_bytes(self.wheels[self.path.name])


class BadStorage(NewRelease):
    def spoil_an_upload(self):
        action = faults.store_altered(self.chance.choice([faults.cut_short, faults.flip_a_bit]))
        action = self.chance.choice([action, faults.unanswered(action)])
        self.github.inject("upload", action, skip=self.chance.randrange(5))

    def arrange(self):
        self.github.gives_digests = self.chance.random() < 0.5
        self.spoil_an_upload()
        self.sample.fawheel("upload", *self.target, self.good)
        super().check_disturbed()
        del self.release.assets[1:]
        self.spoil_an_upload()

    def check_disturbed(self):
        """A run can be cut off before it has seen its copy. The next knows only a cut one."""
        for name, data in self.visible().items():
            if not self.wheels[name].startswith(data):
                self.clobber()


class ForeignChecksums(NewRelease):
    def arrange(self):
        self.foreign_lines = [checksum("tool.zip", b"tool"), "# By hand.", "MD5 (a) = 00"]
        self.add({"SHA256SUMS": "\n".join(self.foreign_lines).encode()})

    def check_finished(self):
        super().check_finished()
        self.scratch.mkdir()
        (self.scratch / "index.html").write_text("mine")
        self.sample.fawheel("pages", *self.target[:2], "--out", self.scratch, code=2)
        assert contents(*self.scratch.iterdir()) == {"index.html": b"mine"}


class RecordWithLogins(NewRelease):
    """As release 0.1.0 wrote it."""

    def arrange(self):
        if not self.builds:
            text = json.dumps({**self.record, "env": ENV})
            (self.sample.dist / f"{self.plain}.json").write_text(text)

    def check_finished(self):
        super().check_finished()
        logs = [path.read_bytes() for path in self.sample.dist.glob("logs/*")]
        assert not any(b"hush" in data for data in logs + [r.body for r in self.github.requests])


class BuiltDifferently(NewRelease):
    def difference(self):
        cell = self.sample.cell(*self.cell, "--env=MAX_JOBS=1")
        (found,) = self.sample.fawheel("plan", "--json", *cell, code=0).json()["published"]
        return found["difference"]

    def arrange(self):
        word, change = self.chance.choice(
            [
                ("image", {"image": {"name": "other"}}),
                ("torch-index", {"torch_index_sha256": "0" * 64}),
                ("source", {"source": {**self.record["source"], "identity": "sha256:0"}}),
            ]
        )
        self.add(self.wheels, [{**self.record, **change}])
        assert self.difference() == word
        self.clobber()

    def check_finished(self):
        super().check_finished()
        assert self.difference() is None


class OtherWriters(NewRelease):
    """Three replace their wheels at the same time, in a release of several pages. The fault may
    hit any of them."""

    present, writing = 60, 3

    def arrange(self):
        cells = [make_cell(self.scratch, f"1.{n:02}", seed=1) for n in range(self.present)]
        records = [json.loads(path.read_text()) for path in self.scratch.glob("*.json")]
        self.add(contents(*(wheel for cell in cells for wheel in cell)), records)
        cells[: self.writing] = [make_cell(self.scratch, f"1.{n:02}") for n in range(self.writing)]
        self.expected.update(contents(*(wheel for cell in cells for wheel in cell)))
        self.recorded |= {cell[0].name for cell in cells}
        self.others = [("upload", *self.target, "--clobber", *c) for c in cells[: self.writing]]
        self.processes = [self.sample.fawheel.start(*command) for command in self.others]

    def check_disturbed(self):
        super().check_disturbed()
        ends = [process.finish(timeout=900).returncode for process in self.processes]
        self.requests = len(self.github.requests)
        for command, code in zip(self.others, ends):
            if code:
                self.sample.fawheel(*command, code=0)


class TwentyAtOnce(OtherWriters):
    present, writing = 0, 19

    def check_disturbed(self):
        super().check_disturbed()
        assert self.requests < 1000


class EarlierBuildWithoutDigests(EarlierBuild):
    """As on Gitea."""

    def arrange(self):
        super().arrange()
        self.github.gives_digests = False


# Their number has no factor in common with that of the runs from one build to the next.
SITUATIONS = [
    NewRelease,
    EarlierBuild,
    MissingTwin,
    WheelReplacedInTheFolder,
    BadStorage,
    ForeignChecksums,
    RecordWithLogins,
    BuiltDifferently,
    OtherWriters,
    TwentyAtOnce,
    EarlierBuildWithoutDigests,
]
