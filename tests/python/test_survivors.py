"""A sweep's averages over survivors and its times, against exact values; and its tables and charts."""

import itertools
import re
import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import ROOT, refused, run, summary

CONTACT = "rules --rule 'A -> 0 @ 1' --rule 'A 0 -> A A @ birth' --density 1"
STATISTICS = ["mean", "susceptibility", "moment_ratio", "binder"]
# From the leading eigenvector of the master equation on a torus of 3x3, at birth 2.
QUASI_STATIONARY = [0.46718, 0.41381, 1.21066, 0.44896]


def moments(values, sites):
    first, second, fourth = (np.mean(values**power) for power in (1, 2, 4))
    return [
        first,
        sites * (second - first**2),
        second / first**2,
        1 - fourth / (3 * second**2),
    ]


def covers(estimate, truth):
    return estimate["low"] <= truth <= estimate["high"]


@pytest.mark.parametrize("stop", ["absorbed", "never"])
def test_survivors_pool_the_measured_steps_before_absorption(stop):
    flags = (
        f"{CONTACT} --param birth=2 --size 3 --steps 30 --average-from 4 --stop {stop}"
    )
    flags += " --let 'q=n(A) - 2' --measure density,q --measure-every 2"
    point = summary(2, f"sweep {flags} --runs 12 --seed 3 -o runs.csv")["points"][0]
    kept = []
    for seed in pd.read_csv("runs.csv").seed:
        run(0, f"{flags} --seed {seed} -o {seed}.h5")
        one = xr.load_dataset(f"{seed}.h5").sel(
            species="A", measure_step=slice(4, None)
        )
        kept.append(one[["density", "q"]].where(one.density > 0, drop=True))
    lengths = [one.sizes["measure_step"] for one in kept]
    assert point["survivors"]["runs"] == np.count_nonzero(lengths) and 0 in lengths
    for dataset, scalar in [("density", "density_A"), ("q", "q")]:
        found = [point["survivors"][f"{name}_{scalar}"]["mean"] for name in STATISTICS]
        pooled = np.concatenate([one[dataset] for one in kept])
        assert found == pytest.approx(moments(pooled, 9))
    assert point["mean_q"]["low"] < point["mean_q"]["mean"] < 0
    assert summary(0, "analyze runs.csv")["points"] == [point]


@pytest.mark.parametrize(
    "flags",
    [
        "--rule 'A A -> 0 0 @ 0.3' --schedule ensemble",
        "--rule 'A -> 0 @ 0.3 * (n(A) > 0)' --schedule exact",
    ],
)
def test_a_jammed_run_is_no_survivor(flags):
    flags = f"rules {flags} --size 4 --density 1 --steps 12 --average-from 5 --measure density"
    point = summary(0, f"sweep {flags} --runs 12 --seed 1 -o runs.csv")["points"][0]
    rows, kept = pd.read_csv("runs.csv"), []
    for seed in rows.seed:
        run(0, f"{flags} --snapshot-every 1 --seed {seed} -o {seed}.h5")
        for cells in xr.load_dataset(f"{seed}.h5").cells.values[5:]:
            if any((cells & np.roll(cells, 1, axis)).any() for axis in (0, 1)):
                kept.append(cells.mean())
    assert point["cut_off"] > 5 and 10 < len(kept) < 60
    assert rows.survivor_n_density_A.sum() == len(kept)
    assert point["survivors"]["mean_density_A"]["mean"] == pytest.approx(np.mean(kept))


def test_a_spectrum_ends_at_absorption_whatever_stops_the_run():
    flags = f"{CONTACT} --param birth=1.7 --size 6 --steps 150 --average-from 0"
    flags += " --measure spectrum --spectrum-window 16"
    means, singles = [], []
    for stop in ["absorbed", "never"]:
        run(0, f"sweep {flags} --stop {stop} --runs 30 --seed 1 -o {stop}.csv")
        means.append(xr.load_dataset(f"{stop}.csv.h5")[["spectrum", "spectrum_runs"]])
        longest = (
            pd.read_csv("absorbed.csv").query("stop == 'absorbed'").nlargest(1, "steps")
        )
        run(0, f"{flags} --stop {stop} --seed {longest.seed.item()} -o {stop}.h5")
        run(0, f"export {stop}.h5 --curve spectrum -o curve-{stop}.csv")
        singles += [
            xr.load_dataset(f"{stop}.h5").spectrum[0],
            pd.read_csv(f"curve-{stop}.csv").A,
        ]
    xr.testing.assert_equal(*means)
    assert (
        means[0].spectrum_runs == (pd.read_csv("absorbed.csv").steps >= 16).sum() < 30
    )
    np.testing.assert_allclose(singles[1:], [singles[0]] * 3, equal_nan=False)


def test_the_quasi_stationary_values_are_those_of_the_master_equation():
    flags = f"{CONTACT} --param birth=2 --size 3 --steps 30 --average-from 8"
    flags += " --measure density --runs 8000 --seed 1 -o runs.csv"
    survivors = summary(2, f"sweep {flags}")["points"][0]["survivors"]
    for name, truth in zip(STATISTICS, QUASI_STATIONARY, strict=True):
        found = survivors[f"{name}_density_A"]
        half_width = found["high"] - found["mean"]
        assert abs(found["mean"] - truth) < 1.7 * half_width < 0.05 * truth


@pytest.mark.slow
@pytest.mark.parametrize("schedule, runs", [("exact", 400), ("ensemble", 1024)])
def test_the_intervals_cover_the_quasi_stationary_values(schedule, runs):
    # The parameter `copy` only gives each of 400 points its own seeds.
    flags = f"{CONTACT} --rule 'A -> A @ copy' --param birth=2 --size 3 --schedule {schedule}"
    flags += f" --steps 30 --average-from 8 --measure density --vary copy=1:400:400 --runs {runs}"
    points = summary(2, f"sweep {flags} --seed 1 -o runs.csv")["points"]
    for name, truth in zip(STATISTICS, QUASI_STATIONARY, strict=True):
        found = [point["survivors"][f"{name}_density_A"] for point in points]
        assert 0.93 <= np.mean([covers(one, truth) for one in found]) <= 0.98, name
        assert np.mean([one["mean"] for one in found]) == pytest.approx(truth, rel=0.01)


def test_the_fixation_times_are_those_of_the_moran_process():
    rules = (
        "--rule 'A B -> A A @ 1' --rule 'B A -> B B @ 1' --neighbours all --size 4x3"
    )
    flags = f"sweep rules {rules} --counts 1,rest --runs 30000 --seed 1 -o runs.csv"
    point = summary(2, flags)["points"][0]
    # The count of A goes up and down at the rate k (12 - k) / 11 each.
    counts = np.arange(1, 12)
    rates = counts * (12 - counts) / 11
    waits = np.linalg.inv(
        rates[:, None] * (2 * np.eye(11) - np.eye(11, k=1) - np.eye(11, k=-1))
    )[0]
    times = {"A": waits @ counts, "B": waits @ (12 - counts) / 11}
    for species, truth in times.items():
        found = point["mean_win_time"][species]
        assert covers(found, truth) and found["high"] - found["low"] < 0.7
        assert not found["is_lower_bound"]
    assert covers(point["mean_first_extinction"], waits.sum())


def test_times_and_sets_of_species_are_those_of_the_rows():
    flags = "sweep grid --size 7 --steps 25 --runs 300 --seed 1"
    point = summary(2, f"{flags} -o runs.csv")["points"][0]
    rows = pd.read_csv("runs.csv")
    for species, steps in rows.groupby("winner").steps.mean().items():
        found = point["mean_win_time"][species]
        assert found["mean"] == pytest.approx(steps) and found["is_lower_bound"]
    first = point["mean_first_extinction"]
    assert first["mean"] == pytest.approx(rows.first_extinction.mean())
    assert first["left_out"] == rows.first_extinction.isna().sum() > 0
    names = np.array(["rock", "paper", "scissors"])
    left = pd.Series(tuple(names[row > 0]) for row in rows.filter(like="count_").values)
    found = {tuple(one["species"]): one["count"] for one in point["species_left"]}
    assert found == left.value_counts().to_dict() and len(found) == 7
    assert "rock+paper left" in run(0, "analyze runs.csv").stdout
    # Where the runs go on after a win, their lengths are not its time.
    later = summary(2, f"{flags} --stop never -o later.csv")["points"][0]
    assert later["mean_win_time"] == dict.fromkeys(names)
    assert "--stop winner gives them" in run(0, "analyze later.csv").stdout


@pytest.mark.parametrize("columns", [60, 100])
def test_the_table_begins_with_the_measures_and_fits_the_terminal(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    flags = "sweep ecology --size 40 --steps 20 --measure density,unlike --vary exchange=1,2"
    text = run(0, f"{flags} --runs 4 --seed 1 -o runs.csv").stdout
    lines = text.splitlines()
    assert max(map(len, lines[:-1])) <= columns
    assert lines[2].split()[:2] == ["exchange", "mean_density_rock"]
    assert all(word in text for word in ["mean_unlike", "moment ratio", "Binder"])
    assert not any(word in text for word in ["wins", "stopped early", "  -"])


def texts(name):
    return [
        text.text for text in ET.parse(name).iter("{http://www.w3.org/2000/svg}text")
    ]


def bars(name):
    """The x and the range of y of each error bar."""
    upright = r'stroke-width="1.2" points="([\d.]+),([\d.]+) \1,([\d.]+)'
    found = re.findall(upright, Path(name).read_text())
    return [(x, sorted(map(float, ends))) for x, *ends in found]


def test_a_chart_shows_chosen_points_and_species_in_the_users_words():
    flags = "ecology --steps 40 --measure density,covariance,cluster_sizes,spectrum --stop never"
    run(
        2,
        f"sweep {flags} --vary size=20,24,28 --vary exchange=1:2:4 --runs 3 --seed 1 -o runs.csv",
    )
    plot = "plot runs.csv --force -o out.svg --panel"
    run(0, f"{plot} binder_density --species paper")
    assert len(bars("out.svg")) == 12
    for (x, first), (other_x, second) in itertools.combinations(bars("out.svg"), 2):
        assert x != other_x or first[1] < second[0] or second[1] < first[0]
    assert "Binder cumulant of density, paper" in texts("out.svg")
    words = ["<b>&amp;", "$x$ </text>", "-y \"'"]
    quoted = "--title '<b>&amp;' --xlabel '$x$ </text>' --ylabel \"-y \\\"'\""
    run(
        0,
        f"{plot} survivors.mean_density_rock --where size=20x20,28 --where exchange=1.333,1.6: {quoted}",
    )
    assert len(bars("out.svg")) == 6
    assert {*words, "size=20", "size=28"} <= set(texts("out.svg")) - {"size=24"}
    run(
        0,
        f"{plot} covariance,spectrum,cluster_sizes,portrait --where size=24 --where exchange=2 --species rock,scissors",
    )
    assert {
        "rock, scissors",
        "density of scissors",
        "number of clusters at the end",
    } <= set(texts("out.svg"))
    assert not any("paper" in text for text in texts("out.svg"))
    for panel in [
        "survivors",
        "density --across size,exchange --species rock",
        "covariance --across step",
    ]:
        run(0, f"{plot} {panel}")
    refused(0, f"{plot} density --where size=21", "give --where some of 20, 24, 28")
    refused(0, f"{plot} density --where death=1", "what is varied: size, exchange")
    refused(0, f"{plot} density --species lizard", "some of rock, paper, scissors")
    refused(0, f"{plot} length --species rock", "leave --species out")


def test_bars_that_are_far_apart_keep_their_place_and_a_stopped_sweep_says_so():
    flags = "--rule 'A -> B @ 1' --rule 'B -> A @ back' --vary back=4,5,6 --size 20 --steps 20"
    run(0, f"sweep rules {flags} --measure density --runs 4 --seed 1 -o runs.csv")
    plot = "plot runs.csv --panel density --force -o out.svg"
    run(0, plot)
    assert len(bars("out.svg")) == 6 and len({x for x, _ in bars("out.svg")}) == 3
    assert not any("only" in text for text in texts("out.svg"))
    lines = Path("runs.csv").read_text().splitlines(keepends=True)
    Path("runs.csv").write_text("".join(lines[:-2]))
    run(0, plot)
    assert "runs.csv has only 10 of its 12 runs." in texts("out.svg")


def test_one_group_of_runs_gets_no_bars():
    flags = (
        "ecology --size 5 --vary exchange=1,2 --vary species=3,4 --schedule ensemble"
    )
    run(0, f"sweep {flags} --runs 64 --seed 1 -o runs.csv")
    for panel in ["sheet", "survival"]:
        run(0, f"plot runs.csv --panel {panel} --force -o out.svg")
        assert not bars("out.svg") and any(
            "no bars" in text for text in texts("out.svg")
        )


def test_the_figures_of_a_run_and_their_titles():
    shutil.copy(ROOT / "examples/contact.toml", "my <model>.toml")
    flags = "--config 'my <model>.toml' --param birth=2.5 --size 32 --steps 40"
    run(0, f"rules {flags} --seed 1 -o run.h5")
    run(0, "plot run.h5 -o run.svg")
    assert texts("run.svg")[0] == "my <model>.toml: rules 32x32, birth=2.5, seed 1"
    run(0, f"sweep rules {flags} --runs 2 --seed 1 -o runs.csv")
    run(0, "plot runs.csv -o runs.svg")
    assert "a sweep of my <model>.toml, birth=2.5" in texts("runs.svg")[0]
    refused(0, "plot run.h5 --panel portrait", "a portrait needs two")
    refused(0, "plot run.h5 --panel binder_density", "is for sweeps")
    run(0, "ecology --size 40 --steps 99 --seed 1 -o three.h5")
    run(
        0,
        "plot three.h5 --panel portrait,spectrum,structure-factor,curves --species scissors,rock --title All -o three.svg",
    )
    assert {"All", "density of scissors", "structure factor S(k)"} <= set(
        texts("three.svg")
    )
    assert "paper" not in texts("three.svg")


def crossings(points, statistic, key):
    """Where the curve of each size meets that of the next, by parabolas through their differences."""
    table = pd.DataFrame(
        point["values"] | {"value": point["survivors"][statistic]["mean"]}
        for point in points
    ).pivot(index=key, columns="size", values="value")
    differences = table.diff(axis=1).iloc[:, 1:]
    roots = [
        np.roots(np.polyfit(table.index, differences[size], 2)).real
        for size in differences
    ]
    return [
        min(both, key=lambda root: abs(root - np.mean(table.index))) for both in roots
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "study, statistic, key, truth, tolerance",
    [
        ("contact-threshold", "moment_ratio_density_A", "birth", 1.6488, 0.005),
        ("ising-binder", "binder_m", "T", 2.269, 0.01),
    ],
)
def test_the_manuals_studies_find_their_critical_points(
    study, statistic, key, truth, tolerance
):
    points = summary(2, f"sweep --config {ROOT}/examples/{study}.toml")["points"]
    assert crossings(points, statistic, key) == pytest.approx(
        [truth] * 2, rel=tolerance
    )
