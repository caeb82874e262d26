from itertools import combinations, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from gnnlab import Graph, hag
from tests.helpers import build_dense_adjacency, build_graph, graphs


def count_max_consumers(inputs):
    """Return the largest number of input sets that contain the same pair."""
    pairs = combinations(set().union(*inputs), 2)
    return max(sum(set(pair) <= senders for senders in inputs) for pair in pairs)


@given(st.booleans().flatmap(graphs), st.booleans())
def test_products_and_gradients_are_exact_and_each_merge_saves_additions(graph, weighted):
    if not weighted:
        graph = graph.replace(edge_weight=None)
    result = hag.search(graph, 99)
    X = graph.x.clone().requires_grad_()
    actual = result @ X
    expected = build_dense_adjacency(graph) @ X
    assert_close(actual, expected)
    assert_close(torch.autograd.grad(actual.sin().sum(), X), torch.autograd.grad(expected.sin().sum(), X))
    saved_additions = hag.search(graph, 0).additions - result.additions
    assert saved_additions == sum(len(consumers) - 1 for consumers in result.consumers)


def test_each_merge_takes_the_pair_with_the_most_consumers(karate):
    result = hag.search(karate, 99)
    inputs = [set(row.nonzero()[:, 0].tolist()) for row in build_dense_adjacency(karate)]
    for aggregation_node, (pair, consumers) in enumerate(zip(result.merges, result.consumers, strict=True), 34):
        assert consumers == [node for node, senders in enumerate(inputs) if set(pair) <= senders]
        assert len(consumers) == count_max_consumers(inputs)
        for node in consumers:
            inputs[node] = inputs[node] - set(pair) | {aggregation_node}
    assert count_max_consumers(inputs) == 1
    assert_close(result @ karate.x, build_dense_adjacency(karate))


def test_capacity_limits_the_number_of_merges(karate):
    assert len(hag.search(karate).merges) == 34 // 4
    assert len(hag.search(karate, np.int64(3)).merges) == 3


def test_a_complete_bipartite_graph_needs_one_sum():
    graph = build_graph(list(product(range(5), range(5, 8))), 8)
    assert hag.search(graph, capacity=0).additions == 3 * 4
    assert hag.search(graph, capacity=99).additions == 4


def test_invalid_arguments_are_rejected(karate):
    with pytest.raises(ValueError, match=r"pairs of neighbours .* got 24,496,500"):
        hag.search(Graph([range(1, 7001), [0] * 7000]))
    with pytest.raises(ValueError, match="capacity must be an integer >= 0, got -1"):
        hag.search(karate, -1)
