import pytest
import torch
from hypothesis import given
from torch.testing import assert_close

from gnnlab import operators
from gnnlab.sparse import SparseMatrix, dropout, propagate
from tests.helpers import DEVICE, build_dense_adjacency, build_identity, graphs


def create_random_matrix(height, width, dtype=torch.float32):
    """Return a dense matrix in which about 40% of the entries are non-zero."""
    values = torch.randn(height, width, dtype=dtype)
    is_kept = torch.rand(height, width) < 0.4
    return torch.where(is_kept, values, 0).to(DEVICE)


@given(graphs())
def test_every_operation_matches_the_dense_matrix(graph):
    A = operators.adjacency(graph)
    dense = build_dense_adjacency(graph)
    x = graph.x
    rows = torch.arange(graph.num_nodes, device=DEVICE).flip(0)[::2]
    assert_close(A @ x, dense @ x)
    assert_close(A @ x[:, 0], dense @ x[:, 0])
    assert_close(A.T.to_dense(), dense.T)
    assert_close(A[rows].to_dense(), dense[rows])
    assert_close(A.add_identity(3).to_dense(), dense + 3 * build_identity(graph))
    assert_close(A.scale(x[:, 0], x[:, 1]).to_dense(), x[:, 0].diag() @ dense @ x[:, 1].diag())
    assert_close(torch.from_numpy(A.to_scipy().toarray()), dense.cpu())


def test_first_and_second_gradients_match_finite_differences():
    A = SparseMatrix.from_dense(create_random_matrix(5, 7, torch.float64))
    inputs = (A.values.clone().requires_grad_(), create_random_matrix(7, 3, torch.float64).requires_grad_())

    def compute_product(values, H):
        return A.with_values(values) @ H

    assert torch.autograd.gradcheck(compute_product, inputs)
    assert torch.autograd.gradgradcheck(compute_product, inputs)


@pytest.mark.parametrize(("row_count", "column_count", "fan_in", "fan_out"), [(2, 40, 3, 30), (40, 40, 30, 2)])
def test_propagate_equals_the_dense_product_in_either_multiplication_order(row_count, column_count, fan_in, fan_out):
    A = create_random_matrix(row_count, column_count)
    H = create_random_matrix(column_count, fan_in)
    W = create_random_matrix(fan_in, fan_out)
    assert_close(propagate(SparseMatrix.from_dense(A), H, W), A @ H @ W, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("p", [0.1, 0.25, 0.5, 0.6, 0.99])
def test_dropout_drops_values_independently_with_probability_p_and_preserves_the_mean(p):
    output = dropout(torch.ones(1000, 999, device=DEVICE), p)
    is_dropped = output.flatten() == 0
    assert float(is_dropped.float().mean()) == pytest.approx(p, abs=0.002)
    assert float(output.max()) == pytest.approx(1 / (1 - p), rel=0.002)
    adjacent_dropped = is_dropped[:-1] & is_dropped[1:]  # adjacent mask entries come from one random integer
    assert float(adjacent_dropped.float().mean()) == pytest.approx(p * p, abs=0.003)


def test_sparse_dropout_changes_only_stored_values_and_only_in_training():
    A = SparseMatrix.from_dense(create_random_matrix(30, 30))
    assert dropout(A, 0.5, training=False) is A
    assert set((dropout(A, 0.5).values / A.values).tolist()) == {0, 2}


def test_errors_name_their_cause():
    with pytest.raises(ValueError, match=r"\(3, 3\) by one of \(4, 2\)"):
        SparseMatrix.identity(3, DEVICE) @ create_random_matrix(4, 2)
    with pytest.raises(ValueError, match="Keep it sparse"):
        SparseMatrix.identity(100_000, DEVICE).to_dense()
    with pytest.raises(ValueError, match="below 1"):
        dropout(create_random_matrix(2, 2), 1.0)


@pytest.mark.parametrize(
    "index",
    [torch.arange(6) % 2 == 0, [True] * 2 + [False] * 4, [5, 0, -1], slice(1, None, 2), 3, -1, torch.tensor([2])],
)
def test_rows_are_indexed_as_in_a_tensor(index):
    dense = (torch.rand(6, 5) * (torch.rand(6, 5) < 0.4)).to(DEVICE)
    assert_close(SparseMatrix.from_dense(dense)[index].to_dense(), dense[index])


def test_torchs_linear_and_dropout_take_a_sparse_matrix():
    dense = (torch.rand(60, 5) * (torch.rand(60, 5) < 0.4)).to(DEVICE)
    matrix = SparseMatrix.from_dense(dense)
    linear = torch.nn.Linear(5, 3).to(DEVICE)
    assert_close(linear(matrix), linear(dense))
    assert set((torch.nn.Dropout(0.5)(matrix).values / matrix.values).tolist()) == {0, 2}
    with pytest.raises(TypeError, match="to_dense"):
        torch.relu(matrix)


def test_sizes_that_overflow_int32_are_refused_before_they_are_allocated():
    index = torch.zeros(1, dtype=torch.long)
    with pytest.raises(ValueError, match="at most 2,147,483,647 rows or columns"):
        SparseMatrix.from_entries(index, index + 2**31, torch.ones(1), (1, 2**31 + 1))
    with pytest.raises(ValueError, match="at most 2,147,483,647 entries"):
        SparseMatrix.from_entries(index.expand(2**31), index.expand(2**31), torch.ones(1).expand(2**31), (1, 1))
    with pytest.raises(ValueError, match="at most 2,147,483,647 entries"):
        SparseMatrix.from_dense(torch.ones(1, 2**16))[index.expand(2**15)]
