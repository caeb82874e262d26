import pytest
import torch.nn.functional as F
from hypothesis import given
from torch import nn
from torch.testing import assert_close
from torch_geometric.nn import SAGEConv

from gnnlab.models import GraphSAGE
from tests.helpers import DEVICE, build_dense_adjacency, build_identity, graphs


@pytest.mark.parametrize("aggregator", ["mean", "pool"])
@given(graphs())
def test_graphsage_equals_pyg(aggregator, graph):
    graph = graph.replace(edge_weight=None)
    model = GraphSAGE(3, 2, aggregator=aggregator, hidden=3).to(DEVICE).eval()
    pyg_aggregator = {"mean": "mean", "pool": "max"}[aggregator]
    H = graph.x
    for index, layer in enumerate(model.layers):
        conv = SAGEConv(3, 3 - index, pyg_aggregator, project=aggregator == "pool").to(DEVICE)
        nn.init.normal_(layer.others.bias)
        conv.lin_l.weight.data = layer.others.weight.T
        conv.lin_l.bias.data = layer.others.bias
        conv.lin_r.weight.data = layer.own.T
        if aggregator == "pool":
            conv.lin.weight.data = layer.pool.weight.T
            conv.lin.bias.data = layer.pool.bias
        H = conv(H, graph.edge_index)
        if index == 0:
            H = F.normalize(H.relu())
    assert_close(model(graph), H, atol=1e-4, rtol=1e-4)


@given(graphs())
def test_the_gcn_aggregator_is_the_mean_over_a_node_and_its_neighbours(graph):
    A_tilde = build_dense_adjacency(graph) + build_identity(graph)
    mean = A_tilde / A_tilde.sum(1, keepdim=True)
    model = GraphSAGE(3, 2, layers=1, aggregator="gcn").to(DEVICE).eval()
    assert_close(model(graph), mean @ graph.x @ model.layers[0].others.weight)
