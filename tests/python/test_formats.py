"""Files of every released format version, in tests/fixtures. They are never written again."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, assert_same, contents, refused, run, stored, summary


def copy_fixtures(version):
    shutil.copytree(ROOT / f"tests/fixtures/format-{version}", ".", dirs_exist_ok=True)


@pytest.mark.parametrize("source", ["checkpoint", "snapshot"])
@pytest.mark.parametrize(
    "version, model, step, snapshot, counts, digest",
    [
        (1, "grid", 8, 5, [385, 683, 531], None),
        (1, "ecology", 8, 5, [58, 58, 34, 47, 29], None),
        (1, "bots", 8, 5, [5, 11, 14], "acdc47feaf54f9c9"),
        # This checkpoint has two segments.
        (2, "grid", 300, 200, [277, 224, 138], None),
        (2, "ecology", 8, 5, [26, 76, 66, 41, 85], None),
        (2, "bots", 8, 5, [5, 11, 14], "acdc47feaf54f9c9"),
    ],
)
def test_a_stopped_run_opens_and_resumes(
    version, model, step, snapshot, counts, digest, source
):
    copy_fixtures(version)
    before, info = stored(f"{model}.h5"), summary(0, f"info {model}.h5")
    assert (info["checkpoint_step"], info["snapshot_steps"]) == (step, [0, snapshot])
    assert list(info["counts"].values()) == counts
    assert len(summary(0, f"analyze {model}.h5")["snapshots"]) == 2
    if source == "snapshot":
        Path(f"{model}.h5.checkpoint").unlink()
    job = run(0, f"resume {model}.h5 --json")
    assert f"from the {source}" in job.stderr
    # A run without a digest goes on in another stream version.
    assert job.stderr.count("warning") == (digest is None)
    assert (digest or '"stop":"steps"') in job.stdout
    after = stored(f"{model}.h5")
    if digest is None and source == "snapshot":
        assert_same(stored(f"{model}.h5.until-{step}"), before)
        before["counts"] = before["counts"][: snapshot + 1]
    for name in {"counts", "cells", "position", "heading"} & before.keys():
        assert np.array_equal(after[name][: len(before[name])], before[name])
    assert after["format_version"] == version
    assert after.keys() - {"winner", "first_extinction"} <= before.keys() | {
        "stream_version_3_from"
    }
    assert after["counts"].dtype == before["counts"].dtype


def test_a_finished_run_from_a_lost_file_opens_and_extends():
    copy_fixtures(1)
    run(0, "export finished.h5 --step 0 -o start.csv")
    assert Path("start.csv").read_text() == "1,1,2,2\n3,3,0,0\n"
    assert summary(0, "resume finished.h5")["digest"] == "e41ce93112764888"
    assert summary(0, "resume finished.h5 --stop never --steps 9")["steps"] == 9


def test_a_sweep_of_the_first_release_opens():
    copy_fixtures(1)
    points = summary(0, "analyze sweep.csv")["points"]
    assert [(p["values"]["counts"], p["runs"]) for p in points] == [
        ([9, 9, 9], 3),
        ([20, 5, 5], 3),
    ]


def test_a_measured_run_resumes_to_the_file_of_an_unbroken_one():
    copy_fixtures(2)
    assert list(stored("measured.h5")["measure_step"]) == [0, 3, 6]
    run(0, "resume measured.h5")
    run(0, "rules --config measured.h5 -o unbroken.h5")
    found, expected = stored("measured.h5"), stored("unbroken.h5")
    for name in ["measure_step", "density", "pairs", "correlation", "clusters"]:
        assert np.array_equal(found[name], expected[name], equal_nan=True)


@pytest.mark.parametrize("version", [2, 3])
def test_a_sweep_of_the_earlier_ensemble_opens_and_gets_no_more_rows(version):
    copy_fixtures(version)
    run(0, "plot sweep.csv --panel unlike --across step")
    again, before = "sweep --config sweep.csv.toml -o sweep.csv", contents()
    assert summary(0, again)["rows"] == 6
    refused(0, f"{again} --runs 70", "earlier stream version", "--force")
    assert contents() == before


def test_a_run_in_parts_opens_and_resumes():
    copy_fixtures(2)
    assert summary(0, "info parts.h5")["snapshot_steps"] == [0, 5]
    job = run(0, "resume parts.h5")
    assert "from the checkpoint" in job.stderr and "warning" not in job.stderr
    run(0, "grid --config parts.h5 -o unbroken.h5")
    assert np.array_equal(stored("parts.h5")["cells"], stored("unbroken.h5")["cells"])


def test_a_run_with_samples_resumes_to_the_file_of_an_unbroken_one():
    copy_fixtures(3)
    assert summary(0, "info sampled.h5")["checkpoint_step"] == 251
    Path("sampled.h5").rename("kept.h5")
    Path("sampled.h5").touch()
    rebuilt = summary(0, "resume sampled.h5")
    whole = summary(0, "rules --config kept.h5 -o unbroken.h5")
    assert rebuilt["mean_correlation_length"] == whole["mean_correlation_length"]
    kept, expected = stored("kept.h5"), stored("unbroken.h5")
    for name in ["sample_step", "sample_unlike", "sample_correlation_length"]:
        assert np.array_equal(stored("sampled.h5")[name], expected[name], True)
        assert np.array_equal(kept[name], expected[name][: len(kept[name])], True)


def test_a_sweep_resumes_its_runs_in_flight():
    copy_fixtures(3)
    (checkpoint,) = Path("flight.csv.checkpoint").iterdir()
    step = lambda: np.fromfile(checkpoint, "u8", 1, offset=20)[0]
    again, before = "sweep --config flight.csv.toml -o", step()
    # So short a job would not get there from the start.
    run(0, f"{again} flight.csv --time-limit 1ms", 75)
    assert step() > before > 50_000
    run(0, f"{again} flight.csv")
    run(0, f"{again} unbroken.csv")
    # A sweep keeps the columns that it began with. A new one has the survivors' too.
    found, expected = (
        pd.read_csv(f"{name}.csv", dtype=str) for name in ["flight", "unbroken"]
    )
    assert found.equals(expected.filter(regex="^(?!survivor_)"))
    found, expected = (stored(f"{name}.csv.h5") for name in ["flight", "unbroken"])
    assert np.array_equal(found["unlike"], expected["unlike"], equal_nan=True)


# The sweeps in format-2-defaults were made by these commands, with 3 runs and the seed 1.
EARLIER_SWEEPS = {
    "dying": "ecology --size 8 --death 0.7",
    "seasons": "rules --rule 'A -> B @ 2*(sin(2*pi*(t + 0.5)/4) > 0)' --rule 'B -> A @ 1' "
    "--size 8 --steps 400 --measure density",
    "filling": "ecology --size 8 --reproduction 0.05 --exchange 2 --steps 200 --measure density",
    "games": "grid --size 15 --steps 400 --stop never --measure unlike",
    "contact": "rules --rule 'A -> 0 @ 1' --rule 'A 0 -> A A @ 2' --size 8",
    "lengths": "grid --size 16 --steps 20 --stop never --measure correlation",
}


@pytest.mark.parametrize("name", ["games", "contact"])
def test_an_earlier_sweep_resumes_with_its_stored_defaults(name):
    copy_fixtures("2-defaults")
    path = Path(f"{name}.csv")
    rows = path.read_text()
    path.write_text("".join(rows.splitlines(keepends=True)[:-1]))
    job = run(0, f"sweep --runs 3 -o {path} {EARLIER_SWEEPS[name]}")
    assert path.read_text() == rows and "played again" not in job.stderr
    run(0, f"sweep --runs 3 --seed 1 -o new.csv {EARLIER_SWEEPS[name]}")
    assert Path("new.csv").read_text() != rows


@pytest.mark.parametrize(
    "ranks, name", [(2, "filling"), (0, "lengths"), (0, "dying"), (0, "seasons")]
)
def test_an_earlier_sweep_gets_no_rows_that_would_not_match(ranks, name):
    copy_fixtures("2-defaults")
    sweep, before = f"sweep -o {name}.csv {EARLIER_SWEEPS[name]}", contents()
    job = run(ranks, f"{sweep} --runs 3")
    assert "already held its 3 runs" in job.stdout and contents() == before
    assert "which results to redo" in job.stdout
    refused(ranks, f"{sweep} --runs 4", "earlier release", "--force")


def test_an_earlier_runs_missing_lengths_are_lower_bounds():
    copy_fixtures("2-defaults")
    assert np.isnan(stored("stripes.h5")["correlation_length"]).all()
    length = summary(0, "analyze stripes.h5")["mean_correlation_length"]
    assert (length["mean"], length["is_lower_bound"]) == (4, True)
    run(0, "resume stripes.h5 --steps 4")
    file = stored("stripes.h5")
    assert file["correlation_length"][-1] > 4 and file["format_version"] == 2


@pytest.mark.parametrize("name", ["cube", "coast", "graph"])
def test_runs_on_other_worlds_open_and_resume(name):
    copy_fixtures(3)
    before = stored(f"{name}.h5")
    assert summary(0, f"info {name}.h5")["checkpoint_step"] == 3
    run(0, f"plot {name}.h5")
    assert "from the checkpoint" in run(0, f"resume {name}.h5").stderr
    after = stored(f"{name}.h5")
    assert list(after["snapshot_step"]) == [0, 2, 4, 6]
    for dataset in {
        "counts",
        "cells",
        "habitat",
        "edges",
        "node_label",
    } & before.keys():
        assert np.array_equal(after[dataset][: len(before[dataset])], before[dataset])
    assert list(after["counts"][-1]) == [
        (after["cells"][-1] == n).sum() for n in [1, 2, 3]
    ]
