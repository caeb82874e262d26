"""Homophily, label propagation and Laplacian regularisation (notebook 01)."""

from collections import deque
from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from gnnlab.arguments import validate_integer
from gnnlab.graph import Graph
from gnnlab.graph.statistics import compute_edge_homophily
from gnnlab.operators import adjacency, mean_matrix


def homophily(graph: Graph) -> float:
    """Return the fraction of edges whose endpoints have the same class.

    Self-loops and edges with an unlabelled endpoint are excluded. The result is NaN if no edge remains.
    """
    if graph.graph_index is not None or graph.y.dim() != 1:
        raise ValueError("Homophily needs a class for each node, and this graph has targets of another kind.")
    return compute_edge_homophily(graph)


def label_propagation(graph: Graph, steps: int = 50) -> Tensor:
    """Return the class scores (N, classes) after `steps` iterations of label propagation (Zhu et al. 2003).

    Each iteration averages the neighbours' scores and resets the training nodes to their labels. The row of a node
    that is unreachable from the training nodes is zero.
    """
    return deque(iterate_label_propagation(graph, steps), maxlen=1).pop()


def iterate_label_propagation(graph: Graph, steps: int) -> Iterator[Tensor]:
    """Yield the class scores (N, classes) of `label_propagation` before the first iteration and after each one."""
    steps = validate_integer("steps", steps)
    is_training_node = (graph.train_mask & graph.labelled)[:, None]
    if not is_training_node.any():
        raise ValueError("The training set is empty: label propagation needs labelled nodes in train_mask.")
    one_hot_labels = F.one_hot(graph.y.clamp(min=0), graph.num_classes).float()
    scores = torch.where(is_training_node, one_hot_labels, 0)
    yield scores
    for _ in range(steps):
        scores = torch.where(is_training_node, one_hot_labels, mean_matrix(graph) @ scores)
        yield scores


def laplacian_penalty(graph: Graph, output: Tensor) -> Tensor:
    """Return Σ_ij A_ij ‖f_i − f_j‖², where f_i is row i of `output` (N, F): the sum in Kipf and Welling's Eq. 1."""
    A = adjacency(graph)
    total_degree = A.row_sums() + A.column_sums()
    # The square expands to Σ_i f_i · (total_degree_i f_i − 2 (A f)_i), which needs no (E, F) tensor.
    return (output * (total_degree[:, None] * output - 2 * (A @ output))).sum()
