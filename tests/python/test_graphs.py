"""Graphs against NetworkX: its generators, and its lists of edges."""

import json
import os
import subprocess
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import command, refused, run, stored, summary
from scipy import stats

CONTACT = "rules --rule 'A -> 0 @ 1' --rule 'A 0 -> A A @ 2' --density 1"
NODES, DRAWS = 2000, 12


def graph_in(path):
    file = stored(path)
    labels = [b"".join(x).decode() if x.ndim else int(x) for x in file["node_label"]]
    graph = nx.Graph()
    graph.add_nodes_from(labels)
    graph.add_edges_from((labels[a], labels[b]) for a, b in file.get("edges", []))
    return graph


def figures(graph):
    degrees = np.array([degree for _, degree in graph.degree])
    shares = [np.mean(degrees <= limit) for limit in [3, 5, 8]]
    return [
        degrees.mean(),
        np.log1p(degrees).std(),
        *shares,
        nx.average_clustering(graph),
    ]


@pytest.mark.parametrize(
    "ours, theirs",
    [
        ("regular:N,6", lambda seed: nx.random_regular_graph(6, NODES, seed)),
        (
            "random:N,5",
            lambda seed: nx.fast_gnp_random_graph(NODES, 5 / (NODES - 1), seed),
        ),
        (
            "small-world:N,6,0.2",
            lambda seed: nx.watts_strogatz_graph(NODES, 6, 0.2, seed),
        ),
        ("scale-free:N,3", lambda seed: nx.barabasi_albert_graph(NODES, 3, seed)),
    ],
)
def test_a_generator_has_the_degrees_and_the_clustering_of_networkx(ours, theirs):
    flags = f"{CONTACT} --graph {ours.replace('N', str(NODES))} --steps 0"
    run(0, f"sweep --runs {DRAWS} --seed 1 --keep-last -o runs.csv {flags}")
    found = np.array(
        [figures(graph_in(path)) for path in Path("runs.csv.last").iterdir()]
    )
    expected = np.array([figures(theirs(seed)) for seed in range(DRAWS)])
    tolerances = [0.12, 0.015, 0.02, 0.02, 0.02, 0.003 + 0.04 * expected[:, -1].mean()]
    assert len(found) == DRAWS
    assert (3 * np.hypot(stats.sem(found), stats.sem(expected)) <= tolerances).all()
    assert (abs(found.mean(axis=0) - expected.mean(axis=0)) <= tolerances).all()


def test_a_square_lattice_as_a_list_has_the_statistics_of_the_built_in_one():
    nx.write_edgelist(nx.grid_2d_graph(12, 12, periodic=True), "torus.txt")
    flags, runs = (
        f"{CONTACT} --steps 8 --measure unlike,clusters --average-from 8",
        2000,
    )
    samples = []
    for seed, world in enumerate(["--size 12", "--graph torus.txt"]):
        run(0, f"sweep --runs {runs} --seed {seed} -o {seed}.csv {flags} {world}")
        rows = pd.read_csv(f"{seed}.csv")
        samples.append(rows[["count_A", "mean_clusters_A"]].to_numpy())
    built_in, listed = samples
    # Both limits are about four standard errors.
    assert (
        abs(listed.mean(axis=0) - built_in.mean(axis=0)) < 0.13 * built_in.std(axis=0)
    ).all()
    assert listed.std(axis=0) == pytest.approx(built_in.std(axis=0), rel=0.1)


def snap(graph, name):
    lines = [f"{a}\t{b}\r\n" for edge in graph.edges for a, b in [edge, edge[::-1]]]
    Path(name).write_text(
        "# Directed graph\r\n# FromNodeId\tToNodeId\r\n" + "".join(lines)
    )


def frame(graph):
    return nx.to_pandas_edgelist(graph)


WRITERS = [
    nx.write_edgelist,
    lambda graph, name: nx.write_edgelist(graph, name, delimiter=",", data=False),
    snap,
    lambda graph, name: frame(graph).to_csv(name),
    lambda graph, name: frame(graph).assign(weight=1.0).to_csv(name, index=False),
    lambda graph, name: frame(graph).to_csv(
        name, sep=";", index=False, encoding="utf-8-sig"
    ),
    lambda graph, name: frame(graph).to_csv(
        name, sep="\t", index=False, encoding="utf-16"
    ),
]


@pytest.mark.parametrize("label", [lambda node: 7 * node - 20, "Zoë_{}".format])
def test_lists_read_alike_however_they_were_written(label):
    graph = nx.relabel_nodes(nx.barabasi_albert_graph(30, 2, seed=1), label)
    for write in WRITERS:
        write(graph, "edges.txt")
        job = run(0, f"{CONTACT} --graph edges.txt --steps 0 --force -o run.h5")
        found = graph_in("run.h5")
        assert "note" not in job.stderr and nx.utils.graphs_equal(found, graph)
        first_seen = list(dict.fromkeys(node for edge in graph.edges for node in edge))
        assert list(found) == (
            first_seen if isinstance(label(0), str) else sorted(graph)
        )


def test_other_formats_and_weights_are_refused_by_name():
    graph = nx.karate_club_graph()
    for write, phrase in [
        (nx.write_edgelist, "weights other than 1"),
        (nx.write_gml, "GML"),
        (nx.write_graphml, "GraphML"),
        (nx.write_pajek, "Pajek"),
        (nx.write_adjlist, "all of a node's neighbours"),
    ]:
        write(graph, "edges.txt")
        refused(0, f"{CONTACT} --graph edges.txt", "edges.txt", phrase)


def test_a_graph_without_edges_is_stored_and_resumed():
    Path("loops.txt").write_text("a a\nb b\n")
    assert (
        "2 edges from a node to itself"
        in run(2, f"{CONTACT} --graph loops.txt --steps 0 -o run.h5").stderr
    )
    Path("loops.txt").unlink()
    assert summary(0, "resume run.h5 --steps 99")["counts"] == {"A": 0}
    assert list(graph_in("run.h5")) == ["a", "b"]


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["hub", "random"])
def test_memory_grows_linearly_up_to_ten_million_edges(shape):
    def peak(edges):
        ends = np.random.default_rng(1).integers(0, edges // 2, (edges, 2))
        ends = (
            np.column_stack([np.zeros(edges, int), np.arange(edges)])
            if shape == "hub"
            else ends
        )
        pd.DataFrame(ends).to_csv("edges.txt", sep=" ", header=False, index=False)
        rules = (
            "--rule 'S -> I @ 1e-7 * n(I)' --rule 'I -> S @ 0.1' --schedule gillespie"
        )
        flags = f"rules {rules} --graph edges.txt --measure unlike,clusters --steps 2 --force -o run.h5 --json"
        job = subprocess.Popen(command(0, flags), stdout=subprocess.PIPE)
        assert json.load(job.stdout)["steps"] == 2
        return 1024 * os.wait4(job.pid, 0)[2].ru_maxrss

    small, large = peak(10**6), peak(10**7)
    assert large < 12 * small and large < 200 * 10**7


def test_a_stored_start_follows_its_labels_and_its_graph():
    rules = "rules --rule 'A -> 0 @ 0' --steps 0"
    Path("first.txt").write_text("a b\nb c\nc d\n")
    Path("second.txt").write_text("d c\nb c\na b\n")
    Path("other.txt").write_text("a b\nb c\nc e\n")
    Path("start.txt").write_text("a 1\nb 0\nc 0\nd 0\n")
    run(0, f"{rules} --graph first.txt --init start.txt -o first.h5")
    run(0, f"{rules} --graph second.txt --init first.h5 -o second.h5")
    assert list(stored("second.h5")["cells"][0]) == [0, 0, 0, 1]
    refused(0, f"{rules} --graph other.txt --init first.h5", 'has no node "e"')
    refused(0, f"{rules} --init first.h5", "add --graph first.h5")
    run(0, f"{rules} --graph regular:20,3 --seed 1 -o drawn.h5")
    again = "rules --config drawn.h5 --init drawn.h5 --seed 2 --no-output"
    assert "give --graph drawn.h5" in run(0, again).stderr
    assert "warning" not in run(0, f"{again} --graph drawn.h5").stderr
