"""Finds the birth rate at which survival falls with the exponent of directed percolation.

It reads the CSV of threshold.toml, and needs only Python's own library.
"""

import csv
import math
import statistics
import sys
from collections import defaultdict
from pathlib import Path

EXPONENT = 0.4505
EARLY = 40
PARTS = 20

# For each birth rate and part of its runs: those alive after EARLY generations, and at the limit.
Survivors = dict[float, list[list[int]]]


def read(name: str) -> tuple[Survivors, int]:
    survivors: Survivors = defaultdict(lambda: [[0, 0] for _ in range(PARTS)])
    limit = 0
    for row in csv.DictReader(Path(name).read_text().splitlines()):
        # The runs of a group are correlated, so they stay in one part.
        part = survivors[float(row["vary_birth"])][int(row["group"]) % PARTS]
        part[0] += int(row["steps"]) > EARLY
        part[1] += row["stop"] == "steps"
        limit = max(limit, int(row["steps"]))
    return survivors, limit


def threshold(survivors: Survivors, limit: int, left_out: int = -1) -> float:
    slopes = []
    for parts in survivors.values():
        kept = [part for number, part in enumerate(parts) if number != left_out]
        early, late = (sum(column) for column in zip(*kept, strict=True))
        slopes.append(math.log(early / late) / math.log(limit / EARLY))
    # Near the threshold, the slope's logarithm is close to a line.
    line = statistics.linear_regression(list(survivors), [math.log(s) for s in slopes])
    return (math.log(EXPONENT) - line.intercept) / line.slope


def main() -> None:
    survivors, limit = read(sys.argv[1])
    jackknife = [threshold(survivors, limit, part) for part in range(PARTS)]
    error = statistics.pstdev(jackknife) * math.sqrt(PARTS - 1)
    print(f"birth = {threshold(survivors, limit):.4f} +- {error:.4f}")


if __name__ == "__main__":
    main()
