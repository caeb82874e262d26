"""A model's predictions on the subgraph matching task during training (notebook 06)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gnnlab.graph import Graph
from gnnlab.subgraphs import subgraph
from gnnlab.viz.arrays import to_array
from gnnlab.viz.axes import Axes, Scale
from gnnlab.viz.colors import BLUE, style_by_value
from gnnlab.viz.controls import Explorer
from gnnlab.viz.geometry import split_columns
from gnnlab.viz.layout import compute_square_layout
from gnnlab.viz.marks import Style
from gnnlab.viz.panels import make_graph_panel
from gnnlab.viz.scene import Scene

HEIGHT = 380
MAX_EXAMPLES = 8


def planted_pattern(pattern: Graph, graph: Graph, size: int, outputs: Mapping[int, Any]) -> Explorer:
    """Show validation graphs of `size` nodes from a `subgraph_matching` task, with {epoch: (N, 2) outputs}."""
    epochs = list(outputs)
    scores = to_array(list(outputs.values()))
    margins = (scores[..., 1] - scores[..., 0]) / 2  # (epochs, N); positive predicts membership in the pattern
    targets = to_array(graph.y)
    correct = (margins > 0) == targets
    val_mask = to_array(graph.val_mask) > 0
    accuracies = 100 * correct[:, val_mask].mean(axis=1)
    examples = np.flatnonzero(val_mask).reshape(-1, size)[:MAX_EXAMPLES]

    def draw_scene(example: int) -> Scene:
        nodes = examples[example - 1]
        example_graph = subgraph(graph, nodes.tolist())
        left, middle, right = split_columns(HEIGHT, 2, 5, 3.2)
        pattern_panel = make_graph_panel(
            left,
            pattern,
            title="The pattern",
            positions=compute_square_layout(pattern),
            labels=[_format_features(pattern)],
            radius=16,
        )
        prediction_panel = make_graph_panel(
            middle,
            example_graph,
            style_by_value(margins[:, nodes], limit=1, label="output", signed=True),
            title="The model's predictions",
            circled=[np.flatnonzero(targets[nodes]).tolist()],
            labels=[_format_features(example_graph)],
        )
        chart = Axes(right, "Validation", Scale.from_values("epoch", epochs, log=True), Scale("accuracy (%)", 30, 101))
        tooltips = [f"{accuracy:.1f}%" for accuracy in accuracies]
        chart.add_timeline(epochs, accuracies, Style(BLUE, 3.5), tooltips=tooltips)
        captions = [
            f"Epoch {epoch}: {correct_count} of {size} correct. Circled nodes are in a copy of the pattern. "
            "A round red node is predicted to be in it, and a square blue one not."
            for epoch, correct_count in zip(epochs, correct[:, nodes].sum(axis=1), strict=True)
        ]
        return Scene(
            "Finding a planted pattern",
            [pattern_panel, prediction_panel, chart],
            height=HEIGHT,
            captions=captions,
            frame_labels=[f"epoch {epoch}" for epoch in epochs],
            still_frame=len(epochs) - 1,
            frame_duration=0.7,
        )

    return Explorer(draw_scene, example=range(1, len(examples) + 1))


def _format_features(graph: Graph) -> list[str]:
    """Return each node's first feature, rounded to an integer."""
    return [str(round(value)) for value in graph.x[:, 0].tolist()]
