"""A run whose files are taken away fails, and keeps all that it has done."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from conftest import Job, assert_same, run, stored, summary, wait_for

GAME = "grid --size 300x128 --seed 1 --stop never --snapshot-every 1000"
RUN = Path("out/run.h5")


def replace():
    Path("other").write_text("somebody's work")
    os.replace("other", RUN)


# Each way to take the file away, with the name under which the run is then kept.
REMOVALS = {
    "deleted": (RUN.unlink, "out/run.h5"),
    "renamed": (lambda: RUN.rename("moved.h5"), "out/run.h5"),
    "replaced": (replace, "out/run.rescued.h5"),
    "folder deleted": (lambda: shutil.rmtree("out"), "run.rescued.h5"),
    "folder renamed": (lambda: os.rename("out", "moved"), "run.rescued.h5"),
}


@pytest.fixture(autouse=True)
def folder(in_scratch_folder):
    os.mkdir("out")


def remove_while_stopped(job, remove):
    job.signal(0, signal.SIGSTOP)
    try:
        remove()
    finally:
        job.signal(0, signal.SIGCONT)


def assert_resumes(name):
    steps = int(stored(name)["step"][-1]) + 5
    assert "from the checkpoint" in run(0, f"resume {name} --steps {steps}").stderr
    summary(0, f"{GAME} --steps {steps} -o alone.h5")
    assert_same(stored(name), stored("alone.h5"))


@pytest.mark.parametrize(("ranks", "cadence"), [(0, "20"), (2, "10m")])
@pytest.mark.parametrize("removal", REMOVALS)
def test_the_run_stops_and_is_kept_whole(removal, ranks, cadence):
    remove, kept = REMOVALS[removal]
    flags = f"--steps 1e9 --checkpoint-every {cadence} --quiet -o {RUN}"
    with Job(ranks, f"{GAME} {flags}") as job:
        wait_for(RUN.exists)
        remove_while_stopped(job, remove)
        assert job.finish() == 1
    assert job.stdout == "" and len(job.stderr.splitlines()) == 1
    assert f"{RUN} was deleted" in job.stderr and f"kept as {kept}," in job.stderr
    assert_resumes(kept)
    assert removal != "replaced" or RUN.read_text() == "somebody's work"
    assert not list(Path().glob("*.lock"))


def test_a_run_that_finishes_without_its_file_fails_too():
    with Job(0, f"{GAME} --steps 1 --watch --delay 1 -o {RUN}") as job:
        wait_for(RUN.exists)
        RUN.unlink()
        assert job.finish() == 1
    # On a slow machine the loss may be noticed a step early.
    assert re.search("kept as out/run.h5, and (it is finished|resume)", job.stderr)
    run(0, f"resume {RUN}")
    summary(0, f"{GAME} --steps 1 -o alone.h5")
    assert_same(stored(RUN), stored("alone.h5"))


def test_a_run_whose_current_folder_is_deleted_goes_to_the_temporary_one():
    wrapper = ["env", "--chdir=out", f"TMPDIR={Path.cwd()}"]
    with Job(0, f"{GAME} --steps 1e9 -o run.h5", wrapper) as job:
        wait_for(RUN.exists)
        remove_while_stopped(job, lambda: shutil.rmtree("out"))
        assert job.finish() == 1
    assert f"kept as {Path.cwd()}/run.rescued.h5" in job.stderr
    assert_resumes("run.rescued.h5")


def test_a_file_that_is_emptied_fails_and_leaves_its_checkpoint(stop_at):
    stop_at(5, 0, f"{GAME} --steps 1e9 -o {RUN}")
    with Job(0, f"resume {RUN} --watch --delay 0.6") as job:
        job.process.stdout.readline()
        os.truncate(RUN, 0)
        assert job.finish() == 1
    assert "another program has cut out/run.h5 short" in job.stderr
    assert "from the checkpoint" in run(0, f"resume {RUN} --steps 9").stderr
