"""Multi-seed flood fill, Algorithm 2 of Liao et al. 2018: k interleaved breadth-first searches."""

from collections import deque
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnnlab.arguments import validate_integer
from gnnlab.graph import Graph
from gnnlab.operators import adjacency
from gnnlab.partition.parts import validate_part_count

UNASSIGNED = -1
END_OF_ROUND = -1


class Flood(NamedTuple):
    """The result and the trace of a flood fill."""

    parts: np.ndarray  # (N,) the part of each node
    starts: list[int]  # the start node of each part
    dequeue_order: list[int]  # the nodes in the order in which they were dequeued, with END_OF_ROUND after each round


def flood_fill(graph: Graph, k: int, seed: int = 0) -> Tensor:
    """Partition by growing k parts along the directed edges, from start nodes drawn in proportion to out-degree.

    The start nodes are labelled training nodes, and other nodes only if there are fewer than k of those.
    """
    return torch.from_numpy(flood(graph, k, seed).parts).long().to(graph.device)


def flood(graph: Graph, k: int, seed: int = 0) -> Flood:
    """Run `flood_fill`, and return its trace as well. In each round, every part dequeues one node, in random order."""
    k = validate_part_count(graph, k)
    seed = validate_integer("seed", seed)
    row_offsets, successors = (array.tolist() for array in adjacency(graph).T.to_adjacency_lists())
    start_nodes = _draw_start_nodes(graph, np.diff(row_offsets), k, seed)

    parts = [UNASSIGNED] * graph.num_nodes
    for part, node in enumerate(start_nodes):
        parts[node] = part
    queues = [deque([node]) for node in start_nodes]
    dequeue_order = []
    generator = Random(seed)
    while queues:
        generator.shuffle(queues)
        for queue in queues:
            node = queue.popleft()
            dequeue_order.append(node)
            for successor in successors[row_offsets[node] : row_offsets[node + 1]]:
                if parts[successor] < 0:  # UNASSIGNED, without a global lookup for each edge
                    parts[successor] = parts[node]
                    queue.append(successor)
        dequeue_order.append(END_OF_ROUND)
        queues = [queue for queue in queues if queue]

    part_array = np.array(parts)
    is_unreached = part_array == UNASSIGNED
    smallest_part = np.bincount(part_array[~is_unreached]).argmin()
    part_array[is_unreached] = smallest_part
    return Flood(part_array, start_nodes, dequeue_order)


def _draw_start_nodes(graph: Graph, out_degrees: np.ndarray, k: int, seed: int) -> list[int]:
    """Draw k nodes without replacement, in proportion to `out_degrees`, labelled training nodes first.

    Each node gets an exponential random key whose rate is its degree d. It has the smallest key with probability
    d / Σ d, so sorting by key is weighted sampling without replacement.
    """
    keys = np.random.default_rng(seed).exponential(size=graph.num_nodes) / (out_degrees + 1e-9)
    if graph.graph_index is None:
        is_training_node = (graph.train_mask & graph.labelled).cpu().numpy()
    else:  # the masks of a set of graphs have one entry a graph
        is_training_node = np.zeros(graph.num_nodes, bool)
    return np.lexsort([keys, ~is_training_node])[:k].tolist()
