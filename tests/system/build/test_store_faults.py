"""A fault and a rerun, for a folder and a bucket. scripts/fault-test runs many more of these."""

import copy
import itertools
import json
import os
import random
import shutil
import signal
from concurrent.futures import Future

import pytest
from support.sample import ONE_KERNEL
from support.stalling import containers_of
from support.stores import LISTING, Bucket, Folder
from support.wheels import contents, make_cell, pack_wheel

RUNS = int(os.environ.get("FAULT_RUNS", "7"))
RUNS_FOR_EACH_BUILD = 7
SITUATIONS = ["new", "replace", "twin", "writers", "rivals", "deleted"]
SIGNALS = [signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM]


def disturb_folder(chance, store, fawheel, command):
    """The n-th of one kind of system call fails, from then on or once, or meets a signal."""
    call = chance.choice(["/^rename", "/^rename", "fsync", "/^mkdir", "fcntl"])
    signalled = f"signal={chance.choice(SIGNALS).name}"
    fault = chance.choice([signalled, signalled, "error=ENOSPC", "error=EIO"])
    when = f"{chance.randint(1, 11)}{chance.choice(['', '+'])}"
    strace, log = copy.copy(fawheel), fawheel.home / "calls"
    strace.path = "strace"
    options = ["-fo", log, "-e", f"trace={call}", "-e", f"inject={call}:{fault}:when={when}"]
    # LeakSanitizer cannot work under strace.
    env = {"ASAN_OPTIONS": fawheel.env["ASAN_OPTIONS"] + ":detect_leaks=0"}
    process = strace.start(*options, fawheel.path, *command, env=env)
    return process, lambda: "INJECTED" in log.read_text() or "SIG" in log.read_text()


def disturb_bucket(chance, store, fawheel, command):
    """The n-th request of any writer meets a fault that may last, or this run gets a signal."""
    started, number = Future(), chance.choice(SIGNALS)

    def cut_answer(request):
        status, headers, body = request.forward()
        return status, headers, body[: len(body) // 2]

    def signal_after(request):
        answer = request.forward()
        started.result().send_signal(number)
        return answer

    faults = [
        lambda _: None,
        lambda request: request.forward() and None,
        lambda request: request.forward() and (500, {}, b""),
        lambda _: (503, {}, b"<Error><Code>SlowDown</Code></Error>"),
        lambda _: (409, {}, b"<Error><Code>ConditionalRequestConflict</Code></Error>"),
        lambda _: (403, {}, b"<Error><Code>ExpiredToken</Code></Error>"),
        cut_answer,
    ]
    fault, times = chance.choice(faults), chance.choice([1, 3, 10**6])
    if chance.random() < 0.5:
        fault, times = signal_after, 1
    first, counter = chance.randrange(24), itertools.count()
    store.proxy.fault = lambda one: (
        fault(one) if 0 <= next(counter) - first < times else one.forward()
    )
    started.set_result(fawheel.start(*command))
    return started.result(), lambda: next(counter) > first


def listed(store):
    """The files that the listing names. Each must be there whole."""
    lines = store.read(LISTING).splitlines()[1:] if LISTING in store.all_keys() else []
    paths = [json.loads(line)["path"] for line in lines]
    return {path.rpartition("/")[2]: store.read(path) for path in paths}


def one_run(seed, sample, store, good):
    """Returns whether the fault was met."""
    fawheel, chance = sample.fawheel, random.Random(seed)
    builds, situation = seed % RUNS_FOR_EACH_BUILD == 6, SITUATIONS[seed % len(SITUATIONS)]
    print(f"seed {seed}: {'build' if builds else 'upload'}, {situation}")
    upload, scratch = ("upload", *store.options), fawheel.cwd / "others"
    for path in (sample.dist, scratch):
        shutil.rmtree(path, ignore_errors=True)
    plain, twin = sorted(good.glob("*.whl"))
    new, old, others = contents(plain, twin), {}, []
    kept = make_cell(scratch / "kept", "0.1+cu130torch2.11")
    fawheel(*upload, *kept, code=0)
    command = sample.arguments(*ONE_KERNEL, *store.options) if builds else [*upload, good]
    if situation in ("replace", "rivals"):
        names = [
            plain.name,
            twin.name.replace("manylinux_2", chance.choice(["manylinux_2", "manylinux_1"])),
        ]
        earlier = [pack_wheel(scratch / name, {"old": b""}) for name in names]
        old = contents(*earlier)
        command += ["--clobber", "--force"] if builds else ["--clobber"]
    if situation == "replace":
        fawheel(*upload, "--no-verify", *earlier, code=0)
    elif situation == "rivals":
        others = [(*upload, "--no-verify", "--clobber", *earlier)]
    elif situation in ("twin", "deleted"):
        fawheel(*upload, plain, *([twin] if situation == "deleted" else []), code=0)
        if situation == "deleted":
            store.remove(store.key_of(twin.name))
            fawheel("pages", *store.options, code=0)
    elif situation == "writers":
        cells = [make_cell(scratch, f"1.{number}+cu130torch2.11") for number in range(2)]
        others = [(*upload, *cell) for cell in cells]

    disturb = disturb_folder if isinstance(store, Folder) else disturb_bucket
    process, was_met = disturb(chance, store, fawheel, command)
    rest = [fawheel.start(*words) for words in others]
    ends = [one.finish(timeout=900).returncode for one in [process, *rest]]
    met = was_met()
    if isinstance(store, Bucket):
        store.proxy.fault = lambda request: request.forward()

    # Whatever is shown is of one build, can be downloaded, and is never less than before.
    for shown in (store.wheels(), listed(store)):
        assert contents(*kept).items() <= shown.items()
        own = {name: data for name, data in shown.items() if name.startswith("flash_attn")}
        allowed = [new, old, *([{}] if situation == "rivals" else [])]
        assert own in allowed or (situation in ("twin", "deleted") and own == contents(plain))
    assert ends[0] or situation == "rivals" or new.items() <= store.wheels().items()

    for words, code in zip(others, ends[1:]):
        if code:
            fawheel(*words, code=0)
    fawheel(*command, code=0, timeout=900)
    expected = {**contents(*kept), **new, **(contents(*scratch.glob("demo*.whl")))}
    assert store.wheels() == listed(store) == expected
    assert store.read("SHA256SUMS").count(b"\n") == len(expected)
    assert all(store.beside(name, ".metadata") and store.beside(name, ".json") for name in new)
    # A run that is cut off cannot take back what a rival has made useless.
    assert situation == "rivals" or not store.leftovers()
    assert not containers_of(process)
    return met


@pytest.mark.parametrize("first", range(0, RUNS, 70))
def test_a_rerun_ends_with_exactly_the_right_store(sample, objects, tmp_path, first):
    good, met = sample.fawheel.cwd / "good", 0
    sample.run(*ONE_KERNEL, "--out", good)
    seeds = range(first, min(first + 70, RUNS))
    for seed in seeds:
        is_folder = isinstance(objects, Folder)
        store = Folder(tmp_path / str(seed)) if is_folder else Bucket(objects.server, objects.proxy)
        sample.fawheel.env.update(store.env)
        met += one_run(seed, sample, store, good)
    print(f"{met} of {len(seeds)} runs met their fault")
    assert met > len(seeds) / 2
