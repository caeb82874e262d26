"""The four message-passing schedules of Liao et al. 2018 (notebooks 07 and 08).

A schedule is a sequence of phases. In a phase, a set of directed edges sends messages in parallel, and then a set
of nodes is updated in parallel.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnnlab.arguments import validate_integer
from gnnlab.graph import Graph
from gnnlab.partition.parts import to_part_tensor
from gnnlab.subgraphs import get_component_labels, get_undirected_adjacency

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, slots=True)
class Phase:
    """One parallel round of messages and updates.

    Attributes:
        edge_ids: the columns of `graph.edge_index` that send a message.
        nodes: the nodes that are then updated. None means the receivers of those messages.
        kind: a description for figure captions.
    """

    graph: Graph = field(repr=False)
    edge_ids: Tensor
    nodes: Tensor | None = None
    kind: str = ""

    @property
    def edge_index(self) -> Tensor:
        """The senders and receivers (2, messages) of this phase."""
        return self.graph.edge_index[:, self.edge_ids]

    @property
    def updated(self) -> Tensor:
        """The indices of the nodes that this phase updates."""
        if self.nodes is None:
            return self.edge_index[1].unique()
        return self.nodes


@dataclass(frozen=True, eq=False, repr=False)
class Schedule:
    """A sequence of propagation steps, each of which is a sequence of phases."""

    steps: Sequence[Sequence[Phase]]
    name: str = "custom"

    @cached_property
    def phases(self) -> list[Phase]:
        return [phase for step in self.steps for phase in step]

    @cached_property
    def num_messages(self) -> int:
        return sum(phase.edge_ids.shape[0] for phase in self.phases)

    def __repr__(self) -> str:
        counts = f"steps: {len(self.steps)}, phases: {len(self.phases):,}, messages: {self.num_messages:,}"
        return f"Schedule({self.name}, {counts})"


def synchronous(graph: Graph, steps: int) -> Schedule:
    """Return the schedule in each step of which every edge sends a message and every node is updated."""
    steps = validate_integer("steps", steps)
    edge_ids = torch.arange(graph.num_edges, device=graph.device)
    nodes = torch.arange(graph.num_nodes, device=graph.device)
    step = [Phase(graph, edge_ids, nodes, "all edges")]
    return Schedule([step] * steps, "synchronous")


def partitioned(graph: Graph, parts: Any, steps: int, inner_steps: int = 1, cut_steps: int = 1) -> Schedule:
    """Return Algorithm 1: each step has `inner_steps` phases inside the parts, then `cut_steps` across the cut.

    An inner phase updates every node. A cut phase updates the endpoints of the cut edges, and is omitted if the cut
    is empty.
    """
    steps = validate_integer("steps", steps)
    inner_steps = validate_integer("inner_steps", inner_steps)
    cut_steps = validate_integer("cut_steps", cut_steps)
    sender_parts, receiver_parts = to_part_tensor(graph, parts)[graph.edge_index]
    is_cut = sender_parts != receiver_parts
    inner_edge_ids = (~is_cut).nonzero()[:, 0]
    cut_edge_ids = is_cut.nonzero()[:, 0]

    all_nodes = torch.arange(graph.num_nodes, device=graph.device)
    step = [Phase(graph, inner_edge_ids, all_nodes, "inside the parts")] * inner_steps
    if len(cut_edge_ids) > 0:
        cut_degrees = graph.edge_index[:, cut_edge_ids].flatten().bincount()
        boundary_nodes = cut_degrees.nonzero()[:, 0]
        step += [Phase(graph, cut_edge_ids, boundary_nodes, "across the cut")] * cut_steps
    return Schedule([step] * steps, "partitioned")


def sequential(graph: Graph, steps: int, root: int = 0) -> Schedule:
    """Return the schedule in each step of which one sweep runs towards `root` and one away from it.

    The first sweep uses the edges that point against the breadth-first order, and the second those that follow it.
    In a sweep, a node is updated once, after all its senders. A node without senders in a sweep is not updated in
    it, and self-loops belong to neither sweep.
    """
    steps = validate_integer("steps", steps)
    rank = compute_breadth_first_rank(graph, root)
    reversed_rank = graph.num_nodes - 1 - rank
    step = _build_sweep(graph, reversed_rank, "towards the root") + _build_sweep(graph, rank, "away from the root")
    return Schedule([step] * steps, "sequential")


def compute_breadth_first_rank(graph: Graph, root: int = 0) -> np.ndarray:
    """Return each node's index (N,) in a breadth-first search from `root` that ignores edge directions.

    The other connected components are searched from their lowest-numbered nodes.
    """
    root = validate_integer("root", root, maximum=graph.num_nodes - 1)
    roots = _select_roots(graph, np.concatenate([[root], np.arange(graph.num_nodes)]))
    order, _ = _search_breadth_first(get_undirected_adjacency(graph), roots)
    return order.argsort()


def _build_sweep(graph: Graph, rank: np.ndarray, kind: str) -> list[Phase]:
    """Return the phases of the DAG of edges from lower to higher `rank`.

    A node's level, which is its phase, is the length of the longest path to it. Nodes are indexed by rank here.
    """
    senders, receivers = rank[graph.edge_index.cpu().numpy()]
    edge_ids = np.flatnonzero(senders < receivers)
    topological_order = edge_ids[receivers[edge_ids].argsort()]
    levels = [0] * graph.num_nodes
    for sender, receiver in zip(
        senders[topological_order].tolist(), receivers[topological_order].tolist(), strict=True
    ):
        if levels[receiver] <= levels[sender]:
            levels[receiver] = levels[sender] + 1
    edge_levels = np.array(levels)[receivers[edge_ids]]
    return _group_into_phases(graph, edge_ids, edge_levels, kind)


class SpanningTree(NamedTuple):
    """A minimum spanning tree of each connected component."""

    pairs: np.ndarray  # (2, M) the endpoints of each undirected edge of the graph
    weights: np.ndarray  # (M,) the edge weights under which the tree is minimal
    chosen: np.ndarray  # (M,) True for the edges of the tree
    roots: np.ndarray  # one random node of each component


def spanning_trees(graph: Graph, steps: int, seed: int = 0) -> Iterator[SpanningTree]:
    """Yield `steps` minimum spanning trees under random edge weights in (0, 1].

    The weight of an edge rises by 1 each time that a tree uses it, so that later trees prefer other edges.
    """
    from scipy.sparse import triu
    from scipy.sparse.csgraph import minimum_spanning_tree  # Kruskal's algorithm

    steps = validate_integer("steps", steps)
    generator = np.random.default_rng(validate_integer("seed", seed))
    W = triu(get_undirected_adjacency(graph), format="csr")
    pairs = np.stack(W.nonzero())
    W.data = 1 - generator.random(W.nnz)
    for _ in range(steps):
        # The sum has the sparsity pattern of W, and exceeds W exactly on the tree's edges.
        in_tree = (W + minimum_spanning_tree(W)).data > W.data
        roots = _select_roots(graph, generator.permutation(graph.num_nodes))
        yield SpanningTree(pairs, W.data, in_tree, roots)
        W.data = W.data + in_tree


def mst(graph: Graph, steps: int, seed: int = 0) -> Schedule:
    """Return the schedule in each step of which messages run from the root to the leaves of a new spanning tree.

    Each level of the tree is one phase. A tree edge that the graph has only from child to parent sends that way.
    """
    return Schedule([_build_tree_sweep(graph, tree) for tree in spanning_trees(graph, steps, seed)], "MST")


def _build_tree_sweep(graph: Graph, tree: SpanningTree) -> list[Phase]:
    """Return one phase for each level of `tree`."""
    from scipy.sparse import coo_array

    node_count = graph.num_nodes
    rows, columns = tree.pairs[:, tree.chosen]
    T = coo_array((np.ones(len(rows)), (rows, columns)), (node_count, node_count))
    order, parents = _search_breadth_first((T + T.T).tocsr(), tree.roots)
    depths = [0] * (node_count + 1)  # the parent of a root is the virtual node N
    for node, parent in zip(order.tolist(), parents[order].tolist(), strict=True):
        depths[node] = depths[parent] + 1

    senders, receivers = graph.edge_index.cpu().numpy()
    upward_edge_ids = np.flatnonzero(parents[senders] == receivers)
    downward_edge_ids = np.flatnonzero(parents[receivers] == senders)
    parent_edge_ids = np.full(node_count, -1)  # the edge between each node and its parent
    parent_edge_ids[senders[upward_edge_ids]] = upward_edge_ids
    parent_edge_ids[receivers[downward_edge_ids]] = downward_edge_ids  # takes precedence
    children = np.flatnonzero(parent_edge_ids >= 0)
    return _group_into_phases(graph, parent_edge_ids[children], np.array(depths)[children], "down the tree")


def _select_roots(graph: Graph, candidates: np.ndarray) -> np.ndarray:
    """Return the first of `candidates` in each connected component, in their given order."""
    component_labels = get_component_labels(graph).cpu().numpy()
    _, first_indices = np.unique(component_labels[candidates], return_index=True)
    return candidates[np.sort(first_indices)]


def _search_breadth_first(W: csr_array, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the visiting order and each node's parent in a breadth-first search of W from several `roots`.

    SciPy searches from one node, so the search starts at a virtual node N that has an edge to each root.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    node_count = W.shape[0]
    columns = np.concatenate([W.indices, roots]).astype(np.int32)
    row_offsets = np.concatenate([W.indptr, [len(columns)]]).astype(np.int32)
    augmented = csr_array((np.ones(len(columns)), columns, row_offsets), (node_count + 1, node_count + 1))
    order, parents = breadth_first_order(augmented, node_count)
    return order[1:], parents[:node_count]


def _group_into_phases(graph: Graph, edge_ids: np.ndarray, edge_levels: np.ndarray, kind: str) -> list[Phase]:
    """Return one phase for each distinct value of `edge_levels`, in ascending order."""
    if len(edge_ids) == 0:
        return []
    sorted_edge_ids = torch.from_numpy(edge_ids[edge_levels.argsort(kind="stable")]).long().to(graph.device)
    level_sizes = np.bincount(edge_levels)
    phase_sizes = level_sizes[level_sizes > 0].tolist()
    return [Phase(graph, phase_edge_ids, None, kind) for phase_edge_ids in sorted_edge_ids.split(phase_sizes)]
