"""The torch that a wheel asks for."""

import email

import pytest
from driver.stages.describe import with_torch
from packaging.requirements import Requirement

FIELDS = ["Name: a", "Requires-Dist: torch>=2.9", "Requires-Dist: torchvision"]
FIELDS += ["Requires-Dist: torch; extra == 'b'"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("body", [[], ["", "Requires-Dist: torch", ""]])
@pytest.mark.parametrize(
    ("version", "wanted", "refused"),
    [
        ("2.9.1+cu128", "==2.9.*", "2.10.0"),
        ("2.9.1+rocm7.2.0.lw.git1a2b3c4d", "==2.9.*", "2.8.0"),
        ("2.4.1.post300", "==2.4.*", "2.5.0"),
        ("2.9.0.dev20250909+cu128", "==2.9.0.dev20250909", "2.9.0"),
        ("2.8.0a0+5228986c39.nv25.05", "==2.8.0a0", "2.8.0"),
    ],
)
def test_the_torch_that_it_was_built_with_satisfies_it(version, wanted, refused, body, end):
    old = end.join([*FIELDS, *body, ""])
    new = email.message_from_bytes(with_torch(old.encode(), version))
    assert new.get_all("Requires-Dist") == ["torchvision", "torch; extra == 'b'", f"torch{wanted}"]
    assert new.get_payload() == email.message_from_string(old).get_payload()
    specifier = Requirement(f"torch{wanted}").specifier
    assert specifier.contains(version, prereleases=bool(specifier.prereleases))
    assert refused not in specifier
