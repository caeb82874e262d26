import copy
import math

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

import gnnlab
from gnnlab import Graph, fit, operators
from gnnlab.models import EGNN, GAT, GCN, MLP, ChebNet
from tests.helpers import DEVICE, EDGE_CASE_GRAPHS, build_dense_adjacency, build_identity, normalize_symmetrically


def create_model(model_class, graph, **options):
    return model_class(graph.num_features, graph.num_classes, **options).to(graph.device)


def compute_validation_loss(model, graph):
    return F.cross_entropy(model(graph)[graph.val_mask], graph.y[graph.val_mask]).item()


def test_fit_equals_a_dense_reference_training_loop(karate):
    model = create_model(GCN, karate, dropout=0)
    W0, W1 = (layer.weight.detach().clone().requires_grad_() for layer in model.layers)
    A_hat = normalize_symmetrically(build_dense_adjacency(karate) + build_identity(karate))
    optimizer = torch.optim.Adam([{"params": [W0], "weight_decay": 5e-4}, {"params": [W1]}], lr=0.01)
    expected_losses = []
    for _ in range(10):
        optimizer.zero_grad()
        logits = A_hat @ (A_hat @ W0).relu() @ W1
        loss = F.cross_entropy(logits[karate.train_mask], karate.y[karate.train_mask])
        loss.backward()
        optimizer.step()
        expected_losses.append(loss.item())
    result = fit(model, karate, epochs=10)
    assert result.history.train_loss.tolist() == pytest.approx(expected_losses, abs=1e-5)
    assert_close(model.layers[1].weight, W1, atol=1e-4, rtol=0)


def test_a_seeded_run_is_reproducible_and_independent_of_the_test_labels(cora):
    logits = []
    for graph in (cora, cora.replace(y=torch.where(cora.test_mask, 0, cora.y))):
        torch.manual_seed(1)
        logits.append(fit(create_model(GCN, graph), graph, epochs=15, device="cpu").logits)
    assert torch.equal(*logits)


def test_early_stopping_restores_the_best_weights(cora):
    model = create_model(GCN, cora, learning_rate=0.3, dropout=0, weight_decay=0)
    result = fit(model, cora, patience=5)
    assert len(result.history) == result.best_epoch + 5 < 200
    assert result.best_epoch == result.history.val_loss.idxmin()
    assert compute_validation_loss(model, cora) == pytest.approx(result.history.val_loss.min(), rel=1e-4)
    result = fit(model, cora, patience=None, epochs=30)
    assert result.best_epoch == 30
    assert compute_validation_loss(model, cora) == pytest.approx(result.history.val_loss[30], rel=1e-4)


def test_the_criterion_selects_the_best_epoch(cora):
    result = gnnlab.fit(GCN(1433, 7), cora, epochs=60, criterion=gnnlab.tasks.error_rate)
    assert result.best_epoch == result.history.val_score.idxmax() != result.history.val_loss.idxmin()


def test_an_interrupt_during_a_step_restores_the_best_weights(cora):
    model = create_model(GCN, cora)
    losses = []
    optimizer = model.optimizer()

    def corrupt_weights_and_interrupt(*_):
        if len(losses) == 20:
            model.layers[0].weight.data.fill_(math.nan)
            raise KeyboardInterrupt

    optimizer.register_step_post_hook(corrupt_weights_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit(
            model,
            cora,
            optimizer=optimizer,
            callback=lambda _, graph: losses.append(compute_validation_loss(model, graph)),
        )
    assert not model.training
    assert compute_validation_loss(model, cora) == pytest.approx(min(losses))
    assert fit(model, cora).test_accuracy > 0.75


def test_a_subclass_that_overrides_forward_receives_the_whole_graph(cora):
    class SmoothedMLP(MLP):
        def forward(self, graph):
            return operators.gcn_matrix(graph) @ super().forward(graph)

    assert fit(create_model(SmoothedMLP, cora), cora).test_accuracy > 0.62


def test_fit_uses_the_hooks_of_a_plain_module_unless_arguments_override_them(karate):
    class LinearModule(nn.Module):
        epochs = 3

        def __init__(self):
            super().__init__()
            self.linear = nn.Linear(34, 2)

        def forward(self, graph):
            return self.linear(graph.x)

        def penalty(self, graph, logits):
            return 100.0 + 0 * logits.sum() * graph.num_nodes

    result = fit(LinearModule(), karate, metric=lambda logits, y: len(y))
    assert len(result.history) == 3
    assert result.history.train_loss.min() > 100
    assert result.test_score == 32
    assert result.test_accuracy <= 1
    overridden = fit(
        LinearModule(),
        karate,
        epochs=1,
        loss=lambda logits, y: 0 * logits.sum() + 7,
        penalty=lambda graph, logits: 0 * logits.sum(),
    )
    assert overridden.history.train_loss.tolist() == [7]


def test_each_batch_with_training_nodes_takes_one_step(karate):
    model = create_model(GCN, karate, dropout=0)
    model_copy = copy.deepcopy(model)
    empty_batch = karate.replace(train_mask=None)
    assert_close(
        fit(model, karate, epochs=3, batches=[karate, empty_batch, karate]).logits,
        fit(model_copy, karate, epochs=6).logits,
    )


def test_predictions_use_the_node_ids_and_class_names():
    ids = ["007", ("a", 1), "NA"]
    graph = Graph([], y=[1, 0, -1], train_mask=[1, 1, 1], node_ids=ids, class_names=["no", "yes"])
    table = fit(create_model(MLP, graph), graph).predictions()
    assert table.index.tolist() == ids
    assert table.predicted.tolist()[:2] == table.label.tolist()[:2] == ["yes", "no"]
    assert table.label.isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("model_class", "options"),
    [(MLP, {}), (ChebNet, {}), (GCN, {}), (GAT, {}), (EGNN, {}), (EGNN, {"attention": True})],
)
@pytest.mark.parametrize("name", EDGE_CASE_GRAPHS)
def test_edge_case_graphs_train_to_finite_logits(model_class, options, name):
    graph = EDGE_CASE_GRAPHS[name]
    assert fit(create_model(model_class, graph, **options), graph, epochs=3).logits.isfinite().all()


def test_fit_learns_freesolv_with_the_default_batches_and_loss():
    graph = gnnlab.load("freesolv")
    result = fit(EGNN(graph.num_features, graph.num_classes, num_edge_features=7), graph, epochs=40)
    table = result.predictions().query("split == 'test'")
    error = table["predicted hydration free energy"] - table["measured hydration free energy"]
    assert result.test_score == pytest.approx(math.sqrt((error**2).mean()), rel=1e-4)
    assert result.test_score < 0.55 * float(graph.y[graph.test_mask].std())
    with pytest.raises(ValueError, match="RMSE"):
        _ = result.test_accuracy


def test_fit_learns_multiple_binary_labels_with_missing_values():
    graph = gnnlab.load("freesolv")
    y = torch.tensor([["O" in smiles, "N" in smiles] for smiles in graph.graph_ids]).float()
    y[torch.rand(y.shape) < 0.4] = math.nan
    result = fit(EGNN(25, 2, num_edge_features=7, hidden=(8, 8)), graph.replace(y=y, class_names=["O", "N"]), epochs=40)
    assert result.test_score > 0.95
    assert result.predictions()["predicted O"].between(0, 1).all()


def test_regression_is_invariant_to_the_units_of_the_target():
    graph = gnnlab.load("freesolv")
    errors = []
    for scale, offset in ((1, 0), (1000, 300_000), (0.001, 0)):
        torch.manual_seed(0)
        model = EGNN(25, 1, num_edge_features=7)
        converted = graph.replace(y=graph.y * scale + offset)
        errors.append(fit(model, converted, epochs=5).test_score / scale)
    assert errors == pytest.approx([errors[0]] * 3, rel=0.05)
    restored = EGNN(25, 1, num_edge_features=7).eval()
    restored.load_state_dict(model.state_dict())
    assert_close(restored(graph), model(graph))


def test_errors_name_their_cause(karate):
    for graph in (karate.replace(train_mask=None), karate.replace(y=torch.where(karate.train_mask, -1, karate.y))):
        with pytest.raises(ValueError, match="training set is empty"):
            fit(create_model(GCN, karate), graph)
    with pytest.raises(ValueError, match="1 logits a row, but the graph has 2 classes"):
        fit(GCN(34, 1), karate)
    with pytest.raises(ValueError, match="must be re-iterable"):
        fit(create_model(GCN, karate), karate, batches=iter([karate]))
    with pytest.raises(TypeError, match=r"fit\(model, graph\)"):
        fit(karate, create_model(GCN, karate))
    model = create_model(GCN, karate)
    with pytest.raises(FloatingPointError, match="became nan"):
        fit(model, karate, loss=lambda logits, y: logits.sum() * math.nan)
    assert model(karate.to(DEVICE)).isfinite().all()
