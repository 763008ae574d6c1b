import os
from pathlib import Path

import pytest
from support import listings


@pytest.fixture
def pages(fawheel):
    """Runs `pages` on a listing, and gives the texts in the folder `site` by their paths."""

    def run(listing, *arguments):
        assets = listings.save(listing, fawheel.cwd / "assets.json")
        fawheel("pages", "--assets", assets, "--out", "site", *arguments, code=0)
        site = fawheel.cwd / "site"
        return {str(p.relative_to(site)): p.read_text() for p in site.rglob("*") if p.is_file()}

    return run


@pytest.fixture
def published():
    """The assets of mjun0812/flash-attention-prebuild-wheels, from the reference data."""
    if "FAWHEEL_REFERENCE_DATA" not in os.environ:
        pytest.skip("FAWHEEL_REFERENCE_DATA is not set")
    names = Path(os.environ["FAWHEEL_REFERENCE_DATA"], "wheel-names.txt")
    return listings.from_names(names.read_text())
