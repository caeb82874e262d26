import pytest
import torch
from hypothesis import given
from torch_geometric.nn import ChebConv

from gnnlab import spectral
from gnnlab.models import ChebNet
from tests.helpers import DEVICE, graphs
from tests.models.comparisons import assert_same_output_and_gradient


def compare_with_chebconv(graph, order):
    model = ChebNet(graph.num_features, 4, order=order).to(DEVICE).eval()
    convs = []
    for layer in model.layers:
        thetas = layer.weight.data.chunk(order + 1, dim=1)
        conv = ChebConv(*thetas[0].shape, K=order + 1, bias=False).to(DEVICE)
        for linear, theta in zip(conv.lins, thetas, strict=True):
            linear.weight.data = theta.T.clone()
        convs.append(conv)
    lambda_max = torch.tensor(spectral.largest_eigenvalue(graph))
    H = convs[0](graph.x, graph.edge_index, graph.edge_weight, lambda_max=lambda_max).relu()
    expected = convs[1](H, graph.edge_index, graph.edge_weight, lambda_max=lambda_max)
    pyg_weights = [[linear.weight for linear in conv.lins] for conv in convs]
    assert_same_output_and_gradient(model, graph, expected, pyg_weights)


@pytest.mark.parametrize("order", [0, 1, 2, 3])
@given(graph=graphs(directed=False, simple=True))
def test_chebnet_equals_pyg(graph, order):
    compare_with_chebconv(graph, order)


def test_chebnet_equals_pyg_on_the_sparse_features_of_cora(cora):
    compare_with_chebconv(cora, 2)
