"""The schedule gillespie against EoN, and on a forest fire with ever faster fires.

python benches/gillespie.py BINARY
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


def sweep(example: str, *flags: str) -> tuple[float, dict[str, str]]:
    """The seconds of one run, with its set-up, and its row."""
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "runs.csv")
        command = [
            sys.argv[1],
            "sweep",
            "--runs",
            "1",
            "--seed",
            "1",
            "--json",
            "-o",
            str(rows),
        ]
        command += [
            "rules",
            "--config",
            str(EXAMPLES / example),
            "--schedule",
            "gillespie",
        ]
        job = subprocess.run([*command, *flags], check=True, capture_output=True)
        (row,) = csv.DictReader(rows.read_text().splitlines())
    return json.loads(job.stdout)["seconds"], row


def against_eon() -> None:
    eon, networkx = map(importlib.import_module, ["EoN", "networkx"])
    graph, ratios = networkx.random_regular_graph(4, NODES, seed=1), []
    for _ in range(PAIRS):
        began = time.perf_counter()
        # Its rate of infection is for an edge, of which a node has four.
        infected = eon.fast_SIS(graph, 2 / 4, 1, rho=1, tmax=GENERATIONS)[2][-1]
        theirs = time.perf_counter() - began
        ours, row = sweep(
            "contact.toml", f"--graph=regular:{NODES},4", f"--steps={GENERATIONS}"
        )
        if abs(int(row["count_A"]) - infected) > 0.015 * NODES:
            sys.exit(f"EoN has {infected} infected, and rps-hpc {row['count_A']}")
        ratios.append(theirs / ours)
    print(
        f"The contact process is {statistics.median(ratios):.0f} times as fast as EoN's."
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
        seconds, row = sweep("forest-fire.toml", *flags, *rates)
        # Each tree that grows also catches fire and burns out.
        empty = 1 - float(row["mean_density_tree"])
        events = 3 * growth * empty * sites * generations
        print(f"| {spread:.0e} | {events:.1e} | {events / seconds:.1e} |")


if __name__ == "__main__":
    against_eon()
    forest_fires()
