"""Which stream version a run or a sweep gets, and what the user is told of it."""

from pathlib import Path

import pytest
from conftest import refused, run, stored, summary
from test_formats import copy_fixtures

SMALL = "--size 40 --steps 6 --seed 3 --stop never"
OLD_SWEEP = "sweep --vary counts=9,9,9/20,5,5 -o sweep.csv grid --size 8"


@pytest.mark.parametrize("model", ["grid", "ecology"])
def test_version_1_is_replayed_with_a_warning_and_resumed_without(model):
    job = run(0, f"{model} {SMALL} --stream-version 1 -o old.h5")
    assert job.stderr.count("warning") == 1 and "--stream-version 1" in job.stderr
    assert "warning" not in run(0, f"{model} {SMALL} -o new.h5").stderr
    for name, version in [("old.h5", 1), ("new.h5", 2)]:
        assert stored(name)["stream_version"] == version
        assert f"stream-version = {version}" in stored(name)["config"]
    resumed = run(2, "resume old.h5 --steps 9 --json")
    assert "warning" not in resumed.stderr
    again = f"{model} --config old.h5 --no-output"
    digest = summary(0, again)["digest"]
    assert digest in resumed.stdout
    assert summary(0, f"{again} --stream-version 2")["digest"] != digest


@pytest.mark.parametrize(
    "command", ["bots --counts 30", "grid --schedule exact", "ecology --schedule exact"]
)
def test_the_bots_and_the_exact_schedules_have_the_same_bits_in_both(command):
    old = run(0, f"{command} {SMALL} --stream-version 1 --no-output --json")
    assert "warning" not in old.stderr
    assert summary(0, f"{command} {SMALL} --no-output")["digest"] in old.stdout


@pytest.mark.parametrize(
    "model, digest", [("grid", "6b532dab5bbedc5b"), ("ecology", "52d22c1136671656")]
)
def test_a_file_of_the_first_release_gives_its_version_as_a_config(model, digest):
    copy_fixtures(1)
    assert summary(0, f"{model} --config {model}.h5 --no-output")["digest"] == digest


def test_a_start_from_an_old_file_is_a_run_of_the_new_version():
    copy_fixtures(1)
    job = run(0, "grid --init grid.h5 --steps 1 -o next.h5")
    assert "stream-version" not in job.stderr
    assert stored("next.h5")["stream_version"] == 2


def test_a_sweep_of_the_first_release_is_carried_on_by_its_own_command():
    copy_fixtures(1)
    rows = Path("sweep.csv").read_text()
    Path("sweep.csv").write_text("".join(rows.splitlines(keepends=True)[:-2]))
    refused(
        0,
        f"{OLD_SWEEP} --runs 3 --stream-version 2",
        "stream-version is 1 there, and 2 here",
    )
    assert "warning" not in run(2, f"{OLD_SWEEP} --runs 3").stderr
    assert Path("sweep.csv").read_text() == rows
    assert "stream_version = 1\n" in Path("sweep.csv.toml").read_text()

    replay = run(0, f"{OLD_SWEEP} --runs 3 --seed 1 --stream-version 1 --force")
    assert replay.stderr.count("warning") == 1
    assert Path("sweep.csv").read_text() == rows
    run(0, f"{OLD_SWEEP} --runs 3 --seed 1 --force")
    assert Path("sweep.csv").read_text() != rows
    assert "stream_version = 2\n" in Path("sweep.csv.toml").read_text()


@pytest.mark.parametrize(
    "command, message",
    [
        ("grid --stream-version 3", "use a newer rps-hpc"),
        ("bots --stream-version 0", "from 1 to 2"),
        ("grid --stream-version 1 --accuracy 2", "or use --stream-version 2"),
        ("grid --accuracy 257", "from 1 to 256"),
        ("sweep --runs 1 --vary stream-version=1,2 -o a.csv grid", "cannot be varied"),
    ],
)
def test_what_no_version_has_is_refused(command, message):
    assert message in run(0, command, status=2).stderr
    assert not list(Path().iterdir())
