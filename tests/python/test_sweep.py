"""A sweep's rows: the same on any ranks and across any stop, and each replayable alone."""

import csv
import os
import random
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import BINARY, ROOT, Job, run, summary, wait_for, was_killed

STUDIES = {
    "grid": "--vary counts=20,20,20/40,10,10 --vary schedule=parallel,exact grid --size 10",
    "ecology": "--vary species=3,5 --vary mobility=1e-3:1e-2:3:log ecology --size 12 --steps 90",
    "bots": "--vary encounter=any,closest bots --size 12.5 --counts 9 --stop extinction",
}
LONG = "--vary size=20,40 ecology --steps 400 --stop never"
ENDLESS = "grid --size 64 --steps 1e15"


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def lines(path="runs.csv"):
    return Path(path).read_text().count("\n") if Path(path).exists() else 0


def swept(ranks, flags, output="runs.csv"):
    summary(ranks, f"sweep --seed 5 -o {output} {flags}")
    return Path(output).read_bytes()


@pytest.mark.parametrize("model", STUDIES)
def test_any_ranks_give_the_same_file_and_any_row_replays_alone(model):
    study = f"--runs 7 {STUDIES[model]}"
    alone = swept(0, study)
    assert swept(2, f"{study} --kernel reference", "2.csv") == alone
    assert swept(5, study, "5.csv") == alone
    assert Path("5.csv.toml").read_bytes() == Path("runs.csv.toml").read_bytes()
    assert swept(0, "--config runs.csv.toml", "again.csv") == alone
    for row in rows("runs.csv")[::5]:
        flags = [f"--{key[5:]} {row[key]}" for key in row if key.startswith("vary_")]
        flags += [f"--seed {row['seed']} --config runs.csv.toml -o run.h5 --force"]
        end = summary(0, f"{model} {' '.join(flags)}")
        counts = [int(row[key]) for key in row if key.startswith("count_") and row[key]]
        assert (str(end["steps"]), end["stop"]) == (row["steps"], row["stop"])
        assert (end["winner"] or "") == row["winner"]
        assert list(end["counts"].values()) == counts
        lost = summary(0, "info run.h5")["first_extinction"]
        assert str(lost or "") == row["first_extinction"]


def test_the_columns_and_the_order_are_as_documented():
    swept(0, f"--runs 2 {STUDIES['ecology']}")
    assert Path("runs.csv").read_text().splitlines()[0] == (
        "vary_species,vary_mobility,run,seed,steps,stop,winner,first_extinction,"
        + ",".join(f"count_species_{n}" for n in range(1, 6))
    )
    assert [tuple(row.values())[:3] for row in rows("runs.csv")] == [
        (species, mobility, replica)
        for species in "35"
        for mobility in ["0.001", "0.00316227766017", "0.01"]
        for replica in "01"
    ]


@pytest.mark.parametrize(
    "world", ["grid --vary size=10,300x200", "bots --size 40 --counts 50"]
)
def test_groups_of_ranks_give_the_same_file(world):
    study = f"--runs 3 --steps 20 {world}"
    job = run(5, f"sweep --seed 5 -o groups.csv --ranks-per-run 2 {study}")
    assert "leave 1 rank idle" in job.stderr
    assert ("work for only 1 rank" in job.stderr) == ("grid" in world)
    assert Path("groups.csv").read_bytes() == swept(0, study)


def test_a_seed_depends_on_the_values_and_the_replica_alone():
    def seeds(flags):
        run(0, f"sweep --force -o runs.csv --steps 0 {flags}")
        key = ["vary_size", "vary_density", "run"]
        return {tuple(map(row.get, key)): row["seed"] for row in rows("runs.csv")}

    vary = "--vary size=8,9 --vary density=0.5,1"
    first, second = (seeds(f"--seed {n} --runs 500 {vary} grid") for n in [5, 6])
    assert len({*first.values(), *second.values()}) == 4000
    assert max(map(int, first.values())) < 2**53
    other = seeds("--seed 5 --runs 2 --vary density=5e-1 --vary size=9x9,8 grid")
    assert len(other) == 4 and other.items() <= first.items()
    assert other["8", "0.5", "1"] == "2554031069175916"


def test_a_long_run_holds_up_no_other_and_the_root_plays_too():
    # The two workers are served first, so one of them and the root get the endless runs.
    limits = ",".join(map(str, [10**15, 1, 10**15 + 1, *range(2, 40)]))
    flags = f"--runs 1 --vary steps={limits} -o runs.csv grid --size 64"
    with Job(3, f"sweep {flags}") as job:
        wait_for(lambda: lines() == 40)
        job.signal(1, signal.SIGUSR1)
        assert job.finish() == 75
    assert "39 of 41 runs saved" in job.stdout


@pytest.mark.parametrize("rank", [0, 1, 2, 3, 4])
def test_a_signal_to_any_rank_stops_them_all(rank):
    with Job(5, f"sweep --runs 9 --ranks-per-run 2 -o runs.csv {ENDLESS}") as job:
        wait_for(lines)
        job.signal(rank, signal.SIGUSR1)
        assert job.finish() == 75
    assert lines() == 1 and "0 of 9 runs saved, and those in flight" in job.stdout


def test_a_time_limit_and_more_runs_lose_nothing():
    whole = swept(2, f"--runs 150 {LONG}", "whole.csv")
    swept(0, f"--runs 4 {LONG}")
    # With no --seed, it is the file's.
    flags = f"sweep --runs 150 -o runs.csv {LONG}"
    job = run(2, f"{flags} --runs 1e5 --time-limit 1ms", 75)
    assert "at the time limit" in job.stdout and "of which 8 are done" in job.stderr
    before = lines()
    assert summary(3, flags)["played"] == 301 - before
    assert Path("runs.csv").read_bytes() == whole
    assert "already held its 300 runs" in run(0, flags).stdout
    assert sorted(os.listdir()) == [
        "runs.csv",
        "runs.csv.toml",
        "whole.csv",
        "whole.csv.toml",
    ]


def test_a_time_limit_stops_a_sweep_whose_sends_ucx_does_not_buffer():
    if "pml: ucx" not in subprocess.check_output(["ompi_info"], text=True):
        pytest.skip("this Open MPI has no UCX")
    ucx = ["env", "OMPI_MCA_pml=ucx", "UCX_TLS=self,sm", "UCX_RNDV_THRESH=0"]
    ucx += ["OMPI_MCA_pml_ucx_tls=any", "OMPI_MCA_pml_ucx_devices=any"]
    flags = "--runs 1e6 --time-limit 2s --force -o runs.csv grid --size 10"
    assert "without --force resumes it" in run(3, f"sweep {flags}", 75, ucx).stdout


def test_a_last_row_cut_off_anywhere_is_redone():
    study = "--runs 2 --vary counts=40,10,10/ grid --size 10"
    whole = swept(0, study)
    last = len(whole.splitlines()[-1]) + 1
    for length in [0, 9, *range(len(whole) - last, len(whole), 2), len(whole) - 1]:
        Path("runs.csv").write_bytes(whole[:length] + b"\0" * (length % 3 == 1))
        assert swept(0, study) == whole, length


@pytest.mark.parametrize("kills", [3, pytest.param(100, marks=pytest.mark.slow)])
def test_kills_at_random_moments_cost_only_the_runs_in_flight(kills):
    study, draw = f"--keep-last {LONG}", random.Random(1)
    saved, lost = set(), 0

    def begun():
        """The seeds of the runs that a job has begun, by the files that they leave."""
        seeds = {path.stem for path in Path("runs.csv.last").glob("*.h5")}
        shutil.rmtree("runs.csv.last")
        return seeds

    for _ in range(kills):
        before, ranks = lines(), draw.choice([0, 2, 3])
        # It has too many runs to end before the kill.
        with Job(ranks, f"sweep --seed 5 -o runs.csv --runs 1e5 {study}") as job:
            wait_for(lambda n=before: lines() > n + 1)
            time.sleep(draw.random() / 20)
            job.signal(draw.randrange(max(ranks, 1)), signal.SIGKILL)
            assert was_killed(job.finish())
        played, now = begun(), {row["seed"] for row in rows("runs.csv")}
        assert now > saved and now - saved <= played and not played & saved
        # Each rank loses its run in flight, and a few rows may have been in transit.
        assert len(played - now) <= max(ranks, 1) + 64 * (ranks > 0)
        saved, lost = now, lost + len(played - now)
    print(f"{kills} kills cost {lost} runs, and {len(saved)} were saved")
    runs = max(int(row["run"]) for row in rows("runs.csv")) + 2
    ended = swept(0, f"--runs {runs} {study}")
    assert begun() == {row["seed"] for row in rows("runs.csv")} - saved
    assert ended == swept(2, f"--runs {runs} {LONG}", "whole.csv")


def test_a_signal_stops_the_check_of_many_points_and_changes_nothing():
    sweep = "sweep --runs 1 --vary density=0.5:1:1e5 -o runs.csv grid --size 4"
    with Job(0, sweep) as job:
        status = Path(f"/proc/{job.id_of(0)}/status")
        caught = r"SigCgt:\s*(\w+)"
        wait_for(
            lambda: (
                int(re.search(caught, status.read_text())[1], 16)
                >> (signal.SIGUSR1 - 1)
                & 1
            )
        )
        job.signal(0, signal.SIGUSR1)
        assert job.finish() == 75
    assert "while the points were checked" in job.stdout and not os.listdir()


def test_the_papers_figure_is_drawn():
    words = [ROOT / "scripts/paper-figure.sh", "2", BINARY, "runs", "figure.svg"]
    subprocess.run(
        [*words, "--runs", "1", "--generations", "20"],
        check=True,
        env=os.environ | {"MPIEXEC_TIMEOUT": "6000"},
    )
    for text in ["published, size 100", "size=40", "size=200", "mobility"]:
        assert text in Path("figure.svg").read_text()


# A point costs 60 to 200 times as much at size 100 as at size 40. The two that are taken
# there show the shift of the curve with size, and have the runs of `make paper-figure`.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("size", "mobilities"),
    [(40, "7.07e-5,1e-4,1.41e-4,2e-4,2.83e-4,4e-4,5.66e-4"), (100, "7.07e-5,2e-4")],
)
def test_the_published_curve_is_met(size, mobilities):
    text = (ROOT / "examples/extinction-published.csv").read_text().splitlines()
    table = csv.DictReader(line for line in text if line[0] != "#")
    published = {row["mobility"]: row[f"published, size {size}"] for row in table}
    shutil.copy(ROOT / "examples/extinction.toml", ".")
    flags = f"--size {size} --generations {size**2} --vary mobility={mobilities}"
    points = summary(2, f"sweep --config extinction.toml {flags}")["points"]
    for point, mobility in zip(points, mobilities.split(","), strict=True):
        share, expected = point["one_species"]["share"], float(published[mobility])
        print(f"size {size}, {point['values']}: {share}, published {expected}")
        assert point["runs"] == 2000
        assert point["values"] == {"mobility": float(mobility)}
        assert point["one_species"]["high"] - point["one_species"]["low"] < 0.07
        assert abs(share - expected) <= 0.11
