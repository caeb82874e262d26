"""Argument validation for partitions, and the conversion of any groups of nodes into exactly k parts."""

from __future__ import annotations

import heapq
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from gnnlab.arguments import validate_integer
from gnnlab.graph import Graph
from gnnlab.subgraphs import get_undirected_adjacency

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_DENSE_ENTRIES = 200_000_000  # of an N × k matrix, of which `spectral` and `bigclam` hold several
CAPACITY_RATIO = 1.1  # `pack_groups` fills a part with adjacent groups up to this multiple of N / k


def validate_part_count(graph: Graph, k: int) -> int:
    """Return k as a Python `int`, or raise `ValueError` unless it is in [1, N]."""
    return validate_integer("k", k, minimum=1, maximum=graph.num_nodes)


def check_dense_size(graph: Graph, k: int, method_name: str) -> None:
    """Raise `ValueError` if a dense N × k matrix would exceed `MAX_DENSE_ENTRIES`."""
    if graph.num_nodes * k > MAX_DENSE_ENTRIES:
        raise ValueError(
            f"{method_name} requires num_nodes × k <= {MAX_DENSE_ENTRIES:,}, got {graph.num_nodes:,} × {k:,}. "
            "Use metis or flood_fill."
        )


def to_part_tensor(graph: Graph, parts: Any) -> Tensor:
    """Convert a tensor, array or list of part indices to a validated int64 tensor (N,) on the graph's device."""
    parts = torch.as_tensor(parts, device=graph.device)
    if parts.shape != (graph.num_nodes,):
        raise ValueError(f"parts must have shape ({graph.num_nodes},), one entry a node, got {tuple(parts.shape)}.")
    is_invalid = (parts.long() != parts) | (parts < 0)
    if is_invalid.any():
        raise ValueError(f"parts must contain integers >= 0, got {parts[is_invalid][0].item()}.")
    return parts.long()


def group_indices_by_label(labels: np.ndarray) -> list[np.ndarray]:
    """Return, for each distinct value of `labels` in ascending order, the indices at which it occurs."""
    order = labels.argsort(kind="stable")
    boundaries = np.flatnonzero(np.diff(labels[order])) + 1
    return np.split(order, boundaries)


def pack_groups(graph: Graph, groups: list[np.ndarray], k: int, max_size_ratio: float = np.inf) -> Tensor:
    """Return a partition (N,) into exactly k parts, given any number of disjoint `groups` that cover the nodes.

    The largest group is bisected until there are at least k groups and none exceeds `max_size_ratio` · N / k nodes.
    The k largest groups then become the parts. Each other group joins the part to which it has the most edges, among
    the parts with capacity for it. If it has no edge to such a part, it joins the smallest.
    """
    W = get_undirected_adjacency(graph)
    mean_size = graph.num_nodes / k
    groups = _bisect_large_groups(W, groups, k, max_size_ratio * mean_size)
    parts = np.full(graph.num_nodes, k)  # k marks an unassigned node
    part_sizes = np.zeros(k, int)
    for rank, nodes in enumerate(groups):
        if rank < k:
            part = rank
        else:
            neighbors = np.concatenate([W.indices[W.indptr[node] : W.indptr[node + 1]] for node in nodes])
            edge_counts = np.bincount(parts[neighbors], minlength=k + 1)[:k]
            edge_counts[part_sizes + len(nodes) > CAPACITY_RATIO * mean_size] = 0
            part = int(edge_counts.argmax() if edge_counts.any() else part_sizes.argmin())
        parts[nodes] = part
        part_sizes[part] += len(nodes)
    return torch.from_numpy(parts).long().to(graph.device)


def _bisect_large_groups(W: csr_array, groups: list[np.ndarray], min_count: int, max_size: float) -> list[np.ndarray]:
    """Return at least `min_count` groups of at most `max_size` nodes, in descending order of size."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    heap = [(-len(nodes), nodes[0], nodes) for nodes in groups]  # the first node breaks ties
    heapq.heapify(heap)
    while len(heap) < min_count or -heap[0][0] > max_size:
        _, _, nodes = heapq.heappop(heap)
        breadth_first_order = reverse_cuthill_mckee(W[nodes][:, nodes], symmetric_mode=True)
        for half in np.array_split(nodes[breadth_first_order], 2):
            heapq.heappush(heap, (-len(half), half[0], half))
    return [nodes for _, _, nodes in sorted(heap)]
