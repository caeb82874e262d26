"""Node embeddings of any width, projected onto their first three principal components (notebook 03)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gnnlab.graph import Graph, Level
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import GREY
from gnnlab.viz.spatial.figure import MAX_VIEWS, SpatialFigure, View, build_figure, compute_ranges, make_scene
from gnnlab.viz.spatial.traces import (
    MAX_LEGEND_ENTRIES,
    check_entry_count,
    check_finite,
    escape_text,
    make_class_marker,
    make_node_hover,
    split_coordinates,
)

MAX_NODES = 25_000
MAX_LARGE_MARKER_NODES = 200
UNLABELED = -1


def draw_embeddings_3d(graph: Graph, embeddings: Mapping[str, Any], *, mask: Any = None) -> SpatialFigure:
    """Show each of {name: (N, width) embeddings} in its first three principal components, coloured by class.

    `mask`, of N booleans, selects the nodes to project and draw. Each projection is divided by its largest absolute
    coordinate, so that all fit the same axes. The figure opens on the last.
    """
    if not isinstance(embeddings, Mapping):
        raise TypeError(f"embeddings must be a dictionary of {{name: values}}, got a {type(embeddings).__name__}.")
    check_entry_count("embeddings", len(embeddings), MAX_VIEWS)
    nodes = _select_nodes(graph, mask)
    labels = _get_labels(graph)[nodes]
    classes = np.unique(labels).tolist()
    if len(classes) > MAX_LEGEND_ENTRIES:
        raise ValueError(
            f"graph has {len(classes):,} classes, but this figure supports at most {MAX_LEGEND_ENTRIES}. "
            "Select the nodes of fewer classes with mask."
        )
    marker_size = 6 if len(nodes) <= MAX_LARGE_MARKER_NODES else 3
    class_traces = [_make_class_trace(graph, label, nodes[labels == label], marker_size) for label in classes]

    views = []
    projections = []
    for name, embedding in embeddings.items():
        values = to_array(embedding)
        if values.ndim != 2 or len(values) != graph.num_nodes or values.size == 0:
            raise ValueError(f"embeddings[{name!r}] must have shape ({graph.num_nodes}, width), got {values.shape}.")
        values = values[nodes]
        check_finite(f"embeddings[{name!r}]", values)
        points, explained_variance = _project_embeddings(values)
        traces = []
        for label, trace in zip(classes, class_traces, strict=True):
            traces.append(trace | split_coordinates(points[labels == label]))
        caption = (
            f"{name}, width {values.shape[1]:,}: three components explain {explained_variance:.0%} of the variance"
        )
        views.append(View(name, caption, traces))
        projections.append(points)

    ranges = compute_ranges(np.concatenate(projections))
    extents = np.ptp(ranges, axis=1)
    scene = make_scene(ranges, aspect_ratio=1.15 * extents / extents.max(), eye=(1.45, -1.7, 0.6))
    for number, name in enumerate("xyz", start=1):
        scene[f"{name}axis"]["title"] = {"text": f"PC {number}"}
    title = f"{graph.name}: embeddings in three dimensions"
    return build_figure(title, views, {"scene": scene}, initial_index=len(views) - 1)


def _select_nodes(graph: Graph, mask: Any) -> np.ndarray:
    """Return the indices of the nodes in `mask`, or of all nodes."""
    flags = np.ones(graph.num_nodes) if mask is None else to_array(mask)
    if flags.shape != (graph.num_nodes,):
        raise ValueError(f"mask must have shape ({graph.num_nodes},), got {flags.shape}.")
    if not np.isin(flags, (0, 1)).all():
        raise ValueError(f"mask must be boolean, got values from {flags.min():g} to {flags.max():g}.")
    nodes = np.flatnonzero(flags)
    if not 1 <= len(nodes) <= MAX_NODES:
        raise ValueError(f"mask must select from 1 to {MAX_NODES:,} nodes, got {len(nodes):,}.")
    return nodes


def _get_labels(graph: Graph) -> np.ndarray:
    """Return the (N,) class indices of the nodes. In a set of graphs, a node has the class of its graph."""
    if graph.y is None or graph.y.is_floating_point():
        return np.full(graph.num_nodes, UNLABELED)
    if graph.level is Level.GRAPH:
        return graph.y[graph.graph_index].cpu().numpy()
    return graph.y.cpu().numpy()


def _make_class_trace(graph: Graph, label: int, nodes: np.ndarray, marker_size: float) -> dict[str, Any]:
    """Return the trace of the `nodes` of one class, without coordinates."""
    if label == UNLABELED:
        name = "no class"
        marker = {"color": GREY, "symbol": "circle", "size": marker_size}
    else:
        name = escape_text(graph.class_names[label])
        marker = make_class_marker(label, marker_size)
    hover = make_node_hover([graph.node_ids[node] for node in nodes], details=name)
    return {"type": "scatter3d", "mode": "markers", "name": name, "showlegend": True, "marker": marker, **hover}


def _project_embeddings(values: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the (N, 3) principal components, scaled into [−1, 1], and the fraction of variance that they explain."""
    from sklearn.decomposition import PCA

    points = np.zeros((len(values), 3))
    if (values == values[0]).all():
        return points, 1.0
    component_count = min(3, *values.shape)
    analysis = PCA(component_count, random_state=0)
    points[:, :component_count] = analysis.fit_transform(values - values.mean(axis=0))
    return points / np.abs(points).max(), float(analysis.explained_variance_ratio_.sum())
