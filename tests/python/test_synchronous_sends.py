"""No command relies on MPI buffering a standard send."""

import signal
import subprocess
from pathlib import Path

import pytest
from conftest import Job, assert_same, run, stored, summary, wait_for

ENDLESS = "grid --size 64 --steps 1e12 --stop never"
SHORT_RUNS = "sweep --seed 1 --runs 1e6 -o s.csv grid --size 10"


@pytest.fixture(autouse=True)
def replaced(monkeypatch, tmp_path):
    """Turns the shim on, and fails a test in which it replaced no call."""
    log = tmp_path / "sends.log"
    monkeypatch.setenv("RPS_TEST_SYNCHRONOUS_SENDS", "1")
    monkeypatch.setenv("RPS_TEST_SEND_LOG", str(log))
    yield lambda: set(log.read_text().split())
    assert log.exists()


def has_rows():
    return Path("s.csv").exists() and Path("s.csv").read_text().count("\n") > 20


def test_a_signal_to_an_idle_rank_stops_a_run(replaced):
    with Job(3, f"{ENDLESS} -o run.h5") as job:
        wait_for(Path("run.h5").exists)
        job.signal(2, signal.SIGUSR1)
        assert job.finish() == 75
    assert replaced() == {"MPI_Isend"}


@pytest.mark.parametrize("ranks", [2, 4])
def test_a_time_limit_stops_workers_that_are_reporting(ranks, replaced):
    job = run(ranks, f"{SHORT_RUNS} --time-limit 1s", 75)
    assert "at the time limit" in job.stdout
    assert replaced() == {"MPI_Send", "MPI_Isend"}


# The root, a rank that its group has no work for, a worker, and a rank in no group.
@pytest.mark.parametrize("rank", [0, 1, 2, 4])
def test_a_signal_to_any_rank_stops_a_sweep_in_groups(rank):
    with Job(5, f"{SHORT_RUNS} --ranks-per-run 2") as job:
        wait_for(has_rows)
        job.signal(rank, signal.SIGUSR1)
        assert job.finish() == 75


def test_a_failure_to_write_stops_a_sweep(sabotage):
    # The limit is set once MPI has made its own files. The wrapper must keep the shim.
    with Job(3, SHORT_RUNS, sabotage()) as job:
        wait_for(has_rows)
        subprocess.check_call(["prlimit", f"--pid={job.id_of(0)}", "--fsize=1"])
        assert job.finish() == 1
    assert job.stderr.count("error:") == 1 and "File too large" in job.stderr


def test_a_sweep_in_groups_gives_the_same_file():
    study = "sweep --seed 1 --runs 5 --vary size=10,300x200 grid --steps 9"
    run(0, f"{study} -o alone.csv")
    run(5, f"{study} -o groups.csv --ranks-per-run 2")
    assert Path("groups.csv").read_bytes() == Path("alone.csv").read_bytes()


@pytest.mark.parametrize(
    "world",
    [
        "grid --size 700x300",
        "ecology --size 512x128",
        "ecology --size 512x256 --exchange 0 --species 4",
        "bots --size 100 --counts 300",
    ],
)
def test_a_run_gives_the_same_bits_across_a_resume(world, replaced):
    game = f"{world} --seed 5 --steps 12 --snapshot-every 4"
    run(0, f"{game} -o alone.h5")
    run(3, f"{game} -o run.h5 --time-limit 1ms", 75)
    assert summary(4, "resume run.h5")["ranks_used"] == 4
    assert_same(stored("run.h5"), stored("alone.h5"))
    assert "MPI_Isend" in replaced()


def test_the_duel_is_played_to_its_end(replaced):
    assert "The game ends" in run(2, "duel --mode p2p --seed 7").stdout
    assert replaced() == {"MPI_Send"}
