"""Conversion between a `Graph` and its drawing, the JSON value that the browser edits.

A drawing names each node by its id as text. It holds only what the editor can change. Everything else, such as the
other feature columns, the masks and the edge weights, is looked up in the original graph.
"""

from typing import Any, TypedDict

import numpy as np
import torch
from torch import Tensor

from gnnlab.graph import MASKS, Graph
from gnnlab.viz.geometry import Box
from gnnlab.viz.layout import compute_layout

CANVAS = Box(0, 0, 400, 300)
CANVAS_MARGIN = 40
NO_LABEL = -1
NEW_ROW = -1  # the row in the original graph of a node or edge that is not in it


class Node(TypedDict):
    """One node of a drawing."""

    name: str
    row: int  # its number in the original graph, or `NEW_ROW`
    x: float  # in pixels of `CANVAS`
    y: float
    label: int
    signal: float | None  # its first feature, or None if the graph has no features


class Drawing(TypedDict):
    """The nodes in the order of their numbers, and the [sender, receiver] names of each directed edge."""

    nodes: list[Node]
    edges: list[list[str]]


def make_drawing(graph: Graph) -> Drawing:
    """Return the drawing of `graph`."""
    names = [str(node_id) for node_id in graph.node_ids]
    if len(set(names)) < len(names):
        raise ValueError(f"graph.node_ids must differ as text, got {list(graph.node_ids)}.")
    scale, offset = _compute_transform(graph)
    pixels = compute_layout(graph) * scale + offset
    nodes = []
    for row, name in enumerate(names):
        x, y = pixels[row].tolist()
        label = int(graph.y[row]) if has_classes(graph) else NO_LABEL
        signal = float(graph.x[row, 0]) if _has_signal(graph) else None
        nodes.append(Node(name=name, row=row, x=x, y=y, label=label, signal=signal))
    edges = [[names[sender], names[receiver]] for sender, receiver in graph.edge_index.T.tolist()]
    return Drawing(nodes=nodes, edges=edges)


def apply_drawing(original: Graph, drawing: Drawing) -> Graph:
    """Return `original` with the edits of `drawing`."""
    nodes = drawing["nodes"]
    rows = torch.tensor([node["row"] for node in nodes], device=original.device)
    fields = {"num_nodes": len(nodes), "node_ids": _get_node_ids(original, nodes), "split": original.split}
    fields |= _get_edge_fields(original, drawing)
    fields |= _get_feature_fields(original, nodes, rows)
    fields |= _get_label_fields(original, nodes, rows)
    fields["pos"] = _get_positions(original, nodes)
    if original.groups is not None:
        groups = original.groups[rows]
        new_groups = original.groups.max() + 1 + torch.arange(len(rows), device=rows.device)
        fields["groups"] = torch.where(rows == NEW_ROW, new_groups, groups)
    return original.replace(**fields)


def has_classes(graph: Graph) -> bool:
    """Whether `graph.y` holds class labels, and not regression targets."""
    return graph.y.dim() == 1


def _has_signal(graph: Graph) -> bool:
    return graph.has_features and graph.num_features > 0


def _compute_transform(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Return the scale and offset, for each axis, that map the layout of `graph` into the canvas."""
    points = compute_layout(graph)
    extent = np.ptp(points, axis=0)
    available = np.array([CANVAS.width, CANVAS.height]) - 2 * CANVAS_MARGIN
    units_per_pixel = (extent / available).max() or 0.01
    scale = np.array([1, -1]) / units_per_pixel  # the y axis of the canvas points down
    center = points.min(axis=0) + extent / 2
    return scale, np.array([CANVAS.center_x, CANVAS.center_y]) - center * scale


def _get_positions(original: Graph, nodes: list[Node]) -> np.ndarray:
    """Return the (N, 2) positions of `nodes` in the coordinates of the original layout."""
    scale, offset = _compute_transform(original)
    layout = compute_layout(original)
    positions = []
    for node in nodes:
        pixel = np.array([node["x"], node["y"]])
        is_unmoved = node["row"] != NEW_ROW and np.allclose(layout[node["row"]] * scale + offset, pixel)
        positions.append(layout[node["row"]] if is_unmoved else (pixel - offset) / scale)
    return np.array(positions)


def _take_rows(values: Tensor, rows: Tensor, fill_value: float) -> Tensor:
    """Return `values[rows]`, with `fill_value` in each row that is `NEW_ROW`."""
    new_row = values.new_full((1, *values.shape[1:]), fill_value)
    return torch.cat([values, new_row])[rows]  # `NEW_ROW` indexes the last row


def _get_node_ids(original: Graph, nodes: list[Node]) -> list[Any]:
    """Return the original ids. The id of a new node is its name, as an integer if all original ids are integers."""
    convert_name = int if all(isinstance(node_id, int) for node_id in original.node_ids) else str
    return [convert_name(node["name"]) if node["row"] == NEW_ROW else original.node_ids[node["row"]] for node in nodes]


def _get_edge_fields(original: Graph, drawing: Drawing) -> dict[str, Any]:
    """Return `edge_index` and its data. A reversed edge copies the original's. A new one has weight 1 and zeros."""
    names = [str(node_id) for node_id in original.node_ids]
    columns_by_edge: dict[tuple[str, str], list[int]] = {}
    for column, (sender, receiver) in enumerate(original.edge_index.T.tolist()):
        columns_by_edge.setdefault((names[sender], names[receiver]), []).append(column)

    numbers = {node["name"]: number for number, node in enumerate(drawing["nodes"])}
    pairs = []
    columns = []
    for sender, receiver in dict.fromkeys(map(tuple, drawing["edges"])):
        reverse_columns = columns_by_edge.get((receiver, sender), [NEW_ROW])
        for column in columns_by_edge.get((sender, receiver), reverse_columns):  # several if edges are parallel
            pairs.append([numbers[sender], numbers[receiver]])
            columns.append(column)

    column_indices = torch.tensor(columns, dtype=torch.long, device=original.device)
    fields: dict[str, Any] = {"edge_index": column_indices.new_tensor(pairs).reshape(-1, 2).T}
    if original.edge_weight is not None:
        fields["edge_weight"] = _take_rows(original.edge_weight, column_indices, 1)
    if original.edge_attr is not None:
        fields["edge_attr"] = _take_rows(original.edge_attr, column_indices, 0)
        fields["edge_columns"] = original.edge_columns
    return fields


def _get_feature_fields(original: Graph, nodes: list[Node], rows: Tensor) -> dict[str, Any]:
    """Return `x`, whose first column is the signal. A graph without features has none until a signal is set."""
    if _has_signal(original):
        x = _take_rows(original.x, rows, 0)
    elif any(node["signal"] is not None for node in nodes):
        x = torch.zeros(len(nodes), 1, device=original.device)
    else:
        return {"x": None}
    x[:, 0] = x.new_tensor([node["signal"] or 0 for node in nodes])
    return {"x": x, "columns": original.columns}


def _get_label_fields(original: Graph, nodes: list[Node], rows: Tensor) -> dict[str, Any]:
    """Return `y` and the masks. A new node, or one whose label was removed, is in no mask."""
    masks = {name: _take_rows(getattr(original, name), rows, False) for name in MASKS}
    if not has_classes(original):
        return {"y": _take_rows(original.y, rows, torch.nan), **masks}
    y = rows.new_tensor([node["label"] for node in nodes])
    is_label_removed = (y == NO_LABEL) & (_take_rows(original.y, rows, NO_LABEL) != NO_LABEL)
    masks = {name: mask & ~is_label_removed for name, mask in masks.items()}
    return {"y": y, "class_names": original.class_names or None, **masks}
