"""One number for each edge, drawn as a line width."""

from typing import Any

import numpy as np

from gnnlab.graph import Graph
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import ORANGE, TRANSPARENT
from gnnlab.viz.formatting import format_number
from gnnlab.viz.legends import LineSample
from gnnlab.viz.marks import Segments, Style, make_uniform_dots
from gnnlab.viz.node_values import MAX_SMALL_GRAPH_NODES
from gnnlab.viz.panels import HIGHLIGHT_COLOR, GraphPanel

MAX_TOOLTIP_EDGES = 500
NEGATIVE_DASH = (5, 3)


def to_edge_array(graph: Graph, edge_values: Any) -> np.ndarray:
    """Return `edge_values` as a validated (E,) array."""
    values = to_array(edge_values)
    if values.shape not in ((graph.num_edges,), (graph.num_edges, 1)):
        raise ValueError(
            f"edge_values must have shape {(graph.num_edges,)}, one value for each column of graph.edge_index, "
            f"got {values.shape}."
        )
    if not np.isfinite(values).all():
        raise ValueError(f"edge_values must be finite, got {np.count_nonzero(~np.isfinite(values))} that are not.")
    return values.ravel()


def _compute_widths(graph: Graph, values: np.ndarray) -> np.ndarray:
    """Return a line width in pixels for each of the (E,) `values`, in proportion to its magnitude."""
    max_width = 8 if graph.num_nodes <= MAX_SMALL_GRAPH_NODES else 2.5
    return max_width * np.abs(values) / np.abs(values).max(initial=1e-300)


def make_edge_legend_entries(graph: Graph, values: np.ndarray) -> list[LineSample]:
    """Return a line sample for the largest and for the most negative of the (E,) `values`."""
    widths = _compute_widths(graph, values)
    entries = []
    if (values > 0).any():
        entries.append(
            LineSample(HIGHLIGHT_COLOR, f"edge value {format_number(values.max())}", widths[values.argmax()])
        )
    if (values < 0).any():
        description = f"edge value {format_number(values.min())}"
        entries.append(LineSample(ORANGE, description, widths[values.argmin()], NEGATIVE_DASH))
    return entries


def add_edge_values(panel: GraphPanel, graph: Graph, values: np.ndarray) -> None:
    """Draw each edge with a width in proportion to its entry of the (E,) `values`, and dashed if that is negative.

    If both directions of an edge exist, each takes the half next to its receiver. Self-loops are omitted.
    """
    senders, receivers = graph.edge_index.cpu().numpy()
    positions = panel.nodes.xy[0]
    has_reverse = np.isin(receivers * graph.num_nodes + senders, senders * graph.num_nodes + receivers)
    ends = positions[receivers]
    starts = np.where(has_reverse[:, None], (positions[senders] + ends) / 2, positions[senders])
    endpoints = np.stack([starts, ends], axis=1)  # (E, 2, 2)
    widths = _compute_widths(graph, values)
    is_drawn = senders != receivers

    for has_sign, color, dash in ((values > 0, HIGHLIGHT_COLOR, ()), (values < 0, ORANGE, NEGATIVE_DASH)):
        mask = has_sign & is_drawn
        segments = Segments(endpoints[mask].reshape(1, -1, 2), widths[None, mask], color=color, dash=dash)
        panel.nodes.highlights.append(segments)
    if 0 < is_drawn.sum() <= MAX_TOOLTIP_EDGES:
        tooltips = [
            f"{graph.node_ids[senders[edge]]} → {graph.node_ids[receivers[edge]]}: {format_number(values[edge])}"
            for edge in np.flatnonzero(is_drawn).tolist()
        ]
        centers = endpoints[is_drawn].mean(axis=1)
        panel.marks.insert(-1, make_uniform_dots(centers[None], Style(TRANSPARENT, 3), tooltips=tooltips))
