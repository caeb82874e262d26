"""The matrices of a graph, sparse and built once for each graph (notebooks 01 to 03).

Row i of each matrix is what node i receives: A[i, j] is the weight of the edge j → i. Degrees are row
sums, repeated edges add up, and 1/0 counts as 0, so a node that receives nothing gets a row of zeros.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps

import torch
from torch import Tensor

from gnnlab.graph import Graph, NeighborBatch
from gnnlab.graph.statistics import build_adjacency, is_symmetric
from gnnlab.sparse import Matrix, SparseMatrix, compute_reciprocal


def cache_per_graph[T](build: Callable[[Graph], T]) -> Callable[[Graph], T]:
    """Cache a function's result in the graph that it is called on. A focused view shares that of its whole graph."""

    @wraps(build)
    def get_cached(graph: Graph) -> T:
        return graph.whole.cached(build, lambda: build(graph.whole))

    return get_cached


def aggregate(graph: Graph, H: Matrix, reduce: str = "sum") -> Tensor:
    """(N, C): the "sum", "mean" or "max" of the rows of H that each node receives; 0 where it receives none.

    Sums and means use the edge weights, and so are right on sampled batches too, where the weights correct for the
    neighbours that were not drawn. A sum over `edge_index` alone is too small there.
    """
    H = H.to_dense()
    if len(H) != graph.num_nodes:
        raise ValueError(f"H must have one row for each of the {graph.num_nodes} nodes, got {len(H)}.")
    match reduce:
        case "sum":
            return adjacency(graph) @ H
        case "mean":
            return mean_matrix(graph) @ H
        case "max":
            return adjacency(graph).gather_max(H)
    raise ValueError(f"reduce must be one of sum, mean, max, got {reduce!r}.")


@cache_per_graph
def adjacency(graph: Graph) -> SparseMatrix:
    """A: `A @ H` sums what each node's neighbours send."""
    return build_adjacency(graph)


def degrees(graph: Graph) -> Tensor:
    """The diagonal of D: the total weight that each node receives, in the whole graph if this is a sample of it."""
    if isinstance(graph.whole, NeighborBatch):
        return graph.whole.source_degrees.to(graph.device)
    return adjacency(graph).row_sums()


@cache_per_graph
def mean_matrix(graph: Graph) -> SparseMatrix:
    """D⁻¹A: `mean_matrix(graph) @ H` averages what each node's neighbours send."""
    return adjacency(graph).scale(_compute_degree_power(graph, -1))


@cache_per_graph
def normalized_adjacency(graph: Graph) -> SparseMatrix:
    """S = D^-½ A D^-½."""
    scale = _compute_degree_power(graph, -0.5)
    return adjacency(graph).scale(scale, scale)


@cache_per_graph
def laplacian(graph: Graph) -> SparseMatrix:
    """The normalised Laplacian L = I − S."""
    S = normalized_adjacency(graph)
    return S.with_values(-S.values).add_identity()


@cache_per_graph
def single_parameter_matrix(graph: Graph) -> SparseMatrix:
    """I + S, Kipf and Welling's Eq. 7."""
    return normalized_adjacency(graph).add_identity()


@cache_per_graph
def gcn_matrix(graph: Graph) -> SparseMatrix:
    """Â = D̃^-½ Ã D̃^-½ with Ã = A + I, Kipf and Welling's Eq. 2. A self-loop already in A adds to I."""
    scale = _compute_degree_power(graph, -0.5, self_loop_weight=1)
    return adjacency(graph).add_identity().scale(scale, scale)


@dataclass(frozen=True)
class EnhancedMean:
    """Cluster-GCN's A′ + λ diag(A′) with A′ = (D + I)⁻¹ (A + I), as a function of the graph (Eqs. 10 and 11)."""

    weight: float  # λ

    def __call__(self, graph: Graph) -> SparseMatrix:
        def build() -> SparseMatrix:
            mean = adjacency(graph).add_identity().scale(_compute_degree_power(graph, -1, self_loop_weight=1))
            on_diagonal = mean.row_indices == mean.column_indices
            return mean.with_values(torch.where(on_diagonal, (1 + self.weight) * mean.values, mean.values))

        return graph.whole.cached(self, build)


@cache_per_graph
def neighborhoods(graph: Graph) -> SparseMatrix:
    """A 1 for each edge, whatever its weight, and exactly one self-loop a node: the entries that GAT attends to."""
    senders, receivers = graph.edge_index[:, graph.edge_index[0] != graph.edge_index[1]]
    ones = torch.ones(len(senders), device=graph.device)
    return SparseMatrix.from_entries(receivers, senders, ones, (graph.num_nodes, graph.num_nodes)).add_identity()


@cache_per_graph
def is_undirected(graph: Graph) -> bool:
    """Whether every edge has a reverse edge of the same weight."""
    return is_symmetric(adjacency(graph))


def undirected(graph: Graph) -> Graph:
    """The graph with both directions of every edge, or the graph itself if it has them.

    A pair linked both ways keeps the larger weight, not the sum. Edge features are dropped.
    """

    def build() -> Graph:
        A = adjacency(graph).to_scipy()
        symmetric = A.maximum(A.T).tocoo()
        weights = None if graph.edge_weight is None and (symmetric.data == 1).all() else symmetric.data
        edge_index = torch.stack([torch.from_numpy(symmetric.row), torch.from_numpy(symmetric.col)]).to(graph.device)
        return graph.replace(edge_index=edge_index, edge_weight=weights, edge_attr=None, about=graph.about)

    return graph if is_undirected(graph) else graph.cached(undirected, build)


def _compute_degree_power(graph: Graph, power: float, self_loop_weight: int = 0) -> Tensor:
    if graph.edge_weight is not None and bool((graph.edge_weight < 0).any()):
        raise ValueError("edge_weight holds negative values, and dividing by degrees needs weights of 0 or more.")
    return compute_reciprocal(degrees(graph) + self_loop_weight, -power)
