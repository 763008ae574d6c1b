"""The example matrices, and the JSON Schema that they pass."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from support import reference

MATRIX = Path(__file__).resolve().parents[3] / "matrix"
SCHEMA = json.loads((MATRIX / "schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA)
CELL = {
    "flash-attn-version": "2.8.3",
    "python-version": "3.12",
    "torch-version": "2.11.0",
    "cuda-version": "13.0",
}


@pytest.mark.parametrize("path", sorted(MATRIX.glob("examples/*")), ids=lambda path: path.stem)
def test_an_example_passes_the_schema_and_plans(fawheel, path):
    VALIDATOR.validate(json.loads(path.read_text()))
    assert fawheel("plan", "--matrix", path, "--strict", "--json", code=0).json()["jobs"]


@reference.each_folder
def test_the_reference_matrices_pass_the_schema(folder):
    paths = list(folder.glob("matrices/*.json"))
    assert paths
    for path in paths:
        VALIDATOR.validate(json.loads(path.read_text()))


@pytest.mark.parametrize(
    "mistake",
    [
        {"pyton-version": ["3.12"]},
        {"python-version": ["three"]},
        {"torch-version": "newest"},
        {"dtypes": ["int4"]},
        {"platform": "macos"},
        {"exclude": [{"image": "x"}]},
        {"patches": [{"file": "setup.py"}]},
    ],
)
def test_the_schema_and_fawheel_refuse_the_same_mistakes(fawheel, mistake):
    Draft202012Validator.check_schema(SCHEMA)
    assert VALIDATOR.is_valid({"linux": CELL})
    matrix = {"linux": {**CELL, **mistake}}
    assert not VALIDATOR.is_valid(matrix)
    fawheel("plan", "--matrix", "-", stdin=json.dumps(matrix), code=2)


def test_the_schema_has_every_key(fawheel):
    cells = fawheel("plan", "--help", code=0).stdout.partition("\nCells")[2].partition("\n\n")[0]
    keys = {*SCHEMA["$defs"]["axes"]["properties"], *SCHEMA["$defs"]["keys"]["properties"]}
    flags = set(re.findall(r"^ +--([\w-]+)", cells, re.MULTILINE))
    short = {key if key in flags else key.removesuffix("-version") for key in keys}
    assert short == flags - {"model", "inference"} | {"patches"}
