"""The two measurements that the summary card shares with `gnnlab.operators` and `gnnlab.labels`."""

import torch

from gnnlab.graph.data import GraphData
from gnnlab.sparse import SparseMatrix


def build_adjacency(graph: GraphData) -> SparseMatrix:
    """A, in which entry [i, j] is the weight of the edge j → i."""
    senders, receivers = graph.edge_index
    weights = graph.edge_weight
    if weights is None:
        weights = torch.ones(graph.num_edges, device=graph.device)
    return SparseMatrix.from_entries(receivers, senders, weights, (graph.num_nodes, graph.num_nodes))


def is_symmetric(A: SparseMatrix) -> bool:
    matrix = A.to_scipy()
    return (matrix != matrix.T).nnz == 0


def compute_edge_homophily(graph: GraphData) -> float:
    """Of the edges between two different labelled nodes, the fraction inside one class. NaN without any."""
    senders, receivers = graph.edge_index
    sender_labels = graph.y[senders]
    receiver_labels = graph.y[receivers]
    is_counted = (sender_labels >= 0) & (receiver_labels >= 0) & (senders != receivers)
    return float((sender_labels == receiver_labels)[is_counted].float().mean())
