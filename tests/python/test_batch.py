"""The batch command, as the job scripts call it. test_slurm.py runs the scripts."""

import json
import os
from pathlib import Path

import pytest
from conftest import (
    IN_JOB,
    REQUEUED,
    assert_same,
    contents,
    refused,
    run,
    stored,
    summary,
)

GRID = "grid --size 48 --steps 20 --stop never --count-every 10 -o own.h5"
ECOLOGY = "ecology --size 32 --mobility 1e-3 --species 5 --steps 4 -o own.h5"
BOTS = "bots --size 60 --counts 30 --steps 4 -o own.h5"
STUDY = "sweep --runs 2 --vary mobility=0,1e-3 ecology --size 8 --steps 3 -o own.csv"


def batch(script, flags, ranks=0, wrapper=()):
    return summary(ranks, f"batch {script} -- {flags}", wrapper)


@pytest.mark.parametrize(
    ("script", "flags", "plain"),
    [
        (GRID, "--config c.toml", "--size 16 --steps 7 --stop never --count-every 10"),
        (
            GRID,
            "--rounds 9 --config=c.toml --count-every 2",
            "--size 16 --steps 9 --stop never --count-every 2",
        ),
        (
            GRID,
            "--init cells.txt",
            "--init cells.txt --steps 20 --stop never --count-every 10",
        ),
        (ECOLOGY, "--exchange 2", "--size 32 --exchange 2 --species 5 --steps 4"),
        (
            ECOLOGY,
            "--dominance [[0,1],[1,0]]",
            "--size 32 --mobility 1e-3 --dominance [[0,1],[1,0]] --steps 4",
        ),
        (BOTS, "--init bots.csv", "--size 60 --init bots.csv --steps 4"),
    ],
)
def test_flags_displace_keys_and_both_displace_defaults(script, flags, plain):
    Path("c.toml").write_text("size = 16\nsteps = 7\n")
    Path("cells.txt").write_text("R P S\nS . R\nP R S\n")
    Path("bots.csv").write_text("x,y,species\n1,1,rock\n50,50,paper\n")
    batch(script, f"{flags} --seed 1")
    summary(0, f"{script.split()[0]} {plain} --seed 1 -o plain.h5")
    assert_same(stored("own.h5"), stored("plain.h5"))


def test_a_run_file_gives_the_bots_its_size():
    summary(0, "bots --size 20 --counts 5 --steps 0 -o start.h5")
    batch(BOTS, "--init start.h5")
    assert 'size = "20x20"' in stored("own.h5")["config"]


@pytest.mark.parametrize("script", [GRID, STUDY])
def test_every_spelling_of_the_output_counts(script):
    Path("c.toml").write_text('output = "mine"\n')
    model = script.split()[0].replace("sweep", "ecology")
    spellings = ["-omine", "-o=mine", "-qo mine", "-qomine", "--output=mine"]
    for flags in [*spellings, "--config c.toml", "--config c.toml -o x -o mine"]:
        flags += f" {model}" if script == STUDY else ""
        assert run(0, f"batch --print-output {script} -- {flags}").stdout == "mine\n"
    assert list(contents()) == ["c.toml"]
    assert batch(script, "-qomine")["output"] == "mine" and Path("mine").exists()


def test_a_run_needs_a_name_or_no_file():
    refused(0, "batch grid --size 8", "--output FILE")
    assert run(0, f"batch --print-output {GRID} -- --no-output").stdout == ""
    assert batch(GRID, "--no-output")["output"] is None and not contents()


def test_an_old_run_goes_on_under_its_own_settings():
    game = "grid --size 600x200 --density 0.5 --seed 3 --snapshot-every 5"
    summary(0, f"{game} --steps 40 -o whole.h5")
    run(0, f"{game} --steps 30 -o old.h5 --time-limit 1ms", 75)
    assert batch(GRID, "-o old.h5", ranks=3)["steps"] == 30
    batch(GRID, "-o old.h5 --steps 40 --density 1/2 --size 600x200 --seed 3e0")
    assert_same(stored("old.h5"), stored("whole.h5"))


def test_an_old_run_is_not_resumed_under_other_settings():
    Path("c.toml").write_text("size = 64\n")
    Path("cells.txt").write_text(f"{'R P S . ' * 12}\n" * 48)
    batch(GRID, "--seed 1")
    for flags, cause in [
        ("--size 8", "size is 48x48 there, and 8x8 here"),
        ("--config c.toml", "size is 48x48 there, and 64x64 here"),
        ("--density 0.5", "counts is 512,512,512 there, and 384,384,384 here"),
        ("--count-every 1", "count-every is 10 there, and 1 here"),
        ("--start invader", "start is none there, and invader here"),
        ("--init cells.txt", "there"),
    ]:
        refused(0, f"batch {GRID} -- {flags}", "own.h5 holds another run", cause)
    refused(3, f"batch {GRID} -- --seed 2", "seed is 1 there, and 2 here", "--force")
    refused(0, f"batch {BOTS}", "model is grid there, and bots here")


def test_a_start_is_known_by_its_cells():
    Path("cells.txt").write_text("R P S\nS . R\nP R S\n")
    batch(GRID, "--init cells.txt -o mine.h5", wrapper=IN_JOB)
    os.rename("cells.txt", "moved.txt")
    assert batch(GRID, "--init moved.txt -o mine.h5 --steps 21")["steps"] == 21
    # A requeued job has no need of it.
    again = batch(GRID, "--init cells.txt -o mine.h5 --steps 22", wrapper=REQUEUED)
    assert again["steps"] == 22
    Path("cells.txt").write_text("P R S\nS . R\nP R S\n")
    refused(0, f"batch {GRID} -- --init cells.txt -o mine.h5", "init-checksum is")


def test_force_replaces_a_file_unless_this_job_has_begun_it():
    flags = "-o mine.h5 --beats 1,3 --force"
    words = f"batch {ECOLOGY} -- {flags}"
    # Requeued before it began, it finds a run that is not its own.
    for other_job in [[], ["env", "SLURM_JOB_ID=6"]]:
        old = batch(ECOLOGY, flags, wrapper=other_job)["seed"]
        first = run(2, f"{words} --time-limit 1ms --json", 75, REQUEUED)
        seed = json.loads(first.stdout)["seed"]
        assert seed != old
    origin = f"32x32 with seed {seed} on 1 rank, exact schedule, from the checkpoint"
    assert origin in run(0, f"{words} --time-limit 1ms", 75, REQUEUED).stderr
    # If a crash has torn the run file, the checkpoint tells whose it is.
    os.truncate("mine.h5", 100)
    assert origin in run(0, words, wrapper=REQUEUED).stderr
    assert "mine.h5 is finished" in run(0, words, wrapper=REQUEUED).stdout


def test_a_requeued_job_does_not_take_another_jobs_run_for_its_own():
    batch(GRID, "--size 16")
    refused(0, f"batch {GRID} -- --size 32", "another run", wrapper=REQUEUED)


def test_a_requeued_job_keeps_its_own_file_whatever_became_of_its_config():
    words = f"batch {GRID} -- --config c.toml"
    Path("c.toml").write_text("size = 16\nsteps = 7\n")
    run(0, f"{words} --time-limit 1ms", 75, IN_JOB)
    Path("c.toml").write_text("size = 32\nsteps = 9\n")
    edited = run(0, f"{words} --time-limit 1ms", 75, REQUEUED)
    assert "keeps the settings that it began with: size is 16x16" in edited.stderr
    os.remove("c.toml")
    assert summary(0, words, REQUEUED)["steps"] == 7


@pytest.mark.parametrize(
    ("flags", "plain"),
    [
        ("--exchange 2", "ecology --exchange 2 --size 8 --steps 3"),
        ("--vary size=4,6", "--vary mobility=0,1e-3 --vary size=4,6 ecology --steps 3"),
        ("--vary exchange=1,2", "--vary exchange=1,2 ecology --size 8 --steps 3"),
        ("--config c.toml", "--vary mobility=0,1e-3 ecology --size 4 --steps 3"),
        ("grid --size 5", "grid --size 5"),
    ],
)
def test_a_sweeps_defaults_are_displaced_too(flags, plain):
    Path("c.toml").write_text("size = 4\n")
    batch(STUDY, f"{flags} --seed 1")
    summary(0, f"sweep --runs 2 --seed 1 -o plain.csv {plain}")
    files = contents()
    assert files["own.csv"] == files["plain.csv"]
    assert files["own.csv.toml"] == files["plain.csv.toml"]
