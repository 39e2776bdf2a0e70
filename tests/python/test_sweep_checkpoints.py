"""A sweep's single runs go on from their checkpoints. test_ensemble.py has the groups."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    BINARY,
    ROOT,
    Job,
    assert_same,
    command,
    refused,
    run,
    stored,
    wait_for,
    was_killed,
)

FOLDER = Path("runs.csv.checkpoint")
SIGNATURE = b"rps-hpc sweep run 1\n"
# The time is up at once, so the job simulates a few milliseconds, and at least one step.
BRIEFLY = "-o runs.csv --time-limit 1ms"
ENDLESS = "grid --size 300x100 --schedule parallel --stop never --steps 1e15"

# C dies out in the first generation, and the habitat decides the births of A.
RULES = (
    "rules --rule 'A 0 -> A A @ birth' --rule 'A -> 0 @ 1' --rule 'B A -> B B @ 1'"
    " --rule 'B -> 0 @ 0.2' --rule 'C -> 0 @ 30*(t < 2)' --param birth=2,4"
    " --init start.npy --habitat land.npy --measure density,unlike --keep-last"
)
STUDIES = {
    "grid": "grid --size 300x100 --schedule parallel --steps 9000 --keep-last",
    "exact grid": "grid --size 100 --schedule exact --steps 600 --measure pairs",
    "bots": "bots --size 150 --counts 1500 --steps 1500 --stop never --keep-last",
    "ecology": "ecology --size 300x70 --species 5 --exchange 2 --schedule parallel"
    " --steps 1000 --measure density,correlation,clusters --average-from 0",
    "rules": f"{RULES} --schedule parallel --steps 200 --average-from 0",
    "exact rules": f"{RULES} --schedule exact --steps 150 --measure-every 1",
}


def saved_steps():
    files = (path for path in FOLDER.glob("*") if path.name.isdigit())
    return {
        path.name: int(np.fromfile(path, "u8", 1, offset=len(SIGNATURE))[0])
        for path in files
    }


def assert_same_sweeps():
    """Compares runs.csv and the files beside it with whole.csv and its files."""
    suffixes = lambda name: {path.name[len(name) :] for path in Path().glob(f"{name}*")}
    assert suffixes("runs") == suffixes("whole")
    for suffix in suffixes("runs") - {".csv.last"}:
        assert Path(f"runs{suffix}").read_bytes() == Path(f"whole{suffix}").read_bytes()
    kept = lambda name: sorted(Path().glob(f"{name}.csv.last/*"))
    for found, expected in zip(kept("runs"), kept("whole"), strict=True):
        assert found.name == expected.name
        assert_same(stored(found), stored(expected))


@pytest.mark.parametrize("study", STUDIES)
def test_a_run_goes_on_in_each_job_on_other_ranks_and_ends_the_same(study):
    draw = np.random.default_rng(1)
    np.save("start.npy", draw.integers(0, 4, (200, 100), "u1"))
    np.save("land.npy", draw.integers(1, 3, (200, 100), "u1"))
    sweep = f"sweep --seed 1 --runs 1 {STUDIES[study]}"
    run(0, f"{sweep} -o whole.csv")
    steps = [0]
    for ranks in [0, 3, 2]:
        job = run(ranks, f"{sweep} {BRIEFLY} --ranks-per-run {max(ranks, 1)}", 75)
        assert "and those in flight" in job.stdout and "warning" not in job.stderr
        steps += saved_steps().values()
    assert len(steps) == 4 and steps == sorted(set(steps))
    # The run is given to rank 1.
    run(2, f"{sweep} -o runs.csv")
    assert_same_sweeps()


def test_jobs_that_are_shorter_than_a_step_finish_the_sweep():
    sweep = "sweep --seed 1 --runs 2 ecology --size 64 --exchange 1000 --steps 3"
    sweep += " --schedule exact --measure density"
    run(0, f"{sweep} -o whole.csv")
    for _ in range(2 * 3):
        job = subprocess.run(command(0, f"{sweep} {BRIEFLY}"), check=False)
        if job.returncode != 75:
            break
        # The checkpoint of a finished run is gone.
        rows = Path("runs.csv").read_text()
        assert not any(seed in rows for seed in saved_steps())
    assert job.returncode == 0
    assert_same_sweeps()


def test_a_signal_saves_the_runs_in_flight():
    # The endless runs are under way once the short one has ended.
    sweep = "sweep --seed 1 --runs 1 --ranks-per-run 2 --vary steps=1e15,3000,2e15"
    with Job(4, f"{sweep} -o runs.csv {ENDLESS.removesuffix('--steps 1e15')}") as job:
        rows = Path("runs.csv")
        wait_for(lambda: rows.exists() and rows.read_text().count("\n") == 2)
        job.signal(3, signal.SIGUSR1)
        assert job.finish() == 75
    assert "1 of 3 runs saved, and those in flight" in job.stdout
    assert saved_steps() and min(saved_steps().values()) > 0


def test_a_damaged_or_foreign_checkpoint_makes_its_run_start_over():
    sweep = "sweep --seed 1 --runs 1 ecology --size 300x70 --schedule parallel"
    sweep += " --steps 1000 --measure density --keep-last --exchange"
    run(0, f"{sweep} 2 -o whole.csv")
    run(0, f"{sweep} 1 {BRIEFLY}", 75)
    (path,) = FOLDER.iterdir()
    foreign = path.read_bytes()
    run(0, f"{sweep} 2 {BRIEFLY} --force", 75)
    sound = path.read_bytes()
    assert sound.startswith(SIGNATURE) and len(sound) == len(foreign)

    def flipped(place):
        return sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :]

    # The step; the cells of the last rank; no end; another task's file; its last cells alone.
    spoilt = [flipped(20), flipped(-20), sound[:-1], foreign]
    for content in [*spoilt, sound[:-4104] + foreign[-4104:]]:
        for name in ["runs.csv", "runs.csv.h5"]:
            Path(name).unlink()
        FOLDER.mkdir(exist_ok=True)
        path.write_bytes(content)
        job = run(2, f"{sweep} 2 -o runs.csv --ranks-per-run 2")
        assert "warning" not in job.stderr
        assert_same_sweeps()


def test_ranks_that_cannot_save_their_run_say_so_once():
    FOLDER.write_text("mine")
    job = run(2, f"sweep --runs 1 --ranks-per-run 2 {ENDLESS} {BRIEFLY}", 75)
    assert job.stderr.count(f"cannot write in {FOLDER}") == 1
    assert "allow more time" in job.stderr and "in flight" not in job.stdout
    assert FOLDER.read_text() == "mine"


def test_ranks_without_a_shared_folder_keep_no_checkpoints():
    os.mkdir("other")
    script = '[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] || cd other; exec "$0" "$@"'
    apart = ["sh", "-c", script]
    sweep = "sweep --seed 1 --runs 2 grid --size 100 --schedule exact --steps 600"
    refused(2, f"{sweep} -o runs.csv --keep-last", "does not see", wrapper=apart)
    job = run(2, f"{sweep} {BRIEFLY}", 75, apart)
    assert job.stderr.count("runs in flight start over") == 1
    assert "in flight" not in job.stdout and not FOLDER.exists()
    run(2, f"{sweep} -o runs.csv", wrapper=apart)
    run(0, f"{sweep} -o whole.csv")
    assert_same_sweeps()
    assert not os.listdir("other")


def test_the_job_script_requeues_a_sweep_as_long_as_it_saves_steps():
    script = f"""
        source {ROOT}/jobs/common.sh
        LAUNCHER=({ROOT}/tests/launch.sh 0) RPS_HPC={BINARY} STUDY=(--runs 1 {ENDLESS})
        requeue() {{ echo requeued; }}
        sweep_to_the_end runs.csv --time-limit 1ms
    """

    def is_requeued():
        words = ["bash", "-c", script]
        job = subprocess.run(words, check=False, capture_output=True, text=True)
        assert job.returncode == 75, job
        assert ("requeued" in job.stdout) != ("not requeued" in job.stderr)
        return "requeued" in job.stdout

    assert is_requeued() and is_requeued()
    shutil.rmtree(FOLDER)
    FOLDER.write_text("mine")
    assert not is_requeued()


@pytest.mark.slow
def test_a_kill_costs_under_a_minute():
    sweep = f"sweep --seed 1 --runs 1 --ranks-per-run 2 --keep-last {ENDLESS}"
    with Job(2, f"{sweep} -o runs.csv") as job:
        wait_for(saved_steps, 45)
        job.signal(1, signal.SIGKILL)
        assert was_killed(job.finish())
    (step,) = saved_steps().values()
    # A job that began afresh would save an early step.
    run(2, f"{sweep} {BRIEFLY}", 75)
    (later,) = saved_steps().values()
    assert later > step > 1000
