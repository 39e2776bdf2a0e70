"""A sweep's time averages, its means against time, its last states, and their charts."""

import re
import signal
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import Job, contents, refused, run, stored, summary, wait_for, was_killed
from PIL import Image
from scipy import stats

VOTER = "rules --rule 'A B -> A A @ 1' --rule 'B A -> B B @ 1' --density 1"
VOTER_UNLIKE = {1: 0.37809, 10: 0.26047, 100: 0.19153, 1000: 0.15044}
SMALL = "ecology --size 18 --exchange 1 --steps 90 --measure-every 20 --measure"
EVERYTHING = f"{SMALL} density,unlike,pairs,correlation,clusters --correlation-range 4"


@pytest.mark.parametrize("schedule", ["parallel", "exact", "ensemble"])
def test_a_sweep_has_the_means_of_its_replayed_runs(schedule):
    count = 130 if schedule == "ensemble" else 12
    flags = f"--runs {count} --seed 3 --keep-last -o a.csv {EVERYTHING} --schedule {schedule}"
    (point,) = summary(2, f"sweep {flags}")["points"]
    rows, steps, replays = pd.read_csv("a.csv"), [0, 20, 40, 60, 80, 90], []
    assert 0 < point["stopped_early"] == (rows.stop != "steps").sum() < count
    for row in rows.itertuples():
        report = summary(
            0, f"ecology --config a.csv.toml --seed {row.seed} -q --force -o run.h5"
        )
        file, last = stored("run.h5"), stored(f"a.csv.last/{row.seed}.h5")
        assert np.array_equal(last["cells"], file["cells"][[0, -1]])
        assert last.get("first_extinction") == file.get("first_extinction")
        # A run that is frozen keeps its last state.
        held = np.minimum(
            np.searchsorted(file["measure_step"], steps), len(file["unlike"]) - 1
        )
        names = ["density", "unlike", "pairs", "correlation", "largest_cluster"]
        replays.append({name: file[name][held] for name in names})
        late = replays[-1]["density"][3:, 1]
        assert (row.mean_density_paper, row.sd_density_paper) == pytest.approx(
            (late.mean(), late.std())
        )
        assert report["mean_density_paper"]["mean"] == pytest.approx(late.mean())

    with xr.open_dataset("a.csv.h5") as file:
        assert list(file.measure_step) == steps
        going = [((rows.steps > step) | (rows.stop == "steps")).sum() for step in steps]
        assert list(file.going[0]) == going
        for name in replays[0]:
            values = np.ma.masked_invalid([replay[name] for replay in replays])
            mean = values.mean(0).filled(np.nan)
            np.testing.assert_allclose(file[name][0], mean, atol=1e-11, err_msg=name)
            error = (values.std(0, ddof=1) / np.sqrt(values.count(0))).filled(np.nan)
            if schedule != "ensemble":
                np.testing.assert_allclose(file[f"{name}_error"][0], error, atol=1e-11)
            elif name == "density":
                groups = [(values - mean)[n : n + 64].sum(0) for n in (0, 64, 128)]
                equal = 130**2 / (2 * 64**2 + 4)
                robust = np.sqrt(np.square(groups).sum(0) * equal / (equal - 1)) / 130
                least = error * stats.t.ppf(0.975, 129) / stats.t.ppf(0.975, 2)
                expected = np.maximum(robust, least)
                # The program has that quantile to five digits.
                rtol = np.where(least > robust, 2e-5, 1e-7)
                assert np.allclose(file.density_error[0], expected, rtol, 1e-11)
    column = rows.mean_unlike
    assert point["mean_unlike"]["mean"] == pytest.approx(column.mean())
    half = stats.t.ppf(0.975, count - 1) * column.sem()
    found = point["mean_unlike"]["high"] - column.mean()
    assert (
        found >= half if schedule == "ensemble" else found == pytest.approx(half, 1e-3)
    )
    assert "counts with its last state" in run(0, "analyze a.csv").stdout
    run(0, f"resume a.csv.last/{rows.seed[0]}.h5 --steps 99 --stop never")


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_points_may_differ_in_their_steps_and_species(engine):
    varied = "--vary steps=200,300 --vary species=3,4 --vary boundary=walls"
    run(0, f"sweep --runs 3 {varied} -o a.csv ecology --size 8 --measure density,pairs")
    assert (
        pd.read_csv("a.csv").filter(like="sd_").iloc[:, -1].isna().tolist()
        == ([True] * 3 + [False] * 3) * 2
    )
    with xr.open_dataset("a.csv.h5", engine=engine) as file:
        assert file.density.dims == ("point", "measure_step", "species")
        assert list(file.density.vary_steps) == [200, 200, 300, 300]
        assert list(file.vary_boundary) == ["walls"] * 4
        at_three = file.sel(measure_step=3)
        assert list(at_three.going) == [-1, -1, 3, 3]
        assert list(at_three.pairs.count(["state", "neighbour_state"])) == [
            0,
            0,
            16,
            25,
        ]
        assert float(at_three.pairs[2, :4, :4].sum()) == pytest.approx(1)


@pytest.mark.parametrize("schedule", ["parallel", "ensemble"])
def test_the_files_depend_on_neither_ranks_nor_losses(schedule):
    def sweep(ranks, runs):
        flags = (
            f"--runs {runs} --seed 1 --vary exchange=1,2 -o a.csv --schedule {schedule}"
        )
        return run(
            ranks, f"sweep {flags} ecology --size 12 --steps 50 --measure unlike,pairs"
        )

    sweep(0, 150)
    whole = contents()
    assert sorted(whole) == ["a.csv", "a.csv.h5", "a.csv.toml"]
    for name in whole:
        Path(name).unlink()
    sweep(3, 70)
    early = Path("a.csv.h5").read_bytes()
    sweep(2, 150)
    assert contents() == whole
    # As a kill leaves it: rows that the means lack, and means that the rows lack.
    Path("a.csv.h5").write_bytes(early)
    lines = whole["a.csv"].splitlines(keepends=True)
    Path("a.csv").write_bytes(b"".join(lines[:5] + lines[9:]))
    sweep(0, 150)
    assert contents() == whole
    Path("a.csv.h5").write_bytes(early[: len(early) // 2])
    refused(0, "plot a.csv --panel unlike --across step", "own command makes it again")
    assert "played again" in sweep(0, 150).stderr
    assert contents() == whole
    run(0, "sweep --runs 1 --force -o a.csv grid --size 8")
    assert not Path("a.csv.h5").exists()


@pytest.mark.parametrize(
    ("number", "flags"),
    [
        (signal.SIGKILL, "--runs 150 --size 64 --steps 400"),
        (signal.SIGTERM, "--runs 64 --size 64 --steps 9000 --schedule ensemble"),
    ],
)
def test_a_stopped_sweep_resumes_to_the_same_files(number, flags):
    sweep = (
        f"sweep --seed 1 -o a.csv ecology --exchange 1 --measure density,unlike {flags}"
    )
    began = time.monotonic()
    run(0, sweep)
    whole, took = contents(), time.monotonic() - began
    for name in whole:
        Path(name).unlink()
    with Job(0, sweep) as job:
        wait_for(Path("a.csv").exists)
        time.sleep(took / 8)
        job.signal(0, number)
        status = job.finish()
    assert was_killed(status) if number == signal.SIGKILL else status == 75
    assert Path("a.csv").read_bytes() != whole["a.csv"]
    assert number == signal.SIGKILL or any(Path("a.csv.checkpoint").iterdir())
    run(2, sweep)
    assert contents() == whole


def test_a_users_file_is_not_replaced_by_the_means():
    Path("a.csv.h5").write_text("mine")
    refused(0, f"sweep --runs 1 -o a.csv {SMALL} unlike", "a.csv.h5 is in the way")


def voter(flags, steps):
    cadence = "--measure unlike --measure-every log --stop never"
    run(0, f"sweep {flags} --force -q -o a.csv {VOTER} --steps {steps} {cadence}")
    with xr.open_dataset("a.csv.h5") as file:
        return file.sel(
            measure_step=[step for step in VOTER_UNLIKE if step <= steps]
        ).load()


def assert_voter_values(flags, steps):
    file = voter(f"--seed 1 {flags} --schedule ensemble", steps).isel(point=0)
    for step in file.measure_step.values:
        found = file.sel(measure_step=step)
        assert found.unlike_error < 0.002
        assert abs(found.unlike - VOTER_UNLIKE[step]) < 3 * found.unlike_error


def test_the_voter_model_coarsens_as_derived():
    assert_voter_values("--runs 1024 --size 100", 100)


@pytest.mark.slow
def test_sweep_of_the_voter_model_to_generation_1000():
    assert_voter_values("--runs 1024 --size 256", 1000)


def voter_unlike_on_a_torus(side, generations):
    """The exact interface density after each of these numbers of generations.

    The intervals under test are narrow enough to tell a torus from an infinite lattice.
    """
    sites, after_hops = side**2, []
    # The chance that two sites differ, by their distance. The start has exact counts.
    unlike = np.full((side, side), sites / (sites - 1) / 2)
    unlike[0, 0] = 0
    # With the chance 2 / sites, an attempt makes one of the two copy a neighbour, and
    # their distance hops by one site. So the number of hops is binomial.
    hops = np.arange(4 * max(generations) + 50)
    for _ in hops:
        after_hops.append(unlike[0, 1])
        unlike = sum(np.roll(unlike, by, axis) for by in (1, -1) for axis in (0, 1)) / 4
        unlike[0, 0] = 0
    attempts = sites * np.array(generations)[:, np.newaxis]
    return stats.binom.pmf(hops, attempts, 2 / sites) @ after_hops


@pytest.mark.slow
def test_sweep_intervals_cover_the_voter_models_values():
    flags = "--runs 512 --size 64 --schedule ensemble"
    files = [voter(f"{flags} --seed {seed}", 100) for seed in range(400)]
    file = xr.concat(files, "point")
    exact = voter_unlike_on_a_torus(64, [1, 10, 100])
    assert np.allclose(exact, [VOTER_UNLIKE[step] for step in (1, 10, 100)], 0, 1e-4)
    truth = xr.DataArray(exact, dims="measure_step")
    covered = abs(file.unlike - truth) < stats.t.ppf(0.975, 7) * file.unlike_error
    print(covered.mean("point").values)
    assert ((covered.mean("point") >= 0.93) & (covered.mean("point") <= 0.985)).all()


def test_the_interval_of_a_share_ends_at_1():
    flags = "--size 4 --steps 300 --stop never --measure density"
    (point,) = summary(0, f"sweep --runs 3 --seed 2 -o a.csv {VOTER} {flags}")["points"]
    shares = [point[f"mean_density_{name}"] for name in "AB"]
    assert all(0 < share["mean"] < 1 for share in shares)
    assert all((share["low"], share["high"]) == (0, 1) for share in shares)


def texts(arguments):
    run(0, f"plot {arguments} --force -o chart.svg")
    return re.findall(r">([^<>]+)</text>", Path("chart.svg").read_text())


def test_charts_of_measures_name_their_axes():
    run(
        0, f"sweep --runs 8 --seed 1 --vary selection=0.1:1:3:log -o a.csv {EVERYTHING}"
    )
    for flags, expected in [
        ("--panel density", {"time average of density", "selection", "scissors"}),
        ("--panel sd_density_rock", {"sd in time of density, rock"}),
        ("--panel mean_unlike --log xy", {"time average of share of unlike pairs"}),
        ("--panel mean_steps", {"mean generations (hollow: cut off)"}),
        ("--panel unlike --across step --log y", {"generation", "selection=0.32"}),
        ("--panel density --across step", {"selection=0.1", "paper"}),
        ("--panel pairs --across step", {"rock, paper"}),
        ("--panel correlation", {"distance r (cells)"}),
        ("--panel survival --log none", {"share of runs still going", "selection=1"}),
        (
            "",
            {
                "time average of largest cluster (cells)",
                "share of runs won (hollow: lower bound)",
            },
        ),
    ]:
        assert expected <= set(texts(f"a.csv {flags}")), flags
    run(0, f"{EVERYTHING} --seed 1 -o run.h5")
    assert "number of clusters" in texts("run.h5 --panel clusters --log xy")
    assert "share of the cells" in texts("run.h5 --panel curves --log x")
    refused(0, "plot a.csv --panel unlik", "the nearest is unlike")
    refused(0, "plot a.csv --panel pairs", "--across step")
    refused(0, "plot a.csv --across selection,selection", "two different ones")
    run(0, "sweep --runs 2 --vary selection=0,1 -o b.csv ecology --size 8 --steps 5")
    refused(0, "plot b.csv --panel density", "sweep with --measure density")
    refused(0, "plot b.csv --log x", "above 0")


def test_many_curves_become_a_heat_map_that_has_each_point_in_its_place():
    varied = "--vary density=0.06:0.9:15 --vary selection=1:2:13"
    run(
        0,
        f"sweep --runs 1 {varied} -o a.csv ecology --size 50 --steps 0 --measure density",
    )
    assert {"density", "selection", "rock"} <= set(texts("a.csv"))
    for across, rises in [
        ("density,selection", (1, 0)),
        ("selection,density", (0, -1)),
    ]:
        run(0, f"plot a.csv --panel density_rock --across {across} --force -o map.png")
        light = np.asarray(Image.open("map.png").convert("L"), dtype=int)
        places = [
            (700 + n * rises[1], 850 + n * rises[0]) for n in range(-500, 501, 100)
        ]
        assert (np.diff([light[place] for place in places]) > 0).all()
        assert light[700, 850] == light[700 + 400 * rises[0], 850 + 400 * rises[1]]


@pytest.mark.parametrize("across", ["selection", "selection,reproduction"])
def test_a_log_axis_leaves_the_zeros_of_a_flag_out(across):
    def drawn(values):
        varied = f"--vary selection={values} --vary reproduction=1,10"
        run(0, f"sweep --runs 2 --seed 1 {varied} --force -o a.csv {SMALL} density")
        run(
            0, f"plot a.csv --panel density --across {across} --log xy --force -o a.svg"
        )
        # The title counts all the runs.
        return Path("a.svg").read_text().replace("12 runs", "8 runs")

    assert drawn("0,0.1,1") == drawn("0.1,1")


def test_means_keep_their_species_if_the_columns_are_moved():
    def drawn():
        run(0, "plot a.csv --panel density --across step --force -o a.svg")
        return Path("a.svg").read_text()

    run(0, f"sweep --runs 2 --seed 1 -o a.csv {SMALL} density --counts 9,50,200")
    expected, rows = drawn(), pd.read_csv("a.csv", dtype=str)
    rows[rows.columns[::-1]].to_csv("a.csv", index=False)
    assert drawn() == expected
