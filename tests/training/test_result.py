import math

import pytest
import torch
from torch import nn

import gnnlab
from gnnlab import Graph


class FeaturesAsOutput(nn.Linear):
    def __init__(self):
        super().__init__(1, 1)

    def forward(self, graph):
        return graph.x


def evaluate_outputs(outputs, y, **fields):
    """The first three rows train, and the others test."""
    train_mask = torch.arange(len(y)) < 3
    graph = Graph([], outputs, y, train_mask=train_mask, test_mask=~train_mask, **fields)
    return gnnlab.fit(FeaturesAsOutput(), graph, epochs=0)


def test_the_baseline_report_and_confusion_matrix_worked_by_hand():
    predicted = [0, 0, 0, 0, 0, 1, 1, 1]
    result = evaluate_outputs(torch.eye(3)[predicted], [1, 1, 0, 0, 0, 0, 1, 2], class_names=["cat", "dog", "eel"])
    assert (result.test_score, result.baseline_score) == (0.6, 0.2)
    assert "majority baseline 0.200" in repr(result)
    matrix = result.confusion_matrix()
    assert matrix.to_numpy().tolist() == [[2, 1, 0], [0, 1, 0], [0, 1, 0]]
    assert matrix.loc["eel", "dog"] == 1
    report = result.classification_report()
    assert report.loc["cat"].tolist() == pytest.approx([1, 2 / 3, 0.8, 3])
    assert report.loc["dog"].tolist() == pytest.approx([1 / 3, 1, 0.5, 1])
    assert math.isnan(report.precision["eel"])


def test_a_regressions_baseline_is_the_mean_training_target():
    result = evaluate_outputs(torch.zeros(5, 1), [[1.0], [2], [6], [0], [7]])
    assert result.baseline_score == pytest.approx(math.sqrt((9 + 16) / 2))
    with pytest.raises(ValueError, match="confusion_matrix needs classes"):
        result.confusion_matrix()
