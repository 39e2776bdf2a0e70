"""A hangup, and signals in the middle of a long step."""

import re
import signal
import time
from pathlib import Path

import pytest
from conftest import Job, assert_same, run, stored, summary, wait_for


def test_a_hangup_makes_a_checkpoint_unless_it_is_ignored():
    game = (
        "grid --size 256 --steps 1e12 --stop never --count-every 1000 --force -o run.h5"
    )
    with Job(2, game) as job:
        wait_for(Path("run.h5").exists)
        job.signal(1, signal.SIGHUP)
        assert job.finish() == 75
    assert stored("run.h5")["status"] == "signal" and Path("run.h5.checkpoint").exists()
    with Job(0, f"{game} --time-limit 2s", ["nohup"]) as job:
        wait_for(lambda: not Path("run.h5.checkpoint").exists())
        job.signal(0, signal.SIGHUP)
        assert job.finish() == 75
    assert stored("run.h5")["status"] == "time-limit"


HOURS = "ecology --size 512 --exchange 1e9 --schedule"


@pytest.mark.parametrize(
    "ranks, world",
    [
        (2, f"{HOURS} parallel"),
        (2, f"{HOURS} exact"),
        (0, f"{HOURS} ensemble"),
        (2, "grid --size 16384x512 --accuracy 256 --kernel reference"),
        (2, "bots --size 3000 --counts 2e5 --kernel reference"),
    ],
)
def test_a_signal_undoes_a_step_that_would_take_minutes(ranks, world):
    assert_first_step_is_undone(ranks, world, seconds=1)


@pytest.mark.slow
def test_a_signal_undoes_a_step_of_crowded_bots():
    crowd = "bots --size 3000 --counts 5e6 --range 200 --encounter closest"
    assert_first_step_is_undone(2, crowd, seconds=10)


def assert_first_step_is_undone(ranks, world, seconds):
    world += " --seed 1 --measure density --snapshot-every 1"
    with Job(ranks, f"{world} --steps 1 -o run.h5") as job:
        wait_for(Path("run.h5").exists)
        time.sleep(seconds)
        job.signal(max(ranks - 1, 0), signal.SIGTERM)
        assert job.finish() == 75
    start = summary(0, f"{world} --steps 0 --measure-every 1 -o start.h5")
    job = run(0, "resume run.h5 --steps 0 --json")
    assert re.search("from the checkpoint of (generation|round|step) 0", job.stderr)
    assert start["digest"] in job.stdout
    assert_same(stored("run.h5"), stored("start.h5"))


@pytest.mark.parametrize("rank, schedule", [(0, "ensemble"), (1, "exact")])
def test_a_signal_to_one_rank_stops_a_sweep_in_its_long_steps(rank, schedule):
    with Job(2, f"sweep --runs 128 -o runs.csv {HOURS} {schedule}") as job:
        wait_for(Path("runs.csv").exists)
        time.sleep(1)
        job.signal(rank, signal.SIGUSR1)
        assert job.finish() == 75
    assert len(Path("runs.csv").read_text().splitlines()) == 1


def test_a_time_limit_lets_each_group_end_its_long_step():
    sweep = "sweep --runs 128 --time-limit 2s -o runs.csv ecology --size 64"
    run(2, f"{sweep} --exchange 5e4 --schedule ensemble --steps 2 --stop never", 75)
    assert len(list(Path("runs.csv.checkpoint").iterdir())) == 2
