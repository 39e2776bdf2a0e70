"""Shares of wins, times to absorption, and the starts of fixation studies."""

import re
from pathlib import Path

import pandas as pd
import pytest
from conftest import refused, run, summary
from scipy import stats

NEUTRAL = "rules --rule 'M W -> M M @ 1' --rule 'W M -> W W @ 1'"


def wilson(count, total):
    return stats.binomtest(count, total).proportion_ci(method="wilson")


@pytest.mark.parametrize("schedule", ["exact", "ensemble"])
def test_the_interval_of_a_mutants_wins_covers_its_chance(schedule):
    flags = f"--runs 12800 --seed 1 -o a.csv {NEUTRAL} --counts 1,rest --size 8"
    job = run(0, f"sweep {flags} --steps 30 --schedule {schedule}")
    (point,) = summary(0, "analyze a.csv")["points"]
    rows, wins = pd.read_csv("a.csv"), point["wins"]["M"]
    won, undecided = (rows.winner == "M").sum(), (rows.stop == "steps").sum()
    assert (wins["count"], wins["undecided"]) == (won, undecided)
    assert wins["share"] == won / 12800 < 0.25 / 64
    assert wins["low"] < 1 / 64 < wins["high"] < 0.06
    if schedule == "exact":
        assert wins["low"] == pytest.approx(wilson(won, 12800).low)
        assert wins["high"] == pytest.approx(wilson(won + undecided, 12800).high)
    assert "more --steps would settle" in job.stdout
    assert won and f"{won / 12800:.2g}" in job.stdout


def test_settled_runs_need_no_more_steps():
    flags = f"--runs 2000 --seed 1 --vary size=3,4 -o a.csv {NEUTRAL} --counts 1,rest"
    job = run(0, f"sweep {flags} --schedule exact")
    assert "--steps" not in job.stdout
    for point, cells in zip(summary(0, "analyze a.csv")["points"], [9, 16]):
        wins = point["wins"]["M"]
        assert sum(count["mean"] for count in point["mean_counts"].values()) == (
            pytest.approx(cells)
        )
        assert abs(wins["share"] - 1 / cells) < wins["high"] - wins["low"] < 0.03


@pytest.mark.parametrize(
    ("model", "undecided"),
    [
        # Nothing is left that beats paper.
        ("grid --size 30 --counts 200,200,0", [0, 9, 0]),
        # A is alone, but not for good.
        ("rules --rule 'A -> B @ 1e-9' --counts 5,0 --size 4", [9, 9]),
        # Rock is alone, and dying.
        ("ecology --size 16 --counts 200,0,0 --death 0.7", [9, 0, 0]),
        ("rules --rule 'A B -> B A @ 1' --size 4", [0, 0]),
    ],
)
def test_a_run_is_undecided_only_for_species_that_could_win(model, undecided):
    (point,) = summary(0, f"sweep --runs 9 -o a.csv {model} --steps 2")["points"]
    wins = list(point["wins"].values())
    assert [species["undecided"] for species in wins] == undecided
    assert [species["high"] == 1 for species in wins] == [n == 9 for n in undecided]
    assert all(species["share"] == species["low"] == 0 for species in wins)


def test_without_its_settings_any_species_that_is_left_could_win():
    run(0, "sweep --runs 9 -o a.csv grid --size 30 --counts 200,200,0 --steps 2")
    Path("a.csv.toml").unlink()
    (point,) = summary(0, "analyze a.csv")["points"]
    assert [wins["undecided"] for wins in point["wins"].values()] == [9, 9, 0]


@pytest.mark.parametrize("schedule", ["parallel", "ensemble"])
def test_the_mean_time_covers_a_lifetime_at_any_rate(schedule):
    flags = "--runs 6400 --seed 1 --vary k=0.2,1,5,40 -o a.csv --counts 1 --size 4"
    job = run(0, f"sweep {flags} rules --rule 'A -> 0 @ k' --schedule {schedule}")
    for point, widest in zip(summary(0, "analyze a.csv")["points"], [0.8, 0.8, 1, 1]):
        time, rate = point["mean_time"], point["values"]["k"]
        assert time["mean"] == pytest.approx(point["mean_steps"]["mean"] - 0.5)
        assert time["low"] < 1 / rate < time["high"] < time["low"] + widest + 0.02
        assert not time["is_lower_bound"]
    assert re.search(r"mean time .*\n.*\n +1 +1\.[01]\d \(", job.stdout)
    run(0, "plot a.csv --panel mean_time")


def test_only_continuous_time_has_a_mean_time():
    flags = "--runs 4 --force -o a.csv"
    assert "mean_time" not in summary(0, f"sweep {flags} grid --size 6")["points"][0]
    refused(0, "plot a.csv --panel mean_time", "mean_steps")
    at_once = summary(0, f"sweep {flags} rules --rule 'A -> 0 @ 1' --counts 0 --size 4")
    assert at_once["points"][0]["mean_time"]["mean"] == 0


def test_the_rest_fills_the_cells_that_are_left():
    def counts(flags):
        return list(summary(0, f"{flags} --steps 0 --no-output")["counts"].values())

    assert counts("grid --size 6x4 --counts 3,REST,1") == [3, 20, 1]
    Path("mutant.toml").write_text('counts = [1, "rest"]\nsize = 4')
    assert counts(f"{NEUTRAL} --config mutant.toml") == [1, 15]
    flags = f"--runs 1 -o a.csv {NEUTRAL} --config mutant.toml --steps 0"
    for _ in range(2):
        run(0, f"sweep {flags} --vary counts.M=1,3")
    assert list(pd.read_csv("a.csv").count_W) == [15, 13]
    refused(0, "grid --counts rest", "--density 1")
    refused(0, "grid --counts rest,1,rest", "only one species")
    refused(0, "grid --size 4 --counts 17,rest,0", "do not fit")
    refused(0, "bots --counts 1,rest,1", "only numbers")


def test_a_start_with_an_invader_says_who_that_is():
    flags = f"{NEUTRAL} --start invader --size 4 --steps 0 --density 1 -q"
    for job in [f"{flags} --no-output", f"sweep --runs 1 -o a.csv {flags}"]:
        assert "one W invades a sea of M" in run(0, job).stderr
    job = run(0, f"{flags} --names W,M --no-output")
    assert "one M invades a sea of W" in job.stderr and "W 15   M 1" in job.stdout
    job = run(0, "grid --start invader --size 8 --steps 0 --no-output")
    assert "one paper invades a sea of rock" in job.stderr
