import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from torch_geometric.nn import GCNConv

import gnnlab
from gnnlab import operators
from gnnlab.experiments import repeat
from gnnlab.models import GCN
from gnnlab.models.gcn import RULES
from tests.helpers import (
    DEVICE,
    EDGE_CASE_GRAPHS,
    build_dense_adjacency,
    build_identity,
    graphs,
    normalize_symmetrically,
)
from tests.models.comparisons import TOLERANCES, assert_same_output_and_gradient


def compare_with_gcnconv(graph):
    model = GCN(graph.num_features, 4).to(DEVICE).eval()
    convs = [GCNConv(*layer.weight.shape, bias=False).to(DEVICE) for layer in model.layers]
    for conv, layer in zip(convs, model.layers, strict=True):
        conv.lin.weight.data = layer.weight.data.T.clone()
    H = convs[0](graph.x, graph.edge_index, graph.edge_weight).relu()
    expected = convs[1](H, graph.edge_index, graph.edge_weight)
    assert_same_output_and_gradient(model, graph, expected, [[conv.lin.weight] for conv in convs])


@given(graphs(simple=True))
def test_gcn_equals_pyg(graph):
    compare_with_gcnconv(graph)


def test_gcn_equals_pyg_on_the_sparse_features_of_cora(cora):
    compare_with_gcnconv(cora)


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_of_table_3_equals_its_dense_formula(karate, rule):
    A = build_dense_adjacency(karate)
    identity = build_identity(karate)
    S = normalize_symmetrically(A)
    L = 2 * (identity - S) / torch.linalg.eigvalsh(identity - S)[-1] - identity
    chebyshev = [identity, L, 2 * L @ L - identity, 4 * L @ L @ L - 3 * L]
    matrices = {
        "chebyshev_3": chebyshev,
        "chebyshev_2": chebyshev[:3],
        "first_order": [identity, S],
        "single_parameter": [identity + S],
        "renormalized": [normalize_symmetrically(A + identity)],
        "first_order_only": [S],
        "mlp": [identity],
    }[rule]
    model = GCN(34, 2, rule=rule, layers=1).to(DEVICE).eval()
    thetas = model.layers[0].weight.chunk(len(matrices), dim=1)
    assert_close(model(karate), sum(M @ theta for M, theta in zip(matrices, thetas, strict=True)), **TOLERANCES)


def test_residual_connections_apply_only_between_hidden_layers_and_after_the_relu(karate):
    model = GCN(34, 34, hidden=34, layers=3, residual=True).to(DEVICE).eval()
    A_hat = normalize_symmetrically(build_dense_adjacency(karate) + build_identity(karate))
    W0, W1, W2 = (layer.weight for layer in model.layers)
    H1 = (A_hat @ W0).relu()
    H2 = (A_hat @ H1 @ W1).relu() + H1
    assert_close(model(karate), A_hat @ H2 @ W2)


@given(graphs(), st.sampled_from([0.0, 1.0, 0.3]))
def test_diagonal_enhancement_equals_its_dense_formula(graph, diagonal):
    A_tilde = build_dense_adjacency(graph) + build_identity(graph)
    mean = A_tilde / A_tilde.sum(1, keepdim=True)
    enhanced = operators.EnhancedMean(diagonal)(graph).to_dense()
    assert_close(enhanced, mean + diagonal * mean.diag().diag())
    assert_close(enhanced.sum(1), 1 + diagonal * A_tilde.diag() / A_tilde.sum(1))
    model = GCN(3, 2, layers=1, diagonal=diagonal).to(DEVICE).eval()
    assert_close(model(graph), enhanced @ graph.x @ model.layers[0].weight)


@pytest.mark.parametrize("rule", RULES)
@given(graph=graphs())
def test_a_focused_graph_gives_the_same_rows_and_gradients(graph, rule):
    model = GCN(3, 2, rule=rule, layers=3, residual=True).to(DEVICE).eval()
    expected = model(graph)[graph.train_mask]
    actual = model(graph.focus(graph.train_mask))
    assert_close(actual, expected, **TOLERANCES)
    parameters = list(model.parameters())
    actual_gradients = torch.autograd.grad(actual.sum(), parameters)
    expected_gradients = torch.autograd.grad(expected.sum(), parameters)
    assert_close(actual_gradients, expected_gradients, **TOLERANCES)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("name", EDGE_CASE_GRAPHS)
def test_edge_case_graphs_give_finite_outputs_and_gradients(name, rule):
    model = GCN(3, 2, rule=rule).to(DEVICE)
    output = model(EDGE_CASE_GRAPHS[name])
    output.square().sum().backward()
    assert output.shape == (EDGE_CASE_GRAPHS[name].num_nodes, 2)
    assert output.isfinite().all()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


def test_the_parameter_count_weight_decay_and_dropout_match_the_paper():
    model = GCN(1433, 7)
    assert sum(weight.numel() for weight in model.parameters()) == 23_040
    assert [group["weight_decay"] for group in model.optimizer().param_groups] == [5e-4, 0]
    assert GCN(3, 2, layers=4, middle_dropout=0).dropouts == [0.5, 0, 0, 0.5]


@pytest.mark.parametrize(("name", "paper_accuracy"), [("cora", 81.5), ("citeseer", 70.3), ("pubmed", 79.0)])
def test_default_gcn_is_within_a_point_of_the_paper(request, name, paper_accuracy):
    graph = request.getfixturevalue("public_cora") if name == "cora" else gnnlab.load(name)
    assert 100 * repeat(GCN, graph, runs=20).mean == pytest.approx(paper_accuracy, abs=1)
