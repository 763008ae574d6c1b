"""Usage: report.py RESULTS

Prints the figures of every part of scripts/benchmark that has left results in the folder.
"""

import json
import re
import statistics
import sys
from pathlib import Path

COMPILED = re.compile(r"^(\S+) compiled (\S+) in (\S+) s \((\S+) s of CPU, (\S+) GiB\)", re.M)
RAN = re.compile(r" ran (\S+(?: \S+)?) of (\S+) in (\S+) s \((\S+) s of CPU, (\S+) GiB\)")
steps_in = RAN.findall
COMPLETE_UNITS = 72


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


def describe_cores(share, spans):
    """`share` tells how busy the cores were between two times."""
    starts, ends = [span[0] for span in spans], [span[1] for span in spans]
    return (
        f"{share(min(starts), max(starts)):.0%} until the last step starts, "
        f"{share(min(starts), max(ends)):.0%} until it ends"
    )


def print_run(title, run):
    print(f"  {title}: {run['seconds']:.0f} s, {run['cpu_seconds']:.0f} s of CPU")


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
    log = (results / "complete/run.log").read_text(errors="replace")
    ran = re.findall(r"^(\S+) ran .* in (\S+) s \((\S+) s of CPU", log, re.M)
    spans = [(float(end) - float(wall) - 0.01, float(end), float(cpu)) for end, wall, cpu in ran]
    first, last = min(span[0] for span in spans), max(span[1] for span in spans)
    cores = max(sum(start <= at[0] + 1 < end for start, end, *_ in spans) for at in spans)

    def share(start, end):
        used = (cpu * (min(b, end) - max(a, start)) / (b - a) for a, b, cpu in spans)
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


def share_of_a_wheel(results, name):
    """A run's CPU seconds, with what a complete wheel pays only once counted as its share: the
    cicc runs that only confirmed a sample."""
    log = (results / f"{name}.log").read_text(errors="replace")
    seconds = {(step, unit): float(cpu) for step, unit, _, cpu, _ in steps_in(log)}
    confirming = set(re.findall(r"the PTX for (\d+) of (\S+) is the same as", log))
    checking = sum(seconds[f"cicc {target}", unit] for target, unit in confirming)
    (record,) = records(results / name)
    share = record["kernels"]["total"] / COMPLETE_UNITS
    return load(results / f"{name}.json")["cpu_seconds"] - checking * (1 - share), checking


def print_steps(results, name):
    run, (record,) = load(results / f"{name}.json"), records(results / name)
    counted, checking = share_of_a_wheel(results, name)
    print_run(name, run)
    print(f"    {checking:.0f} s of that confirmed samples; as their share, {counted:.0f} s in all")
    counts = record["kernels"]["steps"].items()
    print("    run and reused:", *(f"{step} {n['run']} {n['reused']};" for step, n in counts))
    print_forecasts(results / f"{name}.log")
    return counted


def print_forecasts(log):
    """How far the time left was off, while at least a fifth of the time was left."""
    pattern = r'^(\S+) {"event": "kernels".*"seconds_left": (\d+)'
    told = [(float(at), int(left)) for at, left in re.findall(pattern, log.read_text(), re.M)]
    (start, _), (end, _) = told[0], told[-1]
    ratios = [left / (end - at) for at, left in told if end - at > (end - start) / 5]
    print(
        f"    time left over the truth: {ratios[0]:.2f} at first, {statistics.median(ratios):.2f} "
        f"as the median, from {min(ratios):.2f} to {max(ratios):.2f}"
    )


def steps(results):
    names = ("plain-four", "plain-one", "ccache", "sccache", "one")
    runs = {name: load(results / f"steps/{name}.json") for name in names}
    for name, run in runs.items():
        print_run(f"{name}, up to {run['peak_bytes'] / 2**30:.1f} GiB", run)
    wall, cpu = (runs["one"][key] / runs["plain-one"][key] for key in ("seconds", "cpu_seconds"))
    print(f"  one target: {wall:.3f} times the plain build's time, and {cpu:.3f} times its CPU")
    print_forecasts(results / "steps/one.log")
    for name in ("three", "added", "newer"):
        print_steps(results, f"steps/{name}")
    cached, objects = (results / "steps/cached.txt").read_text(), runs["plain-four"]["objects"]
    print(f"  {sum(one in cached for one in objects)} of {len(objects)} have plain nvcc's bytes")


def small(results):
    four, run = print_steps(results, "small/four"), load(results / "small/four.json")
    plain = load(results / "steps/plain-four.json")
    print(f"  plain takes {plain['cpu_seconds'] / four:.2f} times the CPU time")
    for name in ("added", "newer"):
        print(f"  {name}: {share_of_a_wheel(results, f'steps/{name}')[0] / four:.2f} of that")
    (cold,), (added,) = records(results / "small/four"), records(results / "steps/added")
    print(f"  the same wheel as after three targets: {cold['wheels'] == added['wheels']}")

    gibibytes = float((results / "small/gibibytes").read_text())
    jobs = min(int((gibibytes - 0.5) * 2**30 // plain["peak_bytes"]), len(run["cpus"]))
    seconds = plain["seconds"] / jobs
    print(f"  {gibibytes:g} GiB hold MAX_JOBS={jobs}, so plain takes at least {seconds:.0f} s")
    print(f"  fawheel is {seconds / run['seconds']:.2f} times sooner, with all its checking")
    # At the least, a cicc that is saved shortens the build as the average second of CPU does.
    shared = run["seconds"] * four / run["cpu_seconds"]
    print(f"  with checking as its share, {seconds / shared:.2f} times")


def warm(results):
    def describe(title, folder, name):
        run = load(folder / f"{name}.json")
        if not (folder / name).is_dir():
            print(f"  {title}: {run['seconds']:.1f} s")
            return
        (record,) = records(folder / name)
        stages = {stage: took["seconds"] for stage, took in record["stages"].items()}
        print(f"  {title}: {stages['compile']:.1f} s from setup.py to the wheel; all: {stages}")

    for tool in ("fawheel", "ccache", "sccache"):
        paths = (results / "warm").glob(f"{tool}-*.json")
        best = min(paths, key=lambda path: load(path)["seconds"])
        describe(f"{tool} again, the best of three", results / "warm", best.stem)
        describe(f"{tool}, a further Python", results / "warm/python", tool)


def projects(results):
    for folder in sorted((results / "projects").iterdir()):
        cold = load(folder / "cold.json")["cpu_seconds"]
        for path in sorted(folder.glob("*.json")):
            run = load(path)
            print_run(f"{folder.name} {path.stem}, {run['cpu_seconds'] / cold:.2f} of cold", run)
            for record in records(folder / path.stem):
                print(f"    {record['stages']['compile']}; {record['kernels']['steps']}")


def ck(results):
    cold, again = (load(results / f"ck/{name}.json") for name in ("cold", "again"))
    print_run("cold", cold)
    print_forecasts(results / "ck/cold.log")
    print_run("again", again)
    (first,), (second,) = (records(results / "ck" / name) for name in ("cold", "again"))
    print(f"  the same bytes: {first['wheels'] == second['wheels']}")
    units = {name: one[2] for name, one in compiled_units(results / "ck/cold.log").items()}
    bindings = sum(seconds for name, seconds in units.items() if not name.startswith("fmha_"))
    dispatchers = sum(s for name, s in units.items() if re.match(r"fmha_.*_api\.", name))
    print(f"  bindings: {bindings:.0f} s of CPU; dispatchers: {dispatchers:.0f} s")
    plain = bindings + dispatchers
    for kind, found in load(results / "ck/sample.json").items():
        each = statistics.mean(unit["cpu_seconds"] for unit in found["sample"])
        same = sum(unit["same"] for unit in found["sample"])
        plain += each * found["units"]
        print(
            f"  {kind}: {found['units']} units of {each:.0f} s, {found['called']} can be called; "
            f"{same} of {len(found['sample'])} have the wheel's GPU code"
        )
    print(f"  plain: {plain:.0f} s of CPU, {plain / cold['cpu_seconds']:.2f} times as much")
    further = again["cpu_seconds"] + bindings
    print(f"  with new bindings: {further:.0f} s, {further / cold['cpu_seconds']:.2f} of cold")


def ck_target(results):
    runs = [load(results / f"ck_target/{name}.json") for name in ("one", "further")]
    units = [set(compiled_units(results / f"ck_target/{name}.log")) for name in ("one", "further")]
    for title, run, names in zip(("one target", "a further one"), runs, units):
        print_run(f"{title}, {len(names)} units or batches", run)
    ratio = runs[1]["cpu_seconds"] / runs[0]["cpu_seconds"]
    print(f"  {ratio:.2f} of the first; the same units: {units[0] == units[1]}")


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


def store(results):
    for name in ("all-pages", "list", "add"):
        run = load(results / f"store/{name}.json")
        print(f"  {name}: {run['seconds']} s, {run['peak_bytes'] / 1e6:.0f} MB")
    print("  written:", *(results / "store/written").read_text().split(), sep="\n    ")


def projection(results):
    """The plan's own forecast, from the shipped measurements and each cell's targets."""
    plan = load(results / "projection/plan.json")
    ours, plain = (plan["forecast"][key] / 3600 for key in ("cpu_seconds", "plain_cpu_seconds"))
    groups = {job["kernel_group"] for job in plan["jobs"]}
    print(f"  {len(plan['jobs'])} cells in {len(groups)} kernel groups")
    print(f"  plain: {plain:.0f} CPU hours; fawheel: {ours:.0f}, {plain / ours:.1f} times fewer")


def main():
    results = Path(sys.argv[1])
    for part in (
        complete,
        further,
        checking,
        matrix,
        steps,
        small,
        warm,
        projects,
        ck,
        ck_target,
        classes,
        transfer,
        engines,
        verify,
        pages,
        store,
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
