"""Hierarchically aggregated computation graphs (Jia et al. 2020): compute shared partial sums once (notebook 09)."""

import heapq
from collections import Counter
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import torch
from torch import Tensor

from gnnlab.arguments import validate_integer
from gnnlab.graph import Graph
from gnnlab.operators import adjacency
from gnnlab.sparse import SparseMatrix

MAX_PAIRS = 20_000_000  # of senders with a common receiver; each takes about 100 bytes

type NodePair = tuple[int, int]


@dataclass(frozen=True)
class HAG:
    """A computation graph for A @ H, with aggregation nodes that hold partial sums.

    Attributes:
        merges: aggregation node N + i is the sum of the two nodes `merges[i]`, which may be aggregation nodes too.
        consumers: `consumers[i]` lists the nodes whose inputs `merges[i]` were replaced by node N + i.
        aggregation_matrix: (N, N + len(merges)), the inputs that each node sums after all merges.
    """

    merges: list[NodePair]
    consumers: list[list[int]]
    aggregation_matrix: SparseMatrix

    @property
    def additions(self) -> int:
        """The number of vector additions in one product. A sum of k inputs takes k − 1."""
        input_counts = self.aggregation_matrix.row_lengths
        return len(self.merges) + int((input_counts - 1).clamp(min=0).sum())

    def __matmul__(self, H: Tensor) -> Tensor:
        """Return A @ H. Consecutive aggregation nodes whose inputs are available are computed in one operation."""
        start = 0
        while start < len(self.merges):
            stop = start + 1
            while stop < len(self.merges) and max(self.merges[stop]) < len(H):
                stop += 1
            left, right = torch.tensor(self.merges[start:stop], device=H.device).T
            H = torch.cat([H, H[left] + H[right]])
            start = stop
        return self.aggregation_matrix @ H


def search(graph: Graph, capacity: int | None = None) -> HAG:
    """Build a HAG greedily, with at most `capacity` aggregation nodes (by default N / 4).

    Only edges of weight 1 can share a partial sum. The others enter the aggregation matrix unchanged.
    """
    node_count = graph.num_nodes
    if capacity is None:
        capacity = node_count // 4
    capacity = validate_integer("capacity", capacity)
    A = adjacency(graph).to_scipy()
    in_degrees = np.diff(A.indptr).astype(np.int64)
    pair_count = int((in_degrees * (in_degrees - 1) // 2).sum())
    if pair_count > MAX_PAIRS:
        raise ValueError(f"graph must have at most {MAX_PAIRS:,} pairs of neighbours of one node, got {pair_count:,}.")

    A = A.tocoo()
    inputs: list[set[int]] = [set() for _ in range(node_count)]
    weighted_entries = []
    for node, sender, weight in zip(A.row.tolist(), A.col.tolist(), A.data.tolist(), strict=True):
        if weight == 1:
            inputs[node].add(sender)
        else:
            weighted_entries.append((node, sender, weight))

    merges, consumers = _merge_greedily(inputs, capacity)

    entries = [(node, sender, 1.0) for node, senders in enumerate(inputs) for sender in sorted(senders)]
    entries += weighted_entries
    rows, columns, values = torch.tensor(entries, dtype=torch.double, device=graph.device).reshape(-1, 3).T
    shape = (node_count, node_count + len(merges))
    return HAG(merges, consumers, SparseMatrix.from_entries(rows.long(), columns.long(), values.float(), shape))


def _merge_greedily(inputs: list[set[int]], capacity: int) -> tuple[list[NodePair], list[list[int]]]:
    """Repeatedly replace the pair with the most consumers by an aggregation node. Modifies `inputs` in place.

    `inputs[i]` is the set of nodes that node i sums. Returns the fields `merges` and `consumers` of `HAG`.
    """
    consumers_of: list[set[int]] = [set() for _ in inputs]
    for node, senders in enumerate(inputs):
        for sender in senders:
            consumers_of[sender].add(node)
    pair_counts = Counter(pair for senders in inputs for pair in combinations(sorted(senders), 2))
    heap = sorted((-count, pair) for pair, count in pair_counts.items() if count > 1)

    merges: list[NodePair] = []
    merge_consumers = []
    while heap and len(merges) < capacity:
        negated_count, (u, v) = heapq.heappop(heap)
        consumers = consumers_of[u] & consumers_of[v]
        if len(consumers) < -negated_count:  # earlier merges made this count stale: reinsert the current one
            if len(consumers) > 1:
                heapq.heappush(heap, (-len(consumers), (u, v)))
            continue

        aggregation_node = len(inputs) + len(merges)
        merges.append((u, v))
        merge_consumers.append(sorted(consumers))
        consumers_of[u] -= consumers
        consumers_of[v] -= consumers
        consumers_of.append(consumers)
        for node in consumers:
            inputs[node] -= {u, v}
        for sender, count in Counter(sender for node in consumers for sender in inputs[node]).items():
            if count > 1:
                heapq.heappush(heap, (-count, (sender, aggregation_node)))
        for node in consumers:
            inputs[node].add(aggregation_node)
    return merges, merge_consumers
