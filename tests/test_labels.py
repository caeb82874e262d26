import pytest
import torch
from hypothesis import given
from torch.testing import assert_close

from gnnlab import Graph, labels
from gnnlab.data import generators
from tests.helpers import DEVICE, build_dense_adjacency, graphs


@given(graphs())
def test_laplacian_penalty_equals_the_sum_over_node_pairs(graph):
    squared_distances = (graph.x[:, None] - graph.x).square().sum(2)
    expected = (build_dense_adjacency(graph) * squared_distances).sum()
    assert_close(labels.laplacian_penalty(graph, graph.x), expected, atol=1e-3, rtol=1e-4)


def test_label_propagation_interpolates_linearly_on_a_path():
    path = generators.path(6).replace(y=[0, -1, -1, -1, -1, 1], train_mask=[1, 0, 0, 0, 0, 1]).to(DEVICE)
    assert labels.label_propagation(path, 200)[:, 1].tolist() == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1], abs=1e-5)


def test_label_propagation_reads_training_labels_only():
    graph = Graph([[0], [1]], y=[0, 1, 1], train_mask=[1, 0, 0])
    assert labels.label_propagation(graph).tolist() == [[1, 0], [1, 0], [0, 0]]


def test_label_propagation_rejects_invalid_arguments(karate):
    with pytest.raises(ValueError, match="training set is empty"):
        labels.label_propagation(karate.replace(train_mask=torch.zeros(34)))
    with pytest.raises(ValueError, match="steps must be an integer >= 0, got -1"):
        labels.label_propagation(karate, steps=-1)


def test_homophily_excludes_self_loops_and_unlabelled_endpoints():
    assert labels.homophily(Graph([[0, 0, 0, 0], [0, 1, 2, 3]], y=[0, 0, 1, -1])) == 0.5
