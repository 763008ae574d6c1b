"""The system's CA file is found wherever a distribution keeps it."""

import pytest
from support.ca_files import PLACES, reach_servers


@pytest.mark.parametrize("system", PLACES)
def test_its_authorities_are_trusted(fawheel, tmp_path, system):
    for result in reach_servers(fawheel, tmp_path, PLACES[system]):
        assert result.returncode == 0, result.stderr


def test_without_one_no_server_is_trusted(fawheel, tmp_path):
    for result in reach_servers(fawheel, tmp_path, None):
        assert result.returncode and "certificate" in result.stderr
