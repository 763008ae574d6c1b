"""Draws the cases that scripts/gpu-check takes of a project's own tests.

flash-attention has some hundred thousand cases, which take minutes merely to collect. So the sample
is drawn from each test's lists of parameters, and pytest never sees their product.
"""

import importlib.metadata
import inspect
import os
import random
import re

import pytest
import torch

CASES = int(os.environ.get("GPU_CHECK_CASES", "40"))


def label(distribution):
    """The segments of an installed wheel's label, which say what it holds and lacks."""
    return importlib.metadata.version(distribution).partition("+")[2].split(".")


def head_dims(segments):
    return [int(size) for size in re.findall(r"\bhdim(\d+)", ".".join(segments))]


def choices(mark, held):
    """The keyword arguments that one `parametrize` offers."""
    names, values = re.findall(r"\w+", mark.args[0]), mark.args[1]
    offered = [dict(zip(names, value if len(names) > 1 else [value])) for value in values]
    return [each for each in offered if all(held(*pair) for pair in each.items())]


def cases_of(test, held):
    marks = getattr(test, "pytestmark", [])
    axes = [choices(mark, held) for mark in marks if mark.name == "parametrize"]
    draw, cases = random.Random(test.__name__), {}
    for _ in range(10 * CASES if all(axes) else 0):
        arguments = {name: value for axis in axes for name, value in draw.choice(axis).items()}
        cases["-".join(map(str, [test.__name__, *arguments.values()]))] = arguments
    return [pytest.param(test, cases[name], id=name) for name in list(cases)[:CASES]]


def sample_of(module, held=lambda name, value: True, without=()):
    """A test that runs a sample of `module`'s, with the parameters for which `held` is true."""
    tests = [
        test
        for name, test in vars(module).items()
        if name.startswith("test_") and inspect.isfunction(test) and name not in without
    ]

    @pytest.mark.parametrize(
        ("test", "arguments"), [case for test in tests for case in cases_of(test, held)]
    )
    def run(test, arguments, request):
        torch.cuda.empty_cache()  # A test may ask for most of the GPU in one block.
        fixtures = inspect.signature(test).parameters.keys() - arguments.keys()
        test(**arguments, **{name: request.getfixturevalue(name) for name in fixtures})

    return run
