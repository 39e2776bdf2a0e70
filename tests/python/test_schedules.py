"""The schedule that a user gets, and what the default one does with continuous time."""

import math
import re
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import Job, run, stored, summary, wait_for
from test_scale import NOTE_PEAK_MEMORY

DECAY = "rules --density 1 --size 256 --seed 1 --steps 1"
SEASONS = "rules --rule '0 -> A @ 1 + cos(2*pi*t/year)' --rule 'A -> 0 @ 1' --size 8"
MEASURED = f"{SEASONS} --steps 60 --seed 1 --measure density"


@pytest.mark.parametrize("rate", ["1 + cos(2*pi*t)", "50*(t>0.2)*(t<0.22)"])
def test_a_rate_is_followed_within_a_generation(rate):
    end = summary(2, f"{DECAY} --rule 'A -> 0 @ {rate}' -o run.h5")
    assert end["schedule"] == stored("run.h5")["schedule"] == "exact"
    assert end["ranks_used"] == 2
    assert abs(end["counts"]["A"] - 65536 / math.e) < 4 * 123.4


def test_the_count_after_decay_has_its_spread():
    run(2, f"sweep --runs 400 -o runs.csv {DECAY} --rule 'A -> 0 @ 1'")
    # The standard error of this estimate is 4.4. A fixed number of attempts would give 80.
    assert abs(pd.read_csv("runs.csv").count_A.std() - 123.4) < 15


def test_each_point_of_a_sweep_chooses_and_the_table_says_if_they_differ():
    sweep = "sweep --runs 1 --seed 1 ecology --exchange 1 --steps 1"
    table = run(0, f"{sweep} --vary size=64,128 -o both.csv").stdout
    assert re.search(r"64 +exact", table) and re.search(r"128 +parallel", table)
    points = summary(0, "analyze both.csv")["points"]
    assert [point["schedule"] for point in points] == ["exact", "parallel"]
    assert "schedule" not in run(0, f"{sweep} --vary size=8,64 -o small.csv").stdout
    for row in pd.read_csv("both.csv").itertuples():
        flags = f"--size {row.vary_size} --seed {row.seed} --no-output"
        replay = summary(0, f"ecology --config both.csv.toml {flags}")
        assert replay["counts"]["rock"] == row.count_rock


@pytest.mark.parametrize("command", ["ecology", "sweep --runs 3 ecology"])
@pytest.mark.parametrize(
    "flags, is_mentioned",
    [
        ("--size 128 --steps 1e8", True),
        ("--size 128 --steps 1e8 --schedule exact", False),
        ("--size 128 --steps 1000", False),
        ("--size 129 --steps 1e8", False),
    ],
)
def test_a_long_job_hears_once_of_the_faster_schedule(command, flags, is_mentioned):
    job = run(2, f"{command} --species 4 {flags} --time-limit 1ms -o out", 75)
    assert job.stderr.count("--schedule parallel is faster") == is_mentioned


@pytest.mark.parametrize(
    "first, then, schedule",
    [
        ("--size 128", "", "parallel"),
        ("--size 128", "--death 0.1", "exact"),
        ("--size 128 --death 0.1 --schedule parallel", "--death 0.2", "parallel"),
        ("--size 128 --schedule exact", "", "exact"),
    ],
)
def test_a_run_file_as_a_config_hands_on_no_default_approximation(
    first, then, schedule
):
    run(0, f"ecology {first} --steps 0 -o run.h5")
    again = summary(0, f"ecology --config run.h5 {then} --no-output")
    assert again["schedule"] == schedule


def test_a_run_gets_no_time_average_if_whole_steps_misrepresent_a_rate():
    job = run(0, f"{MEASURED} --param year=1 -o run.h5")
    assert "t/10" in job.stderr and "rule 1" in job.stdout and "mean" not in job.stdout
    assert len(stored("run.h5")["density"]) == 61
    for report in [
        summary(0, "analyze run.h5"),
        summary(0, "resume run.h5 --steps 90"),
    ]:
        assert report["mean_density_A"] is None and "t/10" in report["no_averages"]
    assert summary(0, "analyze run.h5")["species"]["A"]["density"] is None
    stretched = summary(0, f"{MEASURED} --param year=10 --no-output")
    assert stretched["mean_density_A"]["mean"] > 0.3 and "no_averages" not in stretched


def test_only_such_points_of_a_sweep_get_none():
    job = run(2, f"sweep --runs 4 --vary year=10,2 -o runs.csv {MEASURED}")
    assert "at year=2: there are no time averages" in job.stderr
    assert "t/10" in job.stdout and "t/10" in run(0, "analyze runs.csv").stdout
    is_missing = pd.read_csv("runs.csv").mean_density_A.isna()
    assert list(is_missing) == [False] * 4 + [True] * 4
    assert np.isfinite(stored("runs.csv.h5")["density"]).all()
    run(0, "plot runs.csv")


@pytest.mark.parametrize("schedule", ["exact", "parallel", "ensemble"])
def test_a_signal_stops_a_step_that_only_a_rising_rate_makes_long(schedule):
    rules = "--rule 'A -> 0 @ 1e8*(t > 1)' --rule '0 A -> A A @ 1e8*(t > 1)'"
    flags = f"--size 256 --checkpoint-every 1 --schedule {schedule} -o run.h5"
    with Job(0, f"rules {rules} {flags}") as job:
        wait_for(Path("run.h5.checkpoint").exists)
        time.sleep(0.2)
        job.signal(0, signal.SIGINT)
        assert job.finish() == 75


@pytest.mark.parametrize(
    "flags", ["ecology --accuracy 2", "sweep --runs 1 --vary accuracy=1,2 ecology"]
)
def test_an_accuracy_that_has_no_effect_gets_a_warning(flags):
    for size, schedule in [(64, "exact"), (128, "parallel")]:
        said = run(0, f"{flags} --size {size} --steps 1 -o {size}.out").stderr
        assert f", {schedule} schedule" in said
        assert ("--accuracy has no effect" in said) == (schedule == "exact")


@pytest.mark.slow
def test_the_exact_schedule_takes_under_two_bytes_a_cell():
    def peak(rows):
        np.save("land.npy", np.tile(np.arange(1, 5, dtype="u1"), (rows, 5000)))
        rules = "--rule 'A -> B @ k' --rule 'C D -> D C @ 1' --param k=1,2,3,4"
        flags = f"rules {rules} --habitat land.npy --steps 1 --no-output"
        summary(2, flags, [sys.executable, "-c", NOTE_PEAK_MEMORY])
        peaks = [int(note.read_text()) for note in Path().glob("*.peak")]
        for path in Path().iterdir():
            path.unlink()
        assert len(peaks) == 2
        return max(peaks)

    # The flat world shows what the program itself takes. The large one's step is long,
    # so its cells are saved before it.
    growth = (peak(20002) - peak(2)) / 2e8
    print(f"bytes a cell: {growth}")
    assert growth < 2
