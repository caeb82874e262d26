import torch
import torch.nn.functional as F
from hypothesis import given
from torch.testing import assert_close
from torch_geometric.nn import GATConv

from gnnlab.models import GAT
from tests.helpers import DEVICE, graphs
from tests.models.comparisons import TOLERANCES


def convert_to_gatconv(layer, concat):
    heads, width, _ = layer.a.shape
    conv = GATConv(len(layer.weight), width, heads, concat=concat, bias=False).to(DEVICE)
    conv.lin.weight.data = layer.weight.data.T.clone()
    conv.att_dst.data = layer.a.data[None, ..., 0].clone()
    conv.att_src.data = layer.a.data[None, ..., 1].clone()
    return conv


def compare_with_gatconv(graph, attention_scale=1):
    model = GAT(graph.num_features, 4, heads=3, output_heads=2).to(DEVICE).eval()
    model.first.a.data *= attention_scale
    model.first.bias.data.normal_()
    first_conv = convert_to_gatconv(model.first, concat=True)
    second_conv = convert_to_gatconv(model.second, concat=False)
    H = F.elu(first_conv(graph.x, graph.edge_index) + model.first.bias.data)
    expected = second_conv(H, graph.edge_index)
    actual = model(graph)
    assert_close(actual, expected, **TOLERANCES)
    assert_close(model(graph.focus(graph.train_mask)), actual[graph.train_mask], **TOLERANCES)
    ((actual + expected) * torch.randn_like(actual)).sum().backward()
    for layer, conv in ((model.first, first_conv), (model.second, second_conv)):
        assert_close(layer.weight.grad, conv.lin.weight.grad.T, atol=1e-3, rtol=1e-3)
        assert_close(layer.a.grad, torch.stack([conv.att_dst.grad[0], conv.att_src.grad[0]], dim=2), **TOLERANCES)


@given(graphs())
def test_gat_equals_pyg(graph):
    compare_with_gatconv(graph)


def test_gat_equals_pyg_on_cora_and_with_scores_that_would_overflow(cora, karate):
    compare_with_gatconv(cora)
    compare_with_gatconv(karate, attention_scale=500)
