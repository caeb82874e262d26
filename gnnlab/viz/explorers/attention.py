"""A node's attention weights, for each layer and training epoch (notebook 04)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gnnlab.graph import Graph
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import style_by_label
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_count
from gnnlab.viz.geometry import split_evenly
from gnnlab.viz.layout import compute_square_layout
from gnnlab.viz.panels import make_graph_panel
from gnnlab.viz.scene import Scene

HEIGHT = 340
SATURATION_WEIGHT = 0.15  # weights from this value up get the maximum line width


def attention_movie(graph: Graph, history: Mapping[int, Mapping[str, Any]], node: int = 0) -> Explorer:
    """Show one node's row of several (N, N) weight matrices, from {epoch: {title: matrix}}."""
    initial_node = node
    titles = list(next(iter(history.values())))
    weights = np.stack([to_array(list(matrices.values())) for matrices in history.values()])
    classes = to_array(graph.y)
    node_styles = style_by_label(graph)

    def draw_scene(node: int = initial_node) -> Scene:
        rows = weights[:, :, node]  # (epochs, matrices, N)
        panels = []
        for index, box in enumerate(split_evenly(HEIGHT, len(titles))):
            panel_titles = [f"{titles[index]}: {format_count((row > 0).sum(), 'sender')}" for row in rows[:, index]]
            panel = make_graph_panel(
                box,
                graph,
                node_styles,
                title=panel_titles,
                positions=compute_square_layout(graph),
                circled=[[node]],
                radius=6,
                labels=[],
            )
            incoming_weights = np.zeros((len(history), graph.num_nodes, graph.num_nodes))
            incoming_weights[:, node] = rows[:, index]
            panel.highlight_weights(np.minimum(incoming_weights / SATURATION_WEIGHT, 1), max_width=14)
            panels.append(panel)

        same_class_weights = rows[:, :, classes == classes[node]].sum(axis=2)
        captions = []
        for epoch, totals in zip(history, same_class_weights, strict=True):
            summary = ", ".join(f"{total:.0%} in {title}" for title, total in zip(titles, totals, strict=True))
            captions.append(
                f"Epoch {epoch}. Wider lines are larger weights. "
                f"Node {graph.node_ids[node]} gives its own class {summary}."
            )
        return Scene(
            "Attention through the layers and through training",
            panels,
            height=HEIGHT,
            captions=captions,
            frame_labels=[f"epoch {epoch}" for epoch in history],
            still_frame=len(history) - 1,
            frame_duration=0.6,
            interpolated=True,
        )

    return Explorer(draw_scene, node=range(graph.num_nodes))
