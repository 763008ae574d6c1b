"""The signatures of a bundle's packs."""

import pytest
from driver.cache import signatures
from driver.system.errors import JobError
from support.keys import Key


def test_only_what_an_allowed_key_signed_is_read(tmp_path):
    ours, theirs = Key(tmp_path, "ours"), Key(tmp_path, "theirs")
    packs = good, changed, foreign, _ = [tmp_path / f"{name}.fawpack" for name in "abcd"]
    for pack in packs:
        pack.write_text(pack.name)
    for pack, key in [(good, ours), (changed, ours), (foreign, theirs)]:
        signatures.sign(pack, key.path)
    changed.write_text("other")
    assert ours.has_signed(good.read_bytes(), (tmp_path / "a.fawpack.sig").read_bytes())
    ours.signers.write_text(ours.signers.read_text().replace("\n", "\r\n"), "utf-8-sig")
    assert signatures.only_signed(packs, ours.signers) == [good]
    with pytest.raises(JobError, match="cannot sign with"):
        signatures.sign(good, ours.signers)
