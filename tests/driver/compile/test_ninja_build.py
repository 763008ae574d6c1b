"""A build.ninja whose commands need no GPU toolkit."""

import os
from contextlib import closing

import pytest
from driver.cache.layout import Cache
from driver.compile.ninja_build import Hooks, NinjaBuilder
from driver.compile.steps import NinjaCall
from driver.environment.workspace import Workspace
from driver.protocol.job import Job
from driver.resources.budget import Amount, Budget
from driver.system.errors import JobError
from driver.system.files import GIB
from support.rules import RULES

BUILD_NINJA = """rule join
  command = cat $in > $out
build all: join pair a.o
build pair: join a.o b.o
build a.o: join a.cpp
build b.o: join b.cu
"""


def build(folder, text):
    for name, content in {"build.ninja": text, "a.cpp": "a", "b.cu": "b"}.items():
        (folder / name).write_text(content)
    job = Job("", "cuda", "", "", "", "", {}, "p")
    with closing(Cache(folder)) as cache, closing(Budget(folder, Amount(2, 64 * GIB))) as budget:
        workspace = Workspace(folder, folder)
        builder = NinjaBuilder(job, RULES, Hooks(None), workspace, None, cache, cache, budget)
        builder.build(NinjaCall(folder, os.environ, text))
    return builder.counts


def test_links_follow_their_inputs_whatever_their_order_in_the_file(tmp_path):
    counts = build(tmp_path, BUILD_NINJA)
    assert (tmp_path / "all").read_text() == "aba"
    assert (counts.total, list(counts.uncached)) == (1, ["b.cu"])


def test_a_failed_link_says_so(tmp_path):
    with pytest.raises(JobError, match=r"^device linking failed \(exit code 1\)$"):
        build(tmp_path, f"{BUILD_NINJA}build more: join all missing\n")
