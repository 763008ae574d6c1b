"""Folders of matrices and wheel names: our own, and FAWHEEL_REFERENCE_DATA if that is set."""

import os
from pathlib import Path

import pytest

OWN = Path(__file__).resolve().parent.parent / "sample" / "reference"
FURTHER = os.environ.get("FAWHEEL_REFERENCE_DATA")
FOLDERS = [OWN, *([Path(FURTHER)] if FURTHER else [])]

each_folder = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
