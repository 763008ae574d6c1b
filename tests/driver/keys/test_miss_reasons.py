"""Why a kernel of a new group missed."""

import contextlib

import pytest
from driver.cache.group import CacheGroup
from driver.cache.layout import KERNELS, Cache
from driver.keys.key_builder import GroupKeys
from driver.keys.miss_reasons import Explainer


def project(folder, digest="1"):
    return {"flags": "nvcc -O3", **{f"header {folder}/{n}.h": digest for n in range(10)}}


@pytest.mark.parametrize(
    ("earlier", "reason"),
    [
        ([], "not compiled before"),
        ([project("other")], "not compiled before"),
        ([{**project("own"), "flags": "nvcc -DTORCH_EXTENSION_NAME=b"}], "not compiled before"),
        ([{**project("own"), **project("a"), **project("b")}], "not compiled before"),
        (
            [project("other"), {**project("own"), "flags": "nvcc -O2"}],
            "flags changed (now -O3, no longer -O2)",
        ),
        (
            [project("own", digest="2")],
            "header own/0.h changed; header own/1.h changed; and 8 more changes",
        ),
    ],
)
def test_only_a_group_of_the_same_project_with_that_unit_explains_a_miss(tmp_path, earlier, reason):
    with contextlib.closing(Cache(tmp_path)) as cache:
        for number, ingredients in enumerate(earlier):
            other = CacheGroup(cache.use(KERNELS, f"{number:032}"), "0" * 32)
            other.describe(ingredients)
            other.add("a" * 44, b"object")
        group = GroupKeys("f" * 32, project("own"), "maker", None, None, {}, {}, "", "", {}, "")
        store = CacheGroup(cache.use(KERNELS, group.name), group.maker)
        explainer = Explainer(cache, group, store)
        assert explainer.why(None, "a" * 44) == reason
        assert explainer.why(None, "b" * 44) == "not compiled before"
