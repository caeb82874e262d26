import math

import pytest
import torch
from hypothesis import given
from torch.testing import assert_close

from gnnlab import Graph, operators
from gnnlab.data import generators
from tests.helpers import build_dense_adjacency, build_identity, graphs, normalize_symmetrically


@given(graphs())
def test_operators_match_their_formulas(graph):
    A = build_dense_adjacency(graph)
    S = normalize_symmetrically(A)
    assert_close(operators.mean_matrix(graph).to_dense(), (A / A.sum(1, keepdim=True)).nan_to_num())
    assert_close(operators.laplacian(graph).to_dense(), build_identity(graph) - S)
    assert_close(operators.single_parameter_matrix(graph).to_dense(), build_identity(graph) + S)
    assert_close(operators.gcn_matrix(graph).to_dense(), normalize_symmetrically(A + build_identity(graph)))
    assert_close(build_dense_adjacency(operators.undirected(graph)), torch.maximum(A, A.T))


def test_the_gcn_matrix_of_a_three_node_path_has_known_entries_and_eigenvalues():
    edge_weight = 1 / math.sqrt(6)
    A_hat = operators.gcn_matrix(generators.path(3)).to_dense()
    assert_close(
        A_hat, torch.tensor([[1 / 2, edge_weight, 0], [edge_weight, 1 / 3, edge_weight], [0, edge_weight, 1 / 2]])
    )
    assert_close(torch.linalg.eigvalsh(A_hat), torch.tensor([-1 / 6, 1 / 2, 1]))


@given(graphs(directed=False))
def test_the_gcn_matrix_has_spectral_radius_1_and_the_square_root_degrees_as_eigenvector(graph):
    A_hat = operators.gcn_matrix(graph)
    sqrt_degrees = (operators.degrees(graph) + 1).sqrt()
    eigenvalues = torch.linalg.eigvalsh(A_hat.to_dense())
    assert eigenvalues.min() > -1
    assert eigenvalues.max() < 1 + 1e-5
    assert_close(A_hat @ sqrt_degrees, sqrt_degrees)


def compute_largest_eigenvalues(graph):
    """Return λ_max of the normalised Laplacian, without and with self-loops."""
    L = operators.laplacian(graph).to_dense()
    L_with_loops = build_identity(graph) - operators.gcn_matrix(graph).to_dense()
    return [float(torch.linalg.eigvalsh(matrix)[-1]) for matrix in (L, L_with_loops)]


@given(graphs(directed=False, simple=True))
def test_self_loops_reduce_the_largest_eigenvalue(graph):
    without_loops, with_loops = compute_largest_eigenvalues(graph)
    max_degree = float(operators.degrees(graph).max())
    assert with_loops <= without_loops * max_degree / (max_degree + 1) + 1e-5


def test_the_largest_eigenvalues_of_a_ring_and_of_karate_have_known_values(karate):
    assert compute_largest_eigenvalues(generators.ring(8)) == pytest.approx([2, 4 / 3], abs=1e-5)
    _, with_loops = compute_largest_eigenvalues(karate)
    assert with_loops == pytest.approx(1.4201, abs=1e-4)


def test_degree_normalization_rejects_negative_weights():
    with pytest.raises(ValueError, match="negative"):
        operators.gcn_matrix(Graph([[0], [1]], edge_weight=[-3.0]))
