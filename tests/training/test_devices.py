"""With `meta` as torch's default device, a tensor created without `device=` holds no data, and using it fails."""

import pytest
import torch
from torch.testing import assert_close

import gnnlab
from gnnlab import Graph, labels, spectral, splits
from gnnlab.data import generators
from gnnlab.models import EGNN, GAT, GCN, GraphSAGE
from gnnlab.models.gcn import RULES
from gnnlab.sampling import neighbor_batches


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("name", ["karate", "cora"])
def test_gcn_training_creates_no_tensor_on_the_default_device(name, rule):
    results = []
    for default_device in ("cpu", "meta"):
        torch.manual_seed(0)
        graph = gnnlab.load(name, directed=name == "cora")
        model = GCN(graph.num_features, graph.num_classes, rule=rule, layers=3, residual=True)
        with torch.device(default_device):
            results.append(gnnlab.fit(model, graph, epochs=2, device="cpu"))
            assert len(results[-1].predictions()) == graph.num_nodes
    assert_close(results[0].logits, results[1].logits)


@pytest.mark.parametrize(
    ("model_class", "options", "name"),
    [
        (GAT, {}, "karate"),
        (EGNN, {}, "karate"),
        (EGNN, {"attention": True}, "karate"),
        (EGNN, {}, "mutag"),
        (EGNN, {"attention": True}, "mutag"),
    ],
)
def test_gat_and_egnn_training_creates_no_tensor_on_the_default_device(model_class, options, name):
    logits = {}
    for default_device in ("cpu", "meta"):
        torch.manual_seed(0)
        graph = gnnlab.load(name)
        model = model_class(graph.num_features, graph.num_classes, **options)
        with torch.device(default_device):
            logits[default_device] = gnnlab.fit(model, graph, epochs=2, device="cpu").logits
    assert_close(logits["cpu"], logits["meta"])


def test_algorithms_create_no_tensor_on_the_default_device():
    def run_algorithms(graph, signal):
        response = spectral.response("heat", 1)
        return [
            spectral.exact_filter(graph, signal, response),
            spectral.chebyshev_filter(graph, signal, response, 3),
            labels.label_propagation(splits.random_split(graph)),
            labels.laplacian_penalty(graph, graph.x),
        ]

    signal = torch.randn(34)
    graph = gnnlab.load("karate")
    with torch.device("meta"):
        actual = run_algorithms(graph, signal)
    assert_close(actual, run_algorithms(gnnlab.load("karate"), signal))


def test_the_environment_variable_selects_the_device_for_get_device_and_fit(monkeypatch, karate):
    monkeypatch.setenv("GNNLAB_DEVICE", "meta")
    assert gnnlab.get_device().type == "meta"
    assert gnnlab.get_device("CPU").type == "cpu"
    monkeypatch.setenv("GNNLAB_DEVICE", "abacus")
    with pytest.raises(ValueError, match="GNNLAB_DEVICE='abacus' cannot be used"):
        gnnlab.fit(GCN(34, 2), karate)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_fit_trains_on_cuda_and_returns_the_model_to_its_original_device():
    graph = gnnlab.load("cora")
    model = GCN(1433, 7)
    device_types = set()
    result = gnnlab.fit(
        model, graph, device="cuda", callback=lambda _, device_graph: device_types.add(device_graph.device.type)
    )
    assert device_types == {"cuda"}
    assert result.test_accuracy > 0.75
    assert_close(model(graph), result.logits, atol=1e-4, rtol=1e-4)


def test_training_on_batches_never_transfers_the_whole_graph_to_the_device(monkeypatch):
    graph = generators.large(2000)
    batches = neighbor_batches(graph, [3, 3], 50)
    transferred_node_counts = []
    original_to = Graph.to

    def record_transfer(self, device):
        if device != "cpu":
            transferred_node_counts.append(self.num_nodes)
        return original_to(self, device)

    monkeypatch.setattr(Graph, "to", record_transfer)
    assert gnnlab.fit(GraphSAGE(100, 10), graph, batches=batches, epochs=10).test_accuracy > 0.3
    assert len(transferred_node_counts) == 40
    assert max(transferred_node_counts) <= 50 * 13
