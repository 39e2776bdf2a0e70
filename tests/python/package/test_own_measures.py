"""Functions as measures, and all the results of a sweep."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import rps_hpc as rps
import xarray as xr
from conftest import run, summary
from scipy import signal

CONTACT = {"rule": ["A -> 0 @ 1", "A 0 -> A A @ birth"], "density": 1}


@pytest.mark.parametrize(
    "world", [{"size": "12x7"}, {"size": "4x5x6"}, {"graph": "regular:50,3"}]
)
def test_a_function_gets_the_cells_of_each_measured_step(world):
    ecology = rps.Ecology(**world, let={"q": "is(rock)"}, seed=1)
    functions = {"top": lambda cells: cells[0].sum(), "axes": np.ndim}
    record = ecology.run(6, measure=["q,density", functions], snapshot_every=1)
    assert list(record.top) == [cells[0].sum() for cells in record.cells.values]
    assert set(record["axes"].values) == {ecology.cells.ndim}
    np.testing.assert_allclose(record.q, record.density.sel(species="rock"))


@pytest.mark.parametrize("schedule", ["exact", "ensemble"])
def test_a_function_in_a_sweep_equals_the_same_expression(schedule):
    settings = {"size": 6, "steps": 20, "runs": 70, "seed": 1, "schedule": schedule}
    settings |= CONTACT | {"vary": {"birth": [2, 3]}}
    rows = rps.sweep("rules", measure={"q": lambda cells: cells.mean() - 1}, **settings)
    expected = rps.sweep("rules", let={"q": "is(A) - 1"}, measure="q", **settings)
    pd.testing.assert_frame_equal(rows, expected, atol=1e-12)


def test_a_failing_function_raises_its_own_exception():
    world = rps.Grid(size=8, seed=1)
    with pytest.raises(ZeroDivisionError):
        world.run(5, measure={"q": lambda cells: 1 / (int(cells.sum()) * 0)})
    with pytest.raises(KeyError, match="lost"):
        rps.sweep(
            "grid", size=8, runs=9, threads=2, measure={"q": lambda _: {}["lost"]}
        )
    for measure, phrase in [
        ({"q": lambda cells: cells}, "return one number"),
        ({"q": 1}, "needs a function"),
        ({"density": len}, "built in"),
        ({"a b": len}, "write some of"),
        (len, "name the function"),
    ]:
        with pytest.raises((TypeError, ValueError), match=phrase):
            world.run(1, measure=measure)
    assert world.step == 0


def test_a_full_sweep_has_the_commands_summaries_and_means():
    measure = "density,covariance,spectrum"
    runs, points, means = rps.sweep(
        "rules",
        **CONTACT,
        size=6,
        steps=30,
        runs=20,
        seed=1,
        measure=measure,
        vary={"birth": [2, 3]},
        full=True,
    )
    flags = "--rule 'A -> 0 @ 1' --rule 'A 0 -> A A @ birth' --density 1 --size 6 --steps 30"
    printed = summary(
        0,
        f"sweep rules {flags} --measure {measure} --vary birth=2,3 --runs 20 --seed 1 -o runs.csv",
    )
    pd.testing.assert_frame_equal(runs, rps.open("runs.csv"))
    xr.testing.assert_equal(means, rps.open("runs.csv.h5"))
    assert list(points.vary_birth) == [2, 3]
    expected = [
        point["survivors"]["binder_density_A"]["low"] for point in printed["points"]
    ]
    assert list(points["survivors.binder_density_A.low"]) == expected
    assert not rps.sweep("grid", size=5, runs=3, full=True).means


def test_a_world_has_the_spectrum_of_its_run_and_can_be_saved_with_it():
    world = rps.Ecology(size=30, seed=1, measure="spectrum", steps=500, stop="never")
    world.advance(100)
    record = world.run(300, average_from=130)
    expected = signal.welch(
        record.counts.sel(step=slice(130, None)).values.T / 900, nperseg=64
    )
    np.testing.assert_allclose(record.spectrum, expected[1], rtol=1e-8)
    world.save("saved.h5")
    run(0, "resume saved.h5")
    assert rps.open("saved.h5").spectrum.notnull().all()


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_the_start_of_a_graph_may_be_given_by_label(kind):
    graph, start = nx.Graph([(2, 0), (0, 1)]), kind({2: 1, 0: 0, 1: 0})
    assert list(rps.Rules(rule="A -> 0 @ 1", graph=graph, init=start).cells) == [
        0,
        0,
        1,
    ]
    edges = list(nx.grid_2d_graph(3, 3).edges)
    assert len(rps.Rules(rule="A -> 0 @ 1", graph=edges).cells) == 9


@pytest.mark.filterwarnings("error")
def test_a_name_that_is_measured_later_gets_no_warning():
    world = rps.Rules(rule="A -> 0 @ 1", let={"alive": "is(A)"}, size=8, density=1)
    assert world.run(1, measure="alive").alive[0] == 1
