"""The accuracy of label propagation as a function of homophily (notebook 01)."""

import numpy as np

from gnnlab import labels
from gnnlab.data.generators import communities
from gnnlab.graph import Graph
from gnnlab.viz.arrays import to_array
from gnnlab.viz.axes import DASHED, Axes, Scale
from gnnlab.viz.colors import BLUE, GREY, style_by_class
from gnnlab.viz.controls import Explorer
from gnnlab.viz.geometry import split_columns
from gnnlab.viz.legends import LegendEntry, LineSample
from gnnlab.viz.marks import FOREGROUND, Style, Text
from gnnlab.viz.panels import make_graph_panel
from gnnlab.viz.scene import Scene

HEIGHT = 400
HOMOPHILY_LEVELS = [round(0.1 * tenth, 1) for tenth in range(11)]
CLASS_NAMES = "ABC"
SEED_COUNT = 10


def label_spread(steps: int = 12) -> Explorer:
    """Show label propagation, with one step in each frame, on generated graphs with three classes."""
    mean_accuracies = [_compute_mean_accuracy(homophily, steps) for homophily in HOMOPHILY_LEVELS]

    def draw_scene(homophily: float = 0.9) -> Scene:
        graph = communities(homophily)
        predictions, accuracies = _run_propagation(graph, steps)
        left, right = split_columns(HEIGHT, 6, 4)

        node_styles = style_by_class(
            predictions, [f"predicted {name}" for name in CLASS_NAMES], unlabeled="no prediction"
        )
        senders = np.zeros(predictions.shape, bool)
        senders[1:] = predictions[:-1] >= 0
        changed = np.diff(predictions, axis=0, prepend=predictions[:1]) != 0
        train_nodes = np.flatnonzero(to_array(graph.train_mask)).tolist()
        panel = make_graph_panel(
            left, graph, node_styles, senders=senders, receivers=changed, circled=[train_nodes], radius=6.5
        )
        class_positions = panel.nodes.xy[0].reshape(len(CLASS_NAMES), -1, 2)
        for name, positions in zip(CLASS_NAMES, class_positions, strict=True):
            is_right = positions[:, 0].min() > left.center_x
            x = positions[:, 0].max() + 22 if is_right else positions[:, 0].min() - 22
            panel.overlay.append(Text(x, positions[:, 1].min() + 12, [name], size=24, bold=True))

        mean_style = Style(BLUE, 4, description=f"mean of {SEED_COUNT} graphs")
        current_style = Style(FOREGROUND, 7, corners=4, description="this graph")
        legend: list[LegendEntry] = [mean_style, LineSample(GREY, "chance", 2, DASHED), current_style]
        chart = Axes(right, "Accuracy", Scale("homophily", -0.05, 1.05), Scale("correct (%)", -4, 104), legend=legend)
        chart.add_horizontal_line(100 / len(CLASS_NAMES), color=GREY, width=2, dash=DASHED)
        shown = slice(np.searchsorted(HOMOPHILY_LEVELS, homophily), None)  # the curve grows as the slider is lowered
        chart.add_line(HOMOPHILY_LEVELS[shown], mean_accuracies[shown])
        tooltips = [f"{accuracy:.0f}%" for accuracy in mean_accuracies[shown]]
        chart.add_points(HOMOPHILY_LEVELS[shown], mean_accuracies[shown], mean_style, tooltips=tooltips)
        chart.add_points(homophily, accuracies[:, None], current_style)

        captions = [
            "The clusters A, B and C are the true classes of a generated graph. Only the circled nodes are labelled."
        ]
        captions += [
            f"Step {step}: {accuracies[step]:.0f}% of the uncircled nodes are classified correctly. "
            f"{labels.homophily(graph):.0%} of this graph's edges stay inside a class."
            for step in range(1, steps + 1)
        ]
        return Scene(
            "Label propagation as homophily falls",
            [panel, chart],
            height=HEIGHT,
            captions=captions,
            frame_labels=[f"step {step}" for step in range(steps + 1)],
            still_frame=steps,
        )

    return Explorer(draw_scene, homophily=HOMOPHILY_LEVELS)


def _run_propagation(graph: Graph, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the (steps + 1, N) predicted classes, with -1 for none, and the test accuracies in per cent."""
    scores = to_array(list(labels.iterate_label_propagation(graph, steps)))
    predictions = np.where(scores.any(axis=2), scores.argmax(axis=2), -1)
    correct = predictions == to_array(graph.y)
    test_mask = to_array(graph.test_mask) > 0
    return predictions, 100 * correct[:, test_mask].mean(axis=1)


def _compute_mean_accuracy(homophily: float, steps: int) -> float:
    """Return the final test accuracy in per cent, averaged over `SEED_COUNT` graphs."""
    final_accuracies = []
    for seed in range(SEED_COUNT):
        _, accuracies = _run_propagation(communities(homophily, seed=seed), steps)
        final_accuracies.append(accuracies[-1])
    return float(np.mean(final_accuracies))
