"""A wheel's SBOM, in CycloneDX. It has no time or path, so that equal builds stay equal."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from ..protocol.job import Job
from ..protocol.result import BuildResult

# By their names among a result's versions.
COMPILERS = {"cuda": "nvcc", "rocm": "rocm", "clang": "clang", "gcc": "gcc", "msvc": "msvc"}

Component = dict[str, Any]


def _component(
    name: str, version: str | None = None, url: str = "", **members: object
) -> Component:
    component: Component = {"type": "library", "bom-ref": name, "name": name, **members}
    if version:
        component["version"] = version
    if "://" in url and not url.startswith("file:"):
        component["externalReferences"] = [{"type": "vcs", "url": quote(url, safe=":/@%+~")}]
    return component


def _patch(patch: Mapping[str, str]) -> dict[str, object]:
    edit = {key: patch.get(key) for key in ("file", "find", "replace")}
    return {
        "type": "unofficial",
        "diff": {"text": {"contentType": "application/json", "content": json.dumps(edit)}},
        "resolves": [{"type": "defect", "name": patch.get("name", "")}],
    }


def _source(job: Job, origin: Mapping[str, Any], patches: list[dict[str, str]]) -> Component:
    name, identity = job.project["name"], origin.get("identity", "")
    version = job.wheel.split("-")[1].partition("+")[0]
    source = _component(name, version, origin.get("location", ""))
    pedigree: dict[str, object] = {"patches": [_patch(patch) for patch in patches]}
    if identity.startswith("sha256:"):
        source["hashes"] = [{"alg": "SHA-256", "content": identity.removeprefix("sha256:")}]
    elif identity:
        pedigree["commits"] = [{"uid": identity}]
    if origin.get("location") == "pypi":
        source["purl"] = f"pkg:pypi/{job.project.get('pypi_name', name)}@{version}"
    return {**source, "pedigree": pedigree}


def _submodules(job: Job, origin: Mapping[str, Any]) -> list[Component]:
    if pinned := origin.get("submodules"):
        return [_component(one["path"], one["commit"], one.get("url", "")) for one in pinned]
    return [_component(path, description="As the source holds it.") for path in job.submodules]


def document(job: Job, result: BuildResult) -> dict[str, object]:
    record: Mapping[str, Any] = job.record
    origin = record.get("source", {})
    # Those of the record have no login in them.
    source = _source(job, origin, [*record.get("patches", []), *(result.compiler_patches or [])])
    submodules = _submodules(job, origin)
    torch = _component("torch", result.versions["torch"], description="Built against; not bundled.")
    project, version = job.wheel.split("-")[:2]
    purl = f"pkg:pypi/{project.lower().replace('_', '-')}@{quote(version)}"
    wheel = _component(project, version, purl=purl, **{"bom-ref": purl})
    tools = [
        {"type": "application", "name": name, "version": result.versions[key]}
        for key, name in COMPILERS.items()
        if result.versions.get(key)
    ]
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {"component": wheel, "tools": {"components": tools}},
        "components": [source, *submodules, torch],
        "dependencies": [
            {"ref": purl, "dependsOn": [source["name"], "torch"]},
            {"ref": source["name"], "dependsOn": [one["name"] for one in submodules]},
        ],
    }
