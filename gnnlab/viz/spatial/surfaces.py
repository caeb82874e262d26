"""Signals and Laplacian eigenvectors as surfaces over a graph's layout (notebook 02)."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gnnlab.arguments import validate_integer
from gnnlab.graph import Graph
from gnnlab.spectral import fourier_basis
from gnnlab.subgraphs import get_undirected_adjacency
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import DIVERGING_COLORMAP
from gnnlab.viz.formatting import format_number, format_rounded
from gnnlab.viz.layout import check_node_count, compute_layout
from gnnlab.viz.spatial.figure import MAX_VIEWS, SpatialFigure, View, build_figure, compute_ranges, make_scene
from gnnlab.viz.spatial.traces import (
    check_entry_count,
    check_finite,
    make_color_axis,
    make_node_hover,
    make_segment_trace,
    split_coordinates,
)

MAX_NODES = 5_000
MAX_EDGES = 20_000
MAX_SIDE_RATIO = 1.5  # of a triangle's side to the longest edge; the diagonal of a grid's cell has √2
EDGE_COLOR = "#555555"


def draw_eigenvector_surfaces(graph: Graph, indices: Iterable[int] | None = None) -> SpatialFigure:
    """Show eigenvectors of the normalised Laplacian as heights over the layout, each scaled to a maximum of 1.

    `indices` count by ascending eigenvalue from 0. The default is eigenvectors 1 to 5 and the last.
    """
    _check_graph_size(graph)
    last_index = graph.num_nodes - 1
    if indices is None:
        indices = [*range(1, min(6, last_index)), last_index]
    indices = [validate_integer("each of indices", index, maximum=last_index) for index in indices]
    check_entry_count("indices", len(indices), MAX_VIEWS)

    eigenvalues, U = fourier_basis(graph)
    signals = {}
    captions = []
    for index in dict.fromkeys(indices):
        vector = to_array(U[:, index])
        signals[f"k = {index}"] = vector / vector[np.abs(vector).argmax()]  # the sign is arbitrary too
        captions.append(f"Eigenvector {index} has eigenvalue λ = {format_rounded(float(eigenvalues[index]), 4)}")
    return _build_surfaces("Eigenvectors as surfaces", graph, signals, captions, label="scaled entry")


def draw_signal_surfaces(graph: Graph, signals: Mapping[str, Any]) -> SpatialFigure:
    """Show each signal of {name: (N,) values} as heights over the layout, all on one scale."""
    _check_graph_size(graph)
    if not isinstance(signals, Mapping):
        raise TypeError(f"signals must be a dictionary of {{name: values}}, got a {type(signals).__name__}.")
    check_entry_count("signals", len(signals), MAX_VIEWS)
    arrays = {}
    captions = []
    for name, signal in signals.items():
        values = to_array(signal)
        if values.shape != (graph.num_nodes,):
            raise ValueError(f"signals[{name!r}] must have shape ({graph.num_nodes},), got {values.shape}.")
        check_finite(f"signals[{name!r}]", values)
        arrays[name] = values
        captions.append(f"{name}: values from {format_number(values.min())} to {format_number(values.max())}")
    return _build_surfaces("Signals as surfaces", graph, arrays, captions, label="signal")


def _check_graph_size(graph: Graph) -> None:
    check_node_count(graph, MAX_NODES)
    edge_count = get_undirected_adjacency(graph).nnz // 2
    if edge_count > MAX_EDGES:
        raise ValueError(f"graph has {edge_count:,} edges, but this figure supports at most {MAX_EDGES:,}.")


def _build_surfaces(
    title: str, graph: Graph, signals: Mapping[str, np.ndarray], captions: list[str], *, label: str
) -> SpatialFigure:
    positions = compute_layout(graph)
    positions = (positions - positions.min(axis=0)) / (np.ptp(positions, axis=0).max() or 1)
    pairs = np.column_stack(get_undirected_adjacency(graph).nonzero())
    edges = pairs[pairs[:, 0] < pairs[:, 1]]
    triangles = _triangulate_layout(positions, edges)
    uncovered_nodes = np.setdiff1d(np.arange(graph.num_nodes), triangles)  # these get markers
    details = f"{label} %{{z:.3~g}}"
    surface_hover = make_node_hover(graph.node_ids, details)
    marker_hover = make_node_hover([graph.node_ids[node] for node in uncovered_nodes], details)

    views = []
    for (name, values), caption in zip(signals.items(), captions, strict=True):
        points = np.column_stack([positions, values])
        intensities = values.astype(np.float32)
        traces = [make_segment_trace(points[edges], color=EDGE_COLOR, width=2)]
        if len(triangles):
            i, j, k = triangles.T
            lighting = {"ambient": 0.85, "diffuse": 0.25, "specular": 0}
            mesh = {"i": i, "j": j, "k": k, "intensity": intensities, "coloraxis": "coloraxis", "lighting": lighting}
            traces.append({"type": "mesh3d", **split_coordinates(points), **mesh, **surface_hover})
        if len(uncovered_nodes):
            marker = {"color": intensities[uncovered_nodes], "coloraxis": "coloraxis", "symbol": "circle", "size": 5}
            markers = {"type": "scatter3d", "mode": "markers", "marker": marker, "showlegend": False}
            traces.append(markers | split_coordinates(points[uncovered_nodes]) | marker_hover)
        views.append(View(name, caption, traces))

    all_points = np.concatenate([np.column_stack([positions, values]) for values in signals.values()])
    ranges = compute_ranges(all_points)
    width, depth = 1.7 * np.ptp(ranges[:2], axis=1)
    scene = make_scene(ranges, aspect_ratio=(width, depth, 0.65), eye=(-1.05, -1.75, 0.85))
    scene["xaxis"]["visible"] = False
    scene["yaxis"]["visible"] = False
    scene["zaxis"]["title"] = {"text": label}
    limit = float(np.abs(all_points[:, 2]).max()) or 1.0
    color_axis = make_color_axis(DIVERGING_COLORMAP, -limit, limit, label)
    return build_figure(title, views, {"scene": scene, "coloraxis": color_axis})


def _triangulate_layout(positions: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return the (T, 3) node indices of the Delaunay triangles, without those that span a gap in the graph."""
    from scipy.spatial import Delaunay, QhullError

    try:
        triangles = Delaunay(positions).simplices.astype(np.int64)
    except QhullError:  # there are fewer than three nodes, or they are collinear
        return np.zeros((0, 3), np.int64)
    edge_lengths = np.linalg.norm(positions[edges[:, 0]] - positions[edges[:, 1]], axis=1)
    corners = positions[triangles]
    side_lengths = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
    return triangles[side_lengths.max(axis=1) <= MAX_SIDE_RATIO * edge_lengths.max(initial=0)]
