"""When one PTX may stand for another."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from driver.cache.step_store import StepStore
from driver.compile.samples import Origin, Samples

LOW, HIGH = Origin("torch", "80", {"a.h": "1"}), Origin("torch", "90", {"a.h": "1"})


@pytest.fixture
def store(tmp_path):
    return StepStore(tmp_path, [])


def derives(samples, store, unit, kind, *, same, wanted=HIGH, other=LOW):
    chosen, owed = samples.choose(unit, store, kind, wanted, [other])
    samples.decided(unit)
    for origin in owed:
        samples.conclude(store, kind, wanted, origin, same=same)
    return chosen is not None


def test_whatever_the_order_a_difference_in_one_kind_stops_all_deriving(tmp_path):
    rng = random.Random(14)
    for number in range(30):
        (tmp_path / str(number)).mkdir()
        store, samples = StepStore(tmp_path / str(number), []), Samples()
        odd_kind = rng.choice(["fwd", "bwd", None])
        units = [(kind, index) for index in range(4) for kind in ("fwd", "bwd")]
        for unit in units:
            samples.begin(unit, "torch", unit[0])
        with ThreadPoolExecutor(len(units)) as pool:
            results = {
                unit: pool.submit(derives, samples, store, unit, unit[0], same=unit[0] != odd_kind)
                for unit in rng.sample(units, len(units))
            }
        derived = {unit for unit, result in results.items() if result.result()}
        assert derived == (set() if odd_kind else set(units[2:]))


def test_another_torch_serves_only_units_whose_text_changes_as_the_samples_did(store):
    def with_newer_torch(text):
        wanted = Origin("newer", "80", text)
        return derives(Samples(), store, 0, "fwd", same=True, wanted=wanted)

    assert not with_newer_torch({"a.h": "2"})
    assert with_newer_torch({"a.h": "2"})
    assert not with_newer_torch({"a.h": "2", "unit.cu": "3"})
    for_more_targets = Origin("newer", "80", {"a.h": "2"}, "800_900")
    assert not derives(Samples(), store, 0, "fwd", same=True, wanted=for_more_targets)


def test_a_damaged_step_is_removed(store):
    store.add("a" * 44, {"0": b"cubin"})
    assert store.find("a" * 44) == {"0": b"cubin"}
    (path,) = store.folder.iterdir()
    path.write_bytes(path.read_bytes()[:-1])
    assert (store.find("a" * 44), path.exists()) == (None, False)
