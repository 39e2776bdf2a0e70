"""Converts a user's graph to the bytes that the engine reads.

NetworkX and SciPy are recognised by their methods, so neither has to be installed.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The nodes, as their number or their labels, and the indices of each edge's two nodes.
Graph = tuple[int | list[Any], NDArray[Any]]


def to_bytes(graph: Any) -> bytes:
    if hasattr(graph, "is_directed") and hasattr(graph, "nodes"):
        labels, edges = of_networkx(graph)
    elif hasattr(graph, "get_edgelist"):
        raise TypeError("graph is of igraph; give graph.to_networkx()")
    elif hasattr(graph, "tocoo"):
        labels, edges = of_matrix(graph)
    elif "node_label" in getattr(graph, "data_vars", {}):
        labels = graph["node_label"].values.tolist()
        edges = graph["edges"].values if "edges" in graph else np.empty((0, 2))
    else:
        labels, edges = of_array(graph)
    head = len(edges).to_bytes(8, "little")
    return head + edges.astype("<u4").tobytes() + json.dumps(labels).encode()


def is_whole(label: object) -> bool:
    is_integer = isinstance(label, (int, np.integer)) and not isinstance(label, bool)
    return is_integer and abs(int(label)) < 2**63  # type: ignore[call-overload]


def numbered(nodes: Sequence[Any], edges: Any) -> Graph:
    """Put the `nodes` in order, as those of a file are, and find the `edges` among them."""
    if all(map(is_whole, nodes)):
        nodes = sorted(nodes)
        labels: list[Any] = list(map(int, nodes))
    else:
        labels = list(map(str, nodes))
    if len(set(labels)) < len(labels):
        raise ValueError("graph has two nodes that print alike; give them other labels")
    index = {node: number for number, node in enumerate(nodes)}
    ends = np.fromiter((index[node] for edge in edges for node in edge), np.int64)
    return labels, ends.reshape(-1, 2)


def of_networkx(graph: Any) -> Graph:
    if graph.is_directed():
        raise ValueError("graph is directed; give graph.to_undirected()")
    if any(weight != 1 for *_, weight in graph.edges(data="weight", default=1)):
        raise ValueError(
            "graph has weights other than 1, which are not supported; to ignore them, "
            'first call networkx.set_edge_attributes(graph, 1, "weight")'
        )
    return numbered(list(graph.nodes), graph.edges())


def of_matrix(matrix: Any) -> Graph:
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"graph has the shape {matrix.shape}; give a square matrix")
    entries = matrix.tocoo()
    is_edge = entries.data != 0
    if (entries.data[is_edge] != 1).any():
        raise ValueError(
            "graph has weights other than 1, which are not supported; to ignore them, "
            "give matrix != 0"
        )
    rows, columns = entries.row[is_edge], entries.col[is_edge]
    is_triangle = (rows <= columns).all() or (rows >= columns).all()
    if not is_triangle and ((matrix != 0) != (matrix != 0).T).sum():
        raise ValueError("graph is directed; give (matrix + matrix.T) != 0")
    return int(matrix.shape[0]), np.column_stack([rows, columns])


def of_array(value: Any) -> Graph:
    advice = "give two nodes for each edge, a NetworkX graph or a sparse matrix"
    edges = np.asarray(value, None if isinstance(value, np.ndarray) else object)
    if edges.ndim == 3 and edges.shape[1] == 2 and not isinstance(value, np.ndarray):
        # The labels are tuples, such as the coordinates in NetworkX's grids.
        pairs = [[tuple(node) for node in edge] for edge in value]
        nodes = dict.fromkeys(node for edge in pairs for node in edge)
        return numbered(list(nodes), pairs)
    if edges.ndim != 2 or edges.shape[1] != 2:
        raise ValueError(f"graph has the shape {edges.shape}; {advice}")
    if edges.dtype == object and not any(
        isinstance(node, (str, tuple)) for node in edges.flat
    ):
        edges = np.array(edges.tolist())
    if (
        edges.dtype.kind == "f"
        and (np.abs(edges) < 2**53).all()
        and not (edges % 1).any()
    ):
        edges = edges.astype(np.int64)
    if edges.dtype.kind in "iu":
        labels, ends = np.unique(edges, return_inverse=True)
        return labels.tolist(), ends.reshape(-1, 2)
    if not all(is_whole(node) or isinstance(node, (str, tuple)) for node in edges.flat):
        raise ValueError(f"graph has a node that is no whole number or text; {advice}")
    return numbered(list(dict.fromkeys(edges.flat)), edges)
