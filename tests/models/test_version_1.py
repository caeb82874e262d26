"""A `state_dict` in format version 1 loads strictly and gives the logits that it gave when it was saved.

`version_1.pt` holds the weights and the logits. Release 1e17641 wrote it by running this file as a script, and it must
not be regenerated with a later one.
"""

from pathlib import Path

import pytest
import torch
from torch.testing import assert_close

import gnnlab
from gnnlab import Graph, models

CHECKPOINT_PATH = Path(__file__).with_name("version_1.pt")
NODE_CASES = {
    "MLP": ("MLP", {"hidden": 4}),
    "ChebNet": ("ChebNet", {"hidden": 4}),
    "GCN": ("GCN", {"hidden": 4, "layers": 3, "residual": True}),
    "GAT": ("GAT", {"hidden": 2, "heads": 2, "output_heads": 2}),
    "EGNN": ("EGNN", {"hidden": 4}),
    "EGNN, attention and edge features": ("EGNN", {"hidden": 4, "attention": True, "num_edge_features": 2}),
    "FixedPointGNN": ("FixedPointGNN", {"tolerance": 1e-6}),
    "FixedPointGNN, nonlinear": (
        "FixedPointGNN",
        {"transition": "nonlinear", "num_edge_features": 2, "directions": True, "tolerance": 1e-6},
    ),
    "GPNN": ("GPNN", {"state": 4, "schedule": lambda graph: gnnlab.schedules.sequential(graph, 1)}),
    "GPNN, embeddings and edge types": (
        "GPNN",
        {
            "state": 4,
            "num_nodes": 24,
            "num_edge_features": 2,
            "update": "lstm",
            "schedule": lambda graph: gnnlab.schedules.synchronous(graph, 2),
        },
    ),
    "GraphSAGE": ("GraphSAGE", {"hidden": 4, "aggregator": "pool"}),
    "SGC": ("SGC", {}),
}
SET_CASES = ("EGNN", "EGNN, attention and edge features", "FixedPointGNN", "FixedPointGNN, nonlinear")
CASES = [(task, name) for task in ("classes", "regression") for name in NODE_CASES]
CASES += [("set of graphs", name) for name in SET_CASES]


def build_graph(task):
    """Six paths of four nodes, with edge features and with node features far from 0 ± 1."""
    nodes = torch.arange(24)
    later_nodes = nodes[nodes % 4 > 0]
    edge_index = torch.stack([torch.cat([later_nodes - 1, later_nodes]), torch.cat([later_nodes, later_nodes - 1])])
    x = torch.arange(72.0).view(24, 3).sin() * torch.tensor([1, 3, 0.1]) + torch.tensor([0, 2, 1])
    fields = {"edge_attr": torch.arange(72.0).view(36, 2).cos() + 1.5}
    y = nodes % 2
    if task == "regression":
        y = 100 + 5 * x[:, :2]
    if task == "set of graphs":
        y = y[:6]
        fields["graph_index"] = nodes // 4
    return Graph(edge_index, x, y, train_mask=torch.ones(len(y)), **fields)


def build_model(name):
    class_name, options = NODE_CASES[name]
    return getattr(models, class_name)(3, 2, **options)


@pytest.fixture(scope="module")
def checkpoints():
    return torch.load(CHECKPOINT_PATH)


@pytest.mark.parametrize(("task", "name"), CASES)
def test_a_version_1_state_dict_gives_the_same_logits_and_survives_another_save(checkpoints, task, name):
    state_dict, expected = checkpoints[task, name]
    graph = build_graph(task)
    model = build_model(name).eval()
    model.load_state_dict(state_dict, strict=True)
    assert_close(model(graph), expected, atol=1e-4, rtol=1e-4)
    assert_close(gnnlab.fit(model, graph, epochs=0).logits, expected, atol=1e-4, rtol=1e-4)
    assert state_dict.keys() <= model.state_dict().keys()

    for weights in (model.state_dict(), state_dict):
        trained = build_model(name)  # loading replaces its scaling, and any weights that fit has added
        gnnlab.fit(trained, graph, epochs=1)
        trained.load_state_dict(weights, strict=True)
        assert_close(trained(graph), expected, atol=1e-4, rtol=1e-4)


def test_the_cases_cover_all_nine_released_models():
    assert len({class_name for class_name, _ in NODE_CASES.values()}) == 9


def test_a_version_1_model_trains_on_from_its_weights_on_unscaled_features(checkpoints):
    state_dict, expected = checkpoints["classes", "GCN"]
    model = build_model("GCN")
    model.load_state_dict(state_dict)
    result = gnnlab.fit(model, build_graph("classes"), epochs=1, learning_rate=1e-9)
    assert_close(result.logits, expected, atol=1e-4, rtol=1e-4)


if __name__ == "__main__":
    saved = {}
    for task, name in CASES:
        torch.manual_seed(0)
        model = build_model(name)
        logits = gnnlab.fit(model, build_graph(task), epochs=5).logits
        saved[task, name] = (model.state_dict(), logits)
    torch.save(saved, CHECKPOINT_PATH)
