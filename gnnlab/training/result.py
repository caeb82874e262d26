"""What `fit` returns."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from torch import Tensor

from gnnlab import links, tasks
from gnnlab.graph import Graph, Level
from gnnlab.tasks import Metric, TaskKind
from gnnlab.training.predictions import build_prediction_table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Result:
    """What `fit` found, all for the weights that it left in the model. A score without rows is NaN."""

    graph: Graph
    logits: Tensor  # the model's output for the whole graph
    val_score: float
    test_score: float
    baseline_score: float  # the test score of predicting the commonest training class, or the mean training target
    best_epoch: int
    seconds: float
    records: list[tuple[int, float, float, float]]  # the rows of `history`

    @property
    def test_accuracy(self) -> float:
        self._check_has_classes("test_accuracy")
        is_tested = self.graph.test_mask & self.graph.labelled
        return tasks.accuracy(self.logits[is_tested], self.graph.y[is_tested])

    @cached_property
    def history(self) -> pd.DataFrame:
        """Training loss, validation loss and validation score, with a row for each epoch from 1."""
        import pandas as pd

        return pd.DataFrame(self.records, columns=["epoch", "train_loss", "val_loss", "val_score"]).set_index("epoch")

    def predictions(self) -> pd.DataFrame:
        """A row for each node, graph or pair, under its id: the prediction, the truth and the split."""
        return build_prediction_table(
            self.graph, self.logits, tasks.infer_task_kind(self.graph), self.graph.class_names
        )

    def classification_report(self) -> pd.DataFrame:
        """The precision, recall, F1 score and number of test rows of each class. An undefined ratio is NaN."""
        import pandas as pd
        from sklearn.metrics import precision_recall_fscore_support

        true, predicted = self._get_test_classes("classification_report")
        values = precision_recall_fscore_support(
            true, predicted, labels=range(self.graph.num_classes), zero_division=math.nan
        )
        columns = dict(zip(("precision", "recall", "F1", "support"), values, strict=True))
        return pd.DataFrame(columns, index=self._build_class_index("class"))

    def confusion_matrix(self) -> pd.DataFrame:
        """How many test rows of each true class (rows) were given each class (columns)."""
        import pandas as pd
        from sklearn.metrics import confusion_matrix

        true, predicted = self._get_test_classes("confusion_matrix")
        counts = confusion_matrix(true, predicted, labels=range(self.graph.num_classes))
        return pd.DataFrame(counts, index=self._build_class_index("true"), columns=self._build_class_index("predicted"))

    def hits_at_k(self, k: int = 20) -> float:
        """For link prediction, the fraction of the test edges that score above the k-th highest negative pair."""
        if self.graph.level is not Level.PAIR:
            raise ValueError("hits_at_k needs a link prediction task, from gnnlab.splits.split_edges.")
        return links.hits_at_k(self.logits[self.graph.test_mask], self.graph.y[self.graph.test_mask], k)

    def _check_has_classes(self, name: str) -> None:
        task = tasks.infer_task(self.graph)
        if task.kind is not TaskKind.CLASSES:
            raise ValueError(f"{name} needs classes. Read test_score, which here is the {task.score}.")

    def _get_test_classes(self, name: str) -> tuple[list[int], list[int]]:
        self._check_has_classes(name)
        is_tested = self.graph.test_mask & self.graph.labelled
        if not bool(is_tested.any()):
            raise ValueError(f"{name} needs labelled rows in test_mask, and the graph has none.")
        predicted = self.logits[is_tested, : self.graph.num_classes].argmax(1)
        return self.graph.y[is_tested].tolist(), predicted.tolist()

    def _build_class_index(self, name: Hashable) -> pd.Index:
        import pandas as pd

        return pd.Index(self.graph.class_names, name=name, tupleize_cols=False)

    def __repr__(self) -> str:
        baseline = "majority" if self.graph.y.dim() == 1 else "constant"
        return (
            f"Result(test_score={self.test_score:.3f}, {baseline} baseline {self.baseline_score:.3f}, "
            f"val_score={self.val_score:.3f}, weights from epoch {self.best_epoch} of {len(self.records)}, "
            f"{self.seconds:.2f} s)"
        )


def score_rows(graph: Graph, logits: Tensor, mask: Tensor, metric: Metric) -> float:
    """The metric on the labelled rows of a mask, or NaN without any."""
    mask = mask & graph.labelled
    return float(metric(logits[mask], graph.y[mask])) if mask.any() else math.nan


def score_baseline(graph: Graph, logits: Tensor, metric: Metric) -> float:
    """The test score of the constant output that fits the training rows best, or NaN for outputs of another width."""
    if logits.shape[1] != graph.num_classes:
        return math.nan
    task_kind = tasks.infer_task_kind(graph)
    if task_kind is TaskKind.CLASSES:
        constant = tasks.count_training_labels(graph).clamp(min=0.5).log()
    else:
        constant, _ = tasks.compute_target_statistics(graph)
    if task_kind is TaskKind.BINARY_LABELS:
        constant = constant.logit(eps=1e-6)
    return score_rows(graph, constant.to(logits).expand_as(logits), graph.test_mask, metric)
