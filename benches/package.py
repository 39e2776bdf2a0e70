"""The Python package against the command.

python benches/package.py BINARY
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import rps_hpc as rps


def best(work: Callable[[], object], times: int = 5) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return min(once() for _ in range(times))


def command(model: str, size: int, steps: int) -> float:
    words = f"{model} --size {size} --steps {steps} --stop never --no-output -q --json"
    jobs = (subprocess.check_output([sys.argv[1], *words.split()]) for _ in range(5))
    return float(min(json.loads(job)["seconds"]["compute"] for job in jobs))


def against_the_command(model: Any, size: int, steps: int) -> None:
    world, name = model(size=size), model.__name__.lower()
    seconds = command(name, size, steps)

    def loop() -> None:
        for _ in range(steps):
            world.advance(1)
            _ = world.counts

    whole = best(lambda: world.advance(steps)) / seconds
    print(f"{name} {size}: advance takes {whole:.2f} times as long as the command,")
    print(f"  and a loop of advance(1) and counts {best(loop) / seconds:.2f}")


def cells() -> None:
    world = rps.Ecology(size=4096)
    array = world.cells
    copying = best(array.copy, 20)
    reading = best(lambda: world.cells, 20) / copying
    writing = best(lambda: setattr(world, "cells", array), 20) / copying
    print(f"cells at 4096, against a copy of {1e3 * copying:.1f} ms:")
    print(f"  reading {reading:.1f} times, setting {writing:.1f}")


def sweep(runs: int, schedule: str, threads: int) -> float:
    study: Any = {"size": 40, "mobility": 1e-4, "steps": 1600, "stop": "never"}
    study |= {"runs": runs, "schedule": schedule, "threads": threads, "seed": 1}
    return best(lambda: rps.sweep("ecology", **study), 3) / runs


def threads() -> None:
    for model, steps in [(rps.Grid, 400), (rps.Ecology, 10)]:
        worlds = [model(size=2048, threads=threads) for threads in [1, 2]]
        pairs = [[best(partial(w.advance, steps), 1) for w in worlds] for _ in range(5)]
        ratio = statistics.median(one / two for one, two in pairs)
        print(f"{model.__name__} at 2048: two threads give {ratio:.2f} times one")


def main() -> None:
    for model, size, steps in [
        (rps.Grid, 256, 10000),
        (rps.Ecology, 256, 5000),
        (rps.Ecology, 1000, 100),
    ]:
        against_the_command(model, size, steps)
    cells()
    threads()
    for schedule, runs in [("exact", 64), ("ensemble", 2048)]:
        one, two = (sweep(runs, schedule, threads) for threads in [1, 2])
        print(f"{schedule} sweep: two threads give {one / two:.2f} times one")


if __name__ == "__main__":
    main()
