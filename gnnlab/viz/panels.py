"""The two views of a graph: a node-link diagram and a matrix heatmap."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gnnlab.graph import Graph
from gnnlab.operators import is_undirected
from gnnlab.viz.arrays import add_frame_axis, to_array
from gnnlab.viz.colors import BLACK, TRANSPARENT, VIOLET, NodeStyles, style_by_value, style_uniformly
from gnnlab.viz.formatting import format_rounded, measure_text_length
from gnnlab.viz.geometry import Box, compute_min_distance, fit_into_box
from gnnlab.viz.layout import compute_layout
from gnnlab.viz.legends import Legend, make_node_legend
from gnnlab.viz.marks import (
    FOREGROUND,
    MUTED,
    Dots,
    Mark,
    Rectangles,
    Segments,
    Style,
    Text,
    compute_label_size,
    encode_directions,
    make_title,
)
from gnnlab.viz.scene_data import Panel

MAX_LABELED_NODES = 40  # larger graphs have no node labels by default, and are zoomable
MAX_LABEL_LENGTH = 3
MIN_LABELED_RADIUS = 9
MAX_MATRIX_SIZE = 60
HIGHLIGHT_COLOR = VIOLET + "b0"
ZERO_CELL_COLOR = "#88888822"


class GraphPanel(Panel):
    """A node-link diagram, with methods that annotate its edges."""

    def __init__(self, box: Box, nodes: Dots, *, overlay: list[Mark], zoomable: bool = False) -> None:
        super().__init__(box, [nodes], overlay=overlay, zoomable=zoomable)
        self.nodes = nodes

    @property
    def edges(self) -> np.ndarray:
        """The (2, E) drawn edges. An undirected edge occurs once, and self-loops are omitted."""
        return np.zeros((2, 0), int) if self.nodes.edges is None else self.nodes.edges

    def set_messages(self, edge_indices: Sequence[Any]) -> None:
        """Animate messages. `edge_indices[frame]` holds the (2, m) senders and receivers of that frame."""
        node_count = self.nodes.xy.shape[1]
        u, v = self.edges
        flags = []
        for edge_index in edge_indices:
            senders, receivers = to_array(edge_index).astype(int).reshape(2, -1)
            keys = senders * node_count + receivers
            forward = np.isin(u * node_count + v, keys)
            backward = np.isin(v * node_count + u, keys)
            flags.append(encode_directions(forward, backward))
        self.nodes.messages = np.array(flags)

    def highlight_edges(
        self, pairs: Any, widths: Any, *, color: str = HIGHLIGHT_COLOR, dash: Sequence[float] = ()
    ) -> None:
        """Draw a segment under the nodes for each of the (2, M) node `pairs`, with (M,) or (frames, M) `widths`."""
        endpoint_indices = to_array(pairs).astype(int).T.ravel()
        frame_widths = add_frame_axis(to_array(widths), 1)
        segments = Segments(self.nodes.xy[:, endpoint_indices], frame_widths, color=color, dash=dash)
        self.nodes.highlights.append(segments)

    def highlight_weights(self, weights: Any, *, max_width: float = 12) -> None:
        """Highlight each pair of nodes in proportion to its (N, N) or (frames, N, N) weight in [0, 1]."""
        weights = add_frame_axis(to_array(weights), 2)
        symmetric = np.maximum(weights, weights.transpose(0, 2, 1))
        upper_triangle = np.triu(symmetric, 1)
        pairs = np.argwhere(upper_triangle.any(axis=0)).T
        self.highlight_edges(pairs, max_width * upper_triangle[:, pairs[0], pairs[1]])

    def highlight_cut(self, parts: Any, *, width: float, color: str = "#cf2a1ea0") -> None:
        """Highlight each edge whose endpoints have different entries in the (N,) `parts`."""
        source_parts, target_parts = to_array(parts)[self.edges]
        cut_edges = self.edges[:, source_parts != target_parts]
        self.highlight_edges(cut_edges, np.full(cut_edges.shape[1], width), color=color)


def make_graph_panel(
    box: Box,
    graph: Graph,
    node_styles: NodeStyles | None = None,
    *,
    title: str | Sequence[str] = "",
    positions: Any = None,
    senders: Any = None,
    receivers: Any = None,
    circled: Sequence[Sequence[int]] = (),
    labels: Sequence[Sequence[str]] | None = None,
    show_legend: bool = True,
    show_edges: bool = True,
    selects_frame: bool = False,
    radius: float | None = None,
) -> GraphPanel:
    """Return a node-link diagram of `graph` that fits into `box`.

    Args:
        positions: (N, 2) or (frames, N, 2), in place of the graph's layout.
        senders, receivers: (frames, N) masks. A message is animated on each edge from a sender to a receiver.
            If only one mask is given, the other includes all nodes.
        circled: for each frame, the indices of the nodes to circle.
        labels: for each frame, the text in each node. Defaults to the node ids, if they fit.
        selects_frame: a click on node i selects frame i.
        radius: the node radius in pixels. Defaults to a value derived from the area per node.
    """
    node_count = graph.num_nodes
    points = compute_layout(graph) if positions is None else to_array(positions)
    points = add_frame_axis(points, 2)
    if points.shape[1:] != (node_count, 2):
        raise ValueError(f"positions must have shape {(node_count, 2)} in each frame, got {points.shape[1:]}.")
    node_styles = node_styles or style_uniformly(node_count)
    if node_styles.indices.shape[1:] != (node_count,):
        raise ValueError(f"graph has {node_count} nodes, but values has shape {node_styles.indices.shape[1:]}.")

    legend = make_node_legend(box, node_styles) if show_legend else Legend()
    area = box.inset(left=4, top=30 if title else 0, right=4, bottom=legend.height)
    if not radius:
        area_per_node = area.width * min(area.height, area.width) / node_count
        radius = float(np.clip(0.2 * np.sqrt(area_per_node), 2.3, 19))
    points = fit_into_box(points, area, margin=1.3 * radius + 6)
    is_small = node_count <= MAX_LABELED_NODES
    if positions is None and is_small and node_count > 1:
        radius = min(radius, _compute_max_radius(points[0]))

    node_ids = [str(node_id) for node_id in graph.node_ids]
    if labels is None:
        ids_fit = (
            is_small and radius >= MIN_LABELED_RADIUS and max(map(measure_text_length, node_ids)) <= MAX_LABEL_LENGTH
        )
        labels = [node_ids] if ids_fit else []
    label_length = max((measure_text_length(label) for frame in labels for label in frame), default=0)
    styles = [_scale_style(style, radius, label_length) for style in node_styles.styles]
    nodes = Dots(
        points,
        styles,
        node_styles.indices,
        tooltips=node_ids,
        labels=labels,
        circled=circled,
        selects_frame=selects_frame,
    )
    if show_edges:
        _add_edges(nodes, graph, senders, receivers)
    zoomable = not is_small or positions is not None
    return GraphPanel(area, nodes, overlay=[make_title(box, title), *legend.marks], zoomable=zoomable)


def _compute_max_radius(points: np.ndarray) -> float:
    """Return the largest node radius that leaves part of every edge visible, but at least `MIN_LABELED_RADIUS`."""
    return max(0.36 * compute_min_distance(points), MIN_LABELED_RADIUS)


def _scale_style(style: Style, node_radius: float, label_length: int) -> Style:
    """Convert a style's relative radius to pixels, and fit labels of up to `label_length` characters into it."""
    if label_length == 0:
        return replace(style, radius=node_radius * style.radius)
    min_radius = 1.18 if style.corners == 3 else 0.95  # a triangle has the least room for text
    scaled = replace(style, radius=node_radius * max(style.radius, min_radius))
    return replace(scaled, text_size=compute_label_size(scaled, label_length))


def _add_edges(nodes: Dots, graph: Graph, senders: Any, receivers: Any) -> None:
    """Set the edges of `nodes`, and its messages if either mask is given."""
    edge_index = graph.edge_index.cpu().numpy()
    nodes.directed = not is_undirected(graph)
    if nodes.directed:
        nodes.edges = edge_index[:, edge_index[0] != edge_index[1]]
    else:
        nodes.edges = edge_index[:, edge_index[0] < edge_index[1]]
    if senders is None and receivers is None:
        return
    all_nodes = np.ones((1, graph.num_nodes), bool)
    sender_mask = all_nodes if senders is None else to_array(senders) > 0
    receiver_mask = all_nodes if receivers is None else to_array(receivers) > 0
    u, v = nodes.edges
    forward = sender_mask[:, u] & receiver_mask[:, v]
    backward = sender_mask[:, v] & receiver_mask[:, u]
    if nodes.directed:
        backward[:] = False
    nodes.messages = encode_directions(forward, backward)


def make_matrix_panel(
    box: Box,
    entries: Any,
    *,
    title: str | Sequence[str] = "",
    limit: float | None = None,
    row_per_frame: bool = False,
    show_indices: bool = True,
    index_names: Sequence[str] = (),
) -> Panel:
    """Return a heatmap of (rows, columns) or (frames, rows, columns) `entries`, with their values if they fit.

    Args:
        limit: the absolute value at which the colour scale saturates.
        row_per_frame: outline row i in frame i, and select frame i on a click in row i.
        show_indices: label the rows and columns with their indices.
        index_names: the text of each index, in place of its number.
    """
    matrices = add_frame_axis(to_array(entries), 2)
    if matrices.ndim != 3 or max(matrices.shape[1:]) > MAX_MATRIX_SIZE:
        raise ValueError(
            f"entries must be a matrix of up to {MAX_MATRIX_SIZE} × {MAX_MATRIX_SIZE}, got shape {matrices.shape[1:]}."
        )
    frame_count, row_count, column_count = matrices.shape
    area = box.inset(left=30 if show_indices else 8, top=54, right=8, bottom=8)
    cell_size = min(area.width / column_count, area.height / row_count, 52)
    left = area.x + (area.width - cell_size * column_count) / 2
    top = area.y + (area.height - cell_size * row_count) / 2

    cells = []
    texts = []
    for row, column in np.ndindex(row_count, column_count):
        x = left + cell_size * column
        y = top + cell_size * row
        cells.append(Box(x + 0.5, y + 0.5, cell_size - 1, cell_size - 1))
        if cell_size >= 26:
            values = [_format_cell(value) for value in matrices[:, row, column]]
            texts.append(Text(x + cell_size / 2, y + cell_size / 2, values, size=min(16, cell_size * 0.4), color=BLACK))
    if show_indices:
        stride = _get_index_stride(cell_size)
        names = index_names or [str(index) for index in range(max(row_count, column_count))]
        for row in range(0, row_count, stride):
            texts.append(Text(left - 8, top + cell_size * (row + 0.5), [names[row]], align="right"))
        for column in range(0, column_count, stride):
            texts.append(Text(left + cell_size * (column + 0.5), top - 11, [names[column]]))

    limit = limit or 1.5 * np.abs(matrices).max()
    cell_styles = style_by_value(matrices.reshape(frame_count, -1), limit=limit, signed=True)
    colors = [ZERO_CELL_COLOR if style.color == MUTED else style.color for style in cell_styles.styles]
    marks: list[Mark] = [Rectangles(np.array([cells]), colors, color_indices=cell_styles.indices), *texts]
    if row_per_frame:
        rows = np.array(
            [(left, top + cell_size * row, cell_size * column_count, cell_size) for row in range(row_count)]
        )
        marks.append(Rectangles(rows[:, None], [FOREGROUND], filled=False))
        marks.append(Rectangles(rows[None], [TRANSPARENT], selects_frame=True))
    return Panel(box, marks, overlay=[make_title(box, title)])


def _get_index_stride(cell_size: float) -> int:
    """Return the step between labelled indices at which the labels do not overlap."""
    if cell_size >= 20:
        return 1
    return 5 if cell_size >= 6 else 10


def _format_cell(value: float) -> str:
    """Format `value` in about four characters. An exact 0 gives the empty string."""
    if value == 0:
        return ""
    text = format_rounded(value) if abs(value) < 1000 else f"{value / 1000:.0f}k"
    return re.sub(r"\b0\.", ".", text)
