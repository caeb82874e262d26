import copy
import pickle

import numpy as np
import pytest
import scipy.sparse
import torch
from torch.testing import assert_close

from gnnlab import Graph, operators
from gnnlab.sparse import SparseMatrix

EDGE_INDEX = [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"edge_index": [[0], [5]], "num_nodes": 3}, "0 → 5, is outside the node range"),
        ({"edge_index": [[-1], [1]]}, "outside the node range"),
        ({"edge_index": [[0], [2]], "x": torch.ones(2, 1)}, "has 2 nodes"),
        ({"edge_index": [[0, 1], [1, 2], [2, 0]]}, "Transpose"),
        ({"edge_index": [[0.5], [1]]}, "whole numbers"),
        ({"edge_index": [["a"], ["b"]]}, "array of numbers"),
        ({"edge_index": [[0], [10**12]]}, "node_ids"),
        ({"edge_index": []}, "at least one node"),
        ({"x": [[1.0], [np.nan]]}, "x holds NaN or infinity, first in row 1"),
        ({"x": scipy.sparse.csr_array([[0, 1], [np.inf, 0]])}, "first in row 1"),
        ({"x": [1.0, 2.0]}, r"x has shape \(2,\) but needs \(2, C\)"),
        ({"x": torch.ones(2, 1), "y": [0, 1, 1]}, r"y has shape \(3,\)"),
        ({"y": [0, 0.5]}, "whole numbers"),
        ({"y": [0, -2]}, "-1 means no label"),
        ({"y": [0, 2], "class_names": ["a", "b"]}, "only 2 names"),
        ({"edge_weight": [1.0]}, "one row a column of edge_index"),
        ({"edge_weight": [1.0, np.nan]}, "edge_weight holds NaN"),
        ({"edge_attr": torch.ones(3, 2)}, "edge_attr has shape"),
        ({"train_mask": [0, 7]}, "not node numbers"),
        ({"node_ids": ["a", "a"]}, "'a' is repeated"),
        ({"node_ids": ["a"], "num_nodes": 2}, "names 1 nodes"),
    ],
)
def test_invalid_arguments_raise_an_error_that_names_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Graph(**{"edge_index": EDGE_INDEX} | arguments)


def test_the_default_graph_has_identity_features_and_no_labels():
    graph = Graph(EDGE_INDEX, num_nodes=3)
    assert graph.num_features == 3
    assert graph.num_classes == 0
    assert graph.y.tolist() == [-1, -1, -1]
    assert_close(graph.x, torch.eye(3))
    assert not graph.train_mask.any()


@pytest.mark.parametrize(
    "convert_array",
    [lambda x: x, torch.Tensor.numpy, torch.Tensor.to_sparse, lambda x: scipy.sparse.coo_array(x.numpy())],
)
def test_features_in_any_array_format_are_equal_and_stored_sparse(convert_array):
    x = torch.eye(10).flip(0)
    graph = Graph(EDGE_INDEX, x=convert_array(x))
    assert_close(graph.x, x)
    assert isinstance(graph.features, SparseMatrix)


def test_a_graph_is_immutable_and_replace_rebuilds_its_operators():
    graph = Graph(EDGE_INDEX, y=[0, 1], split="mine")
    assert operators.adjacency(graph) is operators.adjacency(graph)
    with pytest.raises(AttributeError, match="replace"):
        graph.y = None
    changed = graph.replace(edge_index=[[0], [1]], train_mask=[True, False])
    assert operators.adjacency(changed).to_dense().tolist() == [[0, 0], [1, 0]]
    assert graph.split == "mine"
    assert changed.split == ""


@pytest.mark.parametrize("name", ["x", "edge_index"])
def test_an_in_place_edit_raises_instead_of_returning_a_stale_operator(name):
    graph = Graph(EDGE_INDEX)
    operators.gcn_matrix(graph)
    getattr(graph, name)[0] = 0
    with pytest.raises(RuntimeError, match=f"{name} was changed in place"):
        operators.gcn_matrix(graph)


def test_learned_edge_weights_get_a_gradient_in_every_step():
    weight = torch.ones(2, requires_grad=True)
    graph = Graph([[0, 0], [1, 2]], edge_weight=weight)
    for _ in range(2):
        (operators.adjacency(graph) @ torch.tensor([3.0, 0, 0])).sum().backward()
    assert weight.grad.tolist() == [6, 6]


@pytest.mark.parametrize("copy_graph", [copy.deepcopy, lambda graph: pickle.loads(pickle.dumps(graph))])
def test_deepcopy_and_pickle_preserve_the_graph(cora, copy_graph):
    operators.gcn_matrix(cora)
    copied = copy_graph(cora)
    assert repr(copied) == repr(cora)
    assert_close(copied.x, cora.x)


def test_the_card_names_the_split_and_escapes_html(cora):
    assert "random, seed 0: 140 training, 500 validation, 1,000 test" in cora._repr_html_()
    assert (
        "<b>" not in Graph(EDGE_INDEX, y=[0, 1], train_mask=[1, 0], name="<b>", split="<b>", about="<b>")._repr_html_()
    )


def test_a_scipy_adjacency_matrix_is_read_as_networkx_reads_it():
    matrix = scipy.sparse.coo_array(([2.0, 1, 3, 0], ([0, 0, 2, 1], [1, 1, 0, 2])), shape=(4, 4))
    graph = Graph(matrix)
    assert (graph.num_nodes, graph.edge_index.tolist(), graph.edge_weight.tolist()) == (4, [[0, 2], [1, 0]], [3, 3])
    with pytest.raises(ValueError, match="must be square"):
        Graph(scipy.sparse.csr_array((2, 3)))
