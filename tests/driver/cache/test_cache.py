"""Cache groups, eviction and packs."""

import gzip
import os
import random

import pytest
from driver.cache import maintenance, packs
from driver.cache.group import CacheGroup, Entry, entries_in, relate
from driver.cache.layout import DOWNLOADS, KERNELS, PACKAGES, Cache

GROUP, KEY = "a" * 32, "b" * 44


def test_makers_share_only_through_equal_bytes():
    rng = random.Random(3)
    for _ in range(300):
        truth = {maker: rng.randrange(3) for maker in "abcdef"}
        entries = {
            key: [Entry(key, maker, f"{key}{truth[maker]}") for maker in rng.sample("abcdef", 2)]
            for key in "uvwxyz"[: rng.randint(0, 6)]
        }
        alike, different = relate(entries, "a")
        assert {truth[maker] for maker in alike} == {truth["a"]}
        assert truth["a"] not in {truth[maker] for maker in different}
        for first, second in entries.values():
            if "a" in (first.maker, second.maker):
                assert {first.maker, second.maker} <= alike | different


def test_one_difference_outweighs_any_agreement():
    entries = {
        "u": [Entry("u", "a", "1"), Entry("u", "b", "1")],
        "v": [Entry("v", "a", "2"), Entry("v", "b", "3")],
    }
    assert relate(entries, "a") == ({"a"}, {"b"})


def test_a_refreshed_store_equals_a_new_one(tmp_path):
    rng = random.Random(5)
    makers = [letter * 32 for letter in "abc"]
    watcher = CacheGroup(tmp_path, makers[0])
    for _ in range(200):
        for _ in range(rng.randrange(3)):
            CacheGroup(tmp_path, rng.choice(makers)).add(
                rng.choice("123") * 44, rng.choice([b"x", b"y"])
            )
        for entry in entries_in(tmp_path):
            if rng.random() < 0.2:
                (tmp_path / entry.name).unlink()
        watcher.refresh()
        listed = entries_in(tmp_path)
        expected = {one.key: [other for other in listed if other.key == one.key] for one in listed}
        assert watcher.entries == expected
        assert (watcher.alike, watcher.different) == relate(expected, makers[0])


@pytest.fixture
def cache(tmp_path):
    cache = Cache(tmp_path / "cache")
    yield cache
    cache.close()


def add_item(cache, kind, name, size, used_at):
    item = cache.use(kind, name)
    (item / "file").write_bytes(b"x" * size)
    cache.close()
    os.utime(cache.guard(item, shared=True).path, (used_at, used_at))
    return item


def test_eviction_takes_the_oldest_and_nothing_in_use(cache):
    items = [add_item(cache, KERNELS, name, 100, age) for age, name in enumerate("abcd")]
    job = Cache(cache.root.parent)
    os.utime(cache.guard(job.use(KERNELS, "a"), shared=True).path, (0, 0))
    assert maintenance.prune(cache, 250) == {"freed": 200, "bytes": 200, "removed": 2, "in_use": 1}
    assert [item.exists() for item in items] == [True, False, False, True]
    job.close()
    assert maintenance.prune(cache, 0)["bytes"] == 0


def test_an_evicted_package_takes_its_download_along_before_any_kernel(cache):
    package = add_item(cache, PACKAGES, "torch", 1000, 1)
    kernels = add_item(cache, KERNELS, "group", 100, 2)
    os.link(package / "file", add_item(cache, DOWNLOADS, "uv", 1, 3) / "link")
    assert maintenance.size(cache)["bytes"] == 1101
    assert maintenance.prune(cache, 500)["bytes"] == 100
    assert kernels.exists()


@pytest.fixture
def pack(cache, tmp_path):
    store = CacheGroup(cache.use(KERNELS, GROUP), "c" * 32)
    store.describe({"flags": "-O3"})
    for number in range(3):
        store.add(f"{number}{KEY[1:]}", random.Random(number).randbytes(700))
    (made,) = packs.export(cache, cache.items(KERNELS), tmp_path)["packs"]
    return tmp_path / made["name"]


def import_into(folder, path):
    other = Cache(folder)
    (result,) = packs.import_all(other, [path])
    other.close()
    return result, {entry for group in other.items(KERNELS) for entry in entries_in(group)}


def test_a_pack_brings_every_entry(cache, pack, tmp_path):
    result, entries = import_into(tmp_path / "other", pack)
    assert (result["added"], result["error"]) == (3, None)
    assert entries == set(entries_in(cache.use(KERNELS, GROUP)))
    assert import_into(tmp_path / "other", pack)[0]["present"] == 3


def test_a_pack_leaves_out_what_another_job_has_removed(cache, pack, tmp_path):
    group = cache.use(KERNELS, GROUP)
    entries = entries_in(group)
    (group / entries[1].name).unlink()
    assert packs.write(group, entries, pack) == [entries[0], entries[2]]
    result, imported = import_into(tmp_path / "other", pack)
    assert (result["error"], imported) == (None, {entries[0], entries[2]})


def test_no_damage_to_a_pack_brings_a_wrong_kernel(pack, tmp_path):
    rng = random.Random(4)
    sound = pack.read_bytes()
    for number in range(150):
        content = bytearray(gzip.decompress(sound) if number % 2 else sound)
        place = rng.randrange(len(content))
        content[place:] = b"" if number % 3 == 0 else [content[place] ^ 1, *content[place + 1 :]]
        pack.write_bytes(gzip.compress(content) if number % 2 else content)
        result, entries = import_into(tmp_path / str(number), pack)
        assert result["error"] or len(entries) == 3
        assert maintenance.check_hashes(Cache(tmp_path / str(number)))["damaged"] == 0


def test_a_newer_pack_is_refused_by_name(pack, tmp_path):
    content = gzip.decompress(pack.read_bytes()).replace(b'"format": 2', b'"format": 3')
    pack.write_bytes(gzip.compress(content))
    assert "format 3" in import_into(tmp_path / "other", pack)[0]["error"]


@pytest.mark.parametrize("content", [b"", b"\x1f\x8b", b"\x1f\x8b\x08\xce\x8b", b"plain text"])
def test_a_pack_with_no_whole_header_is_damaged(tmp_path, content):
    (tmp_path / "pack").write_bytes(content)
    result, entries = import_into(tmp_path / "other", tmp_path / "pack")
    assert "damaged" in result["error"] and not entries
