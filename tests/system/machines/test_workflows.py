"""The workflows, step by step, from the lines that the manual gives another repository."""

import json
import re
import shutil
import subprocess

import pytest
from support import conda
from support.binaries import fatbin, windows_library
from support.engines import unique
from support.expressions import expand
from support.keys import Key
from support.marketplace import PAGES_URL, Failure
from support.registry import Registry
from support.sample import Sample, docker, write_torch, write_wheel
from support.torch_index import TorchIndex
from support.wheels import make_wheel, pack_wheel
from support.workflow import ROOT, Hub, load

WORKFLOWS = ROOT / ".github/workflows"
CALLER = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.S)[1]
TAG = "v1;$(>hacked)`>hacked`'\""
MARKERS = "<!-- fawheel:start -->\n<!-- fawheel:end -->\n"
CELL = {"flash-attn": "2.8.3", "python": "3.12", "torch": "2.11.0", "cuda": "13.0", "archs": "90"}
WINDOWS = {
    **CELL,
    "source": "sample.tar",
    "windows_self_hosted": {},
    "windows_code_build": {"cuda": "12.8", "runner": ["codebuild-x", "instance-size:large"]},
}
PASSED, FAILED = ["success"], ["failure"]


def caller(**inputs):
    return f"{CALLER}    with: {json.dumps(inputs)}\n"


def test_the_workflows_and_the_caller_pass_actionlint(tmp_path):
    actionlint = conda.install("actionlint", "actionlint") / "actionlint"
    assert len(CALLER.splitlines()) <= 12
    # Only by their paths does it look into the action and the called workflow.
    shutil.copytree(ROOT / ".github", tmp_path / ".github")
    (tmp_path / ".git").mkdir()
    copies = tmp_path / ".github/workflows"
    (copies / "caller.yml").write_text(re.sub(r"OWNER/fawheel(.*)@.*", r".\1", CALLER))
    for path in copies.iterdir():
        path.write_text(path.read_text().replace("uses: $/", "uses: ./"))
    for folder in (ROOT, tmp_path):
        subprocess.run([actionlint, *folder.glob(".github/workflows/*")], cwd=folder, check=True)


def test_no_expression_stands_in_a_script():
    holders = [load(path.read_text())["runs"] for path in ROOT.glob(".github/actions/*/*.yml")]
    holders += [
        job for path in WORKFLOWS.iterdir() for job in load(path.read_text())["jobs"].values()
    ]
    scripts = [step["run"] for one in holders for step in one.get("steps", []) if "run" in step]
    assert len(scripts) > 8 and not any("${{" in script for script in scripts)


@pytest.mark.parametrize("job", ["kernels", "wheels"])
@pytest.mark.parametrize(
    ("environment", "only", "limits"),
    [
        ("github-hosted", "a-rocm7.2-ck", ["20G", "1", "5h20m"]),
        ("github-hosted", "a-cu12.8", ["20G", "", "5h20m"]),
        ("self-hosted", "a-rocm7.2-ck", ["", "", "23h"]),
    ],
)
def test_a_hosted_runner_gets_tighter_limits(job, environment, only, limits):
    step = load((WORKFLOWS / "wheels.yml").read_text())["jobs"][job]["steps"][1]["with"]
    contexts = {"runner": {"environment": environment}, "matrix": {"only": only}}
    lines = expand(step["args"], {**contexts, "env": {}, "inputs": {}, "needs": {}}).splitlines()
    options = dict(line.split("=") for line in lines if "=" in line)
    assert [options[f"--{name}"] for name in ("cache-limit", "containers", "time-budget")] == limits
    assert step["free-disk"]


class Site:
    """A user's repository, and the machines that run its jobs."""

    def __init__(self, sample, github, new_cache, folder):
        self.sample, self.github, self._new_cache = sample, github, new_cache
        github.role, github.immutable_releases = "app", True
        self.hub = Hub(github, folder, self._new_machine, self._powershell)
        self.before = lambda job: None  # May return further variables for the job.
        self.broken = None  # The CUDA version whose Windows build fails.

    def commit(self, matrix, name="matrix.json", readme=MARKERS):
        files = self.sample.fawheel.cwd
        self.sample.cell()
        (files / name).write_text(json.dumps(matrix))
        (files / "README.md").write_text(readme)
        (files / "doc").mkdir(exist_ok=True)
        (files / "doc/packages.md").write_text("As the old scripts left it\n")
        self.hub.repository.commit(files)

    def committed(self, path):
        return self.hub.repository.git("show", f"main:{path}")

    def wheels(self, tag):
        return sorted(name for name in self.github.files(tag) if name.endswith(".whl"))

    def _new_machine(self, job):
        fawheel, wrapper = self.sample.fawheel, job.temp / "fawheel"
        cache = f"--cache={self._new_cache()}" if job.name.endswith(("kernels", "wheels")) else ""
        own_cache = f'[ "$1" != build ] || set -- "$@" {cache}'
        wrapper.write_text(f'#!/bin/sh\n{own_cache}\nexec {fawheel.path} "$@"\n')
        wrapper.chmod(0o755)
        own = {"PATH": f"{job.temp}:{fawheel.env['PATH']}", "XDG_CACHE_HOME": job.temp / "cache"}
        return {**fawheel.env, **own, "FAWHEEL_WAIT_PERCENT": 0, **(self.before(job) or {})}

    def _powershell(self, job, step):
        if step.get("id") != "build":
            return
        if job.matrix["cuda"] == self.broken:
            raise Failure("the compiler failed")
        for path in job.workspace.glob("bundles/*/job.json"):
            members = {"flash_attn_2_cuda.cp312-win_amd64.pyd": windows_library(fatbin("90"))}
            pack_wheel(job.workspace / "dist" / json.loads(path.read_text())["wheel"], members)


@pytest.fixture
def site(fawheel, github, new_cache, tmp_path):
    made = Site(Sample(fawheel, image=None, cache=None), github, new_cache, tmp_path)
    with made.hub.git:
        yield made
    assert not list(tmp_path.rglob("hacked"))


def expect(run, **results):
    """Every job that ran passed, but for what `results` says. None means that it was skipped."""
    found = {name.replace("/", "_"): ends for name, ends in run.results().items()}
    usual = {name: PASSED * len(ends) for name, ends in found.items()}
    assert found == {name: ends for name, ends in {**usual, **results}.items() if ends}, run.logs()


@pytest.fixture
def registry(offline):
    """Has the builder as its image, under an id that no other test uses."""
    if "containerd" in docker("info", "--format={{.DriverStatus}}"):
        pytest.skip("containerd's store would download the layers")
    container = docker("create", offline)
    image_id = docker("commit", f"--change=LABEL test={unique()}", container)
    docker("rm", container)
    with Registry(tokens=True) as server:
        server.image = server.publish_local(image_id)
        server.login = "me:hunter2"
        yield server
    docker("rmi", "--force", "--no-prune", image_id)


def test_a_pushed_tag_ends_in_a_release_its_lists_and_pages(site, github, registry):
    # The last release is from before the setting, so nothing shows that new ones are immutable.
    old = make_wheel(site.hub.folder)
    github.add_release("v0").add_asset(old.name, old.read_bytes())
    places = {"source": "sample.tar", "torch-index": "torches", "image": registry.image}
    site.commit({**CELL, **places, "python": "3.11", "linux_self_hosted": {}}, "my matrix.json")
    digest = registry.digests[registry.image]

    def before(job):
        if job.name.endswith("kernels"):
            assert github.release(TAG).draft and github.release("kernel-cache").draft
            registry.publish()  # The tag moves, to an image that could build nothing.
        broken = job.matrix.get("shard") == "2/2"
        return {"DOCKER_HOST": f"unix://{job.temp}/none"} if broken else None

    site.before = before
    login = {"registry": registry.host, "registry-user": "me"}
    source = caller(matrix="my matrix.json", shards=2, **login)
    source += "    secrets: {registry-password: '${{ secrets.password }}'}\n"
    run = site.hub.push_tag(source, TAG, password="hunter2")
    expect(run, kernels=PASSED + FAILED, release=PASSED, windows_build=None)
    assert "hunter2" not in run.logs() and github.token not in run.logs()

    (shard, _), (job,) = run.jobs["wheels/kernels"], run.jobs["wheels/wheels"]
    assert job.runs_on == shard.runs_on == ["self-hosted", "linux", "x64"]
    shared = shard.log.count("\nmiss flash_")
    assert shared and f"Kernels: {shared} from the cache, {3 - shared} compiled" in job.log, (
        run.logs()
    )
    assert "::group::fa2.8.3-cp311-" in job.log and "| built |" in job.summary.read_text()

    release = github.release(TAG)
    assert release.immutable and len(site.wheels(TAG)) == 2
    assert len(site.hub.attested) == 4 and github.files(TAG).items() <= site.hub.attested.items()
    ledger = github.files(TAG, ledger=True)
    assert digest.encode() in ledger["fawheel-records.json"]
    texts = [release.body, site.committed("doc/packages.md")]
    texts += [path.read_text() for path in site.hub.site.glob("whl/cu130*/flash-attn/index.html")]
    assert len(texts) == 3
    assert all("/download/v1%3B" in text and "untagged" not in text for text in texts)
    assert "v0" in site.committed("doc/release_history.md")
    assert "100" in site.committed("README.md")
    assert PAGES_URL in next(site.hub.site.glob("whl/cu130*/index.html")).read_text()
    changed = site.hub.repository.git("show", "--name-only", "--format=%s", "main").split("\n")
    assert changed[0].endswith(TAG)
    assert changed[2:] == [
        "README.md",
        "doc/coverage.md",
        "doc/packages.md",
        "doc/release_history.md",
    ]

    # Nothing is left: no release is made, and nothing committed.
    head = site.hub.repository.git("rev-parse", "main")
    again = site.hub.push_tag(source, "v2", password="hunter2")
    expect(again, kernels=None, wheels=None, release=PASSED, docs=PASSED, pages=PASSED)
    assert "built differently" not in again.logs()
    assert "v2" not in [one.tag for one in github.releases]
    assert site.hub.repository.git("rev-parse", "main") == head


def test_a_schedule_builds_only_what_is_new_under_a_dated_tag(site, github, tmp_path):
    """With Windows cells, whose builds are stand-ins."""
    key = Key(tmp_path, "builds")
    secrets = {"key": key.path.read_text().strip()}
    source = caller(sidecars=True) + "    secrets: {sign-key: '${{ secrets.key }}'}\n"
    with TorchIndex(tmp_path / "index") as index:
        index.add("2.11.0", "cu130", platform="win_amd64")
        places = {"source": "sample.tar", "torch-index": f"{index.url}/cu130"}
        site.commit({**CELL, **places, "torch": "all", "windows_self_hosted": {}})
        first = site.hub.on_schedule(source, **secrets)
        expect(first, windows_build=PASSED, release=PASSED)
        (release,) = github.releases
        assert re.fullmatch(r"wheels-\d{4}-\d\d-\d\d", release.tag) and release.immutable
        (wheel,) = site.wheels(release.tag)
        assert "torch2.11" in wheel and wheel in site.hub.attested
        assert {f"{wheel}.metadata", f"{wheel}.intoto.jsonl.sig"} < set(github.files(release.tag))
        assert "PRIVATE KEY" not in first.logs()

        release.tag = "wheels-2000-01-01"
        expect(site.hub.on_schedule(source, **secrets), windows_build=None, release=PASSED)
        assert len(github.releases) == 1

        index.add("2.99.0", "cu130", platform="win_amd64")
        expect(site.hub.on_schedule(source, **secrets), windows_build=PASSED, release=PASSED)
    (new,) = (one.tag for one in github.releases if one is not release)
    assert site.wheels(new) == [wheel.replace("torch2.11", "torch2.99")]


def test_a_failed_job_keeps_the_draft_until_it_has_run_again(site, github):
    site.commit(WINDOWS, readme="No markers\n")
    site.broken = "12.8"
    run = site.hub.push_tag(caller(**{"docs-folder": "-my $(>hacked) lists"}), TAG)
    expect(run, windows_build=PASSED + FAILED, release=FAILED, docs=PASSED, pages=PASSED)
    assert [job.runs_on for job in run.jobs["wheels/windows/build"]] == [
        ["self-hosted", "windows", "x64"],
        ["codebuild-x-7-1", "instance-size:large", "buildspec-override:true"],
    ]
    assert github.release(TAG).draft and len(site.wheels(TAG)) == 1
    assert ".whl" not in (site.hub.site / "packages.md").read_text()

    def someone_else_pushes_first(authorization):
        site.hub.git.admits_push = admits
        tree = site.hub.repository.git("rev-parse", "main^{tree}")
        commit = site.hub.repository.git("commit-tree", tree, "-p", "main", "-m", "Theirs")
        site.hub.repository.git("update-ref", "refs/heads/main", commit)
        return admits(authorization)

    admits, site.hub.git.admits_push = site.hub.git.admits_push, someone_else_pushes_first
    site.broken = None
    expect(run.attempt())
    assert github.release(TAG).immutable and len(site.wheels(TAG)) == 2
    assert (site.hub.site / "packages.md").read_text().count(".whl") == 2
    assert site.committed("-my $(>hacked) lists/packages.md").count(".whl") == 2
    assert site.hub.repository.git("log", "-1", "--format=%s", "main^") == "Theirs"
    assert site.committed("README.md") == "No markers"


def test_partial_publishes_anyway_and_the_used_tag_is_refused_at_once(site, github):
    site.commit(WINDOWS)
    site.broken = "12.8"
    source = caller(partial=True, **{"skip-docs": True, "skip-pages": True})
    run = site.hub.push_tag(source, "v1")
    expect(run, windows_build=PASSED + FAILED, release=PASSED, docs=None, pages=None)
    assert github.release("v1").immutable

    again = site.hub.dispatch(
        (WORKFLOWS / "windows.yml").read_text(), matrix="matrix.json", tag="v1"
    )
    assert again.results() == {"plan": FAILED} and "choose a new tag" in again.logs()


def test_the_windows_workflow_alone_publishes_or_leaves_artifacts(site, github):
    site.commit(WINDOWS)
    source, inputs = (
        (WORKFLOWS / "windows.yml").read_text(),
        {"matrix": "matrix.json", "only": "*cu13*"},
    )
    expect(site.hub.dispatch(source, **inputs, tag="v1"), upload=PASSED)
    assert github.release("v1").immutable and len(site.wheels("v1")) == 1

    trial = site.hub.dispatch((WORKFLOWS / "wheels.yml").read_text(), **inputs)
    expect(trial, windows_build=PASSED, windows_upload=None, release=None)
    assert [path.name for path in trial.artifacts.glob("wheels-*/*")] == site.wheels("v1")


def test_a_tag_starts_the_workflow_itself_where_there_is_a_matrix(site, github):
    source = (WORKFLOWS / "wheels.yml").read_text()
    site.commit({"linux": False}, "other.json")
    assert site.hub.push_tag(source, "v1").results() == {"plan": PASSED}
    assert not github.requests

    site.commit({"linux": False})
    site.hub.git.admits_push = lambda _: False
    run = site.hub.push_tag(source, "v2")
    expect(run, release=PASSED, docs=FAILED, pages=PASSED)
    assert "pass the secret push-token" in run.logs()


@pytest.mark.real
def test_a_rocm_section_with_nothing_to_compile_and_no_tag(site, github, offline):
    folder = site.sample.torches / "rocm"
    write_torch(folder, "2.9.1+rocm7.2.0", cuda=None, hip="7.2.26015", requires=["triton"])
    write_wheel(folder, "triton", "3.5.1", {"triton/__init__.py": "__version__ = '3.5.1'\n"})
    places = {"source": "sample.tar", "torch-index": "torches/rocm", "image": offline}
    cell = {"flash-attn": "2.8.3", "python": "3.11", "torch": "2.9.1", "rocm": "7.2"}
    site.commit({**places, "rocm": {**cell, "rocm-backend": "triton"}})
    trial = site.hub.dispatch(CALLER)
    expect(trial, kernels=None, wheels=PASSED, release=None)
    (wheel,) = trial.artifacts.glob("linux-0/*.whl")
    assert not github.releases

    expect(site.hub.push_tag(CALLER, "v1"), kernels=None, release=PASSED)
    assert github.release("v1").immutable and site.wheels("v1") == [wheel.name]
