"""The graphs, features and partitions from which cases are built. None uses a global random generator."""

import random
from dataclasses import dataclass

import torch
from torch import Tensor

from gnnlab.exercises.restrictions import LARGE_SIZE

type Edges = list[tuple[int, int]]  # (sender, receiver)


@dataclass(frozen=True)
class ExampleGraph:
    description: str
    node_count: int
    edges: Edges
    feature_count: int

    @property
    def edge_index(self) -> Tensor:
        return build_edge_index(self.edges)

    @property
    def adjacency(self) -> Tensor:
        return build_adjacency(self.edge_index, self.node_count)

    @property
    def features(self) -> Tensor:
        return generate_values(self.node_count, self.feature_count)

    @property
    def signal(self) -> Tensor:
        return generate_values(self.node_count)


def add_reverse_edges(edges: Edges) -> Edges:
    return edges + [(receiver, sender) for sender, receiver in edges]


_SIX_NODE_EDGES = [(4, 1), (0, 5), (3, 1), (5, 1), (2, 4), (3, 5), (4, 3)]
_RING_EDGES = [(node, (node + 1) % LARGE_SIZE) for node in range(LARGE_SIZE)]
_CHORD_EDGES = [(3, node) for node in (7, 12, 18, 20, 25, 31, 33)]

GRAPHS = [
    ExampleGraph("two nodes joined by an edge", 2, add_reverse_edges([(0, 1)]), 2),
    ExampleGraph("the single directed edge 0 → 1", 2, [(0, 1)], 1),
    ExampleGraph("the path 0–1–2", 3, add_reverse_edges([(0, 1), (1, 2)]), 2),
    ExampleGraph("a graph whose node 2 has no neighbours", 3, add_reverse_edges([(0, 1)]), 3),
    ExampleGraph("the directed graph 0 → 2, 1 → 2, 2 → 0", 3, [(0, 2), (1, 2), (2, 0)], 2),
    ExampleGraph("a graph with a self-loop and a duplicate edge", 3, [(0, 1), (1, 1), (2, 0), (0, 1)], 2),
    ExampleGraph("a triangle with a tail", 4, add_reverse_edges([(0, 1), (1, 2), (2, 0), (2, 3)]), 3),
    ExampleGraph("a directed graph with a hub", 5, [(3, 0), (1, 0), (4, 0), (3, 1), (0, 2), (3, 2), (1, 2)], 4),
    ExampleGraph("a star, with isolated nodes 0 and 5", 6, add_reverse_edges([(2, 1), (2, 3), (2, 4)]), 1),
    ExampleGraph("a graph of six nodes with unsorted edges", 6, add_reverse_edges(_SIX_NODE_EDGES), 5),
    ExampleGraph("a directed path of seven nodes", 7, [(node, node + 1) for node in range(6)], 2),
    ExampleGraph(
        f"a ring of {LARGE_SIZE} nodes with a hub", LARGE_SIZE, add_reverse_edges(_RING_EDGES + _CHORD_EDGES), 3
    ),
]


def list_graphs(*, directed: bool = True, isolated: bool = True, multigraph: bool = False) -> list[ExampleGraph]:
    """The example graphs, smallest first.

    Each flag admits a kind of graph: with one-way edges, with isolated nodes, with self-loops and duplicate edges.
    """
    graphs = GRAPHS
    if not directed:
        graphs = [graph for graph in graphs if set(graph.edges) == set(add_reverse_edges(graph.edges))]
    if not isolated:
        graphs = [graph for graph in graphs if len(graph.edge_index.unique()) == graph.node_count]
    if not multigraph:
        graphs = [graph for graph in graphs if len(set(graph.edges)) == len(graph.edges)]
    return graphs


def list_symmetric_matrices() -> list[tuple[str, Tensor]]:
    """A description and the adjacency matrix of each undirected graph, without and then with edge weights."""
    matrices = []
    for graph in list_graphs(directed=False):
        weights = generate_values(graph.node_count, graph.node_count).abs() / 10
        matrices.append((graph.description, graph.adjacency))
        matrices.append((f"{graph.description}, with edge weights", graph.adjacency * (weights + weights.T)))
    return matrices


def list_partitions(graphs: list[ExampleGraph]) -> list[tuple[str, ExampleGraph, Tensor]]:
    """A description, the graph and the part of each node, for several numbers of parts on each graph."""
    return [
        (f"{graph.description}, with {part_count} part(s)", graph, generate_labels(graph.node_count, part_count))
        for graph in graphs
        for part_count in (2, 3, 1, 6)
        if part_count <= graph.node_count
    ]


def build_edge_index(edges: Edges) -> Tensor:
    return torch.tensor(edges, dtype=torch.long).reshape(-1, 2).T


def build_adjacency(edge_index: Tensor, node_count: int) -> Tensor:
    """The dense A, in which the row receives."""
    senders, receivers = edge_index
    A = torch.zeros(node_count, node_count)
    A[receivers, senders] = 1
    return A


def add_self_loops(A: Tensor, weight: float = 1) -> Tensor:
    return A + weight * torch.eye(len(A))


def normalize_adjacency(A: Tensor, degrees: Tensor | None = None) -> Tensor:
    """A[i, j] / sqrt(degrees[i] · degrees[j]) where A[i, j] is not 0. `degrees` defaults to the row sums."""
    if degrees is None:
        degrees = A.sum(1)
    return torch.where(A != 0, A / torch.outer(degrees, degrees).sqrt(), 0)


def generate_values(*shape: int, seed: int = 0) -> Tensor:
    """Small non-zero multiples of 0.5 with both signs, which keep a failing case easy to compute by hand."""
    generator = random.Random(f"{shape} {seed}")
    values = generator.choices([-4, -3, -2, -1, -0.5, 0.5, 1, 1.5, 2, 3, 4.0], k=torch.Size(shape).numel())
    return torch.tensor(values, dtype=torch.get_default_dtype()).reshape(shape)


def generate_labels(count: int, class_count: int) -> Tensor:
    """`count` unsorted labels in which every class occurs."""
    generator = random.Random(f"{count} {class_count}")
    labels = [*range(class_count), *generator.choices(range(class_count), k=count - class_count)]
    generator.shuffle(labels)
    return torch.tensor(labels)


def group_senders(edge_index: Tensor, node_count: int) -> list[list[int]]:
    """For each node, the sender of each of its incoming edges."""
    groups: list[list[int]] = [[] for _ in range(node_count)]
    for sender, receiver in edge_index.T.tolist():
        groups[receiver].append(sender)
    return groups


def sum_messages(edge_index: Tensor, X: Tensor) -> Tensor:
    return torch.stack([X[senders].sum(0) for senders in group_senders(edge_index, len(X))])


def count_in_degrees(edge_index: Tensor, node_count: int) -> Tensor:
    """The in-degrees, with shape (N, 1)."""
    return torch.tensor([[len(senders)] for senders in group_senders(edge_index, node_count)])
