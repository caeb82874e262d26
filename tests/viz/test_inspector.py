"""The inspector's numbers are read back from its text marks, and compared with hooks and dense formulas."""

import copy
import re
from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import gnnlab
from gnnlab import Graph, channels, schedules, viz
from gnnlab.data.molecules import from_smiles
from gnnlab.models import EGNN, GAT, GCN, GIN, GPNN, MLP, GraphSAGE
from gnnlab.viz.geometry import SCENE_WIDTH
from gnnlab.viz.inspector import tables
from gnnlab.viz.inspector.figure import Inspector
from gnnlab.viz.inspector.layer_frames import NAME_X, WEIGHT_X
from gnnlab.viz.inspector.output_frames import LOGIT_X
from gnnlab.viz.inspector.traces import Step
from gnnlab.viz.typesetting import ALIGNMENT_FRACTIONS, measure_text

NODE_COUNT = 14
HUB = 0
SOURCE = 12  # it sends, and receives nothing
ISOLATED = 13
TWO_STEPS = partial(schedules.synchronous, steps=2)
MODELS = {
    "gcn": GCN,
    "gcn-residual": partial(GCN, layers=3, residual=True),
    "gcn-first-order-only": partial(GCN, rule="first_order_only"),
    "gcn-diagonal": partial(GCN, diagonal=1.0),
    "gat": GAT,
    "gat-output-heads": partial(GAT, heads=2, output_heads=9),
    "sage-mean": GraphSAGE,
    "sage-pool": partial(GraphSAGE, aggregator="pool"),
    "sage-gcn": partial(GraphSAGE, aggregator="gcn", normalize=False),
    "sage-residual": partial(GraphSAGE, layers=3, residual=True),
    "egnn-c": EGNN,
    "egnn-a": partial(EGNN, attention=True, directions=True),
    "egnn-c-directions": partial(EGNN, num_edge_features=0, doubly_stochastic=False),
    "egnn-a-ablation": partial(EGNN, attention=True, doubly_stochastic=False, adaptive=False),
    "gpnn": partial(GPNN, schedule=TWO_STEPS, num_edge_features=0),
    "gpnn-types-lstm": partial(GPNN, schedule=TWO_STEPS, aggregate="sum", update="lstm", hidden=[6]),
    "gpnn-max-dense": partial(GPNN, schedule=partial(schedules.sequential, steps=1), aggregate="max", update="dense"),
    "gpnn-embedding": partial(GPNN, num_nodes=NODE_COUNT),
}


def make_graph(y=None, **fields):
    """A directed, weighted graph with text ids, a hub, a self-loop, and features that need centering."""
    generator = torch.Generator().manual_seed(1)
    senders = [*range(1, 13), 0, 1, 2, 3, 4, 5, 5]
    receivers = [*[HUB] * 12, 1, 2, 3, 1, 1, 1, 5]
    defaults = {
        "edge_weight": 0.5 + torch.rand(len(senders), generator=generator),
        "edge_attr": F.one_hot(torch.arange(len(senders)) % 2).float(),
        "node_ids": [f"user_{index}" for index in range(NODE_COUNT)],
        "train_mask": torch.arange(NODE_COUNT) < 10,
    }
    x = 50 + 10 * torch.randn(NODE_COUNT, 5, generator=generator)
    y = torch.arange(NODE_COUNT) % 3 if y is None else y
    return Graph([senders, receivers], x, y, **defaults | fields).to(gnnlab.get_device())


def make_model(create_model, graph):
    """A model that has the graph's scaling, and in which no bias is 0."""
    model = create_model(graph.num_features, graph.num_classes).to(graph.device)
    model.prepare_for(graph)
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return model.eval().requires_grad_(False)


def select_frames(model, graph, node, step, part=0):
    return [frame for frame in Inspector(model, graph).draw_frames(node, part) if frame.step is step]


def read_column(frame, x):
    texts = sorted((text for text in frame.drawing.texts if text.x == x), key=lambda text: text.y)
    return [text.text[0] for text in texts if text.y > tables.HEADER_Y + 10]


def read_numbers(frame, x):
    strings = [string.replace("−", "-") for string in read_column(frame, x)]
    return np.array([float(string) for string in strings if re.fullmatch(r"[-\d.e]+", string)])


def read_table(frame, x=tables.RIGHT_CELLS_X):
    """Return the displayed column indices, and the displayed rows."""
    centers = [x + tables.CELL_WIDTH * (position + 0.5) for position in range(tables.MAX_COLUMNS)]
    centers = [center for center in centers if read_column(frame, center)]
    indices = [int(read_column(frame, center)[0].strip("[]")) for center in centers]
    return indices, np.stack([read_numbers(frame, center) for center in centers], axis=1)


def read_weights(frame, node):
    """Return the displayed weight of each named sender."""
    names = read_column(frame, NAME_X)
    senders = [node if name == "itself" else int(name.removeprefix("user_")) for name in names]
    return dict(zip(senders, read_numbers(frame, WEIGHT_X), strict=False))


def assert_displayed(displayed, expected, term_count=1):
    """Each displayed term is rounded to four digits or three decimals."""
    expected = expected.cpu().numpy() if isinstance(expected, torch.Tensor) else np.asarray(expected)
    tolerance = term_count * 6e-4 * max(1, np.abs(expected).max(), np.abs(displayed).max())
    np.testing.assert_allclose(displayed, expected, rtol=0, atol=tolerance)


def assert_weights_displayed(frame, node, expected_row):
    weights = read_weights(frame, node)
    assert set(weights) == set(expected_row.nonzero()[:, 0].tolist())
    assert_displayed(list(weights.values()), expected_row[list(weights)])


def build_dense_adjacency(graph):
    A = torch.zeros(graph.num_nodes, graph.num_nodes, device=graph.device)
    return A.index_put_(tuple(graph.edge_index.flip(0)), graph.edge_weight, accumulate=True)


@pytest.fixture(scope="module")
def graph():
    return make_graph()


@pytest.mark.parametrize("name", MODELS)
def test_messages_combine_to_the_aggregate_and_logits_equal_the_models(graph, name):
    model = make_model(MODELS[name], graph)
    inspector = Inspector(model, graph)
    last_part = len(inspector.recording.part_names) - 1
    for node in (HUB, 1, 5, SOURCE, ISOLATED):
        frames = inspector.draw_frames(node, last_part)
        for frame in frames:
            if frame.step is not Step.AGGREGATE:
                continue
            _, (*messages, aggregate) = read_table(frame)
            if not messages:
                assert not aggregate.any()
            elif name in ("sage-pool", "gpnn-max-dense"):
                assert_displayed(aggregate, np.max(messages, axis=0))
            else:
                assert_displayed(np.vstack([*messages, aggregate]), [*messages, np.sum(messages, 0)], len(messages) + 1)
                _, values = read_table(frame, tables.LEFT_CELLS_X)
                weights = read_numbers(frame, WEIGHT_X)[: len(values), None]
                assert_displayed(messages[: len(values)], weights * values, 2 + np.abs(values).max())
        assert_displayed(read_numbers(frames[-1], LOGIT_X), model(graph)[node])


@pytest.mark.parametrize("name", [name for name in MODELS if name.startswith(("gcn", "sage"))])
@pytest.mark.parametrize("node", [HUB, 1, ISOLATED])
def test_each_update_ends_at_the_models_state(graph, name, node):
    model = make_model(MODELS[name], graph)
    assert model.biases
    for frame, state in zip(select_frames(model, graph, node, Step.UPDATE), model.states(graph), strict=True):
        indices, rows = read_table(frame)
        assert_displayed(rows[-1], state[node, indices])


def test_gcn_shows_scaled_features_normalized_weights_and_its_layers_outputs(graph):
    model = make_model(GCN, graph)
    hooked_model = copy.deepcopy(model)
    calls = []
    for layer in hooked_model.layers:
        layer.register_forward_hook(lambda _, inputs, output: calls.append((inputs[0].to_dense(), output)))
    hooked_model(graph)
    A_tilde = build_dense_adjacency(graph) + torch.eye(NODE_COUNT, device=graph.device)
    scale = A_tilde.sum(1).rsqrt()
    neighbor_frames = select_frames(model, graph, 1, Step.NEIGHBORS)
    aggregate_frames = select_frames(model, graph, 1, Step.AGGREGATE)
    for (H, output), neighbors, aggregate in zip(calls, neighbor_frames, aggregate_frames, strict=True):
        assert_weights_displayed(aggregate, 1, (scale[:, None] * A_tilde * scale)[1])
        indices, inputs = read_table(neighbors, tables.LEFT_CELLS_X)
        assert_displayed(inputs, H[list(read_weights(aggregate, 1))][:, indices])
        indices, rows = read_table(aggregate)
        assert_displayed(rows[-1], output[1, indices])


@pytest.mark.parametrize("head", [0, 5])
def test_gat_shows_the_attention_and_the_output_of_the_selected_head(graph, head):
    model = make_model(GAT, graph)
    entries = slice(8 * head, 8 * head + 8)
    Z = model.get_features(graph) @ model.first.weight[:, entries]
    a = model.first.a[head]
    scores = F.leaky_relu(Z[1] @ a[:, 0] + Z @ a[:, 1], 0.2)
    is_sender = build_dense_adjacency(graph)[1] > 0
    is_sender[1] = True
    alpha = scores.masked_fill(~is_sender, -torch.inf).softmax(0)
    assert_weights_displayed(select_frames(model, graph, 1, Step.WEIGHTS, head)[0], 1, alpha)
    indices, rows = read_table(select_frames(model, graph, 1, Step.UPDATE, head)[0])
    assert_displayed(rows[-1], model.states(graph)[0][1, entries][indices])


@pytest.mark.parametrize("attention", [False, True])
def test_egnn_on_a_molecule_shows_its_channel_weights_and_prediction(attention):
    smiles = ["CCO", "CC(=O)N", "c1ccccc1"]
    molecules = from_smiles(smiles, [1.5, -20.0, 7.0], train_mask=[True] * 3).to(gnnlab.get_device())
    model = make_model(partial(EGNN, attention=attention), molecules)
    explorer = viz.inspect_model(model, molecules, graph_id="CC(=O)N")
    assert list(explorer.controls["node"].options) == ["C0", "C1", "O2", "N3"]
    assert explorer.controls["channel"].options[1] == "2: double"

    molecule = gnnlab.batching.select_graphs(molecules, [1])
    _, (_, *edge_weights) = model.trace(molecule)
    for frame, E in zip(select_frames(model, molecule, 1, Step.WEIGHTS, part=0), edge_weights, strict=True):
        expected = channels.to_dense(channels.form_matrix(E), 4)[0, 1]
        senders = [1 if name == "itself" else int(name[1:]) for name in read_column(frame, NAME_X)]
        assert sorted(senders) == [0, 1, 3]  # the oxygen has no single bond
        assert_displayed(read_numbers(frame, WEIGHT_X), expected[senders])
    (output,) = select_frames(model, molecule, 1, Step.OUTPUT)
    assert_displayed(read_numbers(output, 570), model(molecules)[1])
    assert read_numbers(output, 760) == [-20]


def test_gated_gnn_shows_the_inputs_and_the_output_of_each_update(graph):
    model = make_model(MODELS["gpnn"], graph)
    hooked_model = copy.deepcopy(model)
    calls = []
    hooked_model.update.register_forward_hook(lambda _, inputs, output: calls.append((*inputs, output)))
    hooked_model(graph)
    row = TWO_STEPS(graph).phases[0].updated.tolist().index(1)
    for frame, (a, h, new_h) in zip(select_frames(model, graph, 1, Step.UPDATE), calls, strict=True):
        indices, (aggregate, state, z, _, candidate, new_state) = read_table(frame)
        assert_displayed([aggregate, state, new_state], torch.stack([a[row], h[row], new_h[row]])[:, indices])
        assert_displayed(new_state, z * state + (1 - z) * candidate, 5)


def test_gated_gnn_shows_the_same_entries_in_every_phase(graph):
    first, second = map(read_table, select_frames(make_model(MODELS["gpnn"], graph), graph, 1, Step.UPDATE))
    assert first[0] == second[0]
    assert first[1][-1].tolist() == second[1][1].tolist()  # the new state becomes the previous state


def test_a_hubs_last_row_holds_the_remaining_weight(graph):
    frame = select_frames(make_model(GraphSAGE, graph), graph, HUB, Step.MESSAGES)[0]
    assert "other 6 messages" in frame.caption
    assert_displayed(read_numbers(frame, WEIGHT_X).sum(), 1, 7)


def test_a_sampled_batch_shows_only_the_sampled_neighbors(karate):
    model = make_model(GraphSAGE, karate)
    batch = gnnlab.sampling.sample_neighbors(karate, targets=[33, 0], fanouts=[3, 3])
    assert viz.inspect_model(model, batch, node=0).scene.title.endswith("node 0")
    assert_displayed(read_numbers(select_frames(model, batch, 1, Step.WEIGHTS)[0], WEIGHT_X), [1 / 3] * 3)
    assert_displayed(read_numbers(select_frames(model, batch, 1, Step.OUTPUT)[0], LOGIT_X), model(batch)[1])


def test_node_regression_is_shown_in_the_targets_units():
    graph = make_graph(y=1000 + 100 * torch.arange(NODE_COUNT).float()[:, None])
    model = make_model(GCN, graph)
    (frame,) = select_frames(model, graph, 3, Step.OUTPUT)
    assert_displayed(read_numbers(frame, 570), model(graph)[3])
    assert read_numbers(frame, 760) == [1300]


def test_binary_labels_get_one_probability_each():
    graph = make_graph(y=F.one_hot(torch.arange(NODE_COUNT) % 2).float())
    model = make_model(GCN, graph)
    (frame,) = select_frames(model, graph, 3, Step.OUTPUT)
    percentages = [text.text[0] for text in frame.drawing.texts if text.text[0].endswith("%")]
    assert percentages == [f"{probability:.1%}" for probability in model(graph)[3].sigmoid().tolist()]


@pytest.mark.parametrize("name", ["gcn", "gat", "sage-pool", "egnn-a", "gpnn"])
def test_the_model_and_the_random_state_are_unchanged_and_later_training_is_not_shown(graph, name):
    model = make_model(MODELS[name], graph).requires_grad_(True).train()
    next(model.children()).eval()
    modes = [module.training for module in model.modules()]
    attributes = set(vars(model))
    random_state = torch.get_rng_state()
    explorer = viz.inspect_model(model, graph, "user_1")
    assert [module.training for module in model.modules()] == modes
    assert set(vars(model)) == attributes
    assert all(parameter.requires_grad for parameter in model.parameters())
    assert torch.equal(torch.get_rng_state(), random_state)

    texts = [mark.text for mark in explorer.scene.panels[0].overlay]
    for parameter in model.parameters():
        parameter.data.add_(1)
    explorer.controls["node"].value = "user_2"
    assert explorer.scene.title.endswith("user_2")
    explorer.controls["node"].value = "user_1"
    assert [mark.text for mark in explorer.scene.panels[0].overlay] == texts


def test_the_highlighted_term_changes_with_the_step(graph):
    highlighted = {}
    for frame in Inspector(make_model(GCN, graph), graph).draw_frames(1)[:6]:
        boxes = [box for box, _ in frame.drawing.rectangles if 35 < box.y < 60]
        texts = [text for text in frame.drawing.texts if 40 < text.y < 75]
        inside = [text.text[0] for text in texts if any(box.x < text.x < box.right for box in boxes)]
        highlighted[frame.label] = "".join(inside)
    assert highlighted == {
        "Neighbours": "hj",
        "Transform": "hjW",
        "Weights": "Âij",
        "Messages": "ÂijhjW",
        "Aggregate": "ΣjÂijhjW",
        "Update": "h′i=ReLU(+b)",
    }


@pytest.mark.parametrize("name", MODELS)
def test_text_stays_inside_the_figure_with_long_names(name):
    node_ids = [f"{index}_a_very^long $identifier$ <b>{'宽' * 30}" for index in range(NODE_COUNT)]
    graph = make_graph(node_ids=node_ids, class_names=[letter * 90 for letter in "ABC"])
    for frame in Inspector(make_model(MODELS[name], graph), graph).draw_frames(HUB):
        for text in frame.drawing.texts:
            width = measure_text(text.text[0], text.size, bold=text.bold)
            left = text.x - ALIGNMENT_FRACTIONS[text.align] * width
            assert 0 <= left <= SCENE_WIDTH - width, text
            assert text.y + text.size / 2 <= tables.HEIGHT, text


def test_long_ids_keep_the_part_in_which_they_differ():
    graph = make_graph(node_ids=[f"customer_number_{10 + index}@example.org" for index in range(NODE_COUNT)])
    frame = select_frames(make_model(GraphSAGE, graph), graph, 1, Step.NEIGHBORS)[0]
    assert sorted(read_column(frame, NAME_X)) == ["…10…", "…13…", "…14…", "…15…"]


def test_a_large_graph_gets_a_text_box_that_reports_unknown_ids(cora):
    model = make_model(GCN, cora)
    explorer = viz.inspect_model(model, cora, cora.node_ids[7])
    assert explorer.scene.title.endswith(f"node {cora.node_ids[7]}")
    explorer.controls["node"].value = "missing"
    assert "No node has the id 'missing'" in explorer.scene.title
    explorer.controls["node"].value = f" {cora.node_ids[9]} "
    assert explorer.scene.title.endswith(f"node {cora.node_ids[9]}")
    (frame,) = select_frames(model, cora, 9, Step.OUTPUT)
    assert_displayed(read_numbers(frame, LOGIT_X), model(cora)[9])


@pytest.mark.parametrize("create_model", [GCN, GAT, GraphSAGE, EGNN, GPNN])
def test_a_graph_without_edges_features_or_labels_is_drawn(create_model, tmp_path):
    graph = Graph(torch.zeros(2, 0, dtype=torch.long), num_nodes=2).to(gnnlab.get_device())
    explorer = viz.inspect_model(create_model(2, 3), graph)
    assert explorer.scene.captions[-1].endswith("there is no label.")
    explorer.save(tmp_path / "inspector.png")


@pytest.mark.parametrize(
    ("create_model", "message"),
    [(MLP, "GCN, GAT, .* got MLP"), (GIN, "got GIN"), (partial(GCN, rule="chebyshev_2"), "got a ChebLayer")],
)
def test_a_model_that_is_not_covered_is_rejected(graph, create_model, message):
    with pytest.raises(TypeError, match=message):
        viz.inspect_model(make_model(create_model, graph), graph)


class TanhGCN(GCN):
    def activate(self, H):
        return H.tanh()


class ShiftedGAT(GAT):
    def forward(self, graph):
        return super().forward(graph) + 1


@pytest.mark.parametrize("create_model", [TanhGCN, ShiftedGAT])
def test_a_subclass_with_another_equation_is_rejected(graph, create_model):
    with pytest.raises(ValueError, match="differs from the equation"):
        viz.inspect_model(make_model(create_model, graph), graph)


def test_invalid_arguments_are_named(graph):
    model = make_model(GCN, graph)
    with pytest.raises(ValueError, match=r"node must be .* got 'nobody'"):
        viz.inspect_model(model, graph, "nobody")
    with pytest.raises(ValueError, match="graph_id applies only"):
        viz.inspect_model(model, graph, graph_id=0)
    with pytest.raises(TypeError, match="graph must be a Graph"):
        viz.inspect_model(model, graph.x)
    model.layers[0].weight.fill_(torch.nan)
    with pytest.raises(ValueError, match="NaN"):
        viz.inspect_model(model, graph)


@pytest.mark.parametrize(
    ("value", "expected"),
    [(0, "0"), (-1, "−1"), (0.12345, "0.123"), (-9.9999, "−10.00"), (1234.6, "1235"), (-4e-5, "−4e−5"), (2e7, "2e7")],
)
def test_values_are_formatted_to_fit_a_cell(value, expected):
    assert tables.format_value(value) == expected
