"""Random walks with restart, and PinSAGE's importance-based neighbourhoods (notebook 09)."""

from typing import Any

import numpy as np
import torch

from gnnlab.arguments import validate_integer
from gnnlab.graph import Graph
from gnnlab.operators import adjacency

MAX_VISITS_PER_CHUNK = 4_000_000  # bounds the memory of `importance_graph`


def random_walks(graph: Graph, homes: Any, steps: int, restart: float = 0.3, seed: int = 0) -> np.ndarray:
    """Return the nodes (steps + 1, walks) that random walks with restart visit. Edge weights are ignored.

    `homes` holds the start node of each walk. In each step, a walk returns to its start node with probability
    `restart`, or if its current node has no incoming edge. Otherwise it follows a uniformly drawn incoming edge
    backwards, to a node from which a message could have come.
    """
    start_nodes = np.atleast_1d(homes)
    if start_nodes.size == 0:
        raise ValueError("homes must contain at least one node, got none.")
    for extreme in (start_nodes.min(), start_nodes.max()):
        validate_integer("Each of homes", extreme.item(), maximum=graph.num_nodes - 1)
    steps = validate_integer("steps", steps, minimum=1)
    if not 0 <= restart <= 1:
        raise ValueError(f"restart must be in [0, 1], got {restart}.")
    generator = np.random.default_rng(validate_integer("seed", seed))

    row_offsets, senders = adjacency(graph).to_adjacency_lists()
    walks = np.tile(start_nodes.astype(np.int64), (steps + 1, 1))  # a walk that does not advance has restarted
    for step in range(steps):
        offsets = row_offsets[walks[step]]
        in_degrees = row_offsets[walks[step] + 1] - offsets
        restarts = generator.random(len(start_nodes)) < restart
        advancing = np.flatnonzero(~restarts & (in_degrees > 0))
        drawn_edges = offsets[advancing] + generator.integers(in_degrees[advancing])
        walks[step + 1, advancing] = senders[drawn_edges]
    return walks


def importance_graph(graph: Graph, top: int = 10, steps: int = 200, restart: float = 0.3, seed: int = 0) -> Graph:
    """Return a graph in which each node has edges from the `top` other nodes that a random walk from it visits most.

    These nodes need not be adjacent to it in `graph`. The edge weights are the visit counts, normalised to sum to 1
    at each receiver, so mean aggregation on the result is PinSAGE's importance pooling.
    """
    top = validate_integer("top", top, minimum=1)
    steps = validate_integer("steps", steps, minimum=1)
    seed = validate_integer("seed", seed)
    chunk_count = min(graph.num_nodes, 1 + graph.num_nodes * steps // MAX_VISITS_PER_CHUNK)
    chunks = []
    for chunk_index, start_nodes in enumerate(np.array_split(np.arange(graph.num_nodes), chunk_count)):
        walks = random_walks(graph, start_nodes, steps, restart, seed + chunk_index)
        chunks.append(_find_most_visited(walks, graph.num_nodes, top))
    senders, receivers, visit_counts = np.concatenate(chunks, axis=1)
    edge_index = torch.from_numpy(np.stack([senders, receivers])).to(graph.device)
    edge_weight = visit_counts / np.bincount(receivers, visit_counts)[receivers]
    return graph.replace(edge_index=edge_index, edge_weight=edge_weight, edge_attr=None, about=graph.about)


def _find_most_visited(walks: np.ndarray, node_count: int, top: int) -> np.ndarray:
    """Return a column (visited node, start node, visit count) for each walk's `top` most visited other nodes."""
    pair_keys = walks[0] * node_count + walks  # encodes (start node, visited node) as one integer
    pair_keys, visit_counts = np.unique(pair_keys[walks != walks[0]], return_counts=True)
    order = np.lexsort([-visit_counts, pair_keys // node_count])  # by start node, then by descending count
    start_nodes, visited_nodes = np.divmod(pair_keys[order], node_count)
    rank_in_walk = np.arange(len(start_nodes)) - np.searchsorted(start_nodes, start_nodes)
    return np.stack([visited_nodes, start_nodes, visit_counts[order]])[:, rank_in_walk < top]
