"""The observables that papers report, against NumPy and SciPy on the stored snapshots."""

import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import ROOT, assert_same, refused, run, stored, summary
from scipy import signal, sparse

CONTACT = "rules --rule 'A -> 0 @ 1' --rule 'A 0 -> A A @ 2' --density 1"
SQUARE = [(0, 1), (1, 0)]
MOORE = [*SQUARE, (1, 1), (1, -1)]
CUBIC = [(0, 0, 1), (0, 1, 0), (1, 0, 0)]
NAMES = (
    "--let 'm=abs(share(rock) - share(paper))' --let 'pay=n(rock) / 3 - is(paper)' "
    "--let 'lead=most(pay) - pay * share(0)' --let 'gap=most(pay) - pay'"
)
ALL = "m,pay,lead,gap,clusters,cluster_sizes,covariance,correlation"

# The flags of each world, the ranks, and the offsets to half of a site's neighbours.
WORLDS = {
    "parallel": ("ecology --size 520x132 --exchange 1", 4, SQUARE),
    "exact": ("ecology --size 40x390 --exchange 1 --schedule exact", 3, SQUARE),
    "war": ("grid --size 270x200 --density 0.9", 3, MOORE),
    "triangles": (
        "ecology --size 70x400 --neighbours 6 --exchange 1",
        2,
        [*SQUARE, (1, -1)],
    ),
    "cube": ("ecology --size 130x12x90 --exchange 1", 4, CUBIC),
    "coast": ("ecology --habitat sea.npy --boundary walls --exchange 1", 2, SQUARE),
    "gillespie": ("ecology --size 30x20 --schedule gillespie", 0, SQUARE),
    "ensemble": ("ecology --size 30x20 --schedule ensemble", 0, SQUARE),
}


def moved(values, offset, is_torus, behind_wall):
    """For each cell, the value of the cell at the offset from it."""
    axes, reach = tuple(range(values.ndim)), max(map(abs, offset))
    if is_torus:
        return np.roll(values, [-step for step in offset], axes)
    padded = np.pad(values, reach, constant_values=behind_wall)
    return moved(padded, offset, True, None)[(slice(reach, -reach),) * values.ndim]


def cluster_sizes(cells, bonds, is_torus, state):
    numbers = np.arange(cells.size).reshape(cells.shape)
    ends = []
    for offset in bonds:
        joins = (cells == state) & (moved(cells, offset, is_torus, 0) == state)
        ends.append([numbers[joins], moved(numbers, offset, is_torus, 0)[joins]])
    first, second = np.concatenate(ends, axis=1)
    graph = sparse.coo_array((first * 0 + 1, (first, second)), shape=[cells.size] * 2)
    labels = sparse.csgraph.connected_components(graph, directed=False)[1]
    return np.unique(labels[cells.ravel() == state], return_counts=True)[1]


def covariance(cells, distance, is_torus):
    """Cells with no data are -1."""
    pairs = np.zeros((4, 4))
    for axis in np.eye(cells.ndim, dtype=int):
        other = moved(cells, axis * distance, is_torus, -1) if distance else cells
        both = (cells >= 0) & (other >= 0)
        np.add.at(pairs, (cells[both], other[both]), 1)
    shares = np.bincount(cells[cells >= 0], minlength=4) / (cells >= 0).sum()
    return (pairs + pairs.T) / (2 * pairs.sum()) - np.outer(shares, shares)


@pytest.mark.parametrize("name", WORLDS)
def test_each_measure_is_that_of_the_snapshot_on_any_ranks(name):
    flags, ranks, half = WORLDS[name]
    is_sea = np.random.default_rng(1).random((260, 90)) < 0.2
    np.save("sea.npy", np.where(is_sea, np.nan, 1))
    flags += f" {NAMES} --measure {ALL} --correlation-range 13 --seed 1 --steps 6"
    run(0, f"{flags} -o one.h5")
    assert summary(ranks, f"{flags} -o many.h5")["ranks_used"] >= min(ranks, 2)
    assert_same(stored("many.h5"), stored("one.h5"))

    end = xr.load_dataset("many.h5").isel(measure_step=-1, snapshot_step=-1)
    cells, is_torus = end.cells.values.astype(int), end.boundary == "periodic"
    if name == "coast":
        cells[is_sea] = -1
    is_site = cells >= 0
    offsets = [sign * np.array(offset) for offset in half for sign in (1, -1)]
    pay = sum(moved(cells, way, is_torus, -1) == 1 for way in offsets) / 3 - (
        cells == 2
    )
    around = [moved(np.where(is_site, pay, -9), way, is_torus, -9) for way in offsets]
    most = np.where(np.max(around, axis=0) == -9, 0, np.max(around, axis=0))
    shares = np.bincount(cells[is_site]) / is_site.sum()
    assert end.m == pytest.approx(abs(shares[1] - shares[2]), abs=1e-15)
    assert end.pay == pytest.approx(pay[is_site].mean(), abs=1e-12)
    assert end.gap == pytest.approx((most - pay)[is_site].mean(), abs=1e-12)
    assert end.lead == pytest.approx(
        (most - pay * shares[0])[is_site].mean(), abs=1e-12
    )

    assert list(end.distance) == list(range(14)) and end.correlation[0] == 1
    assert end.covariance.dims == ("state", "neighbour_state", "distance")
    for distance in [0, 1, 2, 11]:
        expected = covariance(cells, distance, is_torus)
        np.testing.assert_allclose(end.covariance[..., distance], expected, atol=1e-14)

    assert list(end["size"][:4]) == [1, 2, 4, 8]
    for index in range(3):
        sizes = cluster_sizes(
            cells, SQUARE if name == "war" else half, is_torus, index + 1
        )
        bins = np.bincount(np.log2(sizes).astype(int), minlength=end.sizes["size"])
        assert list(end.cluster_sizes[index]) == list(bins)
        assert (end.clusters[index], end.largest_cluster[index]) == (
            len(sizes),
            max(sizes),
        )


@pytest.mark.parametrize(
    "flags",
    [
        "--schedule exact",
        "--schedule parallel",
        "--schedule ensemble",
        "--schedule gillespie",
        "--update synchronous",
        "--neighbours all",
    ],
)
def test_an_expression_reads_the_habitat_under_every_schedule(flags):
    classes = np.random.default_rng(2).integers(1, 4, (128, 20))
    np.save("land.npy", classes)
    flags = (
        f"rules --rule 'A -> 0 @ 0.1' {flags} --habitat land.npy --param worth=1,-2,7 "
        "--let 'wealth=worth * is(A)' --let 'near=sum(wealth) * is(A)' --let 'crowd=n(A)' "
        "--measure wealth,near,crowd --steps 2 --seed 1"
    )
    run(2, f"{flags} -o run.h5")
    end = xr.load_dataset("run.h5").isel(measure_step=-1, snapshot_step=-1)
    wealth = np.array([0, 1, -2, 7])[classes] * end.cells.values
    near = sum(np.roll(wealth, step, axis) for step in (1, -1) for axis in (0, 1))
    degree = 4
    if "all" in flags.split():
        near, degree = wealth.sum() - wealth, classes.size - 1
    assert end.wealth == pytest.approx(wealth.mean())
    assert end.near == pytest.approx((near * end.cells.values).mean())
    assert end.crowd == pytest.approx(degree * end.cells.values.mean())


@pytest.mark.parametrize("graph", ["school.csv", "scale-free:400,2", "regular:400,3"])
def test_a_graph_has_own_measures_and_cluster_sizes(graph):
    shutil.copy(ROOT / "examples/sis-school.csv", "school.csv")
    flags = f"--graph {graph} --let 'q=is(A) * n(0) / n(*)' --measure q,cluster_sizes"
    run(0, f"{CONTACT} {flags} --steps 2 --seed 1 -o run.h5")
    end = xr.load_dataset("run.h5").isel(measure_step=-1, snapshot_step=-1)
    cells, (first, second) = end.cells.values, end.edges.values.T
    edges = sparse.csr_array((first * 0 + 1, (first, second)), shape=[len(cells)] * 2)
    edges = edges + edges.T
    assert end.q == pytest.approx((cells * (edges @ (1 - cells)) / edges.sum(0)).mean())
    labels = sparse.csgraph.connected_components(edges[cells == 1][:, cells == 1])[1]
    bins = np.bincount(np.log2(np.bincount(labels)).astype(int), minlength=40)
    assert list(end.cluster_sizes[0]) == list(bins)
    refused(0, f"{CONTACT} --graph {graph} --measure covariance", "no distances")


@pytest.mark.parametrize(
    "model, window",
    [("ecology --size 130 --exchange 1", None), ("bots --size 30 --counts 200", 45)],
)
def test_the_spectrum_is_scipys_and_survives_a_stop(model, window, stop_at):
    flags = f"{model} --measure spectrum --steps 200 --average-from 31 --stop never --seed 1"
    flags += f" --spectrum-window {window}" * bool(window)
    run(0, f"{flags} -o whole.h5")
    stop_at(90, 2, f"{flags} -o stopped.h5")
    run(3, "resume stopped.h5")
    assert_same(stored("stopped.h5"), stored("whole.h5"))
    whole = xr.load_dataset("whole.h5")
    places = whole.sizes.get("bot", 130**2)
    frequencies, powers = signal.welch(
        whole.counts.values[31:].T / places, nperseg=window or 32
    )
    assert whole.spectrum.dims == ("species", "frequency")
    np.testing.assert_allclose(whole.frequency, frequencies)
    np.testing.assert_allclose(whole.spectrum, powers, rtol=1e-8)
    run(0, "export whole.h5 --curve spectrum")
    exported = pd.read_csv("whole.csv", index_col="frequency")
    np.testing.assert_allclose(
        exported[["rock", "paper", "scissors"]].T, powers, rtol=1e-8
    )


def test_any_run_gives_its_spectrum_at_the_cadence_of_its_counts():
    run(0, "ecology --size 60 --steps 401 --count-every 3 --seed 1 -o run.h5")
    run(0, "export run.h5 --curve spectrum --steps 10:")
    counts = xr.load_dataset("run.h5").counts.values[4:-1]
    frequencies, powers = signal.welch(counts.T / 3600, fs=1 / 3, nperseg=32)
    np.testing.assert_allclose(
        pd.read_csv("run.csv").T, [frequencies, *powers], rtol=1e-8
    )
    refused(0, "export run.h5 --curve spectrum --steps 390: -o few.csv", "needs 8")


@pytest.mark.parametrize("size", ["48x30", "16x20x12", "200x1 --neighbours 2"])
def test_the_structure_factor_is_numpys(size):
    run(0, f"ecology --size {size} --steps 10 --seed 1 -o run.h5")
    run(0, "export run.h5 --curve structure-factor --step 9")
    cells = xr.load_dataset("run.h5").cells.sel(snapshot_step=9).values
    side, found = max(cells.shape), pd.read_csv("run.csv")
    cycles = np.meshgrid(*map(np.fft.fftfreq, cells.shape), indexing="ij")
    waves = np.sqrt(sum((side * part) ** 2 for part in cycles)).ravel()
    power = abs(np.fft.fftn(cells == 2)).ravel() ** 2 / cells.size
    rings = pd.DataFrame({"k": 2 * np.pi * waves / side, "S": power})
    rings = rings.groupby(np.floor(waves + 0.5)).mean().loc[1 : side // 2]
    np.testing.assert_allclose(found[["wavenumber", "paper"]], rings, rtol=1e-3)


@pytest.mark.parametrize(
    "world, level",
    [
        ("ecology --size 120 --boundary walls", 3 / 16),
        ("ecology --size 120 --neighbours 6", 3 / 16),
        ("bots --size 300x200 --counts 30000", 1 / 3),
    ],
)
def test_a_random_mix_has_a_flat_structure_factor(world, level):
    run(0, f"{world} --steps 0 --seed 1 -o run.h5")
    run(0, "export run.h5 --curve structure-factor")
    found = pd.read_csv("run.csv")
    assert found.modes.sum() > 8000
    assert np.average(found.rock, weights=found.modes) == pytest.approx(level, rel=0.05)


@pytest.mark.parametrize("schedule", ["exact", "ensemble"])
def test_a_sweep_has_the_means_of_its_runs_and_resumes_to_the_same_bytes(schedule):
    flags = f"ecology --size 12 --exchange 1 --schedule {schedule} {NAMES} --steps 40"
    flags += " --measure m,pay,lead,covariance,cluster_sizes,spectrum --measure-every 10 --stop never"
    run(0, f"sweep {flags} --species 3 --runs 5 --seed 1 -o whole.csv")
    run(0, f"sweep {flags} --species 3 --runs 2 --seed 1 -o parts.csv")
    run(3, f"sweep {flags} --species 3 --runs 5 -o parts.csv")
    rows, means = (
        pd.read_csv("whole.csv"),
        xr.load_dataset("whole.csv.h5").isel(point=0),
    )
    assert rows.equals(pd.read_csv("parts.csv"))
    assert_same(stored("parts.csv.h5"), stored("whole.csv.h5"))
    for seed in rows.seed:
        run(0, f"{flags} --seed {seed} -o {seed}.h5")
    runs = [xr.load_dataset(f"{seed}.h5") for seed in rows.seed]
    for name in ["m", "pay", "lead", "covariance", "cluster_sizes", "spectrum"]:
        values = np.array([one[name] for one in runs])
        tolerance = 1e-12 if name in ["covariance", "spectrum"] else 1e-8
        np.testing.assert_allclose(means[name], values.mean(0), atol=tolerance)
        error = values.std(0, ddof=1) / 5**0.5
        assert schedule == "ensemble" or np.allclose(
            means[f"{name}_error"], error, atol=tolerance
        )
    np.testing.assert_allclose(rows.mean_pay, [one.pay[2:].mean() for one in runs])


def test_points_with_fewer_species_keep_their_places_in_the_means():
    flags = "ecology --size 10 --steps 16 --stop never --measure covariance,cluster_sizes,spectrum"
    run(0, f"sweep {flags} --vary species=2,4 --runs 1 --seed 1 -o runs.csv")
    rows = pd.read_csv("runs.csv")
    run(0, f"{flags} --species 2 --seed {rows.seed[0]} -o two.h5")
    means, two = xr.load_dataset("runs.csv.h5").isel(point=0), xr.load_dataset("two.h5")
    np.testing.assert_allclose(means.covariance[:, :3, :3], two.covariance, atol=1e-12)
    np.testing.assert_allclose(means.cluster_sizes[:, :2], two.cluster_sizes)
    np.testing.assert_allclose(means.spectrum[:2], two.spectrum, atol=1e-12)
    assert means.covariance[:, 3:].isnull().all() and means.spectrum[2:].isnull().all()
    assert list(rows.filter(like="survivor_n").iloc[0].notna()) == [
        True,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    "flags, phrase",
    [
        ("--measure densty", "there is no --measure densty; write some of density"),
        ("--let 'pairs=n(A)' --measure pairs", "named like a built-in measure"),
        ("--let 'late=t * is(A)' --measure late", "leave t out"),
        ("--let 'q=habitat == 2' --measure q", "a value for each class"),
        ("--let 'q=other(is(A))' --measure q", "picks no neighbour"),
        ("--let 'gain=n(A)' --let 'gian=1' --measure gain", "if gain is meant"),
        ("--measure spectrum --count-every 2", "leave --count-every out"),
        ("--measure spectrum --spectrum-window 1024", "only 501 are averaged"),
        ("--spectrum-window 64", "add --measure spectrum"),
    ],
)
def test_a_measure_that_cannot_be_taken_is_refused(flags, phrase):
    refused(2 * ("late" in flags), f"{CONTACT} --size 8 {flags}", phrase)


def test_other_limits_and_an_unused_name():
    for name in ["x", "density_A", "unlike_error", "q,Q"]:
        job = run(0, f"{CONTACT} --measure {name}", 2)
        assert "the files use the name" in job.stderr
    refused(0, "ecology --let 'q=rock' --measure q", "rock is a species")
    refused(0, "ecology --species 15 --measure covariance --correlation-range 99", "77")
    sweep = f"sweep {CONTACT} --size 8 --runs 2 -o runs.csv"
    refused(0, f"{sweep} --measure spectrum --vary steps=99,999", "--spectrum-window")
    job = run(0, f"{sweep} --let 'big=1e7' --measure big", 1)
    assert "divide it by a constant" in job.stderr
    job = run(0, "grid --size 8 --let 'q=is(rock)' --no-output")
    assert "no rule or measure uses the name q" in job.stderr
