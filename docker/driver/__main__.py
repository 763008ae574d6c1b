"""The driver's entry point, for fawheel and for people who run a bundle."""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import shutil
import signal
import sys
import time
import traceback
from contextlib import closing
from pathlib import Path

from . import system
from .cache import digests, exchange, maintenance, outgoing_packs, packs
from .cache.layout import KERNELS, NOTES, Cache
from .environment import network
from .environment.workspace import Workspace, work_folder
from .protocol import events
from .protocol.job import Job
from .protocol.options import Shard, parse_arguments
from .protocol.result import write_result
from .protocol.rules import Rules
from .resources.budget import Amount, Budget
from .stages import debug_shell, pipeline
from .stages.context import Context
from .system import causes, log, process
from .system.errors import JobError

BUNDLE = Path(__file__).resolve().parent.parent


def maintain(cache: Cache, options: argparse.Namespace) -> dict[str, object]:
    if options.upkeep == "size":
        return maintenance.size(cache)
    if options.upkeep == "prune":
        return maintenance.prune(cache, options.cache_limit)
    if options.upkeep == "check":
        return maintenance.check_hashes(cache)
    exchange.require_checked(cache, options)
    if options.upkeep == "export":
        return exchange.give(cache, cache.items(KERNELS), options.packs or options.out, options)
    if options.upkeep == "gather":
        return outgoing_packs.gather(
            cache, json.loads((BUNDLE / "known.json").read_bytes()), options.out
        )
    paths = sorted((options.packs or BUNDLE / "packs").glob("*"))
    return {"packs": exchange.take(cache, paths, options)}


def prune_to(cache: Cache, limit: int) -> bool:
    """Whether anything may have been evicted."""
    try:
        if shutil.disk_usage(cache.root).used <= limit:  # Measuring each file takes seconds.
            return False
        return bool(maintenance.prune(cache, max(limit, 1))["removed"])
    except OSError as error:
        events.warn(f"cannot prune the cache: {error}")
        return True


def import_packs(cache: Cache, options: argparse.Namespace) -> None:
    """Those that fawheel sent along, and those of --packs."""
    exchange.require_checked(cache, options)
    for result in exchange.take(cache, sorted(BUNDLE.glob("packs/*")), options):
        if result["error"]:
            events.warn(f"a pack cannot be read whole, so the rest is compiled: {result['error']}")
    if options.packs:
        exchange.take(cache, sorted(options.packs.glob(f"*{packs.SUFFIX}")), options)
        cache.close()  # So that only this job's own groups are written back.


def build(cache: Cache, options: argparse.Namespace) -> None:
    job = Job.load(BUNDLE / "job.json")
    if options.local or not options.events:
        job = dataclasses.replace(job, place="this machine", is_local=options.local)
    if not (options.events or options.verbose):
        log.divert(options.out / "logs" / f"{job.record.get('id', 'job')}.log")
    if job.backend == "ck":  # Its link line is megabytes long.
        system.allow_long_commands()
    network.apply(BUNDLE, job.torch_index["location"])
    network.hide_secrets(job.env)
    started = time.monotonic()
    with work_folder(options.work) as work:
        debug_shell.remove_shell(options.work)
        budget = Budget(cache.root / "budget", Amount(options.cpus, options.memory))
        kernel_cache = Cache(work / "no-cache") if options.no_cache else cache
        context = Context(
            job,
            Rules.of(job.project),
            Workspace(BUNDLE, work),
            cache,
            kernel_cache,
            budget,
            options.audit,
            options.gpu_test,
            not options.no_sampling,
        )
        context.shard = options.shard and Shard(options.shard[0], options.shard[1], options.also)
        import_packs(kernel_cache, options)
        digests.remember_in(cache.use(NOTES, "digests"))
        keeps_work = options.keep_failed
        try:
            pipeline.run(context, options.out, with_twin=not options.no_repair)
            keeps_work = False
        finally:
            process.stop_all()
            budget.close()
            if options.ship:
                outgoing_packs.ship(kernel_cache, job.step_group, options.out)
            if options.packs:
                exchange.give(kernel_cache, kernel_cache.used(KERNELS), options.packs, options)
            if keeps_work:
                debug_shell.leave_shell(context, options.work)
            else:
                shutil.rmtree(system.deep_path(work), ignore_errors=True)
            grew = cache.grew or any(cache.added.values())
            if grew and prune_to(cache, options.cache_limit) and options.ship:
                context.result.evicted = True
    result = context.result
    result.seconds = round(time.monotonic() - started, 2)
    result.cpu_seconds = round(system.cpu_seconds(), 2)
    # A record goes beside its wheel, where `fawheel upload` looks. fawheel fetches result.json.
    names = [f"{result.wheels[0].name}.json"] if result.wheels else []
    names += ["result.json"] if options.events or not names else []
    for name in names:
        write_result(result.after(job.record), options.out / name)


def run(options: argparse.Namespace) -> None:
    for number in system.STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, stop)
    if options.keep_failed and not options.local:
        debug_shell.wait_if_restarted(options.work)
    if options.events:
        events.enable()
    os.umask(0o022)
    with closing(Cache(system.absolute(options.cache))) as cache:
        options.out = options.out.resolve()
        options.out.mkdir(parents=True, exist_ok=True)
        if options.upkeep:
            write_result(maintain(cache, options), options.out / "result.json")
        else:
            build(cache, options)


class Stopped(BaseException):
    """A signal asks the driver to end."""


def stop(number: int, _frame: object) -> None:
    raise Stopped(number)


def main() -> int:
    try:
        run(parse_arguments())
        return 0
    except Stopped as stopped:
        number = signal.Signals(stopped.args[0])
        log.tell(f"stopped by {number.name}; finished kernels are kept")
        return 128 + number
    except JobError as error:
        events.fail(error)
    except Exception as error:
        log.write(traceback.format_exc().rstrip())
        events.fail(causes.explain(error))
    return 1


sys.exit(main())
