"""Cubic and triangular lattices, a radius, cells with no data and graphs, as users meet them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import (
    ROOT,
    Job,
    assert_same,
    finish_after_kill,
    refused,
    run,
    stored,
    summary,
    wait_for,
)
from PIL import Image

CONTACT = "rules --rule 'A -> 0 @ 1' --rule 'A 0 -> A A @ 2'"
MEASURES = "--measure density,unlike,pairs"
NO_DATA = (205, 208, 214)

WORLDS = {
    "cube": "ecology --size 130x20x90 --exchange 1",
    "triangles": "ecology --size 300x170 --neighbours 6 --exchange 1",
    "radius": "rules --rule 'A -> 0 @ 1' --rule '0 -> A @ n(A) / 6' --size 60x290 --radius 2",
    "coast": "ecology --habitat sea.npy --exchange 1 --density 1",
    "edges": "ecology --graph school.csv --exchange 1",
    "generator": "ecology --graph scale-free:3000,2 --exchange 1 --schedule ensemble",
    "gillespie": "ecology --size 60 --exchange 1 --schedule gillespie",
}


@pytest.fixture
def sea():
    sea = np.where(np.random.default_rng(1).random((260, 90)) < 0.3, np.nan, 1)
    np.save("sea.npy", sea)
    shutil.copy(ROOT / "examples/sis-school.csv", "school.csv")
    return np.isnan(sea)


@pytest.mark.parametrize("name", WORLDS)
def test_a_killed_run_resumes_on_other_ranks_to_the_same_file(name, sea, sabotage):
    flags = (
        f"{WORLDS[name]} {MEASURES} --seed 1 --steps 12 --snapshot-every 4 --stop never"
    )
    digest = summary(0, f"{flags} -o alone.h5")["digest"]
    with Job(2, f"{flags} -o run.h5 --checkpoint-every 5 --watch --delay 0.2") as job:
        wait_for(Path("run.h5.checkpoint").exists)
        job.signal(0, 9)
        assert job.finish() != 0
    Path("sea.npy").unlink()
    Path("school.csv").unlink()
    finish_after_kill(3, stored("alone.h5"), digest)


def test_several_writers_share_a_cube_that_is_cut_along_all_axes():
    flags = f"{CONTACT} --size 128x128x128 --seed 1 --snapshot-every 1 --measure correlation,pairs --correlation-range 2"
    summary(0, f"{flags} --steps 2 -o alone.h5")
    assert summary(8, f"{flags} --steps 1 --writers 3 -o run.h5")["ranks_used"] == 8
    summary(2, "resume run.h5 --steps 2")
    run(0, "export run.h5 -o joined.h5")
    for name in ["run.h5", "joined.h5"]:
        assert_same(stored(name), stored("alone.h5"))


def test_xarray_names_the_axes(sea):
    for name in ["cube", "coast", "edges"]:
        summary(0, f"{WORLDS[name]} --steps 1 -o {name}.h5")
    for engine in ["h5netcdf", "netcdf4"]:
        with xr.open_dataset("cube.h5", engine=engine) as cube:
            assert dict(cube.cells.sizes) == {
                "snapshot_step": 2,
                "z": 90,
                "y": 20,
                "x": 130,
            }
        with xr.open_dataset("coast.h5", engine=engine) as coast:
            assert np.array_equal(coast.habitat.isnull(), sea)
            assert np.array_equal(coast.cells[0] == 0, sea)
        with xr.open_dataset("edges.h5", engine=engine) as graph:
            assert graph.cells.dims == ("snapshot_step", "node")
            assert graph.edges.dims == ("edge", "end")
            found = graph.node_label.values[graph.edges.values]
            listed = pd.read_csv("school.csv").to_numpy()
            assert set(map(frozenset, found)) == set(map(frozenset, listed))
            graph.to_netcdf(f"{engine}.h5", engine="h5netcdf")
        summary(0, f"resume {engine}.h5 --steps 2")


def pairs_of(name, file, sea):
    """The states at the two ends of each bond in the last snapshot, with -1 for no data."""
    cells = file["cells"][-1].astype(int)
    if name == "edges":
        return cells[file["edges"]].T
    cells = np.where(sea, -1, cells) if name == "coast" else cells
    steps = {"cube": np.eye(3, dtype=int), "triangles": [(0, 1), (1, 0), (1, -1)]}
    shifted = [
        np.roll(cells, step, range(cells.ndim))
        for step in steps.get(name, np.eye(2, dtype=int))
    ]
    return np.broadcast_to(cells, np.shape(shifted)).ravel(), np.ravel(shifted)


@pytest.mark.parametrize("name", ["cube", "triangles", "coast", "edges"])
def test_measures_and_analyze_count_the_bonds_of_the_world(name, sea):
    summary(2, f"{WORLDS[name]} {MEASURES} --steps 4 -o run.h5")
    file = stored("run.h5")
    first, second = pairs_of(name, file, sea)
    pairs = np.histogram2d(first, second, [np.arange(5) - 0.5] * 2)[0]
    assert file["pairs"][-1] == pytest.approx((pairs + pairs.T) / 2 / pairs.sum())
    unlike = 1 - np.trace(pairs[1:, 1:]) / pairs[1:, 1:].sum()
    assert file["unlike"][-1] == pytest.approx(unlike)
    assert summary(0, "analyze run.h5")["snapshots"][-1]["unlike"] == pytest.approx(
        unlike
    )
    sites = (~sea).sum() if name == "coast" else file["cells"][-1].size
    assert file["density"][-1] == pytest.approx(file["counts"][-1] / sites)


def bare(flags=""):
    run(0, f"plot run.h5 --panel bare --force -o bare.png {flags}")
    return np.asarray(Image.open("bare.png").convert("RGB"))


def test_a_cube_starts_from_an_array_and_is_drawn_by_slices():
    cells = np.random.default_rng(1).integers(0, 4, (5, 120, 130))
    np.save("start.npy", np.asfortranarray(cells))
    assert (
        "z = 2" in run(0, "ecology --init start.npy --steps 0 --watch -o run.h5").stdout
    )
    assert np.array_equal(stored("run.h5")["cells"][0], cells)
    for flags, layer in [("", 2), ("--slice 4", 4)]:
        assert np.array_equal((bare(flags) == 255).all(axis=2), cells[layer] == 0)
    refused(0, "plot run.h5 --slice 5", "5 layers", "0 to 4")
    run(0, "movie run.h5 --slice 0")
    run(0, "export run.h5 --step 0 -o sites.csv")
    sites = pd.read_csv("sites.csv")
    assert len(sites) == cells.size
    assert np.array_equal(cells[sites.z, sites.y, sites.x], sites.state)
    assert "130x120x5 cells" in run(0, "info run.h5").stdout


def test_a_triangular_lattice_is_drawn_sheared():
    summary(0, "ecology --size 100 --neighbours 6 --steps 0 -o run.h5")
    is_outside = (bare() == NO_DATA).all(axis=2)
    assert is_outside.shape == (173, 299)
    assert np.array_equal(np.flatnonzero(~is_outside[0]), np.arange(200))
    assert np.array_equal(np.flatnonzero(~is_outside[-1]), np.arange(99, 299))


def test_cells_with_no_data_are_drawn_exported_and_kept_empty(sea):
    summary(0, f"{WORLDS['coast']} --steps 3 -o run.h5")
    assert np.array_equal((bare() == NO_DATA).all(axis=2), sea)
    run(0, "export run.h5 --step last -o cells.csv")
    assert np.array_equal(pd.read_csv("cells.csv", header=None).isna(), sea)
    for start in ["cells.csv", "run.h5"]:
        summary(
            0, f"ecology --habitat run.h5 --init {start} --steps 0 --force -o again.h5"
        )
        assert np.array_equal(
            stored("again.h5")["cells"][0], stored("run.h5")["cells"][-1]
        )
    np.save("full.npy", np.ones(sea.shape))
    refused(2, "ecology --habitat sea.npy --init full.npy", "where sea.npy has no data")


def test_a_graph_is_exported_by_node_and_has_no_picture(sea):
    job = run(0, f"{WORLDS['edges']} --steps 3 --watch --delay 0 -o run.h5")
    assert "generation 3" in job.stdout and "210 nodes" in run(0, "info run.h5").stdout
    run(0, "plot run.h5")
    for command in ["movie run.h5", "plot run.h5 --panel snapshots"]:
        refused(0, command, "is on a graph")
    refused(0, "export run.h5 -o run.xdmf", "a graph")
    run(0, "export run.h5 --step last -o nodes.csv")
    pd.read_csv("nodes.csv").sample(frac=1, random_state=1).to_csv(
        "nodes.csv", index=False
    )
    Path("school.csv").unlink()
    summary(0, "ecology --graph run.h5 --init nodes.csv --steps 0 -o next.h5")
    assert np.array_equal(stored("next.h5")["cells"][0], stored("run.h5")["cells"][-1])
    assert (
        summary(0, "ecology --config run.h5 --no-output")["digest"]
        == summary(0, "resume run.h5")["digest"]
    )


@pytest.mark.parametrize(
    "name, schedule",
    [
        ("coast", "ensemble"),
        ("edges", "gillespie"),
        ("generator", "ensemble"),
        ("generator", "exact"),
    ],
)
def test_a_sweeps_row_is_replayed_by_its_seed(name, schedule, sea):
    flags = f"{WORLDS[name]} --schedule {schedule} {MEASURES} --steps 4"
    for ranks in [0, 2]:
        run(ranks, f"sweep --runs 3 --seed 1 --keep-last -o {ranks}.csv {flags}")
    assert Path("0.csv").read_text() == Path("2.csv").read_text()
    row = pd.read_csv("0.csv").iloc[2].to_dict()
    seed = int(row["seed"])
    alone = summary(0, f"{flags} --seed {seed} -o run.h5")
    assert alone["counts"]["rock"] == row["count_rock"]
    assert alone["mean_unlike"]["mean"] == pytest.approx(row["mean_unlike"])
    kept, file = stored(f"0.csv.last/{seed}.h5"), stored("run.h5")
    assert np.array_equal(kept["cells"][-1], file["cells"][-1])
    assert np.array_equal(kept.get("edges"), file.get("edges"))
    assert summary(0, "sweep --config 0.csv.toml -o 0.csv --runs 4")["rows"] == 4


@pytest.mark.parametrize(
    "flags, values",
    [
        ("--vary graph.n=20,30 ecology --graph random:10,3", [20, 30]),
        ("--vary graph=regular:20,3/small-world:30,4,0.5 ecology", [20, 30]),
        ("--vary size=3x3x3,3x4x5 ecology", [27, 60]),
    ],
)
def test_a_sweep_varies_the_world(flags, values):
    run(0, f"sweep --runs 1 -o runs.csv {flags} --density 1 --steps 0")
    assert list(pd.read_csv("runs.csv").filter(like="count_").sum(axis=1)) == values
    assert summary(0, "sweep --config runs.csv.toml -o runs.csv --runs 2")["rows"] == 4
    run(0, "plot runs.csv")


@pytest.mark.parametrize(
    "flags, phrase",
    [
        ("ecology --size 16x16x16 --schedule parallel", "parallel"),
        ("ecology --size 16 --neighbours 6 --schedule parallel", "parallel"),
        ("ecology --habitat sea.npy --schedule parallel", "parallel"),
        ("ecology --graph regular:10,2 --schedule parallel", "parallel"),
        ("grid --size 8x8x8", "is flat"),
        ("ecology --size 8x8x8 --neighbours 8", "6 or 26"),
        ("ecology --size 8 --neighbours 26", "three sides"),
        ("ecology --size 6 --radius 3", "at least 7 cells"),
        ("ecology --size 99x99x99 --neighbours 26 --radius 20", "50,000"),
        ("ecology --neighbours all --radius 2", "leave --radius out"),
        ("ecology --graph regular:11,3", "must be even"),
        ("ecology --graph regular:1e9,3", "100,000,000"),
        ("ecology --graph random:1e8,99", "500,000,000"),
        ("ecology --graph lattice:5", "small-world:N,K,P"),
        ("ecology --graph school.csv --graph-seed 1", "generated"),
        ("ecology --graph school.csv --mobility 1e-4", "--exchange"),
        ("ecology --graph school.csv --boundary walls", "leave --boundary out"),
        ("ecology --graph school.csv --start stripes", "no places"),
        ("ecology --graph school.csv --measure correlation", "no distances"),
        ("ecology --graph school.csv --counts 100", "210 nodes"),
        ("ecology --graph school.csv --init sea.npy", "for 210 nodes"),
        ("ecology --graph school.csv -o school.csv --force", "--graph itself"),
        ("rules --rule 'A -> 0 @ t' --schedule gillespie", "depend on t"),
        (
            "sweep --runs 2 -o runs.csv --vary graph=school.csv/x.csv ecology",
            "a sweep of its own",
        ),
    ],
)
def test_what_makes_no_sense_is_refused_before_the_run(flags, phrase, sea):
    refused(0, flags, phrase)


@pytest.mark.parametrize("rate, is_named", [("1e-9", True), ("4e5", False)])
def test_a_long_run_of_idle_attempts_names_the_gillespie_schedule_once(rate, is_named):
    rules = f"--rule 'A -> B @ {rate}' --rule 'B -> A @ 4e5' --counts rest,0"
    job = run(0, f"rules {rules} --size 64 --steps 9 --time-limit 1s --no-output", 75)
    assert job.stderr.count("--schedule gillespie") == is_named


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(5, 40, 30), (40, 30)])
def test_vtk_reads_a_volume_and_its_gaps(shape):
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOXdmf2 import vtkXdmfReader

    np.save(
        "sea.npy", np.where(np.random.default_rng(1).random(shape) < 0.3, np.nan, 1)
    )
    summary(0, "ecology --habitat sea.npy --steps 4 --snapshot-every 2 -o run.h5")
    run(0, "export run.h5 -o run.xdmf")
    file, reader = stored("run.h5"), vtkXdmfReader()
    reader.SetFileName(str(Path("run.xdmf").resolve()))
    reader.UpdateInformation()
    for step, cells in zip(file["snapshot_step"], file["cells"], strict=True):
        reader.UpdateTimeStep(float(step))
        image = reader.GetOutputDataObject(0)
        assert image.GetDimensions() == (31, 41, cells.size // 1200 + 1)
        for name, expected in [("cells", cells), ("habitat", file["habitat"])]:
            found = vtk_to_numpy(image.GetCellData().GetArray(name))
            assert np.array_equal(found.reshape(shape), expected)
