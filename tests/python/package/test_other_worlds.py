"""Cubes, cells with no data and graphs in the Python package."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import rps_hpc as rps
import xarray as xr
from conftest import run, summary

SEA = np.where(np.random.default_rng(1).random((4, 30, 20)) < 0.3, np.nan, 1)
WORDS = nx.relabel_nodes(nx.petersen_graph(), "é{}".format)


def test_every_form_of_a_graph_gives_the_bits_of_the_commands_file():
    graph = nx.barabasi_albert_graph(50, 2, seed=1)
    nx.write_edgelist(graph, "edges.txt")
    digest = summary(0, "ecology --graph edges.txt --seed 1 --steps 5 -o run.h5")[
        "digest"
    ]
    edges, matrix = np.array(graph.edges), nx.to_scipy_sparse_array(graph)
    forms = [
        graph,
        matrix,
        edges,
        edges[::-1, ::-1] * 1.0,
        list(graph.edges),
        pd.DataFrame(edges),
    ]
    with rps.open("run.h5") as stored:
        for form in [*forms, "edges.txt", stored]:
            world = rps.Ecology(graph=form, seed=1)
            world.advance(5)
            assert world.digest == digest
            assert np.array_equal(world.edges, stored.edges)
            assert np.array_equal(world.cells, stored.cells[-1])
    assert world._repr_png_() is None and "on 50 nodes" in repr(world)
    assert len(rps.sweep("ecology", graph=graph, runs=3, steps=2)) == 3


@pytest.mark.parametrize(
    "graph, phrase",
    [
        (nx.karate_club_graph(), "weights other than 1"),
        (nx.to_scipy_sparse_array(nx.karate_club_graph()), "weights other than 1"),
        (nx.cycle_graph(4, nx.DiGraph), "directed"),
        (nx.to_scipy_sparse_array(nx.cycle_graph(4, nx.DiGraph)), "directed"),
        (np.ones((3, 3)), "two nodes for each edge"),
        ([[0, 0.5]], "no whole number"),
        ([[1, "1"]], "print alike"),
        (nx.Graph(), "1 to 100,000,000 nodes"),
    ],
)
def test_a_graph_that_would_be_misread_is_refused(graph, phrase):
    with pytest.raises(ValueError, match=phrase):
        rps.Ecology(graph=graph)


@pytest.mark.parametrize(
    "settings", [{"habitat": SEA}, {"graph": WORDS}, {"graph": "random:40,3"}]
)
def test_a_world_is_pickled_changed_saved_and_resumed(settings):
    world = rps.Ecology(**settings, exchange=1, seed=1, steps=9, stop="never")
    edges = world.edges
    world.set(seed=2, schedule="gillespie")
    world.cells = world.cells
    world.advance(3)
    world.save("run.h5")
    twin = pickle.loads(pickle.dumps(world))
    record = twin.run()
    assert np.array_equal(twin.edges, edges)
    assert summary(0, "resume run.h5")["digest"] == twin.digest
    with rps.open("run.h5") as stored:
        for name in {"habitat", "edges", "node_label"} & {*stored, *record}:
            xr.testing.assert_equal(stored[name], record[name])
        xr.testing.assert_equal(stored.cells[-1], record.cells[-1])


def test_a_masked_entry_of_a_habitat_has_no_data():
    masked = np.ma.array(np.ones(SEA.shape, int), mask=np.isnan(SEA))
    world = rps.Ecology(habitat=masked, density=1)
    assert np.array_equal(world.cells == 0, np.isnan(SEA))
    assert world._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="no data"):
        world.cells = np.ones(SEA.shape)


def test_a_cube_in_parts_opens():
    flags = "ecology --size 130x20x130 --exchange 0 --seed 1 --steps 1"
    run(0, f"{flags} -o alone.h5")
    run(4, f"{flags} --writers 4 -o parts.h5")
    with rps.open("alone.h5") as alone, rps.open("parts.h5") as parts:
        xr.testing.assert_equal(
            parts.cells[:, ::7, 3, 60:], alone.cells[:, ::7, 3, 60:]
        )
        xr.testing.assert_equal(parts.cells, alone.cells)
