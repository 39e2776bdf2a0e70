"""By default a run stops only when its answer is settled, and a last state stands only if it would."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import run, stored, summary

SWAP = "rules --rule 'A B -> B A @ 1'"
CONTACT = "rules --rule 'A -> 0 @ 1' --rule 'A 0 -> A A @ 2'"
SLOW_FILL = "ecology --size 16 --reproduction 0.05 --exchange 2 --measure density"


@pytest.mark.parametrize(
    ("model", "stops"),
    [
        ("grid", "winner winner frozen"),
        ("bots --counts 5", "winner winner"),
        ("ecology", "winner absorbed frozen"),
        ("ecology --death 0,0,0.1", "absorbed absorbed frozen"),
        (CONTACT, "absorbed absorbed frozen"),
        (SWAP, "frozen frozen frozen"),
        ("ecology --selection 0 --reproduction 0", "frozen frozen frozen"),
    ],
)
def test_the_default_stop_depends_on_the_model_and_the_measures(model, stops):
    for measure, stop in zip(["none", "density", "pairs"], stops.split()):
        run(0, f"{model} --size 8 --steps 1 --measure {measure} --force -o run.h5")
        assert stored("run.h5")["stop"] == stop


def test_each_point_of_a_sweep_has_its_own_default():
    flags = "--runs 40 --seed 1 --vary death=0,0.7 -o a.csv ecology --size 8"
    lasting, dying = summary(0, f"sweep {flags}")["points"]
    stops = pd.read_csv("a.csv").groupby("vary_death").stop.unique().map(list)
    assert list(stops) == [["winner"], ["absorbed"]]
    assert lasting["one_species"]["count"] == 40
    assert dying["one_species"]["count"] == 0
    assert all(
        wins["count"] == wins["undecided"] == 0 for wins in dying["wins"].values()
    )


def test_a_default_stop_is_not_handed_on_to_another_model():
    run(0, "ecology --size 16 --steps 5 --seed 1 -o run.h5")
    run(0, "ecology --size 16 --steps 5 --stop extinction -o given.h5")
    run(0, "sweep --runs 1 -o a.csv ecology --size 16")
    dying = "--death 1.2 --steps 1000 --seed 1 --no-output"
    for config in ["run.h5", "a.csv.toml"]:
        assert summary(0, f"ecology --config {config} {dying}")["winner"] is None
    assert summary(0, f"ecology --config given.h5 {dying}")["stop"] == "extinction"


def test_the_last_of_a_dying_world_does_not_win():
    flags = "ecology --size 128 --death 1.2 --seed 1 --no-output"
    report = summary(0, flags)
    assert (report["winner"], sum(report["counts"].values())) == (None, 0)
    cut = summary(0, f"{flags} --stop winner")["steps"]
    assert "may yet die out" in run(0, f"{flags} --steps {cut}").stdout


@pytest.mark.parametrize("schedule", ["parallel", "exact", "ensemble"])
@pytest.mark.parametrize(
    "model",
    [
        SLOW_FILL,
        "ecology --size 8 --death 0.65 --exchange 1 --measure density,unlike,pairs",
        "rules --rule 'A A -> 0 0 @ 1' --exchange 0.1 --size 6 --counts 30 --measure clusters",
    ],
)
def test_stopping_by_default_changes_no_average(model, schedule):
    flags = f"sweep --runs 20 --seed 1 {model} --steps 600 --schedule {schedule}"
    run(0, f"{flags} -o early.csv")
    run(0, f"{flags} --stop never -o never.csv")
    early, never = (pd.read_csv(f"{name}.csv") for name in ["early", "never"])
    assert (early.steps < 600).any()
    pd.testing.assert_frame_equal(
        *(rows.filter(regex="^(mean|sd)_") for rows in [early, never]), atol=1e-7
    )
    early, never = (stored(f"{name}.csv.h5") for name in ["early", "never"])
    for name in {"density", "unlike", "pairs", "clusters"} & never.keys():
        assert np.array_equal(early[name], never[name], equal_nan=True)


def test_the_winner_goes_on_to_fill_the_lattice():
    flags = "--runs 128 --seed 1 --steps 2000 --schedule ensemble -o a.csv"
    (point,) = summary(0, f"sweep {flags} {SLOW_FILL}")["points"]
    names = ["rock", "paper", "scissors"]
    total = sum(point[f"mean_density_{name}"]["mean"] for name in names)
    assert total == pytest.approx(1, abs=0.005)
    assert (point["stopped_early"], point["cut_short"]) == (128, 0)


def test_stripes_mix_although_no_count_changes():
    flags = f"{SWAP} --start stripes --size 64 --measure unlike --seed 1 --no-output"
    job = run(0, flags)
    assert "Ran to the limit of 1,000 generations.\n" in job.stdout
    assert summary(0, flags)["mean_unlike"]["mean"] == pytest.approx(0.41, abs=0.02)


def test_a_world_is_frozen_only_if_nothing_can_move():
    flags = "grid --size 4 --stop frozen --seed 1 --force -o run.h5"
    assert summary(0, flags)["stop"] == "steps"
    assert "no cell can change" in run(0, f"{flags} --density 1").stdout
    assert summary(0, "info run.h5")["state"] == "finished"
    assert "no cell can change" in run(0, "resume run.h5").stdout


@pytest.mark.parametrize("schedule", ["parallel", "ensemble"])
def test_steps_that_a_given_stop_cuts_off_are_left_out(schedule):
    flags = f"{SLOW_FILL} --stop winner --steps 400 --schedule {schedule}"
    job = run(0, f"sweep --runs 16 --seed 1 -o a.csv {flags}")
    assert "missing steps are left out" in job.stdout
    rows, series = pd.read_csv("a.csv"), np.full((16, 401), np.nan)
    assert (rows.steps < 200).any() and rows.steps.between(201, 399).any()
    for row in rows.itertuples():
        report = summary(0, f"{flags} --seed {row.seed} --force -o run.h5")
        series[row.run, : row.steps + 1] = stored("run.h5")["counts"][:, 0] / 256
        assert report["cut_short"] == (row.steps < 400)
        if row.steps < 200:
            assert np.isnan(row.mean_density_rock)
            assert report["mean_density_rock"] is report["average_to"] is None
        else:
            expected = np.nanmean(series[row.run, 200:])
            assert row.mean_density_rock == pytest.approx(expected)
            assert report["mean_density_rock"]["mean"] == pytest.approx(expected)
            assert report["average_to"] == row.steps
        later = summary(0, "analyze run.h5")
        assert later["mean_density_rock"] == report["mean_density_rock"]
    (point,) = summary(0, "analyze a.csv")["points"]
    assert point["cut_short"] == (rows.steps < 400).sum()
    with xr.open_dataset("a.csv.h5") as file:
        expected = np.ma.masked_invalid(series[:, ::4]).mean(0).filled(np.nan)
        np.testing.assert_allclose(file.density[0, :, 0], expected, atol=1e-11)


def test_counts_may_stand_while_the_pattern_does_not():
    flags = "grid --size 8 --stop winner --measure density,clusters --seed 1 -o run.h5"
    report = summary(0, flags)
    assert report["steps"] < 500 and report["cut_short"]
    assert report[f"mean_density_{report['winner']}"]["mean"] == 42 / 64
    assert report[f"mean_clusters_{report['winner']}"] is None
    assert "missing steps are left out" in run(0, "analyze run.h5").stdout


@pytest.mark.parametrize(
    ("model", "is_advised"),
    [
        ("ecology --size 128 --steps 50", False),
        ("bots --size 300 --counts 900 --steps 50", False),
        ("grid --size 15 --steps 1 --stop never", False),
        ("ecology --size 128 --steps 2 --counts 5000,5000,0", True),
    ],
)
def test_more_steps_are_advised_only_where_a_winner_is_the_point(model, is_advised):
    verdict = run(0, f"{model} --seed 1 --no-output").stdout
    assert ("Raise --steps" in verdict) == is_advised
