import networkx as nx
import pytest
from hypothesis import given

from gnnlab import partition
from gnnlab.data import generators
from tests.helpers import graphs


@given(graphs(directed=False, simple=True))
def test_the_measures_match_networkx(graph):
    G = graph.replace(edge_weight=None).to_networkx()
    parts = partition.random(graph, min(3, graph.num_nodes))
    node_sets = [set((parts == part).nonzero()[:, 0].tolist()) for part in parts.unique()]
    assert partition.edge_cut(graph, parts) == sum(nx.cut_size(G, nodes) for nodes in node_sets) / 2
    expected = sum(nx.cut_size(G, nodes) / max(nx.volume(G, nodes), 1) for nodes in node_sets)
    assert partition.normalized_cut(graph, parts) == pytest.approx(expected)
    if graph.num_edges:
        assert partition.modularity(graph, parts) == pytest.approx(nx.community.modularity(G, node_sets))


def test_balance_is_the_largest_size_over_the_mean_size():
    assert partition.balance(generators.path(6), [0, 0, 0, 0, 0, 1]) == pytest.approx(5 / 3)
