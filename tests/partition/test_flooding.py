import networkx as nx
import numpy as np
import pytest
import torch

from gnnlab import partition
from gnnlab.data import generators
from gnnlab.partition.flooding import END_OF_ROUND
from tests.helpers import build_graph


@pytest.mark.parametrize("train_count", [0, 2, 20])
def test_parts_are_connected_and_training_nodes_are_preferred_as_start_nodes(train_count):
    graph = generators.grid(6, 7).replace(y=[0] * 42, train_mask=torch.arange(42) < train_count)
    result = partition.flood(graph, 5, seed=1)
    G = graph.to_networkx()
    assert result.parts[result.starts].tolist() == list(range(5))
    assert sum(node < train_count for node in result.starts) == min(train_count, 5)
    assert all(nx.is_connected(G.subgraph(np.flatnonzero(result.parts == part))) for part in range(5))


def test_start_nodes_are_drawn_in_proportion_to_out_degree():
    graph = build_graph(
        [(0, 1), (0, 2), (0, 3), (1, 0), (2, 0), (2, 1), (3, 0)], 4, train_mask=[1, 1, 1, 0], val_mask=None
    )
    counts = np.bincount([partition.flood(graph, 1, seed).starts[0] for seed in range(3000)], minlength=4)
    assert counts / 3000 == pytest.approx([3 / 6, 1 / 6, 2 / 6, 0], abs=0.03)


def test_each_part_dequeues_one_node_a_round_and_unreached_nodes_join_the_smallest_part():
    graph = build_graph([(0, 2), (0, 3), (0, 4), (1, 5), (6, 0)], 7, train_mask=[1, 1, 0, 0, 0, 0, 0], val_mask=None)
    result = partition.flood(graph, 2)
    assert sorted(np.flatnonzero(result.parts == part).tolist() for part in range(2)) == [[0, 2, 3, 4], [1, 5, 6]]
    round_ends = np.flatnonzero(np.array(result.dequeue_order) == END_OF_ROUND)
    round_sizes = np.diff(round_ends, prepend=-1) - 1
    assert round_sizes.tolist() == [2, 2, 1, 1]
