"""The run file, as h5py and xarray see it."""

import fcntl
import os
import re
import signal
import subprocess
import sys

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import ROOT, command, summary, wait_for

SPECIES = ["rock", "paper", "scissors"]


def census(cells):
    return np.bincount(cells.ravel(), minlength=4)[1:].tolist()


def assert_whole(run):
    steps, counts = run["step"][:].tolist(), run["counts"][:]
    assert steps == list(range(len(counts)))
    assert len(run["cells"]) == len(run["snapshot_step"]) > 0
    for step, cells in zip(run["snapshot_step"], run["cells"], strict=True):
        assert census(cells) == counts[step].tolist()


def test_h5py_finds_the_promised_layout():
    result = summary(4, "grid --size 601x200 --steps 20 --seed 5")
    with h5py.File("grid-5.h5") as run:
        assert_whole(run)
        assert run["counts"][-1].tolist() == list(result["counts"].values())
        assert run["species"].asstr()[:].tolist() == SPECIES
        for name in ["step", "snapshot_step"]:
            assert run[name].dtype == np.uint64
        assert run["counts"].dtype == np.int64
        cells = run["cells"]
        assert (cells.shape, cells.dtype) == ((11, 200, 601), np.uint8)
        assert (cells.compression, cells.shuffle) == ("gzip", False)
        assert cells.id.get_storage_size() < 0.4 * cells.size
        assert [axis.keys() for axis in cells.dims] == [["snapshot_step"], ["y"], ["x"]]
        assert h5py.h5ds.is_attached(run["counts"].id, run["species"].id, 1)
        attributes = dict(run.attrs)
    assert 'size = "601x200"' in attributes.pop("config")
    assert re.fullmatch(r"\d+\.\d+\.\d+", attributes.pop("program_version"))
    assert attributes.pop("config_checksum").dtype == np.uint32
    assert attributes.pop("species_checksum").dtype == np.uint32
    assert attributes == {
        "format_version": 3,
        "stream_version": 3,
        "accuracy": 1,
        "model": "grid",
        "seed": 5,
        "status": "steps",
        "size": "601x200",
        "width": 601,
        "height": 200,
        "boundary": "walls",
        "schedule": "parallel",
        "steps": 20,
        "stop": "winner",
        "snapshot_every": 2,
        "count_every": 1,
    }


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_xarray_gets_the_rates_and_signed_differences(engine):
    rates = "--exchange 2.5 --selection 1,0.5,2"
    summary(0, f"ecology --size 40x20 {rates} --seed 1 --steps 9 -o run.h5")
    summary(0, "resume run.h5 --steps 20 --stop never")
    with xr.open_dataset("run.h5", engine=engine) as run:
        assert (run.attrs["exchange"], run.attrs["neighbours"]) == (2.5, 4)
        assert run.attrs["selection"].tolist() == [1, 0.5, 2]
        assert (run.attrs["steps"], run.attrs["stop"]) == (20, "never")
        changes = run.counts.diff("step")
        assert -800 < changes.min() < 0 < changes.max() < 800


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_xarray_names_the_axes(engine):
    summary(2, "grid --size 300x130 --steps 20 --seed 5")
    with xr.open_dataset("grid-5.h5", engine=engine) as run:
        assert run.cells.dims == ("snapshot_step", "y", "x")
        assert run.x.values.tolist() == list(range(300))
        assert run.y.values.tolist() == list(range(130))
        for number, name in enumerate(SPECIES, start=1):
            series = run.counts.sel(species=name, step=run.snapshot_step)
            assert ((run.cells == number).sum(["y", "x"]) == series).all()


def test_the_manuals_example_runs():
    result = summary(0, "grid --size 100 --seed 7")
    page = (ROOT / "docs/run-file.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    printed = subprocess.check_output([sys.executable, "-c", example], text=True)
    assert printed.split() == [str(result["counts"]["rock"])] * 2


def snapshots_so_far():
    try:
        with h5py.File("live.h5") as run:
            complete = len(run["snapshot_step"])
            if complete:
                assert np.count_nonzero(run["cells"][complete - 1]) == 3 * 8888
            return complete
    except (OSError, KeyError):
        # A reader that a flush overtakes has to try again.
        return 0


@pytest.mark.parametrize("ranks", [0, 2])
def test_a_run_is_readable_while_it_goes_on_and_whole_after_a_signal(ranks):
    flags = "--size 200 --steps 1e9 --snapshot-every 7 --watch --delay 0.03 -o live.h5"
    note_id = ["sh", "-c", 'echo $$ > "pid${OMPI_COMM_WORLD_RANK:-0}"; exec "$0" "$@"']
    words = command(ranks, f"grid {flags}", note_id)
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as job:
        try:
            first = wait_for(snapshots_so_far)
            # A reader that keeps the file open must not hold up the run.
            with open("live.h5", "rb") as held:
                fcntl.flock(held, fcntl.LOCK_SH | fcntl.LOCK_NB)
                wait_for(lambda: snapshots_so_far() >= first + 2)
        finally:
            with open(f"pid{max(ranks - 1, 0)}") as last_rank:
                os.kill(int(last_rank.read()), signal.SIGTERM)
    assert job.returncode == 75
    with h5py.File("live.h5") as run:
        assert run.attrs["status"] == "signal"
        assert (run["snapshot_step"][:] % 7 == 0).all()
        assert_whole(run)


def test_a_signal_during_set_up_still_leaves_a_whole_file():
    words = command(0, "grid --size 5000 --seed 1")
    with subprocess.Popen(words, stderr=subprocess.PIPE) as job:
        assert b"seed 1" in job.stderr.readline()
        job.terminate()
    assert job.returncode == 75
    with h5py.File("grid-1.h5") as run:
        assert run.attrs["status"] == "signal"
        assert_whole(run)
