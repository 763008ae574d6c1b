"""Usage: simulation.py QUEUE_PROBE PLAN RESULTS

Runs a plan on a simulated clock. fawheel's own queue places the containers, and the driver's own
code divides the shards and grants the cores. Downloads and moving packs take no time here.
"""

import heapq
import itertools
import json
import math
import re
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

from driver.compile.shards import divide
from driver.resources.budget import Amount, Request, grant
from driver.system.files import GIB
from support.rules import weights

MACHINE = Amount(4, 28 * GIB)
HEAD_START = 1e6
BINDING = "flash_api.cpp"
COMPILED = re.compile(r"compiled (\S+) in \S+ s \((\S+) s of CPU, (\S+) GiB\)")

Step = namedtuple("Step", "seconds memory priority")
Times = namedtuple("Times", "units before binding after")


def read_steps(log):
    return {
        name: Step(float(seconds), int(float(memory) * GIB), float(seconds))
        for name, seconds, memory in COMPILED.findall(log.read_text())
    }


def read_times(results):
    """The kernels of the complete wheel, and the rest from the further wheel with its twin."""
    units = read_steps(results / "complete/run.log")
    del units[BINDING]
    binding = read_steps(results / "twin/run.log")[BINDING]._replace(priority=HEAD_START)
    (record,) = (results / "twin").glob("*.whl.json")
    stages = {
        name: one["cpu_seconds"] for name, one in json.loads(record.read_text())["stages"].items()
    }
    # setup.py, the keys, the link and the zip. Shards pay all of it, though they do not link.
    before = stages["compile"] - binding.seconds
    after = stages["repair"] + stages["test"]
    return Times(units, Step(before, GIB, math.inf), binding, Step(after, GIB, math.inf))


class Container:
    """Goes through phases, each a list of steps that may run side by side. It does not finish
    before the kernels of its `makers` are compiled."""

    def __init__(self, entry, phases, makers):
        self.entry, self.phases, self.makers = entry, phases, makers
        self.waiting, self.unfinished = [], 0

    def has_compiled(self):
        return len(self.phases) + bool(self.unfinished) <= 1

    def has_work(self):
        while not self.unfinished and self.phases:
            if len(self.phases) == 1 and not all(one.has_compiled() for one in self.makers):
                return True
            self.waiting = list(self.phases.pop(0))
            self.unfinished = len(self.waiting)
        return self.unfinished > 0


class Simulation:
    def __init__(self, probe, jobs, times, machines):
        self.jobs, self.times = jobs, times
        self.containers = [[] for _ in range(machines)]
        self.running = [[] for _ in range(machines)]
        self.makers = {}  # For each group, the first container of each torch.
        self.now, self.events, self.compiled = 0.0, [], 0
        self.serial = itertools.count()
        command = [probe, str(machines), str(MACHINE.cpus), str(MACHINE.memory // GIB)]
        self.queue = subprocess.Popen(command, stdin=-1, stdout=-1, text=True)
        for job in jobs:
            print("job", job["kernel_group"], job["torch"], job["units"], file=self.queue.stdin)

    def kernels_of(self, job, shard, shards):
        units, makers = self.times.units, self.makers.setdefault(job["kernel_group"], {})
        if shards:
            names = divide(weights(units), shards, job["kernel_group"])[shard]
        elif not makers:
            names = list(units)
        else:
            cheapest = min((name for name in units if "fwd" in name), key=units.get)
            names = [] if job["torch"] in makers else [cheapest]
        self.compiled += len(names)
        return [units[name] for name in names]

    def end(self, entry):
        print("end", entry, file=self.queue.stdin, flush=True)
        while line := self.queue.stdout.readline().strip():
            entry, machine, index, shard, shards = map(int, line.split())
            job, times = self.jobs[index], self.times
            kernels = self.kernels_of(job, shard, shards)
            rest = [kernels, []] if shards else [[times.binding, *kernels], [times.after]]
            makers = self.makers[job["kernel_group"]]
            needed = (
                []
                if shards
                else [*list(makers.values())[:1], *filter(None, [makers.get(job["torch"])])]
            )
            container = Container(entry, [[times.before], *rest], needed)
            makers.setdefault(job["torch"], container)
            self.containers[machine].append(container)

    def start_steps(self, machine):
        asking = [
            (one, step)
            for one in self.containers[machine]
            if one.has_work()
            for step in one.waiting
        ]
        wishes = [Request(step.priority, Amount(1, step.memory), MACHINE) for _, step in asking]
        for index in grant(self.running[machine], wishes):
            container, step = asking[index]
            container.waiting.remove(step)
            self.running[machine].append(wishes[index].need)
            event = (
                self.now + step.seconds,
                next(self.serial),
                machine,
                container,
                wishes[index].need,
            )
            heapq.heappush(self.events, event)

    def run(self):
        with self.queue:
            self.end(-1)
            while True:
                for machine in range(len(self.containers)):
                    self.start_steps(machine)
                if not self.events:
                    assert not any(self.containers)
                    return self.now
                self.now, _, machine, container, need = heapq.heappop(self.events)
                self.running[machine].remove(need)
                container.unfinished -= 1
                if not container.has_work():
                    self.containers[machine].remove(container)
                    self.end(container.entry)


def lower_bound(jobs, times, machines):
    """All work spread evenly, or else the longest chain of steps."""
    kernels = [step.seconds for step in times.units.values()]
    groups = len({job["kernel_group"] for job in jobs})
    comparisons = len({(job["kernel_group"], job["torch"]) for job in jobs}) - groups
    wheel = times.before.seconds + times.binding.seconds + times.after.seconds
    work = groups * sum(kernels) + comparisons * min(kernels) + len(jobs) * wheel
    chain = times.before.seconds + max(kernels) + times.after.seconds
    return max(work / machines / MACHINE.cpus, chain)


def main():
    jobs = json.loads(Path(sys.argv[2]).read_text())["jobs"]
    times = read_times(Path(sys.argv[3]))
    runs = []
    for machines in (1, 8, 64):
        simulation = Simulation(sys.argv[1], jobs, times, machines)
        seconds, bound = simulation.run(), lower_bound(jobs, times, machines)
        runs.append(
            {
                "machines": machines,
                "seconds": seconds,
                "bound": bound,
                "compiled": simulation.compiled,
            }
        )
    print(json.dumps(runs))


if __name__ == "__main__":
    main()
