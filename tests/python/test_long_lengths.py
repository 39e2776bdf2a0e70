"""Correlation lengths beyond the stored range, and beyond the world."""

import numpy as np
import pandas as pd
import pytest
from conftest import run, stored, summary

STILL = "rules --rule 'A -> B @ 1e-12' --stop never --measure unlike,correlation"


def plain_length(cells, is_torus):
    """Finds the correlation length by trying every distance."""
    by_chance = 1 - ((np.bincount(cells.ravel())[1:] / (cells > 0).sum()) ** 2).sum()
    before = 1
    for distance in range(1, max(cells.shape) // 2 + 1):
        occupied = unlike = 0
        for lines in [cells, cells.T]:
            if is_torus and 2 * distance > len(lines):
                continue
            a, b = lines, np.roll(lines, -distance, 0)
            both = ((a > 0) & (b > 0))[: None if is_torus else -distance]
            occupied += both.sum()
            unlike += (both & (a != b)[: len(both)]).sum()
        now = 1 - unlike / occupied / by_chance
        if now < 1 / np.e:
            return distance - 1 + (before - 1 / np.e) / (before - now)
        before = now
    raise AssertionError("it does not fall")


@pytest.mark.parametrize(
    ("ranks", "shape", "flags"),
    [
        (6, (450, 770), ""),
        (4, (130, 1026), "--boundary walls"),
        (5, (1280, 40), ""),
        (0, (201, 333), "--schedule exact"),
        (0, (201, 333), "--schedule ensemble --correlation-range 5"),
    ],
)
def test_a_long_length_is_found_on_any_ranks(ranks, shape, flags):
    y, x = np.mgrid[: shape[0], : shape[1]] / max(shape)
    cells = 1 + (np.sin(2 * np.pi * (x + y)) > 0)
    cells *= np.random.default_rng(1).random(shape) < 0.8
    np.save("start.npy", cells)
    expected = plain_length(cells, "walls" not in flags)
    assert expected > 40
    flags = f"{STILL} --init start.npy --steps 0 {flags}"
    report = summary(ranks, f"{flags} -o run.h5")
    assert report["ranks_used"] == max(ranks, 1)
    length = report["mean_correlation_length"]
    assert length["mean"] == pytest.approx(expected) and not length["is_lower_bound"]
    (snapshot,) = summary(0, "analyze run.h5")["snapshots"]
    file = stored("run.h5")
    assert snapshot["correlation_length"] == length["mean"]
    assert snapshot["unlike"] == file["unlike"][0]
    assert snapshot["correlation"][:5] == list(file["correlation"][0, :5])
    assert file["correlation"].shape[1] == (5 if "range" in flags else 32)
    (point,) = summary(0, f"sweep --runs 2 -o a.csv {flags}")["points"]
    assert point["mean_correlation_length"]["mean"] == length["mean"]


@pytest.mark.parametrize("schedule", ["parallel", "ensemble"])
def test_a_length_beyond_the_world_is_a_lower_bound(schedule):
    # Each ring holds one species, so C(r) is 1 at any distance.
    np.save("start.npy", np.repeat([[1], [2]], 200, axis=1))
    flags = f"{STILL} --neighbours 2 --init start.npy --steps 4 --schedule {schedule}"
    assert "> 100" in run(0, f"{flags} -o run.h5").stdout
    report = summary(0, "analyze run.h5")
    (point,) = summary(0, f"sweep --runs 3 -o a.csv {flags}")["points"]
    for length in [found["mean_correlation_length"] for found in [report, point]]:
        assert (length["mean"], length["is_lower_bound"]) == (100, True)
    assert all(
        snapshot["correlation_length_is_lower_bound"]
        for snapshot in report["snapshots"]
    )
    assert stored("run.h5")["correlation_length_is_lower_bound"].all()
    assert (stored("a.csv.h5")["correlation_length_is_lower_bound"] == 1).all()
    assert pd.read_csv("a.csv").mean_correlation_length_is_lower_bound.all()
    assert "is a lower bound" in run(0, "analyze a.csv").stdout
    for figure in ["run.h5", "a.csv --across step"]:
        run(0, f"plot {figure} --panel correlation_length --force -o chart.svg")
        with open("chart.svg") as chart:
            assert "lower bound" in chart.read()


def test_spirals_have_their_length():
    flags = "--size 512 --mobility 1e-4 --steps 600 --measure correlation --seed 1"
    length = summary(0, f"ecology {flags} -o run.h5")["mean_correlation_length"]
    assert length["mean"] == pytest.approx(40, abs=2)
    # Some of these snapshots hold fewer than two waves.
    assert summary(0, "analyze run.h5")["wavelength_is_lower_bound"]
