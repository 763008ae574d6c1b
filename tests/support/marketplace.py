"""Stand-ins for the published actions that our workflows use. Each takes the job and the inputs,
returns its outputs, and raises Failure where the real one fails."""

import fnmatch
import shutil

from support.git_server import git

PAGES_URL = "https://wheels.example/site"


class Failure(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Failure(message)


def checkout(job, path=".", ref=None, token=None, persist_credentials="true"):
    hub = job.run.hub
    require(job.permissions.get("contents"), "no access to the repository")
    branch = ref or job.run.github["ref_name"]
    login = f"http.extraheader=Authorization: Bearer {token or hub.github.token}"
    kept = ["--config", login] if persist_credentials == "true" else []
    options = ["--quiet", "--depth=1", f"--branch={branch}", *kept]
    git("-c", "advice.detachedHead=false", "clone", *options, hub.clone_url, job.workspace / path)


def upload_artifact(job, name, path, overwrite="false", **_):
    kept = job.run.artifacts / name
    require(overwrite == "true" or not kept.exists(), f"an artifact {name} exists")
    shutil.rmtree(kept, ignore_errors=True)
    if (job.workspace / path).is_file():
        kept.mkdir()
        shutil.copy(job.workspace / path, kept)
    elif (job.workspace / path).exists():
        shutil.copytree(job.workspace / path, kept)


def download_artifact(job, path, name=None, pattern=None, merge_multiple="false"):
    assert name or merge_multiple == "true"
    found = [
        one for one in job.run.artifacts.iterdir() if fnmatch.fnmatch(one.name, name or pattern)
    ]
    require(found or pattern, f"no artifact {name}")
    for artifact in found:
        shutil.copytree(artifact, job.workspace / path, dirs_exist_ok=True)


def configure_pages(job):
    require(job.permissions.get("pages"), "no access to Pages")
    return {"base_url": PAGES_URL}


def deploy_pages(job, artifact_name):
    require(job.permissions["pages"] == job.permissions["id-token"] == "write", "no access")
    require(job.definition["environment"]["name"] == "github-pages", "no environment")
    job.run.hub.site = job.run.artifacts / artifact_name
    return {"page_url": PAGES_URL}


def attest(job, subject_path):
    require(job.permissions["attestations"] == job.permissions["id-token"] == "write", "no access")
    paths = [path for pattern in subject_path.split() for path in job.workspace.glob(pattern)]
    require(paths, "no subject")
    job.run.hub.attested.update({path.name: path.read_bytes() for path in paths})


ACTIONS = {
    "actions/attest": attest,
    "actions/checkout": checkout,
    "actions/upload-artifact": upload_artifact,
    "actions/download-artifact": download_artifact,
    "actions/cache/restore": lambda job, **_: None,
    "actions/cache/save": lambda job, **_: None,
    "actions/configure-pages": configure_pages,
    "actions/upload-pages-artifact": lambda job, name, path: upload_artifact(job, name, path),
    "actions/deploy-pages": deploy_pages,
    "mjun0812/setup-cuda": lambda job, version: None,
}
