import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gnnlab import Graph, schedules
from gnnlab.broadcast import broadcast_cost, iterate_reachability
from gnnlab.data.generators import path, ring
from tests.helpers import SCHEDULES, graphs


@given(graphs(), st.sampled_from(list(SCHEDULES)))
def test_reachability_matches_the_propagation_of_sets_of_node_indices(graph, name):
    schedule = SCHEDULES[name](graph)
    expected = [{node} for node in range(graph.num_nodes)]
    _, *matrices = iterate_reachability(graph, schedule)
    for phase, reachable in zip(schedule.phases, matrices, strict=True):
        previous = list(expected)
        for sender, receiver in phase.edge_index.T.tolist():
            expected[receiver] = expected[receiver] | previous[sender]
        assert [set(np.flatnonzero(row)) for row in reachable] == expected


def test_partitioning_a_path_saves_messages():
    partitioned = schedules.partitioned(path(6), [0, 0, 0, 1, 1, 1], steps=2, inner_steps=2)
    assert broadcast_cost(path(6), schedules.synchronous(path(6), 9)) == (50, 5)
    assert partitioned.num_messages == 36
    assert broadcast_cost(path(6), partitioned).messages == 34


def test_an_unbalanced_partition_of_a_ring_costs_more_messages():
    partitioned = schedules.partitioned(ring(6), [0, 0, 0, 0, 0, 1], steps=3, inner_steps=4)
    assert broadcast_cost(ring(6), partitioned).messages == 52
    assert broadcast_cost(ring(6), schedules.synchronous(ring(6), 9)).messages == 36


def test_an_incomplete_broadcast_has_no_cost():
    assert broadcast_cost(path(6), schedules.synchronous(path(6), 4)) is None


@pytest.mark.parametrize(("N", "K"), [(N, K) for N in (6, 12, 20) for K in range(1, N + 1) if N % K == 0])
def test_the_cost_on_a_partitioned_path_matches_the_closed_form(N, K):
    schedule = schedules.partitioned(path(N), torch.arange(N) // (N // K), K, N // K - 1)
    assert broadcast_cost(path(N), schedule).messages == 2 * ((N - K) ** 2 + (K - 1) ** 2)


def test_an_oversized_graph_is_rejected():
    with pytest.raises(ValueError, match=r"at most 5,000 nodes .* got 6,000"):
        broadcast_cost(Graph([[], []], num_nodes=6000), schedules.Schedule([]))
