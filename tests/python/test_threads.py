"""--threads gives what one process gives, and what ranks give."""

import signal
from pathlib import Path

import pytest
from conftest import Job, assert_same, refused, run, stored, summary, wait_for

LIFE = (
    "--rule '0 -> A @ n(A) == 3' --rule 'A -> 0 @ abs(n(A) - 2.5) > 1' --neighbours 8"
)
MEASURES = "--measure density,unlike,clusters --measure-every 5"


@pytest.mark.parametrize(
    "world",
    [
        f"grid --size 1024x1200 --boundary periodic {MEASURES}",
        f"ecology --size 300x400 --exchange 20 {MEASURES}",
        "ecology --size 800x1200 --exchange 0.2 --schedule exact",
        f"rules {LIFE} --update synchronous --size 600x400 --density 0.3",
        "bots --size 3000 --counts 100000 --boundary periodic",
    ],
)
def test_a_run_goes_from_threads_to_ranks_and_back_in_the_same_bits(world):
    game = f"{world} --seed 5 --steps 12 --snapshot-every 6"
    run(0, f"{game} -o alone.h5")
    job = run(0, f"{game} -o run.h5 --threads 3 --time-limit 1ms", 75)
    assert "on 3 threads" in job.stderr and "resume run.h5 --threads 3" in job.stdout
    run(2, "resume run.h5 --time-limit 1ms", 75)
    assert summary(0, "resume run.h5 --threads 2")["ranks_used"] == 2
    assert_same(stored("run.h5"), stored("alone.h5"))


def test_a_world_whose_blocks_fall_asleep_on_one_rank_first_ends_alike():
    dying = "rules --rule 'A -> 0 @ 1' --rule 'A 0 -> A A @ 0.5' --size 800x1200"
    game = f"{dying} --density 0.5 --steps 100 --seed 1 --no-output"
    ends = [summary(0, game), summary(2, game), summary(0, f"{game} --threads 2")]
    assert {(end["stop"], end["steps"]) for end in ends} == {
        ("absorbed", ends[0]["steps"])
    }


def test_threads_write_in_parts_and_may_come_from_a_config():
    Path("job.toml").write_text("threads = 4\nwriters = 2\n")
    game = "grid --size 512 --seed 5 --steps 12 --snapshot-every 3"
    digest = summary(0, f"{game} -o alone.h5")["digest"]
    run(0, f"{game} --config job.toml -o run.h5 --time-limit 1ms", 75)
    assert summary(0, "resume run.h5 --threads 4")["digest"] == digest
    assert (stored("run.h5")["cells"] == stored("alone.h5")["cells"]).all()


def test_a_sweep_on_threads_gives_the_same_file():
    study = "sweep --seed 1 --runs 5 --vary size=10,300x200 grid --steps 9"
    run(0, f"{study} -o alone.csv")
    job = run(0, f"{study} -o groups.csv --threads 4 --ranks-per-run 2")
    assert "on 4 threads" in job.stderr
    assert Path("groups.csv").read_bytes() == Path("alone.csv").read_bytes()
    assert "threads" not in Path("groups.csv.toml").read_text()


def test_a_signal_stops_all_threads_and_the_idle_one_too():
    endless = "grid --size 128 --steps 1e12 --stop never --threads 3 -o run.h5"
    with Job(0, endless) as job:
        wait_for(Path("run.h5").exists)
        job.signal(0, signal.SIGUSR1)
        assert job.finish() == 75
    assert "uses 2 threads of 3" in job.stderr


def test_threads_that_cannot_be_had_are_refused():
    refused(2, "grid --threads 2", "--threads", "2 ranks")
    assert "1 to 1024" in run(0, "grid --threads 0", 2).stderr
    study = "sweep --runs 2 -o runs.csv grid --threads 2 --ranks-per-run 4"
    refused(0, study, "--threads 4")
    refused(0, "grid --threads 2 --init missing.txt", "missing.txt")
