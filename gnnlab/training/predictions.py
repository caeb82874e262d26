"""A model's outputs as a table under the user's ids and class names."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from gnnlab.graph import Graph, Level
from gnnlab.models.alignment import normalize_name
from gnnlab.tasks import TaskKind, infer_task_kind
from gnnlab.training.plain_module import wrap_module
from gnnlab.training.subset import check_output

if TYPE_CHECKING:
    import pandas as pd


def predict(model: nn.Module, graph: Graph) -> pd.DataFrame:
    """The table of `Result.predictions()`, for any graph with the columns that the model was trained on.

    The graph needs no labels. A model of the package aligns the graph's columns with its own, or raises an error.
    """
    model = wrap_module(model, "predict(model, graph)")
    if not isinstance(graph, Graph):
        raise TypeError(f"graph must be a Graph, got a {type(graph).__name__}. See read_graph and Graph.from_networkx.")
    logits = model.infer(graph)
    check_output(logits, graph, len(graph.y))
    task_kind = model.schema.task_kind
    class_names: Sequence[Hashable] = model.schema.class_names or ()
    if task_kind is None:  # version 1 weights, a loaded plain module, or a model that `fit` has not trained
        if not graph.num_classes and logits.shape[1] == 1:
            raise ValueError("The model does not record what its one output means. Give the graph y and class_names.")
        task_kind = infer_task_kind(graph)
        class_names = graph.class_names or range(logits.shape[1])
        if len(class_names) != logits.shape[1]:
            raise ValueError(
                f"The model has {logits.shape[1]} outputs and does not record their names, but the graph has "
                f"{len(class_names)} class_names. Read the new tables with read_graph(..., like=training_graph)."
            )
    own_names = {normalize_name(name): name for name in graph.class_names}
    return build_prediction_table(graph, logits, task_kind, [own_names.get(name, name) for name in class_names])


def build_prediction_table(
    graph: Graph, logits: Tensor, task_kind: TaskKind, class_names: Sequence[Hashable]
) -> pd.DataFrame:
    """A row for each row of `graph.y`. `class_names` names the columns of `logits`."""
    import pandas as pd

    if graph.level is Level.PAIR:
        columns = {"probability": logits[:, 0].sigmoid().tolist(), "linked": (graph.y[:, 0] == 1).tolist()}
    elif task_kind is TaskKind.CLASSES:
        columns = _build_class_columns(graph, logits, class_names)
    elif task_kind is TaskKind.BINARY_LABELS:
        columns = _build_target_columns(graph, logits.sigmoid(), class_names)
    else:
        columns = _build_target_columns(graph, logits, class_names)
    masks = torch.stack([graph.train_mask, graph.val_mask, graph.test_mask, torch.ones_like(graph.test_mask)])
    columns["split"] = [("train", "val", "test", None)[index] for index in masks.int().argmax(0).tolist()]
    return pd.DataFrame(columns, index=_build_index(graph))


def _build_index(graph: Graph) -> pd.Index:
    import pandas as pd

    if graph.pairs is not None:
        ends = [[graph.node_ids[node] for node in nodes] for nodes in graph.pairs.tolist()]
        return pd.MultiIndex.from_arrays(ends, names=["source", "target"])
    ids = graph.graph_ids if graph.level is Level.GRAPH else graph.node_ids
    return pd.Index(ids, name=str(graph.level), tupleize_cols=False)


def _build_class_columns(graph: Graph, logits: Tensor, class_names: Sequence[Hashable]) -> dict[str, Any]:
    import pandas as pd

    confidence, predicted = logits[:, : len(class_names)].softmax(1).max(1)
    labels = graph.y.tolist() if graph.y.dim() == 1 else [-1] * len(graph.y)
    return {
        "predicted": [class_names[number] for number in predicted.tolist()],
        "confidence": confidence.tolist(),
        # As objects, because pandas would turn the labels 1 and None into 1.0 and NaN.
        "label": pd.array([graph.class_names[number] if number >= 0 else None for number in labels], object),
    }


def _build_target_columns(graph: Graph, predicted: Tensor, target_names: Sequence[Hashable]) -> dict[str, Any]:
    measured = dict(zip(graph.class_names, graph.y.T.tolist(), strict=True)) if graph.y.dim() == 2 else {}
    columns: dict[str, Any] = {}
    for name, values in zip(target_names, predicted.T.tolist(), strict=True):
        columns[f"predicted {name}"] = values
        columns[f"measured {name}"] = measured.get(name, torch.nan)
    return columns
