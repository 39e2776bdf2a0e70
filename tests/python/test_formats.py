"""Files of every released format version, in tests/fixtures. They are never written again."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, run, stored, summary


@pytest.fixture(autouse=True)
def files(in_scratch_folder):
    shutil.copytree(ROOT / "tests/fixtures/format-1", ".", dirs_exist_ok=True)


@pytest.mark.parametrize("source", ["checkpoint", "snapshot"])
@pytest.mark.parametrize(
    "model, counts, digest",
    [
        ("grid", [385, 683, 531], "6b532dab5bbedc5b"),
        ("ecology", [58, 58, 34, 47, 29], "52d22c1136671656"),
        ("bots", [5, 11, 14], "acdc47feaf54f9c9"),
    ],
)
def test_a_stopped_run_opens_and_resumes(model, counts, digest, source):
    before, info = stored(f"{model}.h5"), summary(0, f"info {model}.h5")
    assert (info["checkpoint_step"], info["snapshot_steps"]) == (8, [0, 5])
    assert list(info["counts"].values()) == counts
    assert len(summary(0, f"analyze {model}.h5")["snapshots"]) == 2
    if source == "snapshot":
        Path(f"{model}.h5.checkpoint").unlink()
    job = run(0, f"resume {model}.h5 --json")
    assert f"from the {source}" in job.stderr and "warning" not in job.stderr
    assert digest in job.stdout
    after = stored(f"{model}.h5")
    for name in {"counts", "cells", "position", "heading"} & before.keys():
        assert np.array_equal(after[name][: len(before[name])], before[name])


def test_a_finished_run_from_a_lost_file_opens_and_extends():
    run(0, "export finished.h5 --step 0 -o start.csv")
    assert Path("start.csv").read_text() == "1,1,2,2\n3,3,0,0\n"
    assert summary(0, "resume finished.h5")["digest"] == "e41ce93112764888"
    assert summary(0, "resume finished.h5 --stop never --steps 9")["steps"] == 9


def test_a_sweep_opens_and_is_carried_on():
    rows = Path("sweep.csv").read_text().splitlines(keepends=True)
    points = summary(0, "analyze sweep.csv")["points"]
    assert [(p["values"]["counts"], p["runs"]) for p in points] == [
        ([9, 9, 9], 3),
        ([20, 5, 5], 3),
    ]
    Path("sweep.csv").write_text("".join(rows[:-1]))
    again = "sweep --config sweep.csv.toml -o sweep.csv --runs 4"
    assert summary(0, again)["played"] == 3
    assert set(rows) < set(Path("sweep.csv").read_text().splitlines(keepends=True))
