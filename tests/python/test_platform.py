"""What the system refuses or delays is not taken for damage, and costs no file."""

import errno
import itertools
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import (
    WITHOUT_PRIVILEGES,
    Job,
    assert_same,
    command,
    refused,
    run,
    stored,
    summary,
    wait_for,
)

CADENCE = "--seed 3 --stop never --steps 8 --snapshot-every 2"
GRID = f"grid --size 64x256 {CADENCE} -o run.h5"
RULES = f"rules --rule 'A -> 0 @ k' --param k=0.1,0.2 --habitat land.npy {CADENCE} -o run.h5"


def all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_part_without_permission_is_not_damaged(stop_at):
    stop_at(5, 2, f"{GRID} --writers 2")
    before = all_files()
    for path in [Path("run.h5.parts/job1-writer1.h5"), Path("run.h5.parts")]:
        path.chmod(0)
        for ranks, words in [(0, "info"), (0, "export -o x.h5"), (2, "resume")]:
            phrases = ["cannot read run.h5.parts/job1-writer", "Permission denied"]
            refused(ranks, f"{words} run.h5", *phrases, wrapper=WITHOUT_PRIVILEGES)
        path.chmod(0o700)
    assert all_files() == before


def test_a_sweeps_means_without_permission_are_not_replaced():
    sweep = "sweep -o runs.csv ecology --size 8 --steps 2 --measure density"
    run(0, f"{sweep} --runs 1")
    os.chmod("runs.csv.h5", 0o200)
    for words in [f"{sweep} --runs 2", "plot runs.csv --panel density --across step"]:
        error = run(0, words, 2, WITHOUT_PRIVILEGES).stderr
        assert "cannot read runs.csv.h5: Permission denied" in error


@pytest.mark.parametrize("stride", [17, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("case", ["checkpoint", "snapshot", "parts", "habitat"])
def test_no_failed_read_makes_a_resume_rebuild(
    case, stride, faults, stop_at, tmp_path_factory
):
    np.save("land.npy", np.tile([1, 2], (16, 8)))
    game = {"parts": f"{GRID} --writers node", "habitat": RULES}.get(case, GRID)
    run(0, f"{game} -o alone.h5")
    stop_at(5, 0, game)
    if case == "snapshot":
        os.remove("run.h5.checkpoint")
    kept, before, outcomes = tmp_path_factory.mktemp("kept"), all_files(), Counter()
    shutil.copytree(".", kept / "files")
    for read in itertools.count(1, stride):
        number, reads = (
            [errno.EIO, errno.EMFILE, errno.ENOMEM][read % 3],
            kept / str(read),
        )
        wrapper = faults(FAIL_AT_READ=read, FAIL_WITH=number, READS=reads)
        words = command(0, "resume run.h5", wrapper)
        job = subprocess.run(words, check=False, capture_output=True, text=True)
        if reads.stat().st_size < read:
            break
        assert "damaged" not in job.stderr and "rebuilt" not in job.stderr, job
        assert job.returncode == 0 or os.strerror(number) in job.stderr, job
        outcomes[job.returncode] += 1
        if job.returncode == 2:
            assert all_files() == before, job
            continue
        # The failure did no harm, or came when the job was writing already.
        run(0, "resume run.h5")
        assert_same(stored("run.h5"), stored("alone.h5"))
        assert not [*Path().glob("*damaged*"), *Path().glob("*unused*")]
        shutil.rmtree("run.h5.parts", ignore_errors=True)
        shutil.copytree(kept / "files", ".", dirs_exist_ok=True)
    print(dict(outcomes))
    assert outcomes[2] * stride > 50


def test_more_parts_than_descriptors_are_read():
    run(0, f"{GRID} --writers node --steps 1")
    for steps in range(2, 26):
        # Each change of the writers begins a new set of parts.
        run(0, f"resume run.h5 --steps {steps} --writers {2 + steps % 2}")
    assert len(os.listdir("run.h5.parts")) == 25
    run(0, "export run.h5 -o joined.h5", wrapper=["prlimit", "--nofile=20"])
    assert np.array_equal(stored("joined.h5")["cells"], stored("run.h5")["cells"])


def test_a_lock_is_not_damage(stop_at):
    stop_at(5, 0, GRID)
    locking = ["env", "HDF5_USE_FILE_LOCKING=TRUE"]
    with h5py.File("run.h5", "a"):
        for words in ["info run.h5", "resume run.h5"]:
            refused(0, words, "cannot read run.h5", "another program", wrapper=locking)
    assert summary(0, "resume run.h5", locking)["steps"] == 8


@pytest.mark.parametrize("step", ["sync", "close", "folder"])
def test_an_output_is_on_the_disk_before_it_is_announced(step, faults):
    run(0, GRID)
    wrapper = faults(FAIL_DRAFT=step, FAIL_WITH=errno.EDQUOT)
    for words in ["export -o a.h5", "export -o a.csv", "plot", "movie --width 100"]:
        job = run(0, f"{words} run.h5", 1, wrapper)
        assert job.stdout == "" and "cannot write" in job.stderr
        assert os.strerror(errno.EDQUOT) in job.stderr
        assert step == "folder" or os.listdir() == ["run.h5"]


def test_a_passing_failure_of_a_lock_does_not_let_a_second_job_in(faults):
    with Job(0, f"{GRID} --steps 1e15 --snapshot-every 0 --count-every 1e9"):
        wait_for(Path("run.h5").exists)
        for attempts, cause in [(3, "another job"), (10**6, "cannot lock run.h5.lock")]:
            wrapper = faults(FAIL_LOCKS=attempts, FAIL_WITH=errno.ENOLCK)
            assert cause in run(0, f"{GRID} --force", 2, wrapper).stderr


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_locks_gets_a_warning(number, faults):
    job = run(0, GRID, wrapper=faults(FAIL_LOCKS=10**6, FAIL_WITH=number))
    assert "has no locks" in job.stderr and os.listdir() == ["run.h5"]


def test_a_host_that_remembers_names_as_absent_finds_them(faults):
    digest = summary(0, f"{GRID} -o alone.h5")["digest"]
    parts = faults(ABSENT="run.h5.parts", ABSENT_ON=1)
    run(2, f"{GRID} --writers 2 --time-limit 1ms", 75, parts)
    job = run(2, "resume run.h5 --time-limit 1ms", 75, parts)
    assert "from the checkpoint" in job.stderr and "damaged" not in job.stderr
    # A killed job leaves its lock's file behind.
    Path("run.h5.lock").touch()
    lock = faults(ABSENT="run.h5.lock", ABSENT_ON=0)
    assert summary(0, "resume run.h5", lock)["digest"] == digest
    refused(0, GRID, "already exists", wrapper=faults(ABSENT="run.h5", ABSENT_ON=0))
