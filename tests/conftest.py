"""Fixtures for every test. FAWHEEL_BUILD names the CMake build folder (default: build/test)."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def build_folder():
    return Path(os.environ.get("FAWHEEL_BUILD", ROOT / "build" / "test")).resolve()
