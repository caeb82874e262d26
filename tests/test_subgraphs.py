import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given

from gnnlab import Graph, subgraphs
from tests.helpers import DEVICE, build_dense_adjacency, graphs


@given(graphs())
def test_a_subgraph_has_the_rows_and_columns_of_its_nodes(graph):
    nodes = torch.randperm(graph.num_nodes, device=DEVICE)[: graph.num_nodes // 2 + 1]
    result = subgraphs.subgraph(graph, nodes)
    assert torch.equal(build_dense_adjacency(result), build_dense_adjacency(graph)[nodes][:, nodes])
    assert list(result.node_ids) == nodes.tolist()
    assert result.class_names == graph.class_names
    assert all(torch.equal(getattr(result, name), getattr(graph, name)[nodes]) for name in ("x", "y", "val_mask"))


def test_connected_components_of_cora(cora):
    assert len(subgraphs.get_component_labels(cora).unique()) == 78
    assert subgraphs.largest_component(cora).num_nodes == 2485


@pytest.mark.parametrize("integer_type", [int, np.int64])
def test_around_matches_the_ego_graph(cora, integer_type):
    expected = nx.ego_graph(cora.to_networkx(), cora.node_ids[5], 2)
    assert set(subgraphs.around(cora, integer_type(5), integer_type(len(expected))).node_ids) == set(expected)


@pytest.mark.parametrize(
    ("size", "expected"),
    [(1, [3]), (2, [3, 2]), (3, [3, 2, 0]), (5, [3, 2, 0, 1, 5]), (99, [3, 2, 0, 1, 4, 5, 6])],
)
def test_around_continues_in_the_other_components(size, expected):
    graph = Graph([[2, 1, 5], [3, 5, 4]], num_nodes=7)  # the components are 0, 1–5–4, 2–3 and 6
    assert list(subgraphs.around(graph, 3, size).node_ids) == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: subgraphs.subgraph(graph, []), "nodes must select at least one node"),
        (lambda graph: subgraphs.subgraph(graph, [0, 34]), r"nodes must be an integer in \[0, 33\], got 34"),
        (lambda graph: subgraphs.subgraph(graph, [0, -1]), r"nodes must be an integer in \[0, 33\], got -1"),
        (lambda graph: subgraphs.subgraph(graph, [0.5]), "nodes must be an integer .* got 0.5"),
        (lambda graph: subgraphs.subgraph(graph, [True, False]), r"mask must have shape \(34,\), got \(2,\)"),
        (lambda graph: subgraphs.around(graph, 34, 5), r"node must be an integer in \[0, 33\], got 34"),
        (lambda graph: subgraphs.around(graph, 0, -1), "size must be an integer >= 1, got -1"),
    ],
)
def test_invalid_arguments_are_rejected(karate, call, message):
    with pytest.raises(ValueError, match=message):
        call(karate)
