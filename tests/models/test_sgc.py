import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from torch_geometric.nn import SGConv

from gnnlab.models import GCN, SGC
from gnnlab.models.sgc import smooth_features
from tests.helpers import DEVICE, build_dense_adjacency, build_identity, graphs, normalize_symmetrically


def assert_equals_sgconv(graph, hops):
    model = SGC(graph.num_features, 2, hops=hops).to(DEVICE)
    conv = SGConv(graph.num_features, 2, K=hops)
    conv.lin = model.linear
    expected = conv(graph.x, graph.edge_index, graph.edge_weight)
    assert_close(model(graph), expected)
    assert_close(model(graph.focus(graph.val_mask)), expected[graph.val_mask])


@given(graphs(simple=True), st.integers(0, 3))
def test_sgc_equals_pyg(graph, hops):
    assert_equals_sgconv(graph, hops)


def test_sgc_equals_pyg_on_the_sparse_features_of_cora(cora):
    assert_equals_sgconv(cora, 2)


@given(graphs(directed=False))
def test_sgc_equals_a_gcn_without_relu_and_a_spectral_filter(graph):
    gcn = GCN(3, 2, layers=3).to(DEVICE).eval()
    sgc = SGC(3, 2, hops=3).to(DEVICE)
    gcn.activate = lambda H: H
    sgc.linear.weight.data = torch.linalg.multi_dot([layer.weight for layer in gcn.layers]).T
    assert_close(sgc(graph) - sgc.linear.bias, gcn(graph))
    identity = build_identity(graph)
    A_hat = normalize_symmetrically(build_dense_adjacency(graph) + identity)
    eigenvalues, U = torch.linalg.eigh(identity - A_hat)
    assert_close(smooth_features(graph, 3), U * (1 - eigenvalues) ** 3 @ U.T @ graph.x)
