"""The example workflow, and what fawheel tells a runner."""

import json
import shutil
import subprocess

from support import conda
from support.workflow import ROOT, Runner

WORKFLOWS = ROOT / ".github" / "workflows"


def test_the_workflows_pass_actionlint():
    actionlint = conda.install("actionlint", "actionlint") / "actionlint"
    subprocess.run([actionlint, *WORKFLOWS.glob("*.yml")], cwd=ROOT, check=True)


def test_the_example_workflow_fills_a_release(sample, gitea, new_cache, tmp_path):
    repository = gitea.make_repository()
    cell = sample.cell()
    settings = {name[2:]: value for name, value in zip(cell[::2], cell[1::2])}
    axes = {
        f"{name}-version": [settings.pop(name)]
        for name in ("flash-attn", "python", "torch", "cuda")
    }
    matrix = {**settings, "archs": ["90"], "linux": axes}
    (sample.fawheel.cwd / "my matrix.json").write_text(json.dumps(matrix))
    wrapper = tmp_path / "fawheel"

    def new_machine():
        shutil.rmtree(sample.fawheel.cache / "fawheel", ignore_errors=True)
        shutil.rmtree(sample.dist, ignore_errors=True)
        own_cache = f'[ "$1" != build ] || set -- "$@" --cache={new_cache()}'
        wrapper.write_text(f'#!/bin/sh\n{own_cache}\nexec {sample.fawheel.path} "$@"\n')
        wrapper.chmod(0o755)
        env = {
            **sample.fawheel.env,
            "GITHUB_API_URL": gitea.api_url,
            "GITHUB_REPOSITORY": repository,
        }
        return sample.fawheel.cwd, {**env, "PATH": f"{tmp_path}:{env['PATH']}"}

    runner = Runner(new_machine, gitea.token)
    inputs = {"tag": "v1", "matrix": "my matrix.json", "shards": "2"}
    runner.run(WORKFLOWS / "wheels.yml", **inputs)
    assert sorted(log.count("\nmiss flash_") for log in runner.logs["kernels"]) == [1, 2]
    (log,), (summary,) = runner.logs["wheels"], runner.summaries["wheels"]
    assert "Kernels: 3 from the cache, 0 compiled" in log
    assert "::group::fa2.8.3-cp311-" in log
    assert "/releases/download/v1/flash_attn-2.8.3" in summary and "| built | 3/3 |" in summary
    subprocess.run(
        [
            "git",
            "clone",
            "-q",
            "-b",
            "gh-pages",
            f"{gitea.url}/{repository}.git",
            tmp_path / "site",
        ],
        check=True,
    )
    assert "/releases/download/v1/flash_attn-2.8.3" in (tmp_path / "site/packages.md").read_text()

    again = runner.run(WORKFLOWS / "wheels.yml", **inputs)
    assert again["kernels"]["result"] == again["wheels"]["result"] == "skipped"


def test_a_failure_is_annotated_and_its_log_stays_text(sample, tmp_path):
    sample.files["setup.py"] = "print('::add-mask::x'); raise SystemExit('##[error]wrong')"
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
    result = sample.run(env=env, code=1)
    assert "## [error]wrong" in result.stdout and "##[" not in result.stdout + result.stderr
    lines = result.stderr.splitlines()
    (stop,) = (line for line in lines if line.startswith("::stop-commands::"))
    resume = f"::{stop.split('::')[2]}::"
    assert lines.index(stop) < lines.index("::add-mask::x") < lines.index(resume)
    assert any(
        line.startswith("::error title=fa2.8.3-") and "setup.py failed" in line for line in lines
    )
    assert "| failed: setup.py failed" in (tmp_path / "summary").read_text().replace("\\", "")
