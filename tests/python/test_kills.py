"""SIGKILL at any moment loses nothing that a resume cannot make again."""

import os
from pathlib import Path

import pytest
from conftest import clear, contents, stored, summary
from killing import (
    kill_at_random_moments,
    kills_before_writes,
    resume_after_each,
)

# With these flags, nearly all of a run's time goes into snapshots and checkpoints.
BUSY = "--seed 3 --stop never --snapshot-every 2 --checkpoint-every 5"
WORLDS = [
    "grid --size 1001x703 --steps 40",
    "bots --counts 7000 --steps 40",
    "ecology --size 500x250 --exchange 0 --species 4 --steps 40",
]


@pytest.mark.parametrize("kills", [4, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("world", WORLDS)
def test_kills_at_random_moments(world, kills):
    result = summary(3, f"{world} {BUSY} -o run.h5")

    def draw_job(draws):
        ranks = draws.choice([1, 2, 3, 4])
        victims = draws.choice([range(ranks), [draws.randrange(ranks)]])
        return ranks, f"{world} {BUSY} -o run.h5", victims

    seconds = sum(result["seconds"].values())
    kill_at_random_moments(kills, draw_job, seconds, stored("run.h5"), result["digest"])


@pytest.mark.parametrize("stride", [17, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("phase", ["run", "no checkpoint", "resume", "rebuild"])
def test_a_kill_before_each_write(phase, stride, sabotage, stop_at):
    # A snapshot has 32 chunks, so HDF5's index splits, and the game has a winner.
    game = (
        "grid --size 2x2048 --counts 3400,100,0 --seed 2 --snapshot-every 7 -o run.h5"
    )
    digest = summary(0, game)["digest"]
    alone, victim = stored("run.h5"), game
    clear()
    if phase in ["resume", "rebuild"]:
        stop_at(4, 0, game)
        early = Path("run.h5.checkpoint").read_bytes()
        stop_at(16, 0, "resume run.h5")
        Path("run.h5.checkpoint").write_bytes(early)
        victim = "resume run.h5"
    if phase == "rebuild":
        os.truncate("run.h5", 5000)
    victim += f" --checkpoint-every {0 if phase == 'no checkpoint' else 10}"
    kills = kills_before_writes(victim, stride, sabotage, contents())
    assert resume_after_each(kills, alone, digest) * stride > 100


@pytest.mark.parametrize("stride", [29, pytest.param(1, marks=pytest.mark.slow)])
def test_a_kill_before_each_write_of_measures_and_samples(stride, sabotage):
    game = "grid --size 24 --steps 300 --seed 2 --snapshot-every 100 -o run.h5"
    game += " --measure density,unlike"
    digest = summary(0, game)["digest"]
    alone = stored("run.h5")
    assert len(alone["sample_step"]) > 100
    kills = kills_before_writes(f"{game} --checkpoint-every 160", stride, sabotage)
    assert resume_after_each(kills, alone, digest) * stride > 100
