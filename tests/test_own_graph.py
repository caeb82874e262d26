"""Every model, schedule, partitioner and sampler accepts edge-case graphs and graphs from users' files."""

import io
from functools import partial

import networkx as nx
import pandas as pd
import pytest
import torch

import gnnlab
from gnnlab import models, partition, sampling, schedules, walks
from gnnlab.data import EXAMPLES
from tests.helpers import DEVICE, EDGE_CASE_GRAPHS, SCHEDULES

STATES = gnnlab.read_graph(EXAMPLES / "borders.csv", EXAMPLES / "states.csv", "region", directed=True).to(DEVICE)
GRAPHS = EDGE_CASE_GRAPHS | {"read from files": STATES, "no features": STATES.replace(x=None)}
MODEL_NAMES = ("ChebNet", "EGNN", "FixedPointGNN", "GAT", "GCN", "GIN", "GPNN", "GraphSAGE", "MLP", "SGC")
MODELS = {name: getattr(models, name) for name in MODEL_NAMES} | {
    "EGNN(A)": partial(models.EGNN, attention=True),
    "nonlinear": partial(models.FixedPointGNN, transition="nonlinear"),
    "pooling": partial(models.GraphSAGE, aggregator="pool"),
    **{name: partial(models.GPNN, schedule=schedule) for name, schedule in SCHEDULES.items()},
}
PARTITIONERS = partition.available(
    partition.spectral, partition.flood_fill, partition.louvain, partition.metis, partition.bigclam, partition.random
)


def create_model(name, graph):
    return MODELS[name](graph.num_features, graph.num_classes).to(DEVICE)


@pytest.mark.parametrize("graph_name", GRAPHS)
@pytest.mark.parametrize("model_name", MODELS)
def test_model_trains_and_is_restored_from_its_state_dict(model_name, graph_name):
    graph = GRAPHS[graph_name]
    trained_model = create_model(model_name, graph)
    result = gnnlab.fit(trained_model, graph, epochs=3)
    assert result.logits.isfinite().all()
    assert list(result.predictions().index) == list(graph.node_ids)

    checkpoint = io.BytesIO()
    torch.save(trained_model.state_dict(), checkpoint)
    restored_model = create_model(model_name, graph)
    restored_model.load_state_dict(torch.load(io.BytesIO(checkpoint.getvalue())))
    torch.testing.assert_close(restored_model.eval()(graph.replace()), result.logits, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("graph_name", GRAPHS)
def test_partitioners_and_samplers_accept_the_graph(graph_name):
    graph = GRAPHS[graph_name]
    part_count = min(2, graph.num_nodes)
    loaders = [sampling.neighbor_batches(source, [2, 2], 2) for source in (graph, walks.importance_graph(graph))]
    for partitioner in PARTITIONERS.values():
        parts = partitioner(graph, part_count)
        assert parts.unique().tolist() == list(range(part_count))
        assert schedules.partitioned(graph, parts, 1).num_messages == graph.num_edges
        loaders.append(sampling.cluster_batches(graph, parts))
    for batches in loaders:
        assert sum(int(batch.train_mask.sum()) for batch in batches) == (graph.train_mask & graph.labelled).sum()
        result = gnnlab.fit(create_model("GraphSAGE", graph), graph, epochs=1, batches=batches)
        assert result.logits.isfinite().all()


@pytest.mark.parametrize("model_name", MODEL_NAMES)
def test_edge_weights_affect_the_documented_models(model_name):
    model = create_model(model_name, STATES).eval()
    weighted = STATES.replace(edge_weight=0.1 + 5 * torch.rand(STATES.num_edges))
    is_unchanged = torch.allclose(model(weighted), model(STATES), atol=1e-5)
    assert is_unchanged == (model_name in ("MLP", "GAT", "FixedPointGNN", "GPNN"))


@pytest.mark.parametrize("model_name", MODEL_NAMES)
def test_model_regresses_targets_in_any_units(model_name):
    signal = torch.sin(torch.arange(120) / 8)[:, None]
    ring = gnnlab.data.generators.ring(120).replace(x=signal.repeat(1, 8), y=3e5 + 1e5 * signal)
    graph = gnnlab.splits.share_split(ring, 0.6, 0.2)
    assert gnnlab.fit(create_model(model_name, graph), graph, epochs=100).test_score < 0.6 * graph.y.std()


@pytest.mark.parametrize("features", [None, []], ids=["features", "no features"])
def test_predictions_do_not_depend_on_the_order_of_rows_and_columns(features):
    edges = pd.read_csv(EXAMPLES / "borders.csv")
    nodes = pd.read_csv(EXAMPLES / "states.csv")
    graph = gnnlab.read_graph(edges, nodes, "region", features=features)
    model = create_model("GCN", graph)
    expected = gnnlab.fit(model, graph, epochs=20).predictions()
    reordered = gnnlab.read_graph(edges, nodes.drop(columns="region").iloc[::-1, ::-1], "region", like=graph)
    actual = gnnlab.predict(model, reordered).loc[expected.index]
    assert actual.predicted.tolist() == expected.predicted.tolist()
    assert actual.confidence.tolist() == pytest.approx(expected.confidence.tolist(), abs=1e-4)


def test_featureless_networkx_graphs_are_classified_by_structure():
    generators = {"ring": nx.cycle_graph, "star": nx.star_graph}
    members = [nx.Graph(generate(size), kind=kind) for kind, generate in generators.items() for size in range(4, 24)]
    graph = gnnlab.Graph.from_networkx(members, label="kind")
    assert gnnlab.fit(create_model("GIN", graph), graph, epochs=30).test_accuracy == 1
