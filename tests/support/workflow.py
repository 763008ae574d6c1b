"""Runs a GitHub Actions workflow's jobs one after another on this machine, against local servers.

It knows as much as our own workflows use, and fails on anything else. Every runner counts as
self-hosted, so that no step frees this machine's disk.
"""

import fnmatch
import re
import subprocess
import tempfile
from pathlib import Path

import yaml
from support.expressions import expand, holds, text, texts
from support.git_pushes import PushServer
from support.marketplace import ACTIONS, Failure

ROOT = Path(__file__).resolve().parents[2]
LEVELS = [None, "read", "write"]
ZEROES = {"string": "", "boolean": False}


def load(source):
    document = yaml.safe_load(source)
    document["on"] = document.pop(True, None)  # YAML 1.1 reads that word as true.
    return document


def fill(declared, given):
    assert set(given) <= set(declared), given
    zero = {name: ZEROES[one.get("type", "string")] for name, one in declared.items()}
    return {**{name: one.get("default", zero[name]) for name, one in declared.items()}, **given}


def narrow(granted, asked):
    """GitHub refuses to start a workflow that asks for more than its caller grants."""
    for scope, level in (asked or {}).items():
        assert granted is None or LEVELS.index(level) <= LEVELS.index(granted.get(scope)), scope
    return granted if asked is None else asked


class Hub:
    """A repository with its releases, git server and Pages site.

    `new_machine(job)` gives each job's environment. `powershell(job, step)` stands in for the
    steps of a Windows runner.
    """

    def __init__(self, github, folder, new_machine, powershell=None):
        self.github = github
        self.folder = folder
        self.new_machine = new_machine
        self.powershell = powershell
        self.git = PushServer(folder / "git", self._admits_push)
        self.repository = self.git.repository("wheels")
        self.clone_url = self.git.url_of(self.repository)
        self.attested = {}
        self.site = None  # The folder that was deployed last.

    def _admits_push(self, authorization):
        return authorization == f"Bearer {self.github.token}" and self.github.token_may_write

    def push_tag(self, source, tag, **secrets):
        """The run that a pushed tag starts, given the text of the workflow."""
        workflow = load(source)
        assert any(fnmatch.fnmatch(tag, glob) for glob in workflow["on"]["push"]["tags"])
        self.repository.git("tag", tag, "main")
        return Run(self, workflow, {"ref_type": "tag", "ref_name": tag}, {}, secrets).attempt()

    def on_schedule(self, source, **secrets):
        workflow = load(source)
        assert workflow["on"]["schedule"]
        ref = {"ref_type": "branch", "ref_name": "main", "event_name": "schedule"}
        return Run(self, workflow, ref, {}, secrets).attempt()

    def dispatch(self, source, **inputs):
        workflow = load(source)
        declared = (workflow["on"]["workflow_dispatch"] or {}).get("inputs", {})
        ref = {"ref_type": "branch", "ref_name": "main"}
        return Run(self, workflow, ref, fill(declared, inputs), {}).attempt()


class Run:
    def __init__(self, hub, workflow, ref, inputs, secrets):
        self.hub = hub
        self.github = {
            **ref,
            "token": hub.github.token,
            "repository": hub.github.repository,
            "actor": "octo",
            "event": {"repository": {"default_branch": "main"}},
            "run_id": 7,
            "run_attempt": 0,
        }
        self.artifacts = Path(tempfile.mkdtemp(dir=hub.folder))
        self.jobs = {}  # By id, one for each entry of its matrix. A called one's id has a prefix.
        self._start = (workflow, "", None, {"inputs": inputs, "secrets": secrets})

    def attempt(self):
        """The first runs every job. A further one is "Re-run failed jobs"."""
        self.github["run_attempt"] += 1
        self._workflow(*self._start)
        return self

    def results(self):
        """Of the jobs that ran, by their ids without that of the caller's job."""
        return {
            name.removeprefix("wheels/"): [job.result for job in jobs]
            for name, jobs in self.jobs.items()
        }

    def logs(self):
        return "\n".join(f"=== {name}\n{job.log}" for name in self.jobs for job in self.jobs[name])

    def _workflow(self, workflow, prefix, granted, given, anew=False):
        permissions = narrow(granted, workflow.get("permissions"))
        contexts = {**given, "github": self.github}
        env = texts(workflow.get("env", {}), contexts)
        ended = {}
        for name, job in workflow["jobs"].items():
            wanted = job.get("needs", [])
            needs = {one: ended[one] for one in ([wanted] if isinstance(wanted, str) else wanted)}
            own = narrow(granted, job["permissions"]) if "permissions" in job else permissions
            passed = all(one["result"] == "success" for one in needs.values())
            again = anew or any(one["again"] for one in needs.values())
            inner = {**contexts, "needs": needs, "success": lambda passed=passed: passed}
            if not holds(job, inner):
                ended[name] = {"result": "skipped", "again": again}
            elif "uses" in job:
                ended[name] = self._call(job, f"{prefix}{name}/", own, inner, again)
            else:
                ended[name] = self._matrix(job, prefix + name, own, {**inner, "env": env}, again)
        failed = any(one["result"] == "failure" for one in ended.values())
        again = any(one["again"] for one in ended.values())
        return {"result": "failure" if failed else "success", "again": again}

    def _call(self, job, prefix, granted, contexts, anew):
        path = re.fullmatch(r"(?:\.|[\w-]+/fawheel)/([^@]+)(@.+)?", job["uses"])[1]
        called = load((ROOT / path).read_text())
        declared = called["on"]["workflow_call"]
        inputs = fill(declared["inputs"], expand(job.get("with", {}), contexts))
        secrets = expand(job.get("secrets", {}), contexts)
        assert set(secrets) <= set(declared.get("secrets", {}))
        return self._workflow(called, prefix, granted, {"inputs": inputs, "secrets": secrets}, anew)

    def _matrix(self, definition, name, permissions, contexts, anew):
        entries = expand(definition.get("strategy", {}).get("matrix", {"include": [{}]}), contexts)
        assert 0 < len(entries["include"]) <= 256
        earlier = {} if anew else dict(enumerate(self.jobs.get(name, [])))
        jobs = self.jobs[name] = []
        for index, entry in enumerate(entries["include"]):
            if index in earlier and earlier[index].result == "success":
                jobs.append(earlier[index])
                continue
            own = {**contexts, "matrix": entry, "strategy": {"job-index": index}}
            jobs.append(Job(self, name, definition, permissions, own))
            anew = True
        result = "success" if all(job.result == "success" for job in jobs) else "failure"
        return {"result": result, "outputs": jobs[-1].outputs, "again": anew}


class Job:
    def __init__(self, run, name, definition, permissions, contexts):
        self.run, self.name, self.definition, self.permissions = run, name, definition, permissions
        self.matrix = contexts["matrix"]
        self.runs_on = expand(definition["runs-on"], contexts)
        self.temp = Path(tempfile.mkdtemp(dir=run.hub.folder))
        self.workspace = Path(tempfile.mkdtemp(dir=run.hub.folder))
        self.summary = self.temp / "summary"
        self.log = ""
        run.hub.github.token_may_write = permissions.get("contents") == "write"
        self._variables = {
            **run.hub.new_machine(self),
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": run.hub.github.api_url,
            "GITHUB_REPOSITORY": run.github["repository"],
            "GITHUB_STEP_SUMMARY": self.summary,
            "GITHUB_PATH": self.temp / "path",
            "RUNNER_TEMP": self.temp,
        }
        contexts = {
            **contexts,
            "env": {**contexts["env"], **texts(definition.get("env", {}), contexts)},
            "runner": {"environment": "self-hosted", "temp": str(self.temp)},
            "hashFiles": lambda path: "hash" if any(self.workspace.glob(path)) else "",
        }
        passed, self.outputs = self._steps(definition, definition.get("outputs", {}), contexts)
        self.result = "success" if passed else "failure"

    def _steps(self, holder, outputs, contexts):
        failures, steps = [], {}
        status = {"success": lambda: not failures, "failure": lambda: bool(failures)}
        contexts = {**contexts, **status, "steps": steps}
        for step in holder["steps"]:
            ended = steps[step.get("id")] = {"outcome": "skipped"}
            if not holds(step, contexts):
                continue
            take = self._action if "uses" in step else self._script
            try:
                ended.update(outputs=take(step, contexts), outcome="success")
            except Failure as failure:
                ended["outcome"] = "failure"
                failures.append(failure)
                self.log += f"{failure}\n"
        return not failures, texts(outputs, contexts)

    def _action(self, step, contexts):
        given = texts(step.get("with", {}), contexts)
        if not step["uses"].startswith("$/"):
            keywords = {name.replace("-", "_"): value for name, value in given.items()}
            return ACTIONS[step["uses"].partition("@")[0]](self, **keywords)
        folder = ROOT / step["uses"].removeprefix("$/")
        action = load((folder / "action.yml").read_text())
        inner = {name: contexts[name] for name in ("github", "runner")}
        inner["inputs"] = {**texts(fill(action["inputs"], {}), inner), **given}
        assert set(given) <= set(action["inputs"])
        inner["env"] = {**contexts["env"], "GITHUB_ACTION_PATH": folder}
        outputs = {name: one["value"] for name, one in action["outputs"].items()}
        passed, outputs = self._steps(action["runs"], outputs, inner)
        if not passed:
            raise Failure("the action failed")
        return outputs

    def _script(self, step, contexts):
        assert "${{" not in step["run"], "text would reach a shell unquoted"
        default = self.definition.get("defaults", {}).get("run", {}).get("shell")
        shell = step.get("shell", default)
        if shell == "powershell":
            return self.run.hub.powershell(self, step)
        output = self.temp / "output"
        output.write_text("")
        own = texts(step.get("env", {}), contexts)
        variables = {**self._variables, **contexts["env"], **own, "GITHUB_OUTPUT": output}
        done = subprocess.run(
            ["bash", "-e", *(["-o", "pipefail"] if shell else []), "-c", step["run"]],
            cwd=self.workspace / step.get("working-directory", ""),
            env={name: str(value) for name, value in variables.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.log += done.stdout
        if done.returncode:
            raise Failure(f"exit code {done.returncode}")
        found = re.findall(
            r"^(\w+)(?:=([^\n]*)|<<(\w+)\n(.*?)\n\3)$", output.read_text(), re.M | re.S
        )
        return {name: text(line or lines) for name, line, _, lines in found}
