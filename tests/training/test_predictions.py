"""A trained model on other graphs: its columns are aligned, or the graph is refused."""

import subprocess
import sys

import pandas as pd
import pytest
import torch

import gnnlab
from gnnlab import Graph, predict, splits
from gnnlab.data import generators
from gnnlab.graph import Column
from gnnlab.models import GCN, GPNN
from gnnlab.subgraphs import subgraph
from tests.models.test_base import MODEL_CLASSES


@pytest.fixture(scope="module")
def graph():
    graph = generators.large(200, degree=4, num_features=3, classes=3)
    return graph.replace(columns=["age", "height", "income"], class_names=["x", "y", "z"])


def train_model(model_class, graph):
    model = model_class(graph.num_features, graph.num_classes)
    return model, gnnlab.fit(model, graph, epochs=5, device="cpu").predictions()


@pytest.mark.parametrize("model_class", MODEL_CLASSES)
def test_reordered_rescaled_and_extra_columns_are_aligned(graph, model_class):
    model, expected = train_model(model_class, graph)
    age, height, income = graph.x.T
    x = torch.stack([(income - 3) / 10, torch.randn(200), age, height], dim=1)
    other = graph.replace(x=x, columns=[Column("income", offset=3, scale=10), "noise", "age", "height"])
    pd.testing.assert_frame_equal(predict(model, graph), expected)
    pd.testing.assert_frame_equal(predict(model, other), expected, atol=1e-3)


def test_absent_and_unseen_categories_are_zero_but_an_absent_column_is_refused():
    columns = [Column("color", "red"), Column("color", "blue"), "size"]
    graph = Graph([], [[1, 0, 2.0], [0, 1, 3], [0, 0, 5]], [0, 1, 0], train_mask=[1, 1, 1], columns=columns)
    model, expected = train_model(GCN, graph)
    other = Graph([], [[3.0, 1, 0], [5, 0, 1]], columns=["size", Column("color", "blue"), Column("color", "green")])
    assert predict(model, other).confidence.tolist() == pytest.approx(expected.confidence[1:].tolist())
    with pytest.raises(ValueError, match="column 'color', which this graph lacks"):
        predict(model, Graph([], [[3.0, 1, 0]], columns=["size", "weight", "age"]))
    with pytest.raises(ValueError, match="has no x"):
        predict(model, Graph([], num_nodes=3))


def test_without_features_nodes_are_matched_by_id():
    graph = gnnlab.load("karate").replace(node_ids=[f"member {number}" for number in range(34)])
    model, expected = train_model(GCN, graph)
    shuffled = subgraph(graph, torch.randperm(34)).replace(x=None)
    assert predict(model, shuffled).confidence.to_dict() == pytest.approx(expected.confidence.to_dict())
    edge_index = torch.cat([graph.edge_index, torch.tensor([[0, 34], [34, 0]])], dim=1)
    assert len(predict(model, Graph(edge_index, node_ids=[*graph.node_ids, "newcomer"]))) == 35
    with pytest.raises(ValueError, match="node_ids do not identify them"):
        predict(model, Graph(graph.edge_index, node_ids=[f"stranger {number}" for number in range(34)]))
    embedding_model = GPNN(34, 2, num_nodes=34)
    gnnlab.fit(embedding_model, graph, epochs=1)
    with pytest.raises(ValueError, match="other node_ids"):
        predict(embedding_model, shuffled)


def test_predictions_use_the_models_class_names_whatever_the_graphs(graph):
    model, expected = train_model(GCN, graph)
    renumbered = graph.replace(y=2 - graph.y, class_names=["z", "y", "x"])
    pd.testing.assert_frame_equal(predict(model, renumbered), expected)
    assert predict(model, Graph(graph.edge_index, graph.x)).predicted.tolist() == expected.predicted.tolist()
    with pytest.raises(ValueError, match="'z' is output 2 of the trained model"):
        gnnlab.fit(model, renumbered)


def test_a_regression_predicts_in_the_targets_units_without_labels(graph):
    graph = splits.random_split(graph.replace(y=500 + 20 * graph.x[:, :1], class_names=["price"]))
    model, expected = train_model(GCN, graph)
    table = predict(model, Graph(graph.edge_index, graph.x))
    assert table["predicted price"].tolist() == pytest.approx(expected["predicted price"].tolist())
    assert table["measured price"].isna().all()


def test_a_saved_model_aligns_columns_in_a_new_process(graph, tmp_path):
    model, expected = train_model(GCN, graph)
    torch.save([model.state_dict(), graph.edge_index, graph.x.flip(1)], tmp_path / "saved.pt")
    script = """
import torch, gnnlab
state_dict, edge_index, x = torch.load("saved.pt")
model = gnnlab.models.GCN(3, 3)
model.load_state_dict(state_dict)
gnnlab.predict(model, gnnlab.Graph(edge_index, x, columns=["income", "height", "age"])).to_csv("table.csv")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    table = pd.read_csv(tmp_path / "table.csv")
    assert table.predicted.tolist() == expected.predicted.tolist()
    assert table.confidence.tolist() == pytest.approx(expected.confidence.tolist(), abs=1e-5)


@pytest.mark.parametrize("base_class", [torch.nn.Module, gnnlab.models.Model])
def test_a_forward_that_reads_x_directly_gets_aligned_columns_too(graph, base_class):
    class Own(base_class):
        def __init__(self, num_features, num_classes):
            super().__init__()
            self.linear = torch.nn.Linear(num_features, num_classes)

        def forward(self, graph):
            return self.linear(graph.x)

    model, expected = train_model(Own, graph)
    pd.testing.assert_frame_equal(
        predict(model, graph.replace(x=graph.x.flip(1), columns=graph.columns[::-1])), expected
    )
