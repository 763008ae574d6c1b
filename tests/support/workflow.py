"""Runs a GitHub Actions workflow's jobs in order on this machine.

It knows as much as our own workflows use, and fails on anything else.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
TOKEN = re.compile(r"'[^']*'|&&|\|\||!=|==|!|[\w.-]+|\S")
OPERATORS = {"&&": "and", "||": "or", "!": "not"}
FUNCTIONS = {"fromJSON": json.loads, "cancelled": lambda: False}


def evaluate(expression, contexts):
    def translate(token):
        if token in FUNCTIONS or not token[0].isalpha():
            return OPERATORS.get(token, token)
        value = contexts
        for name in token.split("."):
            value = value[name]
        return repr(value)

    return eval(" ".join(map(translate, TOKEN.findall(expression))), dict(FUNCTIONS))


def expand(text, contexts):
    if isinstance(text, bool):
        return str(text).lower()
    return re.sub(r"\$\{\{(.*?)\}\}", lambda match: str(evaluate(match[1], contexts)), text)


def holds(item, contexts):
    return evaluate(item.get("if", "1").removeprefix("${{").removesuffix("}}"), contexts)


class Runner:
    """`new_machine` gives the folder and the environment of each job."""

    def __init__(self, new_machine, token):
        self._new_machine = new_machine
        self._given = {"github": {"token": token}, "runner": {"environment": "self-hosted"}}
        self.logs = {}  # By job, one for each entry of its matrix.
        self.summaries = {}

    def run(self, path, **inputs):
        workflow = yaml.safe_load(path.read_text())
        declared = workflow[True]["workflow_dispatch"]["inputs"]  # YAML 1.1 reads `on` as true.
        inputs = {**{name: one.get("default", "") for name, one in declared.items()}, **inputs}
        needs = {}
        for name, job in workflow["jobs"].items():
            contexts = {**self._given, "inputs": inputs, "needs": needs}
            needs[name] = {"result": "skipped"}
            if "steps" in job and holds(job, contexts):
                matrix = job.get("strategy", {}).get("matrix")
                for entry in evaluate(matrix[3:-2], contexts)["include"] if matrix else [{}]:
                    outputs = self._job(name, job, {**contexts, "matrix": entry})
                    needs[name] = {"result": "success", "outputs": outputs}
        return needs

    def _job(self, name, job, contexts):
        folder, env = self._new_machine()
        self.logs.setdefault(name, []).append("")
        with tempfile.NamedTemporaryFile("r") as summary:
            env = {**env, "GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": summary.name}
            outputs = self._steps(name, job, contexts, folder, env)
            self.summaries.setdefault(name, []).append(summary.read())
        return outputs

    def _steps(self, name, holder, contexts, folder, env):
        contexts = {**contexts, "steps": {}}
        for step in holder["steps"]:
            if not holds(step, contexts) or step.get("uses", "").startswith("actions/checkout@"):
                continue
            take = self._action if "uses" in step else self._script
            outputs = take(name, step, contexts, folder, env)
            contexts["steps"][step.get("id")] = {"outputs": outputs}
        return {key: expand(value, contexts) for key, value in holder.get("outputs", {}).items()}

    def _action(self, name, step, contexts, folder, env):
        path = ROOT / step["uses"]
        action = yaml.safe_load((path / "action.yml").read_text())
        given = {**{key: one["default"] for key, one in action["inputs"].items()}, **step["with"]}
        inputs = {key: expand(value, contexts) for key, value in given.items()}
        outputs = {key: one["value"] for key, one in action["outputs"].items()}
        holder = {"steps": action["runs"]["steps"], "outputs": outputs}
        inner = {**self._given, "inputs": inputs}
        return self._steps(name, holder, inner, folder, {**env, "GITHUB_ACTION_PATH": path})

    def _script(self, name, step, contexts, folder, env):
        own = {key: expand(value, contexts) for key, value in step.get("env", {}).items()}
        with tempfile.NamedTemporaryFile("r") as output:
            variables = {**env, **own, "GITHUB_OUTPUT": output.name}
            done = subprocess.run(
                ["bash", "-eo", "pipefail", "-c", expand(step["run"], contexts)],
                cwd=folder,
                env={key: str(value) for key, value in variables.items()},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            assert done.returncode == 0, done.stdout
            self.logs[name][-1] += done.stdout
            found = re.findall(r"^(\w+)<<(\w+)\n(.*?)\n\2$", output.read(), re.M | re.S)
        return {"stdout": "", **{key: value for key, _, value in found}}
