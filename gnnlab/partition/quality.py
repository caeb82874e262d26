"""Measures of partition quality. They ignore edge directions, weights, duplicates and self-loops."""

from typing import Any

import numpy as np

from gnnlab.graph import Graph
from gnnlab.partition.parts import to_part_tensor
from gnnlab.subgraphs import get_undirected_adjacency


def edge_cut(graph: Graph, parts: Any) -> int:
    """Return the number of edges between different parts."""
    cut_sizes, _ = _compute_cut_sizes_and_volumes(graph, parts)
    return int(cut_sizes.sum()) // 2


def normalized_cut(graph: Graph, parts: Any) -> float:
    """Return the sum over the parts of cut size / volume. A part's volume is the sum of its nodes' degrees."""
    cut_sizes, volumes = _compute_cut_sizes_and_volumes(graph, parts)
    return float((cut_sizes / volumes.clip(min=1)).sum())


def modularity(graph: Graph, parts: Any) -> float:
    """Return the fraction of edges inside parts, minus its expectation in a random graph with the same degrees."""
    cut_sizes, volumes = _compute_cut_sizes_and_volumes(graph, parts)
    total_volume = max(volumes.sum(), 1)
    observed_fractions = (volumes - cut_sizes) / total_volume
    expected_fractions = (volumes / total_volume) ** 2
    return float((observed_fractions - expected_fractions).sum())


def balance(graph: Graph, parts: Any) -> float:
    """Return the size of the largest part divided by the mean size. It is 1 for parts of equal size."""
    _, part_sizes = to_part_tensor(graph, parts).unique(return_counts=True)
    return int(part_sizes.max()) * len(part_sizes) / graph.num_nodes


def _compute_cut_sizes_and_volumes(graph: Graph, parts: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return each part's number of edges to other parts, and the sum of its nodes' degrees."""
    _, consecutive_parts = to_part_tensor(graph, parts).unique(return_inverse=True)
    parts = consecutive_parts.cpu().numpy()
    rows, columns = get_undirected_adjacency(graph).nonzero()
    row_parts = parts[rows]
    is_cut = row_parts != parts[columns]
    return np.bincount(row_parts, weights=is_cut), np.bincount(row_parts)
