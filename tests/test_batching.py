import math

import pytest
import torch
from torch.testing import assert_close
from torch_geometric.nn import global_add_pool, global_max_pool

import gnnlab
from gnnlab import Graph
from gnnlab.batching import graph_batches, max_pool, select_graphs, sum_pool
from gnnlab.data import from_smiles
from tests.helpers import DEVICE

SMILES = ["CCO", "C", "c1ccccc1", "[Na+].[Cl-]", "C=O"]


def get_sorted_bonds(graph):
    return sorted(zip(graph.edge_index.T.tolist(), graph.edge_attr.tolist(), strict=True))


def test_selected_graphs_equal_the_same_molecules_parsed_separately():
    indices = [4, 1, 2, 4]
    selected = select_graphs(from_smiles(SMILES, [0.0, 1, 2, 3, 4]).to(DEVICE), indices)
    expected = from_smiles([SMILES[index] for index in indices], [4.0, 1, 2, 4]).to(DEVICE)
    for name in ("x", "y", "graph_index"):
        assert_close(getattr(selected, name), getattr(expected, name))
    assert get_sorted_bonds(selected) == get_sorted_bonds(expected)
    assert selected.graph_ids == expected.graph_ids


def test_each_training_graph_is_in_one_batch_and_the_order_changes_between_epochs():
    graph = gnnlab.load("freesolv")
    batches = graph_batches(graph, 50)
    first_epoch = [graph_id for batch in batches for graph_id in batch.graph_ids]
    second_epoch = [graph_id for batch in batches for graph_id in batch.graph_ids]
    training_ids = select_graphs(graph, graph.train_mask.nonzero()[:, 0]).graph_ids
    assert sorted(first_epoch) == sorted(second_epoch) == sorted(training_ids)
    assert first_epoch != second_epoch
    assert max(batch.num_graphs for batch in batches) <= 50


def test_pooling_equals_pyg_with_negative_values_and_ties():
    graph = from_smiles(SMILES).to(DEVICE)
    H = torch.randint(-4, 0, (graph.num_nodes, 6), device=DEVICE).float().requires_grad_()
    actual = max_pool(graph, H)
    expected = global_max_pool(H, graph.graph_index)
    assert_close(actual, expected)
    assert_close(torch.autograd.grad(actual.square().sum(), H), torch.autograd.grad(expected.square().sum(), H))
    assert_close(sum_pool(graph, H), global_add_pool(H, graph.graph_index))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"graph_index": [1, 0, 0]}, "graph by graph"),
        ({"graph_index": [0, 1, 1]}, "joins two different graphs"),
        ({"graph_index": [0, 0, 1], "y": [0, 1, 1]}, "one row a graph"),
        ({"graph_index": [0, 0, 1], "y": [[1.0], [math.inf]]}, "infinity"),
    ],
)
def test_an_invalid_set_of_graphs_raises_an_error_that_names_the_cause(fields, cause):
    with pytest.raises(ValueError, match=cause):
        Graph([[0], [1]], **fields)
