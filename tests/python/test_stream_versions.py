"""What becomes of seeds, runs and sweeps of an earlier stream version."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import contents, refused, run, stored, summary
from test_formats import copy_fixtures

SMALL = "--steps 6 --seed 3 --stop never"
OLD_SWEEP = "sweep --vary counts=9,9,9/20,5,5 -o sweep.csv grid --size 8"


@pytest.mark.parametrize(
    "command, version, is_another_run",
    [
        ("grid --size 5x4 --schedule parallel", 1, True),
        ("grid --size 4 --schedule parallel", 1, False),
        ("grid --size 64", 2, False),
        ("grid --size 40", 2, True),
        ("grid --size 40 --schedule exact", 1, False),
        ("grid --size 40 --density 1 --schedule exact", 1, True),
        ("grid --size 30 --density 1 --schedule exact", 1, False),
        ("bots --size 40 --counts 30", 1, False),
        ("ecology --size 128 --exchange 1", 1, True),
        ("ecology --size 128 --exchange 1", 2, False),
        ("ecology --size 128 --exchange 60", 2, False),
        ("ecology --size 128 --exchange 5", 2, True),
        ("ecology --size 40 --schedule exact", 2, True),
        ("ecology --size 40 --schedule ensemble", 2, True),
        ("rules --rule 'A -> 0 @ 1' --size 40 --schedule parallel", 2, False),
        ("rules --rule 'A -> 0 @ t' --size 40 --schedule parallel", 2, True),
    ],
)
def test_an_old_seed_gets_a_warning_only_if_it_gives_another_run(
    command, version, is_another_run
):
    job = run(0, f"{command} {SMALL} --stream-version {version} -o old.h5 --json")
    assert job.stderr.count("warning") == is_another_run
    assert (f"--stream-version {version}" in job.stderr) == is_another_run
    assert summary(0, f"{command} {SMALL} -o new.h5")["digest"] in job.stdout
    assert stored("old.h5")["stream_version"] == 3
    assert stored("old.h5")["config"] == stored("new.h5")["config"]


@pytest.mark.parametrize("model", ["grid", "ecology", "bots"])
def test_a_file_of_the_first_release_gives_its_version_as_a_config(model):
    copy_fixtures(1)
    job = run(0, f"{model} --config {model}.h5 --no-output")
    assert ("gives another run" in job.stderr) == (model != "bots")


@pytest.mark.parametrize("model", ["grid", "ecology"])
def test_an_old_run_goes_on_in_the_current_version_and_records_the_step(model):
    copy_fixtures(1)
    job = run(2, f"resume {model}.h5 --steps 10")
    assert job.stderr.count("warning") == 1 and "version 1 up to" in job.stderr
    assert "warning" not in run(0, f"resume {model}.h5 --steps 20").stderr
    resumed = stored(f"{model}.h5")
    assert "stream-version-3-from = 8\n" in resumed["config"]
    assert resumed["stream_version"] == 1

    # A new run with the same cells at step 10 is what the current version makes of them.
    run(0, f"{model} --config {model}.h5 --steps 10 -o new.h5")
    with h5py.File("new.h5", "r+") as file:
        file["cells"][-1] = resumed["cells"][2]
        file["counts"][-1] = resumed["counts"][10]
    run(0, "resume new.h5 --steps 20")
    assert np.array_equal(stored("new.h5")["cells"][-2:], resumed["cells"][-2:])


def test_an_old_rule_that_tests_for_an_instant_still_acts():
    copy_fixtures("2-defaults")
    before = stored("instant.h5")["counts"][:, 0]
    assert "goes on in version 3" in run(0, "resume instant.h5 --steps 9").stderr
    counts = stored("instant.h5")["counts"][:, 0]
    assert list(before) == [48] * 4 and list(counts[:6]) == [48] * 6
    assert counts[6] < 35 and counts[6] == counts[-1]


def test_an_old_checkpoint_serves_its_own_run_and_no_other(stop_at):
    copy_fixtures(1)
    shutil.copy("grid.h5.checkpoint", "old.checkpoint")
    shutil.copy("grid.h5", "old.h5")
    digest = summary(0, "resume grid.h5")["digest"]

    def after_old_checkpoint(name):
        shutil.copy("old.checkpoint", f"{name}.checkpoint")
        return run(0, f"resume {name} --json")

    # The run itself has changed its version only after that step.
    shutil.copy("old.h5", "same.h5")
    shutil.copy("old.checkpoint", "same.h5.checkpoint")
    stop_at(13, 0, "resume same.h5")
    job = after_old_checkpoint("same.h5")
    assert "another run" not in job.stderr and digest in job.stdout

    # This one has the same settings and seed, in the current version.
    stop_at(13, 0, "grid --config old.h5 -o new.h5")
    assert "belongs to another run" in after_old_checkpoint("new.h5").stderr

    # And this one left version 1 at its snapshot, before the checkpoint's step.
    stop_at(13, 0, "resume old.h5")
    assert "stream-version-3-from = 5\n" in stored("old.h5")["config"]
    assert "belongs to another run" in after_old_checkpoint("old.h5").stderr


def test_a_job_script_resumes_an_old_run():
    copy_fixtures(1)
    flags = "--size 300x8 --seed 1 --stream-version 1"
    job = run(0, f"batch grid -o grid.h5 -- {flags}")
    assert "from the checkpoint" in job.stderr


def test_a_start_from_an_old_file_is_a_run_of_the_new_version():
    copy_fixtures(1)
    job = run(0, "grid --init grid.h5 --steps 1 -o next.h5")
    assert "stream-version" not in job.stderr
    assert stored("next.h5")["stream_version"] == 3


def test_an_old_sweep_gets_no_rows_that_would_differ():
    copy_fixtures(1)
    before = contents()
    assert "already held its 6 runs" in run(2, f"{OLD_SWEEP} --runs 3").stdout
    assert contents() == before
    refused(2, f"{OLD_SWEEP} --runs 4", "earlier stream version", "--force")

    anew = f"{OLD_SWEEP} --seed 1 --stream-version 1"
    assert run(0, f"{anew} --runs 3 --force").stderr.count("warning") == 1
    assert "stream_version = 3\n" in Path("sweep.csv.toml").read_text()
    assert summary(0, f"{anew} --runs 4")["played"] == 2


def test_an_old_sweep_whose_rows_stay_the_same_is_resumed():
    sweep = "sweep --seed 1 grid --size 8 --schedule exact"
    run(0, f"{sweep} --runs 2 -o old.csv")
    settings = Path("old.csv.toml")
    old = settings.read_text().replace("stream_version = 3", "stream_version = 1")
    settings.write_text(old)
    assert "warning" not in run(0, f"{sweep} --runs 5 -o old.csv").stderr
    run(0, f"{sweep} --runs 5 -o new.csv")
    assert Path("old.csv").read_text() == Path("new.csv").read_text()


@pytest.mark.parametrize(
    "command, message",
    [
        ("grid --stream-version 4", "use a newer rps-hpc"),
        ("bots --stream-version 0", "from 1 to 3"),
        ("grid --accuracy 257", "from 1 to 256"),
        ("sweep --runs 1 --vary stream-version=1,2 -o a.csv grid", "cannot be varied"),
    ],
)
def test_what_no_version_has_is_refused(command, message):
    assert message in run(0, command, status=2).stderr
    assert not list(Path().iterdir())
