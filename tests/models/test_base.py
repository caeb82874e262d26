"""The contract of `Model`, for the package's models and for a learner's own."""

import re
from functools import partial
from pathlib import Path

import pytest
import torch
from hypothesis import given
from torch import nn
from torch.testing import assert_close

import gnnlab
from gnnlab import models, operators, schedules, spectral
from gnnlab.batching import select_graphs
from gnnlab.data import from_smiles, generators
from gnnlab.models import EGNN, GAT, GCN, GIN, GPNN, MLP, SGC, ChebNet, FixedPointGNN, GraphSAGE, Model
from gnnlab.sampling import neighbor_batches
from gnnlab.sparse import SparseMatrix, pieces
from gnnlab.tasks import accuracy
from tests.helpers import DEVICE, graphs

MODEL_CLASSES = [MLP, ChebNet, GCN, GAT, EGNN, FixedPointGNN, GPNN, GraphSAGE, SGC, GIN]


def load_documented_model():
    manual = (Path(__file__).parents[2] / "docs/models.md").read_text(encoding="utf-8")
    namespace = {}
    exec(re.search(r"```python\n([^`]*class MyGNN[^`]*)```", manual)[1], namespace)
    return namespace["MyGNN"]


def test_the_documented_model_gets_sparse_features_pruning_batches_and_pieces(cora, monkeypatch):
    model = load_documented_model()(cora.num_features, cora.num_classes)
    inputs = []
    model.layers[0].register_forward_pre_hook(lambda _, arguments: inputs.append(arguments[0]))
    assert gnnlab.fit(model, cora, epochs=60).test_accuracy > 0.7
    assert isinstance(inputs[0], SparseMatrix)
    assert len(inputs[0]) < cora.num_nodes

    result = gnnlab.fit(model, cora, epochs=10, batches=neighbor_batches(cora, [5, 5], 70))
    assert result.test_accuracy > 0.7
    expected = model.to(DEVICE)(cora)
    inputs.clear()
    monkeypatch.setattr(pieces, "MAX_PIECE_VALUES", 10_000)
    assert_close(model.infer(cora), expected, atol=1e-5, rtol=1e-4)
    assert max(map(len, inputs)) < cora.num_nodes / 2


def test_a_subclass_with_only_forward_trains(karate):
    class Minimal(Model):
        def __init__(self):
            super().__init__()
            self.linear = nn.Linear(34, 2)

        def forward(self, graph):
            return operators.aggregate(graph, operators.aggregate(graph, self.linear(graph.x), "mean"), "mean")

    assert gnnlab.fit(Minimal(), karate).test_accuracy > 0.85


class Shifted(GCN):
    def states(self, graph):
        return [state.roll(1, dims=1) for state in super().states(graph)]


class Smoothed(MLP):
    def states(self, graph):
        return [operators.gcn_matrix(graph) @ super().states(graph)[-1]]


class StaleInfer(GCN):
    def infer(self, graph):
        return -super().infer(graph)


@pytest.mark.parametrize("model_class", [Shifted, Smoothed, StaleInfer])
def test_fit_evaluates_the_function_that_it_trains(cora, model_class):
    model = model_class(cora.num_features, cora.num_classes).to(DEVICE)
    result = gnnlab.fit(model, cora, epochs=25, batches=neighbor_batches(cora, [5, 5], 50))
    logits = model(cora)
    assert_close(result.logits, logits, atol=1e-5, rtol=1e-4)
    assert result.val_score > 0.4
    assert result.history.val_score[result.best_epoch] == pytest.approx(
        accuracy(logits[cora.val_mask], cora.y[cora.val_mask]), abs=0.003
    )


HOPS = {ChebNet: 4}


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("model_class", MODEL_CLASSES)
def test_a_batch_with_all_neighbors_gives_the_full_graphs_outputs(model_class, directed):
    graph = generators.large(300, degree=3, num_features=5, classes=3)
    if directed:
        graph = graph.replace(edge_index=graph.edge_index[:, ::3])
    model = model_class(5, 3)
    batches = neighbor_batches(graph, [-1] * HOPS.get(model_class, 2), 8)
    expected = gnnlab.fit(model, graph, epochs=1, batches=batches).logits
    for batch in batches:
        target_logits = expected[batch.source_nodes[batch.train_mask]]
        assert_close(model(batch)[batch.train_mask], target_logits, atol=1e-4, rtol=1e-3)
        assert_close(model(batch.focus(batch.train_mask)), target_logits, atol=1e-4, rtol=1e-3)


def test_the_aggregation_call_is_unbiased_on_a_sample_where_a_sum_over_edges_is_not():
    hub_count = 2000
    edge_index = torch.cartesian_prod(torch.arange(hub_count, hub_count + 12), torch.arange(hub_count)).T
    graph = gnnlab.Graph(edge_index, torch.arange(-hub_count, 12)[:, None])
    batch = gnnlab.sampling.sample_neighbors(graph, range(hub_count), [3])
    assert operators.aggregate(batch, batch.x)[:hub_count].mean() == pytest.approx(66, rel=0.03)
    assert operators.aggregate(batch, batch.x, "mean")[:hub_count].mean() == pytest.approx(5.5, rel=0.03)
    assert batch.x[batch.edge_index[0]].sum() / hub_count == pytest.approx(66 / 4, rel=0.03)


@given(graphs())
def test_the_aggregation_call_equals_a_loop_over_nodes(graph):
    for node in range(graph.num_nodes):
        is_incoming = graph.edge_index[1] == node
        messages = graph.x[graph.edge_index[0, is_incoming]]
        weights = graph.edge_weight[is_incoming, None]
        zeros = torch.zeros(3, device=DEVICE)
        expected = {
            "sum": (weights * messages).sum(0),
            "mean": (weights * messages).sum(0) / weights.sum() if len(messages) else zeros,
            "max": messages.amax(0) if len(messages) else zeros,
        }
        assert_close({name: operators.aggregate(graph, graph.x, name)[node] for name in expected}, expected)


@pytest.mark.parametrize(
    ("layer", "operator"),
    [
        (partial(models.GCNLayer, 34, 5), operators.gcn_matrix),
        (partial(models.ChebLayer, 34, 5, order=3), spectral.scaled_laplacian),
        (partial(models.GATLayer, 34, 5), operators.neighborhoods),
        (partial(models.SAGELayer, 34, 5), operators.mean_matrix),
        (partial(models.SAGELayer, 34, 5, "pool"), operators.adjacency),
        (partial(models.GINLayer, 34, 5), operators.adjacency),
    ],
)
def test_a_layer_can_be_called_on_features_and_an_operator_sparse_or_dense(karate, layer, operator):
    layer = layer().to(DEVICE)
    output = layer(karate.features, operator(karate))
    assert output.shape == (34, 5)
    assert_close(layer(karate.x, operator(karate).to_dense()), output)


@pytest.mark.parametrize(
    ("model_class", "width"), list(zip(MODEL_CLASSES, [16, 16, 16, 64, 192, 5, 32, 128, 34, 32], strict=True))
)
def test_every_model_gives_its_hidden_embeddings(karate, model_class, width):
    embeddings = model_class(34, 2).to(DEVICE).eval().embed_nodes(karate)
    assert embeddings.shape == (34, width)
    assert embeddings.std(0).max() > 0


@pytest.mark.parametrize("pool", ["sum", "mean", "max"])
@pytest.mark.parametrize("model_class", MODEL_CLASSES)
def test_a_graphs_output_depends_neither_on_node_order_nor_on_its_batch(model_class, pool):
    molecules = from_smiles(["CCO", "OCC", "c1ccccc1N", "C", "CC(=O)O"], [0.0, 0, 1, 2, 3], train_mask=[1] * 5)
    options = {"tolerance": 1e-7} if model_class is FixedPointGNN else {}
    model = model_class(molecules.num_features, 1, pool=pool, **options)
    output = gnnlab.fit(model, molecules, epochs=2).logits
    assert_close(output[0], output[1], atol=1e-4, rtol=1e-4)
    assert not torch.allclose(output[0], output[2])
    assert_close(model(select_graphs(molecules, [2])), output[2:3], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("pool", "reduce"), [("sum", torch.sum), ("mean", torch.mean), ("max", torch.amax)])
def test_the_readout_pools_the_node_logits(pool, reduce):
    molecules = from_smiles(["CCO", "c1ccccc1N"]).to(DEVICE)
    model = GCN(molecules.num_features, 3, pool=pool).to(DEVICE).eval()
    node_logits = model.states(molecules)[-1]
    assert_close(model(molecules), torch.stack([reduce(rows, 0) for rows in node_logits.split([3, 7])]))


EDGE_MODELS = [
    partial(EGNN, dropout=0),
    partial(GPNN, schedule=partial(schedules.synchronous, steps=2), dropout=0),
    FixedPointGNN,
]


@pytest.mark.parametrize("create_model", EDGE_MODELS)
def test_edge_features_are_used_by_default_and_after_loading(create_model):
    graph = generators.friends_and_rivals()
    model = create_model(1, 2)
    optimizer = model.optimizer()  # created before the weights for the edge features
    result = gnnlab.fit(model, graph, epochs=60, optimizer=optimizer)
    ignoring = gnnlab.fit(create_model(1, 2, num_edge_features=0), graph, epochs=60)
    assert result.test_accuracy > ignoring.test_accuracy + 0.1
    restored = create_model(1, 2).eval()
    restored.load_state_dict(model.state_dict())
    assert_close(restored(graph), result.logits, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("model_class", [EGNN, GPNN])
def test_outside_fit_undeclared_edge_features_are_refused(model_class):
    with pytest.raises(ValueError, match="pass num_edge_features=2, or 0 to ignore them"):
        model_class(1, 2)(generators.friends_and_rivals(size=8))
