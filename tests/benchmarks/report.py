"""Usage: report.py RESULTS

Prints the figures of every part of scripts/benchmark that has left results in the folder.
"""

import bisect
import json
import re
import statistics
import sys
from pathlib import Path

COMPILED = re.compile(r"^(\S+) compiled (\S+) in (\S+) s \((\S+) s of CPU, (\S+) GiB\)", re.M)


def load(path):
    return json.loads(path.read_text())


def records(folder):
    return [load(path) for path in sorted(folder.glob("*-linux_x86_64.whl.json"))]


def compiled_units(log):
    """Start, end, CPU seconds and GiB by the unit's name, from a driver's log with times."""
    return {
        name: (float(end) - float(wall), float(end), float(cpu), float(memory))
        for end, name, wall, cpu, memory in COMPILED.findall(log.read_text(errors="replace"))
    }


def busy_share(run, start, end):
    times = [time for time, _ in run["busy"]]
    first, last = (run["busy"][min(bisect.bisect(times, t), len(times) - 1)] for t in (start, end))
    return (last[1] - first[1]) / (last[0] - first[0]) / len(run["cpus"])


def describe_cores(share, spans):
    """`share` tells how busy the cores were between two times."""
    starts, ends = [span[0] for span in spans], [span[1] for span in spans]
    return (
        f"{share(min(starts), max(starts)):.0%} until the last unit starts, "
        f"{share(min(starts), max(ends)):.0%} until it ends"
    )


def print_run(title, run, units=None):
    print(f"  {title}: {run['seconds']:.0f} s, {run['cpu_seconds']:.0f} s of CPU")
    if units:
        cores = describe_cores(lambda start, end: busy_share(run, start, end), units.values())
        print(f"    its {len(run['cpus'])} cores are busy {cores}")


def others_share(run, own_cpu_seconds):
    busy = run["busy"][-1][1] - run["busy"][0][1]
    return 1 - own_cpu_seconds / busy


def complete(results):
    """Reads only the log, so that a run that was cut off still tells what it did."""
    units = compiled_units(results / "complete/run.log")
    for kind in ("fwd_split", "bwd", "fwd_hdim", "api"):
        if chosen := [unit for name, unit in units.items() if kind in name]:
            seconds = [unit[2] for unit in chosen]
            print(
                f"  {len(chosen)} {kind}: {min(seconds):.0f} to {max(seconds):.0f} s of CPU each, "
                f"{sum(seconds):.0f} s in all, up to {max(unit[3] for unit in chosen)} GiB"
            )
    spans = units.values()
    first, last = min(span[0] for span in spans), max(span[1] for span in spans)
    cores = max(sum(start <= at[0] + 1 < end for start, end, *_ in spans) for at in spans)

    def share(start, end):
        used = (cpu * (min(b, end) - max(a, start)) / (b - a) for a, b, cpu, _ in spans)
        return sum(max(part, 0) for part in used) / (end - start) / cores

    print(f"  all units: {last - first:.0f} s, {sum(span[2] for span in spans):.0f} s of CPU")
    print(f"  compilers use of {cores} cores {describe_cores(share, spans)}")
    if (results / "complete/run.json").exists():
        print_run("the whole job", load(results / "complete/run.json"))


def further(results):
    cold, (before,) = load(results / "complete/run.json"), records(results / "complete")
    for name in ("further", "twin"):
        warm, (after,) = load(results / name / "run.json"), records(results / name)
        sizes = " and ".join(f"{wheel['size'] / 1e6:.0f}" for wheel in after["wheels"])
        print_run(f"{sizes} MB, with {after['kernels']['hits']} kernels from the cache", warm)
        stages = (f"{stage} {took['cpu_seconds']:.0f}" for stage, took in after["stages"].items())
        print(f"    seconds of CPU: {', '.join(stages)}")
        print(f"    1/{cold['cpu_seconds'] / warm['cpu_seconds']:.0f} of the first wheel's")
        print(f"    the same bytes: {before['wheels'][0] == after['wheels'][0]}")
        if "twin_error" in after:
            print(f"    there is no twin: {after['twin_error']}")


def first(results):
    folder = results / "first"
    plain, ours = load(folder / "plain.json"), load(folder / "fawheel-cold.json")
    print_run("plain", plain, plain["units"])
    for state in ("cold", "warm"):
        run = load(folder / f"ccache-{state}.json")
        title = f"ccache, {state}, {sum(run['hits'].values())} of {len(run['hits'])} hits"
        print_run(title, run, run["units"] if state == "cold" else None)
    print_run("fawheel, cold", ours, compiled_units(folder / "fawheel-cold.log"))
    wall, cpu = (ours[name] / plain[name] for name in ("seconds", "cpu_seconds"))
    print(f"  fawheel takes {wall:.2f} times the plain build's time, and {cpu:.2f} times its CPU")
    print_run("fawheel, warm", load(folder / "fawheel-warm.json"))
    (before,), (after,) = (records(folder / state) for state in ("cold", "warm"))
    print(f"  the same bytes: {before['wheels'] == after['wheels']}")


def checking(results):
    names = ("unchecked", "checked", "upgraded", "remembered")
    runs = {name: load(results / f"checking/{name}.json") for name in names}
    for name, run in runs.items():
        (record,) = records(results / "checking" / name)
        kernels, digest = record["kernels"], record["wheels"][0]["sha256"][:12]
        print_run(f"{name}, {kernels['hits']} of {kernels['total']} cached, wheel {digest}", run)
    ratio = runs["checked"]["cpu_seconds"] / runs["unchecked"]["cpu_seconds"]
    print(f"  a checked cold build takes {ratio:.3f} times the CPU time")


def matrix(results):
    folder = results / "matrix"
    run, jobs = load(folder / "fawheel.json"), records(folder / "dist")
    for job in jobs:
        reasons = list(job["kernels"]["misses"].values())
        misses = ", ".join(f"{reasons.count(one)} {one}" for one in sorted(set(reasons)))
        print(f"  {job['id']}: {job['cpu_seconds']:.0f} s of CPU; compiled: {misses or 0}")
    cached = [job for job in jobs if not job["kernels"]["misses"]]
    for stage in cached[0]["stages"] if cached else ():
        seconds = statistics.median(job["stages"][stage]["cpu_seconds"] for job in cached)
        print(f"  {stage}, with every kernel cached: {seconds:.1f} s of CPU (median)")

    own = run["cpu_seconds"]
    run["cpu_seconds"] += sum(job["cpu_seconds"] for job in jobs)
    print_run(f"fawheel, {len(jobs)} cells", run)
    print(f"    fawheel itself used {own:.1f} s of that")
    print(f"    other processes had {others_share(run, run['cpu_seconds']):.0%} of the busy time")
    if (folder / "plain.json").exists():
        plain = load(folder / "plain.json")
        print_run("plain, 1 cell", plain)
        share = others_share(plain, plain["cpu_seconds"])
        print(f"    other processes had {share:.0%} of the busy time")
        wall, cpu = (len(jobs) * plain[name] / run[name] for name in ("seconds", "cpu_seconds"))
        print(
            f"  {len(jobs)} such cells take {wall:.1f} times as long, and {cpu:.1f} times the CPU"
        )


def ccache(results):
    for name in ("cold", "further-python", "further-torch"):
        hits = load(results / "ccache" / f"{name}.json")["hits"]
        print(f"  {name}: {sum(hits.values())} of {len(hits)} kernel files are hits")


def classes(results):
    for log in sorted((results / "classes").glob("*.log")):
        groups = re.findall(r"cache group (\w+)|(not shared.*)", log.read_text(errors="replace"))
        print(f"  {log.stem}: {'; '.join(map(''.join, groups))}")


def transfer(results):
    run, (job,) = load(results / "transfer/run.json"), records(results / "transfer")
    sizes = " and ".join(f"{wheel['size'] / 1e9:.2f}" for wheel in job["wheels"])
    print(f"  wheels of {sizes} GB, from a job that used {job['cpu_seconds']:.0f} s of CPU")
    print(f"  fawheel: {run['peak_bytes'] / 1e6:.0f} MB, {run['cpu_seconds']:.1f} s of CPU")


def engines(results):
    one, two = (load(results / f"engines/{count}.json") for count in (1, 2))
    print(f"  one daemon: {one['seconds']:.0f} s; two: {two['seconds']:.0f} s")
    print(f"  {one['seconds'] / two['seconds']:.2f} times as fast, with {two['kernels']} kernels")
    print(f"  the same bytes: {one['wheels'] == two['wheels']}")


def simulation(results):
    for run in load(results / "simulation/times.json"):
        hours, bound = run["seconds"] / 3600, run["bound"] / 3600
        print(
            f"  {run['machines']} machines: {hours:.2f} h, {hours / bound:.2f} times "
            f"the lower bound of {bound:.2f} h; {run['compiled']} kernels compiled"
        )


def plan(results):
    for run in load(results / "plan/times.json"):
        each = run["seconds"] / run["cells"] * 1e6
        print(
            f"  {run['name']}, {run['cells']} cells: {run['seconds'] * 1e3:.0f} ms, "
            f"{each:.0f} us for each"
        )


def best_of(folder, name):
    return min(map(load, folder.glob(f"{name}-*.json")), key=lambda run: run["seconds"])


def pages(results):
    few, many = (best_of(results / "pages", copies) for copies in (1, 10))
    for title, run in (("the listing", few), ("ten times as many", many)):
        print(f"  {title}, the best of three: {run['seconds']} s, {run['cpu_seconds']} s of CPU")
    print(f"  ten times as many take {many['seconds'] / few['seconds']:.1f} times as long")


def verify(results):
    ours, theirs = (best_of(results / "verify", name) for name in ("fawheel", "unzip"))
    print_run("unzip -t, the best of three", theirs)
    print_run(f"fawheel verify, in {ours['peak_bytes'] / 1e6:.0f} MB", ours)
    wall, cpu = (ours[name] / theirs[name] for name in ("seconds", "cpu_seconds"))
    print(f"  fawheel takes {wall:.2f} times as long, and {cpu:.2f} times the CPU")


def projection(results):
    """For one GPU target. More targets multiply only the kernels' cost, which favours fawheel."""
    jobs = load(results / "projection/plan.json")["jobs"]
    groups = len({job["kernel_group"] for job in jobs})
    comparisons = len({(job["kernel_group"], job["torch"]) for job in jobs}) - groups
    units = compiled_units(results / "complete/run.log")
    kernels = [unit[2] for name, unit in units.items() if name.endswith(".cu")]
    shared = groups * sum(kernels) + comparisons * min(kernels)
    plain = len(jobs) * sum(unit[2] for unit in units.values())
    print(f"  {len(jobs)} cells, {groups} kernel groups, {comparisons} comparisons")
    print(f"  plain, compilers alone: {plain / 3600:.0f} CPU hours")
    print(f"  fawheel's kernels: {shared / 3600:.1f} CPU hours")
    print(f"  12 times fewer allows {(plain / 12 - shared) / len(jobs):.0f} s of CPU for each cell")
    if (results / "twin/run.json").exists():
        total = shared + len(jobs) * load(results / "twin/run.json")["cpu_seconds"]
        print(f"  fawheel: {total / 3600:.1f} CPU hours, {plain / total:.1f} times fewer")


def main():
    results = Path(sys.argv[1])
    for part in (
        complete,
        further,
        first,
        checking,
        matrix,
        ccache,
        classes,
        transfer,
        engines,
        verify,
        pages,
        projection,
        simulation,
        plan,
    ):
        if (results / part.__name__).exists():
            print(part.__name__)
            try:
                part(results)
            except FileNotFoundError as error:
                print(f"  unfinished: there is no {error.filename}")


if __name__ == "__main__":
    main()
