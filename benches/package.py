"""The Python package against the command, and against Viridicle if that is given.

python benches/package.py BINARY [PYTHON_WITH_VIRIDICLE]
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import rps_hpc as rps

# Its rates are for a directed bond, of which a site has four. Its clock is ours.
VIRIDICLE = """
import sys, time
import numpy as np, viridicle
size, exchange, generations, runs = map(float, sys.argv[1:])
rules = [f"{a},{b}->{a},0@0.25" for a, b in [(2, 1), (3, 2), (1, 3)]]
rules += [f"{a},0->{a},{a}@0.25" for a in (1, 2, 3)]
rules += [f"{a},{b}->{b},{a}@{exchange / 4}" for a in range(4) for b in range(4) if a != b]
began = time.perf_counter()
for seed in range(int(runs)):
    draws = np.random.default_rng(seed)
    sites = draws.integers(0, 4, (int(size),) * 2).astype("u1")
    viridicle.LatticeGeography(sites, rules, draws, num_states=4).run(generations)
print(time.perf_counter() - began, (sites == 0).mean())
"""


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


def viridicle(*arguments: float) -> float:
    words = [sys.argv[2], "-c", VIRIDICLE, *map(str, arguments)]
    jobs = [np.loadtxt([subprocess.check_output(words)]) for _ in range(3)]
    print(f"  Viridicle leaves {jobs[0][1]:.3f} of the cells empty")
    return float(min(job[0] for job in jobs))


def main() -> None:
    for model, size, steps in [
        (rps.Grid, 256, 10000),
        (rps.Ecology, 256, 5000),
        (rps.Ecology, 1000, 100),
    ]:
        against_the_command(model, size, steps)
    cells()
    a_run = {}
    for schedule, runs in [("exact", 64), ("ensemble", 2048)]:
        a_run[schedule], two = (sweep(runs, schedule, threads) for threads in [1, 2])
        print(
            f"{schedule} sweep: two threads give {a_run[schedule] / two:.2f} times one"
        )
    if len(sys.argv) > 2:
        theirs = viridicle(40, 0.32, 1600, 20) / 20
        for schedule, ours in a_run.items():
            print(f"{schedule} sweep: {theirs / ours:.1f} times as fast as Viridicle")
        theirs = viridicle(1000, 60, 3, 1) / 3
        for schedule, steps in [("exact", 3), ("parallel", 100)]:
            world = rps.Ecology(size=1000, schedule=schedule)
            ours = best(partial(world.advance, steps), 3) / steps
            print(f"{schedule} at 1000: {theirs / ours:.1f} times as fast as Viridicle")


if __name__ == "__main__":
    main()
