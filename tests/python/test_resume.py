"""A run that is stopped and resumed, or extended, equals one that was left alone."""

import json
import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
import xarray as xr
from conftest import (
    ROOT,
    Job,
    assert_same,
    contents,
    refused,
    run,
    stored,
    summary,
    wait_for,
    without_snapshots,
)

WORLDS = [
    "grid --size 1001x703",
    "grid --size 520x260 --boundary periodic",
    "bots --size 1400x900 --counts 13000",
    "bots --size 30 --counts 40 --boundary periodic --speed 45 --encounter closest",
    "ecology --size 520x260 --exchange 1 --species 6",
    "ecology --size 520x260 --exchange 1 --species 6 --schedule parallel",
]
RUN = "--seed 5 --steps 100 --stop never --snapshot-every 10"
ENDLESS = "grid --size 200 --seed 1 --steps 1e9 -o run.h5"


@pytest.mark.parametrize("world", WORLDS)
def test_stopped_at_step_37_on_four_ranks_and_resumed_on_three(world, stop_at):
    alone = summary(0, f"{world} {RUN} --count-every 3 -o alone.h5")
    stopped = stop_at(37, 4, f"{world} {RUN} --count-every 3 -o run.h5 --json")
    stopped = json.loads(stopped.stdout)
    assert (stopped["steps"], stopped["stop"]) == (37, "signal")
    so_far = stored("run.h5")
    assert so_far["status"] == "signal"
    assert (so_far["step"][-1], so_far["snapshot_step"][-1]) == (36, 30)

    resumed = summary(3, "resume run.h5 --kernel portable")
    assert (resumed["digest"], resumed["kernel"]) == (alone["digest"], "portable")
    assert_same(stored("run.h5"), stored("alone.h5"))
    assert contents().keys() == {"alone.h5", "run.h5"}
    with xr.open_dataset("run.h5") as file:
        assert file.counts.dims == ("step", "species")


@pytest.mark.parametrize("world", [*WORLDS, "grid --size 50x31 --schedule exact"])
def test_an_extended_run_differs_only_by_the_snapshot_where_it_first_ended(world):
    first, second = (0, 0) if "exact" in world else (4, 3)
    summary(0, f"{world} {RUN} -o alone.h5")
    summary(first, f"{world} {RUN} --steps 37 -o run.h5")
    summary(second, "resume run.h5 --steps 100")
    assert 37 in stored("run.h5")["snapshot_step"]
    assert_same(without_snapshots(stored("run.h5"), [37]), stored("alone.h5"))


def test_what_was_written_after_the_checkpoint_is_dropped(stop_at):
    game = "grid --size 15 --seed 2 --snapshot-every 2"
    end = summary(0, f"{game} -o alone.h5")["steps"]
    stop_at(4, 0, f"{game} -o run.h5")
    early = Path("run.h5.checkpoint").read_bytes()
    stop_at(end - 1, 0, "resume run.h5")
    assert stored("run.h5")["first_extinction"] > 6
    Path("run.h5.checkpoint").write_bytes(early)

    assert "checkpoint of round 4" in run(0, "resume run.h5 --steps 6").stderr
    summary(0, f"{game} --steps 6 -o short.h5")
    assert_same(stored("run.h5"), stored("short.h5"))
    summary(0, "resume run.h5 --steps 1000")
    assert_same(stored("run.h5"), stored("alone.h5"))


@pytest.mark.parametrize("world", WORLDS[1:3])
def test_without_a_checkpoint_it_starts_from_the_last_snapshot(world, stop_at):
    summary(0, f"{world} {RUN} -o alone.h5")
    stop_at(37, 0, f"{world} {RUN} -o run.h5")
    os.remove("run.h5.checkpoint")
    assert "from the snapshot of" in run(3, "resume run.h5").stderr
    assert_same(stored("run.h5"), stored("alone.h5"))


def test_a_limit_at_the_checkpoint_finishes_the_run_there(stop_at):
    game = f"{WORLDS[1]} {RUN} --count-every 5"
    summary(0, f"{game} --steps 37 -o alone.h5")
    stop_at(37, 0, f"{game} -o run.h5")
    refused(2, "resume run.h5 --steps 36", "37 rounds", "total")
    summary(2, "resume run.h5 --steps 37")
    assert_same(stored("run.h5"), stored("alone.h5"))


def test_a_finished_run_says_so_and_plays_on_only_under_a_new_rule():
    game = "grid --size 15 --seed 2 --snapshot-every 1"
    first = summary(0, f"{game} --stop extinction -o run.h5")
    before = contents()
    for ranks, flags in [(0, ""), (3, "--steps 5000")]:
        job = run(ranks, f"resume run.h5 {flags}")
        assert job.stdout.count("is finished") == 1 and "--stop winner" in job.stdout
    again = summary(2, "resume run.h5")
    for field in ["steps", "stop", "counts", "digest", "output"]:
        assert again[field] == first[field]
    refused(0, "resume run.h5 --steps 1", "past --steps 1")
    assert contents() == before

    for rule in ["winner", "never"]:
        summary(0, f"{game} --stop {rule} -o {rule}.h5")
        summary(2, f"resume run.h5 --stop {rule}")
        assert_same(stored("run.h5"), stored(f"{rule}.h5"))


# Of three ranks, this world leaves rank 2 idle.
@pytest.mark.parametrize(
    ("ranks", "rank", "name"),
    [(0, 0, "INT"), (3, 0, "TERM"), (3, 1, "USR1"), (3, 2, "INT"), (3, None, "USR1")],
)
def test_a_signal_to_any_one_rank_or_to_mpirun_stops_with_a_checkpoint(
    ranks, rank, name
):
    game = "grid --size 200x128 --seed 1 --snapshot-every 0"
    with Job(ranks, f"{game} --steps 1e9 -o run.h5") as job:
        wait_for(Path("run.h5").exists)
        number = signal.Signals[f"SIG{name}"]
        job.process.send_signal(number) if rank is None else job.signal(rank, number)
        assert job.finish() == 75
    assert "Stopped by a signal" in job.stdout
    assert contents().keys() == {"run.h5", "run.h5.checkpoint"}
    steps = int(stored("run.h5")["step"][-1]) + 5
    assert "from the checkpoint" in run(0, f"resume run.h5 --steps {steps}").stderr
    summary(0, f"{game} --steps {steps} -o alone.h5")
    assert_same(stored("run.h5"), stored("alone.h5"))


@pytest.mark.parametrize("ranks", [0, 2])
def test_the_printed_command_resumes_a_run_whose_time_is_up(ranks):
    name = "-it's $mine.h5"
    flags = f"--output={shlex.quote(name)} --time-limit 1ms"
    job = run(ranks, f"{WORLDS[1]} {RUN} {flags}", 75)
    assert "Stopped at the time limit after 1 round" in job.stdout
    assert stored(name)["status"] == "time-limit"
    words = shlex.split(job.stdout.split("  resume  ")[1])
    if ranks:
        assert words[:3] == ["mpirun", "-n", "2"]
        words = words[3:]
    subprocess.check_call([ROOT / "tests/launch.sh", str(ranks), *words])
    assert stored(name)["status"] == "steps"


def test_checkpoints_come_by_the_clock_too():
    with Job(2, f"{ENDLESS} --checkpoint-every 50ms"):
        checkpoint = Path("run.h5.checkpoint")
        wait_for(checkpoint.exists)
        first = checkpoint.read_bytes()
        wait_for(lambda: checkpoint.read_bytes() != first)


def test_a_second_job_is_refused_until_the_first_is_dead():
    os.symlink("run.h5", "link.h5")
    with Job(0, ENDLESS) as job:
        wait_for(Path("run.h5").exists)
        number = os.stat("run.h5").st_ino
        for second in ["resume run.h5", "resume link.h5", f"{ENDLESS} --force"]:
            error = run(2, second, 2).stderr
            assert error.count("another job (process") == 1
        assert os.stat("run.h5").st_ino == number
        job.signal(0, signal.SIGKILL)
        job.finish()
    assert Path("run.h5.lock").exists()
    run(2, "resume link.h5 --time-limit 1ms", 75)
    assert Path("run.h5.checkpoint").exists() and not Path("run.h5.lock").exists()


def test_a_new_run_takes_the_old_ones_checkpoint_away(stop_at):
    stop_at(5, 0, ENDLESS)
    refused(0, ENDLESS, "unfinished", "resume", "--force")
    run(0, "bots --counts 5 --steps 3 -o run.h5 --force")
    assert contents().keys() == {"run.h5"}
