import copy
from functools import partial

import networkx as nx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.testing import assert_close

import gnnlab
from gnnlab.batching import first_node_pool, select_graphs
from gnnlab.data import generators, problems
from gnnlab.experiments.baselines import LabelOnly, Majority
from gnnlab.fixed_point import NotConverged, iterate
from gnnlab.models import FixedPointGNN
from gnnlab.tasks import signed_squared_error
from tests.helpers import DEVICE, EDGE_CASE_GRAPHS, build_graph, graphs

TRANSITIONS = ["linear", "nonlinear"]
EDGES = [(0, 1), (1, 2), (2, 0), (2, 3), (0, 3), (4, 3), (3, 1)]
DIRECTED = build_graph(EDGES, 5, edge_attr=torch.arange(14.0).view(7, 2).cos())


def build_model(transition="linear", weight_std=0.3, **options):
    options = {"num_edge_features": 0, "state": 2, "hidden": 3, "tolerance": 1e-13} | options
    model = FixedPointGNN(3, 2, transition=transition, **options).double().to(DEVICE).eval()
    for parameter in model.parameters():
        nn.init.normal_(parameter, std=weight_std)
    return model


def build_constant_model(mu, b=0.0, state=1):
    """Return a linear model in which every entry of Ξ is 1 and every entry of ρ's output is `b`."""
    model = build_model(mu=mu, state=state, weight_std=0)
    nn.init.constant_(model.transition.phi_output.bias, 30)
    nn.init.constant_(model.transition.rho[2].bias, b)
    return model


def create_transition_function(model, graph):
    labels, edges = model.inputs(graph)
    constants = model.transition.prepare(labels, edges)
    return lambda x: model.transition.step(edges, x, *constants)


def create_zero_states(model, graph):
    return torch.zeros(graph.num_nodes, model.state, dtype=torch.double, device=DEVICE)


def compute_jacobian(model, graph, x):
    return torch.autograd.functional.jacobian(create_transition_function(model, graph), x).reshape(x.numel(), -1)


@given(graphs(), st.booleans())
def test_the_linear_transition_is_a_contraction_for_any_weights(graph, directions):
    model = build_model(weight_std=5, mu=0.7, directions=directions)
    jacobian = compute_jacobian(model, graph, create_zero_states(model, graph))
    assert jacobian.abs().sum(0).max() <= 0.7 + 1e-7  # 1 / degree is a float32


def test_the_jacobian_norm_equals_mu_when_xi_is_all_ones():
    model = build_constant_model(0.7, state=3)
    assert compute_jacobian(model, DIRECTED, create_zero_states(model, DIRECTED)).sum(0).tolist() == pytest.approx(
        [0.7] * 15
    )


@given(graphs())
def test_iteration_converges_to_the_linear_solution_at_rate_mu_from_any_initial_state(graph):
    model = build_model(weight_std=3)
    F = create_transition_function(model, graph)
    x = 10 * torch.randn_like(create_zero_states(model, graph))
    identity = torch.eye(x.numel(), device=DEVICE)
    exact = torch.linalg.solve(identity - compute_jacobian(model, graph, x), F(0 * x).flatten()).view_as(x)
    assert_close(model.states(graph), exact)
    initial_error = (x - exact).abs().sum()
    for t in range(1, 8):
        x = F(x)
        assert (x - exact).abs().sum() <= 0.9**t * initial_error + 1e-9


@pytest.mark.parametrize("transition", TRANSITIONS)
def test_one_iteration_equals_the_papers_formula_evaluated_per_edge(transition):
    model = build_model(transition, num_edge_features=2, directions=True)
    module = model.transition
    labels = DIRECTED.x.double()
    x = torch.randn_like(create_zero_states(model, DIRECTED))
    if transition == "linear":
        layer = module.phi_hidden
        expected = module.rho(labels)
    else:
        layer = module.from_labels
        expected = torch.zeros_like(x)
    W = torch.cat([layer.receiver.weight, layer.edge, layer.sender])
    edges = []  # (sender, receiver, edge features and a direction flag)
    for (u, n), features in zip(EDGES, DIRECTED.edge_attr.tolist(), strict=True):
        edges.append((u, n, [*features, 1]))
        edges.append((n, u, [*features, 0]))
    for u, n, edge_label in edges:
        preactivation = torch.cat([labels[n], x.new_tensor(edge_label), labels[u]]) @ W + layer.receiver.bias
        if transition == "linear":
            out_degree = sum(sender == u for sender, *_ in edges)
            Xi = module.phi_output(preactivation.tanh()).tanh().view(2, 2)
            expected[n] += 0.9 / (2 * out_degree) * Xi @ x[u]
        else:
            expected[n] += module.output((preactivation + x[u] @ module.from_state).tanh())
    assert_close(create_transition_function(model, DIRECTED)(x), expected)


@pytest.mark.parametrize("transition", TRANSITIONS)
def test_the_implicit_gradient_equals_finite_differences_and_unrolled_backpropagation(transition):
    model = build_model(transition, num_edge_features=2, weight_std=0.5)
    names, weights = zip(*model.named_parameters(), strict=True)

    def compute_outputs(*values):
        return torch.func.functional_call(model, dict(zip(names, values, strict=True)), DIRECTED)

    assert torch.autograd.gradcheck(compute_outputs, weights, atol=1e-7, nondet_tol=1e-10)
    F = create_transition_function(model, DIRECTED)
    x = create_zero_states(model, DIRECTED)
    for _ in range(300):
        x = F(x)
    unrolled = model.output(x, DIRECTED.x.double())
    implicit_gradients = torch.autograd.grad(model(DIRECTED).square().sum(), weights)
    unrolled_gradients = torch.autograd.grad(unrolled.square().sum(), weights)
    assert_close(implicit_gradients, unrolled_gradients)


def test_the_penalty_equals_its_formula_on_the_dense_jacobian():
    model = build_model("nonlinear", mu=0.05, beta=7, weight_std=0.5)
    logits = model(DIRECTED)
    excess = compute_jacobian(model, DIRECTED, model.states(DIRECTED).detach()).abs().sum(0) - 0.05
    assert excess.max() > 0
    assert_close(model.penalty(DIRECTED, logits), 7 * excess.relu().square().sum() / 5)


def test_pagerank_is_a_linear_gnn():
    web = problems.web_pages(120)
    graph = build_graph(web.edge_index.T.tolist(), 120)
    ranks = nx.pagerank(nx.DiGraph(web.edge_index.T.tolist()), 0.85, tol=1e-13, max_iter=999)
    expected = torch.tensor([120 * ranks[page] for page in range(120)], dtype=torch.double)
    assert_close(build_constant_model(0.85, 0.15).states(graph)[:, 0].cpu(), expected)
    has_one_topic = web.x[:, 0] != web.x[:, 1]
    assert_close(web.y[:, 0], torch.where(has_one_topic, 2 * expected, expected).float())


def test_states_on_a_dag_converge_after_the_longest_path_length_plus_one_iterations():
    dag = build_graph([(0, 1), (1, 2), (0, 2), (2, 3), (4, 3)], 5)
    model = build_model("nonlinear", weight_std=1)
    F = create_transition_function(model, dag)
    x0 = torch.randn_like(create_zero_states(model, dag))
    x3 = iterate(F, x0, 0, 3).value
    x4 = iterate(F, x0, 0, 4).value
    assert torch.equal(F(x4), x4)
    assert not torch.equal(x3, x4)


def test_the_influence_of_a_perturbation_decays_geometrically_with_distance():
    path = build_graph(generators.path(9).edge_index.T.tolist(), 9)
    model = build_model(weight_std=3, mu=0.8)
    perturbed_features = path.x.clone()
    perturbed_features[0] += 3
    perturbed = path.replace(x=perturbed_features)
    model.transition.phi_hidden.sender.data.zero_()
    model.transition.phi_hidden.receiver.weight.data.zero_()
    bias_change = (model.transition.rho(perturbed.x.double()) - model.transition.rho(path.x.double())).abs().sum()
    state_changes = (model.states(perturbed) - model.states(path)).abs().sum(1)
    for distance in range(9):
        assert 0 < state_changes[distance:].sum() <= 0.8**distance * bias_change / 0.2


@given(graphs(), st.sampled_from(TRANSITIONS))
def test_renumbering_permutes_the_outputs_and_focus_selects_rows(graph, transition):
    model = build_model(transition, weight_std=0.1)
    order = torch.randperm(graph.num_nodes, device=DEVICE)
    assert_close(model(gnnlab.subgraphs.subgraph(graph, order)), model(graph)[order])
    assert_close(model(graph.focus(graph.train_mask)), model(graph)[graph.train_mask])


@pytest.mark.parametrize("transition", TRANSITIONS)
def test_a_hexagon_and_two_triangles_get_equal_states(transition):
    model = build_model(transition)

    def compute_states(networkx_graph):
        return model.states(build_graph(list(networkx_graph.to_directed().edges), 6, x=torch.ones(6, 3)))

    hexagon = nx.cycle_graph(6)
    two_triangles = nx.disjoint_union_all([nx.cycle_graph(3)] * 2)
    assert_close(compute_states(hexagon), compute_states(two_triangles))


def test_the_papers_readout_is_the_first_node_of_each_graph():
    mutag = select_graphs(gnnlab.load("mutag"), [3, 7]).to(DEVICE)
    model = FixedPointGNN(7, 2, num_edge_features=5, pool=first_node_pool).to(DEVICE).eval()
    second_graph_start = int((mutag.graph_index == 0).sum())
    assert_close(model(mutag), model.output(model.states(mutag), mutag.x)[[0, second_graph_start]])


def test_memory_saved_for_the_backward_pass_is_independent_of_the_iteration_count():
    def measure_forward_pass(mu):
        """Return the iteration count, and the number of tensor elements that autograd saves."""
        model = build_constant_model(mu, 1.0)
        model.solver.max_iterations = 5000
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(lambda tensor: sizes.append(tensor.numel()), lambda _: None):
            model.states(DIRECTED)
        return model.solver.forward.steps, sum(sizes)

    fast_iterations, fast_saved_count = measure_forward_pass(mu=0.05)
    slow_iterations, slow_saved_count = measure_forward_pass(mu=0.97)
    assert slow_iterations > 50 * fast_iterations
    assert slow_saved_count == fast_saved_count > 0


def test_a_transition_that_does_not_converge_warns():
    model = build_model("nonlinear", weight_std=0, max_iterations=40)
    nn.init.constant_(model.transition.from_state, 5)
    nn.init.constant_(model.transition.output.weight, -5)
    nn.init.constant_(model.transition.output.bias, 0.1)
    with pytest.warns(NotConverged, match="within 40 iterations"):
        model(build_graph([(0, 1), (1, 0)], 2))
    assert model.solver.forward.steps == 40
    assert model.solver.forward.converged is False


@pytest.mark.parametrize("transition", TRANSITIONS)
@pytest.mark.parametrize("name", EDGE_CASE_GRAPHS)
def test_edge_case_graphs_train_and_evaluation_ignores_the_warm_start(name, transition):
    graph = EDGE_CASE_GRAPHS[name]
    model = FixedPointGNN(3, 2, transition=transition).to(DEVICE).eval()
    restored = FixedPointGNN(3, 2, transition=transition).to(DEVICE).eval()
    with torch.device("meta"):  # a tensor created without `device=` would fail
        model(graph.focus(graph.train_mask)).sum().backward()
    logits = gnnlab.fit(model, graph, epochs=3).logits
    restored.load_state_dict(copy.deepcopy(model).state_dict())
    assert_close(restored(graph), logits)


@pytest.mark.parametrize("transition", TRANSITIONS)
def test_subgraph_matching_beats_the_label_only_and_majority_baselines(transition):
    task = problems.subgraph_matching(problems.pattern(3), 10, count=150)
    fit_model = partial(gnnlab.fit, graph=task, epochs=250, loss=signed_squared_error)
    gnn_result = fit_model(FixedPointGNN(1, 2, transition=transition))
    label_only_result = fit_model(LabelOnly(1, 2))
    majority_score = gnnlab.fit(Majority(1, 2), task).test_score
    assert majority_score == pytest.approx(1 - task.y[task.test_mask].float().mean())
    assert gnn_result.test_score > max(label_only_result.test_score, majority_score) + 0.01


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mu": 1}, "below 1"),
        ({"transition": "cubic"}, "linear, nonlinear"),
        ({"multiply": True}, "as large as the output"),
        ({"max_iterations": 0}, "max_iterations"),
        ({"num_edge_features": 3}, "the graph has 2"),
    ],
)
def test_errors_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        FixedPointGNN(3, 2, **options).to(DEVICE)(DIRECTED)


def test_on_words_it_is_level_with_an_mlp_and_can_be_saved(cora):
    model = FixedPointGNN(cora.num_features, cora.num_classes)
    result = gnnlab.fit(model, cora, epochs=50)
    baseline = gnnlab.fit(gnnlab.models.MLP(cora.num_features, cora.num_classes), cora)
    assert result.test_accuracy > baseline.test_accuracy - 0.04
    restored = FixedPointGNN(cora.num_features, cora.num_classes).to(DEVICE).eval()
    restored.load_state_dict(model.state_dict())
    assert_close(restored(cora), result.logits, atol=1e-3, rtol=1e-3)
