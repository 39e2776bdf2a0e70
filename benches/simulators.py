"""rps-hpc against Viridicle and EoN, and on a forest fire with ever faster fires.

python benches/simulators.py BINARY PYTHON_WITH_VIRIDICLE
"""

import csv
import importlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"
NODES, GENERATIONS, PAIRS = 100_000, 10, 3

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
print(time.perf_counter() - began)
"""


def sweep(runs: int, *flags: str) -> tuple[float, dict[str, str]]:
    """The seconds of a run, with its set-up, and the first run's row."""
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "runs.csv")
        command = [sys.argv[1], "sweep", f"--runs={runs}", "--seed=1", "--json"]
        command += [f"--output={rows}", *flags]
        job = subprocess.run(command, check=True, capture_output=True)
        row = next(csv.DictReader(rows.read_text().splitlines()))
    return json.loads(job.stdout)["seconds"] / runs, row


def example(name: str, schedule: str) -> list[str]:
    return ["rules", f"--config={EXAMPLES / name}.toml", f"--schedule={schedule}"]


def against_viridicle() -> None:
    """Each side has its own number of generations and of runs, to keep the time short."""
    for size, exchange, theirs, schedules in [
        (1000, 60, (2, 1), {"exact": (3, 1), "parallel": (200, 1)}),
        (40, 0.32, (1600, 20), {"exact": (1600, 100), "ensemble": (1600, 1024)}),
    ]:
        ratios: dict[str, list[float]] = {schedule: [] for schedule in schedules}
        for _ in range(PAIRS):
            words = [sys.argv[2], "-c", VIRIDICLE, *map(str, [size, exchange, *theirs])]
            generation = float(subprocess.check_output(words)) / theirs[0] / theirs[1]
            for schedule, (steps, runs) in schedules.items():
                flags = f"ecology --size {size} --exchange {exchange} --steps {steps}"
                flags += f" --stop never --schedule {schedule}"
                ratios[schedule].append(
                    generation * steps / sweep(runs, *flags.split())[0]
                )
        for schedule, values in ratios.items():
            print(
                f"May-Leonard at {size}, {schedule}: {statistics.median(values):.1f} times Viridicle"
            )


def against_eon() -> None:
    eon, networkx = map(importlib.import_module, ["EoN", "networkx"])
    graph = networkx.random_regular_graph(4, NODES, seed=1)
    ratios: dict[str, list[float]] = {"gillespie": [], "exact": []}
    for _ in range(PAIRS):
        began = time.perf_counter()
        # Its rate of infection is for an edge, of which a node has four.
        infected = eon.fast_SIS(graph, 2 / 4, 1, rho=1, tmax=GENERATIONS)[2][-1]
        theirs = time.perf_counter() - began
        for schedule, values in ratios.items():
            flags = [f"--graph=regular:{NODES},4", f"--steps={GENERATIONS}"]
            ours, row = sweep(1, *example("contact", schedule), *flags)
            if abs(int(row["count_A"]) - infected) > 0.015 * NODES:
                sys.exit(f"EoN has {infected} infected, and rps-hpc {row['count_A']}")
            values.append(theirs / ours)
    for schedule, values in ratios.items():
        print(
            f"The contact process, {schedule}: {statistics.median(values):.0f} times EoN"
        )


def forest_fires() -> None:
    growth, sites, generations = 0.01, 100 * 100, 20_000
    print("| Rate of spreading | Events | Events a second |\n|---|---|---|")
    for spread in [1e3, 1e5, 1e7]:
        flags = [
            f"--steps={generations}",
            "--measure=density",
            "--average-from=0",
            "--size=100",
        ]
        rates = [f"--param=spread={spread}", f"--param=growth={growth}"]
        seconds, row = sweep(1, *example("forest-fire", "gillespie"), *flags, *rates)
        # Each tree that grows also catches fire and burns out.
        empty = 1 - float(row["mean_density_tree"])
        events = 3 * growth * empty * sites * generations
        print(f"| {spread:.0e} | {events:.1e} | {events / seconds:.1e} |")


if __name__ == "__main__":
    against_viridicle()
    against_eon()
    forest_fires()
