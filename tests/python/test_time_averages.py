"""Time averages under default settings estimate the average over all steps."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, assert_same, run, stored, summary

# The share of A swings with a period of 20 steps, which is the default cadence too.
SEASONS = (
    "rules --rule 'A -> B @ 2*(sin(2*pi*(t + 0.5)/20) > 0)' --rule 'B -> A @ 0.5' "
    "--density 1 --steps 2000 --measure density,unlike"
)
AVERAGES = ["mean_density_A", "sd_density_A", "mean_unlike", "sd_unlike"]


def averages(report):
    return {key: report[key] for key in [*AVERAGES, "average_from", "average_to"]}


def test_the_example_with_seasons_has_its_true_density():
    flags = "--steps 10000 --size 128 --measure density --seed 1 -o run.h5"
    report = summary(0, f"rules --config {ROOT}/examples/seasons.toml {flags}")
    file = stored("run.h5")
    densities = file["counts"][5000:, 0] / 128**2
    assert report["mean_density_A"]["mean"] == pytest.approx(densities.mean())
    assert report["sd_density_A"] == pytest.approx(densities.std())
    assert abs(densities.mean() - 0.307) < 0.005
    assert list(file["measure_step"]) == list(range(0, 10001, 100))
    assert "sample_step" not in file


@pytest.mark.parametrize("schedule", ["parallel", "ensemble"])
def test_a_sweeps_interval_covers_the_average_over_all_steps(schedule):
    flags = f"{SEASONS} --size 8 --schedule {schedule} --seed 1 --force -o a.csv"
    flags += " --runs 1024" if schedule == "ensemble" else " --runs 24"

    def point(more):
        return summary(0, f"sweep {flags} {more}")["points"][0]

    truth, locked = point("--measure-every 1"), point("--measure-every 20")
    found = point("")
    assert found["mean_density_A"] == truth["mean_density_A"]
    unlike, expected = found["mean_unlike"], truth["mean_unlike"]["mean"]
    half = unlike["high"] - unlike["mean"]
    assert abs(unlike["mean"] - expected) < 2 * half < 0.02
    assert abs(found["sd_unlike"]["mean"] - truth["sd_unlike"]["mean"]) < 0.01
    assert abs(locked["mean_unlike"]["mean"] - expected) > 0.1

    # The model's own command gives a row's averages, to the last digit.
    row = pd.read_csv("a.csv", converters=dict.fromkeys(AVERAGES, float)).iloc[-1]
    replay = summary(0, f"rules --config a.csv.toml --seed {row.seed} -o run.h5")
    assert replay["mean_unlike"]["mean"] == row.mean_unlike
    assert replay["mean_density_A"]["mean"] == row.mean_density_A
    assert averages(summary(0, "analyze run.h5")) == averages(replay)


def test_samples_are_irregular_and_a_given_cadence_keeps_its_meaning():
    flags = f"{SEASONS} --size 16 --seed 1"
    report = summary(0, f"{flags} -o run.h5")
    given = summary(0, f"{flags} --measure-every 20 -o given.h5")
    run(0, f"{flags} --measure-every 1 -o all.h5")
    file, every = stored("run.h5"), stored("all.h5")["unlike"]
    assert list(file["measure_step"]) == list(range(0, 2001, 20))
    steps = file["sample_step"]
    assert np.array_equal(file["sample_unlike"], every[steps])
    assert list((steps[1:-1] - 1) // 14) == list(range(len(steps) - 2))
    assert len(set(steps % 20)) == 20
    drawn = steps[(steps >= 1000) & (steps < 2000)]
    assert report["mean_unlike"]["mean"] == pytest.approx(every[drawn].mean())
    assert given["mean_unlike"]["mean"] == pytest.approx(every[1000::20].mean())
    assert given["mean_density_A"]["mean"] == pytest.approx(
        file["density"][50:, 0].mean()
    )
    again = "rules --config run.h5 --no-output"
    assert averages(summary(0, again)) == averages(report)
    assert averages(summary(0, f"{again} --measure-every 20")) == averages(given)


@pytest.mark.parametrize(
    ("loss", "more"),
    [("nothing", ""), ("checkpoint", "--count-every 20"), ("file", "")],
)
def test_the_averages_depend_on_neither_ranks_nor_a_stop(stop_at, loss, more):
    flags = f"{SEASONS} --size 4x200 --seed 2 {more}"
    whole = summary(0, f"{flags} -o whole.h5")
    stop_at(1333, 2, f"{flags} -o run.h5")
    if loss == "checkpoint":
        Path("run.h5.checkpoint").unlink()
    if loss == "file":
        Path("run.h5").write_bytes(b"")
    assert averages(summary(0, "resume run.h5")) == averages(whole)
    assert averages(summary(0, "analyze run.h5")) == averages(whole)
    found, expected = stored("run.h5"), stored("whole.h5")
    for name in ["cells", "snapshot_step"] if loss == "file" else []:
        del found[name], expected[name]
    assert_same(found, expected)
    # The stored densities all lie in one season, where they are near 1.
    assert abs(whole["mean_density_A"]["mean"] - 0.53) < 0.1


def test_the_default_start_of_the_averages_follows_a_new_limit():
    flags = f"{SEASONS} --size 8 --seed 3"
    run(0, f"{flags} --steps 300 -o run.h5")
    run(0, f"{flags} --steps 300 --average-from 100 -o given.h5")
    report, whole = (
        summary(0, "resume run.h5 --steps 2000"),
        summary(0, f"{flags} --no-output"),
    )
    assert (report["average_from"], report["average_to"]) == (1000, 2000)
    assert report["mean_density_A"] == whole["mean_density_A"]
    assert stored("run.h5")["average_from"] == 1000
    assert summary(0, "resume given.h5 --steps 2000")["average_from"] == 100


def test_steps_and_runs_without_a_value_are_counted():
    flags = "rules --rule 'A -> 0 @ 0.08' --size 6 --steps 60 --measure unlike --seed 2"
    report = summary(0, f"{flags} --average-from 0 --stop never -o run.h5")
    blank = np.isnan(stored("run.h5")["unlike"]).sum()
    assert 0 < blank == report["mean_unlike"]["left_out"]
    assert f"at {61 - blank} of the 61 steps" in run(0, "analyze run.h5").stdout
    assert "no value" in run(0, f"sweep --runs 50 -o a.csv {flags}").stdout
    (point,) = summary(0, "analyze a.csv")["points"]
    blank = pd.read_csv("a.csv").mean_unlike.isna().sum()
    assert 0 < blank == point["mean_unlike"]["left_out"]


def test_a_span_without_a_sample_has_the_last_state():
    flags = f"{SEASONS} --size 8 --seed 3 --average-from 2000 -o run.h5"
    report = summary(0, flags)
    assert report["mean_unlike"]["mean"] == stored("run.h5")["unlike"][-1]
