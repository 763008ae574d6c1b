"""Writing the label into a finished wheel."""

import zipfile

import pytest
from driver.cache.step_store import StepStore
from driver.stages import label
from driver.stages.deflate import Deflater
from driver.stages.repack import repack
from support.wheels import pack_wheel

LABELLED = "my_ops-1.0+cu130torch2.11-py3-none-any.whl"


@pytest.mark.parametrize("start", ["my_ops-1.0", "My.Ops-1.0+pt211"])
def test_the_name_the_folders_and_the_metadata_all_get_it(fawheel, tmp_path, start):
    members = {f"{start}.data/scripts/run": b"Version: 1.0\n", "METADATA": b"Version: 1.0\n"}
    raw = pack_wheel(tmp_path / f"raw/{start}-py3-none-any.whl", members)
    assert label.name_without(raw.name) == label.name_without(LABELLED)
    packed = repack(
        label.write(raw, tmp_path / LABELLED), fawheel.cwd, Deflater(StepStore(tmp_path, []))
    )
    (verdict,) = fawheel("verify", "--json", packed.path, code=0).json()["wheels"]
    assert verdict["version"] == "1.0+cu130torch2.11"
    with zipfile.ZipFile(packed.path) as wheel:
        assert wheel.read("my_ops-1.0+cu130torch2.11.data/scripts/run") == b"Version: 1.0\n"
        assert wheel.read("METADATA") == b"Version: 1.0\n"


def test_another_version_is_another_name():
    assert label.name_without("my_ops-1.1-py3-none-any.whl") != label.name_without(LABELLED)
