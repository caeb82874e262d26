"""Two-dimensional node embeddings, before and during training (notebook 03)."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gnnlab.graph import Graph
from gnnlab.viz.arrays import to_array
from gnnlab.viz.axes import Axes, Scale
from gnnlab.viz.colors import style_by_label
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_count
from gnnlab.viz.geometry import split_columns, split_evenly
from gnnlab.viz.marks import make_card
from gnnlab.viz.panels import make_graph_panel
from gnnlab.viz.scene import PREDICTION_PROMPT, Scene

MAX_DETAILED_NODES = 200  # a larger graph is drawn without edges or circles


def untrained_embeddings(graph: Graph, embed: Callable[[int], Mapping[str, Any]]) -> Explorer:
    """Show whitened embeddings side by side, the last only from the second frame on.

    `embed(seed)` returns {title: (N, 2) embeddings}.
    """
    height = 360
    node_styles = style_by_label(graph)

    def draw_scene(seed: int) -> Scene:
        embeddings = {title: to_array(points) for title, points in embed(seed).items()}
        panels = []
        for box, (title, points) in zip(split_evenly(height, len(embeddings)), embeddings.items(), strict=True):
            U, _, Vh = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
            whitened = U @ Vh  # equal variance in every direction
            panels.append(make_graph_panel(box, graph, node_styles, title=title, positions=whitened, radius=7))
            panels[-1].overlay.append(make_card(box))
        panels[-1].first_frame = 1
        caption = "Each node is drawn at its 2D embedding, scaled to fill the panel. The network never saw the classes."
        return Scene(
            "Embeddings from random weights",
            panels,
            height=height,
            captions=[PREDICTION_PROMPT, caption],
            frame_labels=["question", "answer"],
            still_frame=1,
        )

    return Explorer(draw_scene, seed=range(10))


def embedding_movie(graph: Graph, embeddings: Mapping[int, Any], accuracies: Mapping[int, float]) -> Scene:
    """Animate training, from {step: (N, 2) embeddings} and {step: accuracy} for the same steps."""
    height = 430
    steps = list(embeddings)
    percentages = [100 * accuracies[step] for step in steps]
    train_nodes = np.flatnonzero(to_array(graph.train_mask)).tolist()
    left, right = split_columns(height, 2, 1)
    node_styles = style_by_label(graph)
    positions = list(embeddings.values())
    if graph.num_nodes <= MAX_DETAILED_NODES:
        panel = make_graph_panel(left, graph, node_styles, positions=positions, circled=[train_nodes], radius=8)
        train_description = f"the {format_count(len(train_nodes), 'circled node')}"
    else:
        panel = make_graph_panel(left, graph, node_styles, positions=positions, show_edges=False)
        train_description = f"{len(train_nodes):,} of the nodes"
    chart = Axes(right, "Accuracy", Scale.from_values("step", steps), Scale("held-out accuracy (%)", -3, 103))
    chart.add_line(steps, percentages)
    chart.add_cursor(steps)
    captions = [
        f"Step {step}: accuracy {percentage:.0f}%. Colours are the true classes; "
        f"the loss sees only {train_description}."
        for step, percentage in zip(steps, percentages, strict=True)
    ]
    return Scene(
        f"{graph.name}: embeddings moving during training",
        [panel, chart],
        height=height,
        captions=captions,
        frame_labels=[f"step {step}" for step in steps],
        still_frame=len(steps) - 1,
        frame_duration=min(12 / len(steps), 0.8),
        interpolated=True,
    )
