"""Sweeps under the ensemble schedule: their rows, their checkpoints and their intervals."""

import csv
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import (
    ROOT,
    Job,
    command,
    refused,
    run,
    stored,
    summary,
    wait_for,
    was_killed,
)

CONTACT = "rules --rule 'A -> 0 @ 1' --rule 'A 0 -> A A @ birth' --density 1"
VOTER = "rules --rule 'A B -> A A @ 1' --rule 'B A -> B B @ 1' --density 1"
STRIPES = VOTER.replace("--density 1", "--density 0.9 --start stripes")
MODELS = [
    "ecology --size 7x5 --exchange 1 --steps 30",
    "ecology --size 6 --stop extinction --neighbours 8 --boundary walls --steps 20",
    "ecology --size 4 --species 9 --mutation 0.01 --death 0.6 --neighbours all --stop absorbed --steps 400",
    "rules --rule 'A A -> 0 0 @ 1' --rule 'A * -> * A @ 2' --neighbours 2 --size 13x1 --steps 15",
    f"{CONTACT} --rule '0 -> B @ 0.1*(floor(t) == 3)' --param birth=1,3 --habitat land.txt --stop extinction --steps 9",
    f"{VOTER.replace('--density 1', '--init land.txt')} --steps 12",
]


@pytest.fixture(autouse=True)
def land(in_scratch_folder):
    Path("land.txt").write_text("1121\n2211\n1212\n")


def rows(name="runs.csv"):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


@pytest.mark.parametrize("model", MODELS)
def test_rows_replay_alone_and_depend_on_no_rank_or_kernel(model):
    sweep = f"sweep --seed 3 {model} --schedule ensemble"
    run(3, f"{sweep} --runs 70 -o runs.csv")
    run(0, f"{sweep} --runs 140 -o runs.csv --kernel portable")
    run(0, f"{sweep} --runs 140 -o plain.csv --kernel reference")
    assert Path("runs.csv").read_bytes() == Path("plain.csv").read_bytes()
    assert all(int(row["group"]) == int(row["seed"]) // 64 for row in rows())
    assert len({row["group"] for row in rows()[:64]}) == 1
    by_length = sorted(rows(), key=lambda row: int(row["steps"]))
    assert by_length[0]["steps"] != by_length[-1]["steps"]
    for row in [by_length[n] for n in (0, 20, 70, -1)]:
        flags = f"--config runs.csv.toml --seed {row['seed']} -o run.h5 --force"
        end = summary(0, f"{model.split()[0]} {flags}")
        assert (end["steps"], end["stop"]) == (int(row["steps"]), row["stop"])
        assert end["counts"] == {n: int(row[f"count_{n}"]) for n in end["counts"]}
        file = stored("run.h5")
        assert str(file.get("first_extinction", "")) == row["first_extinction"]
        assert (file["cells"][-1] > 0).sum() == sum(end["counts"].values())


LONG = f"sweep --seed 1 --runs 100 {CONTACT} --param birth=1.8 --size 24 --schedule ensemble"


def test_a_stop_keeps_the_runs_in_flight():
    sweep = f"{LONG} --steps 20000 --vary neighbours=4,8"
    run(2, f"{sweep} -o whole.csv")
    run(2, f"{sweep} -o runs.csv --time-limit 100ms", 75)
    saved = sorted(Path("runs.csv.checkpoint").iterdir())
    assert len(saved) == 2 and rows() == []
    steps = [np.fromfile(own, "u8", 1, offset=19)[0] for own in saved]
    run(2, f"{sweep} -o runs.csv --time-limit 20ms", 75)
    later = [np.fromfile(own, "u8", 1, offset=19)[0] for own in saved]
    assert all(0 < before < after for before, after in zip(steps, later, strict=True))
    spoilt = bytearray(saved[0].read_bytes())
    spoilt[-500] ^= 1
    saved[0].write_bytes(spoilt)
    run(3, f"{sweep} -o runs.csv")
    assert Path("runs.csv").read_bytes() == Path("whole.csv").read_bytes()
    assert not Path("runs.csv.checkpoint").exists()


def test_a_job_whose_time_is_up_before_its_group_is_set_up_still_plays():
    sweep = f"sweep --seed 1 --runs 64 {CONTACT} --size 256 --schedule ensemble"
    for job in [1, 2]:
        run(0, f"{sweep} --param birth=1.8 -o runs.csv --time-limit 1ms", 75)
        [saved] = Path("runs.csv.checkpoint").iterdir()
        assert np.fromfile(saved, "u8", 1, offset=19)[0] >= job


@pytest.mark.slow
def test_a_kill_costs_under_a_minute():
    sweep = f"{LONG} --param birth=3 --runs 64 --steps 3e6"
    with Job(0, f"{sweep} -o runs.csv") as job:
        wait_for(
            lambda: any(p.name.isdigit() for p in Path().glob("*.checkpoint/*")), 45
        )
        job.signal(0, signal.SIGKILL)
        assert was_killed(job.finish())
    (saved,) = (p for p in Path().glob("*.checkpoint/*") if p.name.isdigit())
    step = np.fromfile(saved, "u8", 1, offset=19)[0]
    # A job that began afresh would save an early step.
    run(0, f"{sweep} -o runs.csv --time-limit 1ms", 75)
    assert np.fromfile(saved, "u8", 1, offset=19)[0] > step > 1000
    with Job(0, f"{sweep} -o whole.csv") as whole:
        seconds = summary(0, f"{sweep} -o runs.csv")["seconds"]
        assert whole.finish() == 0
    print(f"{seconds} seconds were left")
    assert Path("runs.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_a_sweep_too_large_for_memory_plays_fewer_runs_at_a_time():
    sweep = "sweep --seed 1 --runs 9 ecology --species 15 --size 3000 --steps 0"
    sweep += " --schedule ensemble --exchange 0"
    words = command(0, f"{sweep} -o parts.csv")
    limit = lambda: resource.setrlimit(resource.RLIMIT_DATA, (250_000_000,) * 2)
    job = subprocess.run(
        words, check=True, capture_output=True, text=True, preexec_fn=limit
    )
    assert "8 at a time" in job.stderr
    assert "at a time" not in run(0, f"{sweep} -o whole.csv").stderr
    assert Path("parts.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_intervals_allow_for_the_groups_and_say_when_there_are_too_few():
    sweep = (
        f"sweep --seed 1 {STRIPES} --size 8 --steps 1 --schedule ensemble -o runs.csv"
    )
    assert "too few groups" in run(0, f"{sweep} --runs 64").stdout
    (point,) = summary(0, "analyze runs.csv")["points"]
    assert point["too_few_groups"] and point["mean_counts"]["A"]["low"] is None
    run(0, "plot runs.csv -o runs.svg")
    assert "Too few groups" in Path("runs.svg").read_text()

    assert "too few" not in run(0, f"{sweep} --runs 640").stdout
    table = pd.read_csv("runs.csv")
    means = table.groupby("group")["count_A"].mean()
    assert means.sem() > 1.5 * table["count_A"].sem()
    shutil.copy("runs.csv", "alone.csv")
    table.drop(columns="group").to_csv("runs.csv", index=False)
    for name in ["alone.csv", "runs.csv"]:
        (point,) = summary(0, f"analyze {name}")["points"]
        mean = point["mean_counts"]["A"]
        assert point["groups"] == 10
        assert mean["high"] - mean["mean"] == pytest.approx(2.2622 * means.sem(), 1e-3)


def test_other_schedules_have_no_groups_and_mention_this_one():
    sweep = "sweep --runs 20 ecology --size 8 --steps 2"
    assert run(2, f"{sweep} -o plain.csv").stderr.count("--schedule ensemble") == 1
    assert "group" not in rows("plain.csv")[0]
    both = run(2, f"{sweep} --vary schedule=exact,ensemble -o runs.csv")
    assert "--schedule ensemble" not in both.stderr
    assert [bool(row["group"]) for row in rows()] == [False] * 20 + [True] * 20
    refused(0, "sweep --runs 1 -o g.csv grid --vary schedule=ensemble", "ecology")


def lifetime_and_survival(steps):
    """Of the contact process on a full 3x3 torus, by its master equation."""
    attempt = np.zeros((512, 512))
    for state in range(512):
        for site in (own for own in range(9) if state >> own & 1):
            attempt[state, state ^ 1 << site] += 1 / 27
            for dx, dy in [(1, 0), (2, 0), (0, 1), (0, 2)]:
                other = (site // 3 + dy) % 3 * 3 + (site + dx) % 3
                attempt[state, state | 1 << other] += 2 / 27 / 4
        attempt[state, state] += 1 - attempt[state].sum()
    # A generation has 27 attempts on average, at random moments among very many.
    moment = np.eye(512) + (attempt - np.eye(512)) * 27 / 2**24
    alive = np.linalg.matrix_power(moment, 2**24)[1:, 1:]
    lifetime = np.linalg.solve(np.eye(511) - alive, np.ones(511))[-1]
    return lifetime, np.linalg.matrix_power(alive, steps)[-1].sum()


def test_a_tiny_world_follows_its_master_equation():
    lifetime, survival = lifetime_and_survival(10)
    sweep = f"sweep --seed 1 --runs 64000 {CONTACT} --param birth=2 --size 3"
    flags = "--schedule ensemble --vary steps=10,1e4 -o runs.csv"
    early, late = summary(2, f"{sweep} {flags}")["points"]
    share, mean = early["one_species"], late["mean_steps"]
    assert share["high"] - share["low"] < 0.012 > abs(share["share"] - survival)
    assert mean["high"] - mean["low"] < 0.3 > abs(mean["mean"] - lifetime)
    assert early["mean_steps"]["is_lower_bound"] and not mean["is_lower_bound"]
    run(0, "plot runs.csv --panel survival")


@pytest.mark.slow
@pytest.mark.parametrize("runs", [512, 2000])
@pytest.mark.parametrize(
    "figure", ["survival", "lifetime", "extinction", "voter", "stripes", "mutant"]
)
def test_intervals_cover_the_truth_as_often_as_they_claim(figure, runs):
    lifetime, survival = lifetime_and_survival(10)
    tiny = f"{CONTACT} --param birth=2 --size 3"
    Path("one.txt").write_text("2222\n2122\n2222\n2222\n")
    cycle = "ecology --size 6 --selection 0 --replacement 1 --density 1 --exchange 0"
    model, field, truth = {
        "survival": (f"{tiny} --steps 10", ["one_species"], survival),
        "lifetime": (f"{tiny} --steps 1e4", ["mean_steps"], lifetime),
        "extinction": (f"{cycle} --steps 15", ["any_extinction"], None),
        "voter": (f"{VOTER} --size 16 --steps 10", ["mean_counts", "A"], 128),
        "mutant": (
            f"{VOTER.replace('--density 1', '--init one.txt')}",
            ["wins", "A"],
            1 / 16,
        ),
        "stripes": (f"{STRIPES} --size 16 --steps 10", ["mean_counts", "A"], 115),
    }[figure]
    # This schedule ignores the accuracy, so that gives 400 sweeps of one model, each with seeds of its own.
    axis = "accuracy=1:400:400"
    flags = f"--seed 1 --runs {runs} --vary {axis} --schedule ensemble -o runs.csv"
    found = summary(2, f"sweep {model} {flags}")["points"]
    for key in field:
        found = [own[key] for own in found]
    if truth is None:
        flags = "--seed 2 --runs 2e5 --schedule exact -o truth.csv --reproduction 0"
        truth = summary(2, f"sweep {model} {flags}")["points"][0][field[0]]["share"]
    coverage = np.mean([own["low"] <= truth <= own["high"] for own in found])
    print(f"{figure} of {truth} in {len(found)} sweeps of {runs} runs: {coverage}")
    assert len(found) == 400 and 0.93 <= coverage <= 0.98


@pytest.mark.slow
def test_the_example_finds_the_threshold_of_the_contact_process():
    run(2, f"sweep --config {ROOT}/examples/threshold.toml")
    words = [sys.executable, ROOT / "examples/threshold.py", "threshold.csv"]
    line = subprocess.check_output(words, text=True)
    print(line)
    _, _, found, _, error = line.split()
    assert 3 * float(error) < 0.01 > abs(float(found) - 1.6488)


def test_the_runs_of_a_group_differ_even_from_one_start():
    Path("one.txt").write_text("2222\n2122\n2222\n2222\n")
    voter = VOTER.replace("--density 1", "--init one.txt")
    run(0, f"sweep --seed 1 --runs 25600 {voter} --schedule ensemble -o runs.csv")
    table = pd.read_csv("runs.csv")
    wins = (table["winner"] == "A").groupby(table["group"]).mean()
    assert 3 * wins.sem() < 0.012 > abs(wins.mean() - 1 / 16)
    assert wins.var() < 4 * (1 / 16) * (15 / 16) / 64


def test_a_rank_that_cannot_save_its_runs_warns_and_plays_on():
    Path("runs.csv.checkpoint").write_text("mine")
    job = run(
        0, f"{LONG} --param birth=3 --steps 1e9 -o runs.csv --time-limit 300ms", 75
    )
    assert "cannot write in runs.csv.checkpoint" in job.stderr
