import networkx as nx
import pytest
import torch
from hypothesis import given
from torch import nn
from torch.testing import assert_close
from torch_geometric.nn import GINConv

import gnnlab
from gnnlab import Graph, operators
from gnnlab.experiments import repeat
from gnnlab.models import GCN, GIN, GINLayer
from gnnlab.splits import fold_split
from tests.helpers import DEVICE, graphs


def build_graph_set(*networkx_graphs, **fields):
    union = Graph.from_networkx(nx.disjoint_union_all(networkx_graphs))
    graph_index = [number for number, G in enumerate(networkx_graphs) for _ in G]
    return Graph(union.edge_index, graph_index=graph_index, **fields).to(DEVICE)


@given(graphs())
def test_the_layer_equals_pygs_ginconv(graph):
    graph = graph.replace(edge_weight=None)
    layer = GINLayer(3, 4).to(DEVICE)
    conv = GINConv(nn.Identity(), eps=0.3).to(DEVICE)
    conv.nn = nn.Sequential(layer.first, layer.norm, nn.ReLU(), layer.second, nn.ReLU())
    layer.epsilon.data.fill_(0.3)
    assert_close(layer(graph.x, operators.adjacency(graph)), conv(graph.x, graph.edge_index), atol=1e-4, rtol=1e-4)


def test_it_tells_apart_what_the_weisfeiler_lehman_test_does_and_a_gcn_does_not():
    two_triangles = nx.disjoint_union_all([nx.cycle_graph(3)] * 2)
    graph = build_graph_set(nx.cycle_graph(6), two_triangles, nx.complete_bipartite_graph(3, 3), x=torch.ones(18, 1))
    gin_output = GIN(1, 4).to(DEVICE).eval()(graph)
    gcn_output = GCN(1, 4).to(DEVICE).eval()(graph)
    assert_close(gin_output[0], gin_output[1])
    assert (gin_output[0] - gin_output[2]).abs().max() > 0.01
    assert_close(gcn_output[0], gcn_output[2])


@pytest.mark.parametrize("model_class", [GIN, GCN])
def test_a_set_without_features_is_classified_by_its_structure(model_class):
    shapes = [make(size) for size in range(5, 25) for make in (nx.path_graph, nx.cycle_graph, nx.star_graph)]
    graph = gnnlab.splits.class_split(build_graph_set(*shapes, y=[0, 1, 2] * 20), 0.5, 0.2)
    assert graph.num_features == 16
    assert gnnlab.fit(model_class(16, 3, pool="sum"), graph).test_accuracy > 0.85


def test_it_reaches_80_percent_on_mutag_by_ten_fold_cross_validation():
    folds = [fold_split(gnnlab.load("mutag"), fold, folds=10, val_folds=1) for fold in range(10)]
    assert repeat(GIN, folds, patience=30).mean >= 0.8
