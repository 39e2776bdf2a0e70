"""The measures of single runs, against NumPy and SciPy on their snapshots."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import assert_same, refused, run, stored, summary
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

ALL = "density,unlike,pairs,correlation,clusters"
PAIRED = "density,unlike,pairs,correlation"
RING = "rules --rule 'A B -> A A @ 1' --rule 'B A -> B B @ 1' --neighbours 2"


def paired(cells, distance, is_torus, axes):
    """The first and the second cells of all pairs that lie a distance apart."""
    sides = []
    for axis in axes:
        lines = np.moveaxis(cells, axis, 0)
        if is_torus:
            sides.append((lines, np.roll(lines, -distance, 0)))
        else:
            sides.append((lines[:-distance], lines[distance:]))
    return [np.concatenate([side[n].ravel() for side in sides]) for n in (0, 1)]


def unlike(a, b):
    both = (a > 0) & (b > 0)
    return (a != b)[both].mean() if both.any() else np.nan


def plain_measures(cells, species, is_torus, axes=(0, 1), reach=32):
    counts = np.bincount(cells.ravel(), minlength=species + 1)[1:]
    a, b = paired(cells, 1, is_torus, axes)
    pairs = np.zeros((species + 1, species + 1))
    np.add.at(pairs, (a, b), 1)
    by_chance = 1 - ((counts / counts.sum()) ** 2).sum()
    far = [unlike(*paired(cells, r, is_torus, axes)) for r in range(1, reach + 1)]
    numbers = np.arange(cells.size).reshape(cells.shape)
    links = [sites[a == b] for sites in paired(numbers, 1, is_torus, axes)]
    graph = coo_matrix((np.ones(len(links[0])), links), (cells.size, cells.size))
    labels = connected_components(graph, directed=False)[1]
    sizes = [
        np.unique(labels[cells.ravel() == state], return_counts=True)[1]
        for state in range(1, species + 1)
    ]
    return {
        "density": counts / cells.size,
        "unlike": unlike(a, b),
        "pairs": (pairs + pairs.T) / 2 / len(a),
        "correlation": 1 - np.array(far) / by_chance,
        "clusters": [len(clusters) for clusters in sizes],
        "largest_cluster": [clusters.max(initial=0) for clusters in sizes],
    }


@pytest.mark.parametrize(
    ("ranks", "model"),
    [
        (0, "grid --size 301x67"),
        (0, "grid --size 43x39 --boundary periodic --schedule exact"),
        (0, "ecology --size 131x75 --exchange 1 --schedule exact"),
        (0, "ecology --size 21x33 --exchange 1 --schedule ensemble --boundary walls"),
        (0, "ecology --size 200x90 --exchange 1 --species 9"),
        (0, f"{RING} --size 4000x3"),
        (7, "grid --size 1001x449"),
        (7, "ecology --size 130x450 --exchange 1 --species 5 --schedule parallel"),
        (4, "ecology --size 400x200 --exchange 1 --species 5"),
        (6, "ecology --size 770x130 --exchange 1 --boundary walls"),
        (4, "grid --size 1024x128 --boundary periodic"),
    ],
)
def test_each_measure_is_that_of_the_snapshot(ranks, model):
    flags = f"{model} --steps 25 --seed 3 --stop never"
    names = PAIRED if ranks else ALL
    cadence = "--measure-every 10 --snapshot-every 10"
    report = summary(ranks, f"{flags} --measure {names} {cadence} -o run.h5")
    assert report["ranks_used"] == max(ranks, 1)
    assert report["digest"] == summary(0, f"{flags} --no-output")["digest"]
    with xr.open_dataset("run.h5") as file:
        assert list(file.measure_step) == [0, 10, 20, 25]
        assert file.pairs.dims == ("measure_step", "state", "neighbour_state")
        axes = (1,) if model.startswith(RING) else (0, 1)
        for row, cells in enumerate(file.cells.values):
            is_torus = file.boundary == "periodic"
            plain = plain_measures(cells, file.species.size, is_torus, axes)
            for name in plain.keys() - (
                {"clusters", "largest_cluster"} if ranks else set()
            ):
                found = file[name][row]
                np.testing.assert_allclose(found, plain[name], atol=1e-12, err_msg=name)
        late = file.unlike[2:]
        assert report["mean_unlike"]["mean"] == pytest.approx(float(late.mean()))
        assert report["sd_unlike"] == pytest.approx(float(late.std()))


def test_the_length_is_where_the_correlation_falls_to_1_over_e():
    flags = "--size 120 --exchange 1 --boundary walls --steps 60 --seed 1"
    run(0, f"ecology {flags} --measure correlation -o run.h5")
    file, last = stored("run.h5"), summary(0, "analyze run.h5")["snapshots"][-1]
    falling = file["correlation"][-1, :12]
    assert file["correlation_length"][-1] == pytest.approx(
        np.interp(-1 / np.e, -falling, np.arange(1, 13))
    )
    assert np.isnan(file["correlation_length"][0])
    assert last["correlation"] == pytest.approx(list(file["correlation"][-1]))
    assert last["correlation_length"] == pytest.approx(file["correlation_length"][-1])


def test_two_alliances_have_a_correlation_length():
    y, x = np.mgrid[:240, :240]
    allies = np.random.default_rng(1).integers(0, 2, x.shape)
    np.save("start.npy", (1 + (x // 40 + y // 40) % 2 + 2 * allies).astype("u1"))
    run(0, "ecology --species 4 --init start.npy --steps 0 -o run.h5")
    # Squares of side 40 lose their correlation as 1 - 2 r / 40, or a little less without the seam.
    length = summary(0, "analyze run.h5")["snapshots"][0]["correlation_length"]
    assert 20 * (1 - 1 / np.e) < length < 16


def test_the_wavelength_is_averaged_over_snapshots():
    flags = "--size 256 --mobility 2e-5 --steps 700 --snapshot-every 50 --seed 1"
    run(0, f"ecology {flags} -o run.h5")
    report = summary(0, "analyze run.h5 --steps 300:")
    wavelengths = [snapshot["wavelength"] for snapshot in report["snapshots"]]
    assert report["wavelength"] == pytest.approx(np.mean(wavelengths))
    assert report["wavelength_error"] == pytest.approx(np.std(wavelengths, ddof=1) / 3)


MEASURED = f"ecology --size 130x128 --exchange 1 --seed 2 --measure {PAIRED}"


@pytest.mark.parametrize("loss", ["nothing", "checkpoint", "file", "chunk"])
def test_a_resume_gives_the_same_measures(stop_at, loss):
    flags = f"{MEASURED} --steps 700 --measure-every 2 --snapshot-every 100"
    whole = summary(0, f"{flags} -o whole.h5")
    stop_at(612, 2, f"{flags} -o run.h5")
    if loss == "checkpoint":
        Path("run.h5.checkpoint").unlink()
    if loss == "file":
        Path("run.h5").write_bytes(b"")
    if loss == "chunk":
        with h5py.File("run.h5") as file:
            offset = file["pairs"].id.get_chunk_info(0).byte_offset
        with open("run.h5", "r+b") as file:
            file.seek(offset + 100)
            file.write(b"spoilt")
        refused(0, "analyze run.h5", "its measures cannot be read")
    report = summary(0, "resume run.h5")
    assert report["mean_unlike"] == whole["mean_unlike"]
    assert whole["mean_unlike"] == summary(0, "analyze run.h5")["mean_unlike"]
    found, expected = stored("run.h5"), stored("whole.h5")
    for name in ["cells", "snapshot_step"] if loss == "file" else []:
        del found[name], expected[name]
    assert_same(found, expected)


def test_a_copy_resumes_with_its_measures():
    run(0, f"{MEASURED} --steps 40 --measure-every 4 --average-from 9 -o whole.h5")
    run(0, "ecology --config whole.h5 --steps 20 -o half.h5")
    with xr.open_dataset("half.h5") as file:
        file.to_netcdf("run.h5", engine="h5netcdf")
    shutil.copy("run.h5", "copy.h5")
    run(0, "resume run.h5 --steps 40")
    assert_same(stored("run.h5"), stored("whole.h5"))
    assert summary(0, "analyze copy.h5")["mean_unlike"]["mean"] > 0


def test_log_cadences_and_bots():
    flags = "--size 50 --counts 40 --steps 45 --stop never --snapshot-every log"
    run(2, f"bots {flags} --measure density --measure-every LOG -o run.h5")
    file = stored("run.h5")
    steps = sorted({0, 45} | {round(10 ** (k / 10)) for k in range(17)})
    assert list(file["snapshot_step"]) == list(file["measure_step"]) == steps
    assert np.array_equal(file["density"], file["counts"][steps] / 120)
    run(0, "resume run.h5 --steps 64")
    assert list(stored("run.h5")["measure_step"][-4:]) == [45, 50, 63, 64]


def test_without_measures_a_file_gains_nothing():
    run(0, f"{MEASURED} --steps 3 -o measured.h5")
    run(0, "ecology --config measured.h5 --measure none -o run.h5")
    file = stored("run.h5")
    assert not [name for name in file if "measure" in name or "average" in name]
    assert "density" not in file and "measure" not in file["config"]


@pytest.mark.parametrize(
    ("ranks", "flags", "phrase"),
    [
        (0, "bots --measure unlike", "only density"),
        (0, "grid --measure-every 5", "go with measures"),
        (0, "grid --measure unlike --steps 10 --average-from 11", "past --steps 10"),
        (0, "sweep --runs 1 -o a.csv bots --measure pairs", "only density"),
        (0, "sweep --runs 1 -o a.csv --vary measure=unlike grid", "cannot be varied"),
        (
            0,
            "sweep --runs 1 -o a.csv grid --measure pairs --measure-every 1 --steps 1e15",
            "over the limit of 10,000,000",
        ),
    ],
)
def test_what_cannot_be_measured_is_refused(ranks, flags, phrase):
    refused(ranks, flags, phrase)
