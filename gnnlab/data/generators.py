"""Generated graphs. Each says in its description that it is generated."""

from typing import Any

import numpy as np
import torch

from gnnlab.graph import MASKS, Graph
from gnnlab.operators import undirected
from gnnlab.splits import random_split, share_split

GENERATED = "Generated, not real data."


def path(num_nodes: int, width: int | None = None) -> Graph:
    """0 – 1 – 2 – …, drawn in a line, or in rows of `width` nodes that alternate in direction."""
    check_minimum("num_nodes", num_nodes, 1)
    width = width or num_nodes
    nodes = np.arange(num_nodes)
    row, offset = np.divmod(nodes, width)
    column = np.where(row % 2 == 1, width - 1 - offset, offset)
    return _build_undirected("Path", nodes[:-1], nodes[1:], pos=np.stack([column, -row], axis=1))


def ring(num_nodes: int) -> Graph:
    """A cycle of `num_nodes` nodes."""
    check_minimum("num_nodes", num_nodes, 1)
    nodes = np.arange(num_nodes)
    return _build_undirected("Ring", nodes, np.roll(nodes, -1), pos=_make_circle_positions(num_nodes))


def grid(height: int, width: int) -> Graph:
    """A lattice whose nodes are numbered row by row."""
    check_minimum("height", height, 1)
    check_minimum("width", width, 1)
    nodes = np.arange(height * width).reshape(height, width)
    senders = np.concatenate([nodes[:, :-1].ravel(), nodes[:-1].ravel()])
    receivers = np.concatenate([nodes[:, 1:].ravel(), nodes[1:].ravel()])
    row, column = np.divmod(nodes.ravel(), width)
    return _build_undirected("Grid", senders, receivers, pos=np.stack([column, -row], axis=1))


def tree(depth: int) -> Graph:
    """A full binary tree, whose root is node 0."""
    check_minimum("depth", depth, 0)
    nodes = np.arange(2 ** (depth + 1) - 1)
    children = nodes[1:]
    parents = (children - 1) // 2
    level = np.log2(nodes + 1).astype(int)
    horizontal = (nodes + 1.5) / 2**level - 1
    vertical = -level / (depth + 1)
    return _build_undirected("Tree", parents, children, pos=np.stack([horizontal, vertical], axis=1))


def barbell(clique: int, bar: int) -> Graph:
    """Two cliques of `clique` nodes each, joined by a path of `bar` more nodes."""
    check_minimum("clique", clique, 1)
    check_minimum("bar", bar, 0)
    u, v = np.triu_indices(clique, 1)
    bar_senders = np.arange(clique - 1, clique + bar)
    last_node = 2 * clique + bar - 1
    senders = np.concatenate([u, bar_senders, last_node - u])
    receivers = np.concatenate([v, bar_senders + 1, last_node - v])

    clique_positions = np.roll(_make_circle_positions(clique), -1, axis=0) - [0, 1 + 0.45 * (bar + 1)]
    bar_positions = np.outer(0.9 * (np.arange(bar) - (bar - 1) / 2), [0, 1])
    positions = np.concatenate([clique_positions, bar_positions, -clique_positions[::-1]])
    diagonal_rotation = np.array([[1, -1], [1, 1]])
    return _build_undirected("Barbell", senders, receivers, pos=positions @ diagonal_rotation)


def random_graph(num_nodes: int, num_edges: int, seed: int = 0) -> Graph:
    """Edges between uniformly drawn pairs. Duplicates and self-loops are dropped, so slightly fewer remain."""
    check_minimum("num_nodes", num_nodes, 1)
    check_minimum("num_edges", num_edges, 0)
    senders, receivers = np.random.default_rng(seed).integers(num_nodes, size=(2, num_edges))
    return _build_undirected("Random graph", senders, receivers, num_nodes=num_nodes)


def communities(
    homophily: float, classes: int = 3, size: int = 30, degree: int = 6, labels: int = 3, seed: int = 0
) -> Graph:
    """Classes of `size` nodes, where an edge stays inside a class with probability `homophily`.

    Each class has `labels` training nodes. Positions and training nodes do not depend on `homophily`.
    """
    if not 0 <= homophily <= 1:
        raise ValueError(f"homophily must be in [0, 1], got {homophily}.")
    check_minimum("classes", classes, 2)
    check_minimum("size", size, 2)
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(classes), size)
    senders = np.repeat(np.arange(len(y)), max(degree // 2, 1))
    is_between_classes = rng.random(len(senders)) >= homophily
    other_class = (y[senders] + rng.integers(1, classes, len(senders))) % classes
    receiver_class = np.where(is_between_classes, other_class, y[senders])
    index_in_class = (senders + rng.integers(1, size, len(senders))) % size
    receivers = receiver_class * size + index_in_class

    centers = _make_circle_positions(classes) * 1.35 / np.sin(np.pi / classes)
    positions = centers[y] + np.tile(_make_disc_positions(size), (classes, 1))
    graph = _build_undirected("Communities", senders, receivers, y=y, pos=positions)
    return random_split(graph, seed, per_class=labels, val=0, test=len(y))


def large(num_nodes: int, degree: int = 20, num_features: int = 100, classes: int = 10, seed: int = 0) -> Graph:
    """A labelled graph of any size, with communities of about 200 nodes and a heavy tail of degrees.

    Seven edges in ten stay inside a community, and four nodes in five have their community's class. Features are
    a weak signal for the class plus noise. Nodes are numbered at random; 10% train, 1% validate and 10% test.
    """
    check_minimum("num_nodes", num_nodes, 100)
    check_minimum("degree", degree, 2)
    check_minimum("num_features", num_features, 1)
    check_minimum("classes", classes, 2)
    rng = np.random.default_rng(seed)
    community_size = min(200, num_nodes // classes + 1)
    community = np.arange(num_nodes) // community_size
    new_index = rng.permutation(num_nodes)  # of each node in the result
    edge_index = _symmetrize_edges(new_index[_sample_community_edges(community, degree, rng)], num_nodes)

    has_community_class = rng.random(num_nodes) < 0.78
    y = np.empty(num_nodes, np.int64)
    y[new_index] = np.where(has_community_class, community % classes, rng.integers(classes, size=num_nodes))
    x = rng.standard_normal((num_nodes, num_features), np.float32)
    for label, signal in enumerate(rng.standard_normal((classes, num_features), np.float32)):
        x[y == label] += 1.5 * signal / np.linalg.norm(signal)
    subset = np.digitize(rng.permutation(num_nodes) / num_nodes, [0.1, 0.11, 0.21])
    return Graph(
        torch.from_numpy(edge_index),
        torch.from_numpy(x),
        y,
        name="Large graph",
        about=GENERATED,
        split="10 / 1 / 10%",
        **make_masks(subset),
    )


def _sample_community_edges(community: np.ndarray, degree: int, rng: np.random.Generator) -> np.ndarray:
    """A (2, edge count) array. Both ends of an edge are drawn in proportion to a Pareto-distributed node weight."""
    num_nodes = len(community)
    weight = np.minimum(1 + rng.pareto(2.0, num_nodes), num_nodes**0.5)
    out_degree = rng.poisson(weight * 0.58 * degree / weight.mean())
    senders = np.repeat(np.arange(num_nodes, dtype=np.int32), out_degree)
    # `senders` is sorted, so each community is one slice of it. A receiver is drawn from that slice or from all.
    sender_community = community[senders]
    boundaries = np.searchsorted(sender_community, np.arange(community[-1] + 2)).astype(np.int32)
    slice_start = boundaries[sender_community]
    slice_length = np.diff(boundaries)[sender_community]
    is_global = rng.random(len(senders), np.float32) < 0.27
    slice_start[is_global] = 0
    slice_length[is_global] = len(senders)
    receivers = senders[slice_start + rng.integers(slice_length, dtype=np.int32)]
    return np.stack([senders, receivers])


def _symmetrize_edges(edges: np.ndarray, num_nodes: int) -> np.ndarray:
    """Each edge once in each direction, without self-loops, sorted by receiver. It sorts in place to save memory."""
    edges = edges[:, edges[0] != edges[1]]
    keys = (edges * num_nodes + edges[::-1]).ravel()  # receiver · num_nodes + sender
    del edges
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) > 0]
    edge_index = np.empty((2, len(keys)), np.int64)
    np.divmod(keys, num_nodes, out=(edge_index[1], edge_index[0]))
    return edge_index


def friends_and_rivals(size: int = 200, degree: int = 8, seed: int = 0) -> Graph:
    """Two classes, and two edge types in equal numbers: friends share a class, and rivals do not.

    `edge_attr` holds the type. Without it the edges carry no information, since homophily is ½. Each node's
    one feature is its class, ±½, plus noise of standard deviation 1.
    """
    graph = communities(0.5, classes=2, size=size, degree=degree, seed=seed)
    y = graph.y.numpy()
    senders, receivers = graph.edge_index.numpy()
    is_friend = y[senders] == y[receivers]
    edge_types = np.stack([is_friend, ~is_friend], axis=1)
    noise = np.random.default_rng([seed, 1]).standard_normal((len(y), 1))
    x = y[:, None] - 0.5 + noise
    graph = graph.replace(x=x, edge_attr=edge_types, name="Friends and rivals", about=graph.about)
    return share_split(graph, 0.3, 0.2, seed)


def check_minimum(name: str, value: int, minimum: int) -> None:
    """Raise `ValueError` if the parameter `name` has a `value` below `minimum`."""
    if value < minimum:
        raise ValueError(f"{name} must be at least {minimum}, got {value}.")


def make_masks(subset: np.ndarray) -> dict[str, Any]:
    """The mask arguments of `Graph`, where `subset` is 0 for a training node, 1 for validation and 2 for test."""
    return {mask_name: subset == index for index, mask_name in enumerate(MASKS)}


def _make_circle_positions(count: int) -> np.ndarray:
    angle = 2 * np.pi * np.arange(count) / count
    return np.stack([np.sin(angle), np.cos(angle)], axis=1)


def _make_disc_positions(count: int) -> np.ndarray:
    """Points that fill the unit disc evenly: a Fermat spiral with the golden angle."""
    angle = np.arange(count) * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt((np.arange(count) + 0.5) / count)
    return radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)


def _build_undirected(name: str, senders: np.ndarray, receivers: np.ndarray, **fields: Any) -> Graph:
    """An unweighted, undirected graph without self-loops. `fields` are further arguments of `Graph`."""
    edge_index = np.stack([senders, receivers])[:, senders != receivers]
    graph = Graph(edge_index, name=name, about=GENERATED, **fields)
    return undirected(graph).replace(edge_weight=None)
