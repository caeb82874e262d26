"""Over-smoothing: node features under repeated multiplication by Â (notebook 03)."""

import numpy as np
import torch

from gnnlab.graph import Graph
from gnnlab.operators import degrees, gcn_matrix
from gnnlab.viz.arrays import to_array
from gnnlab.viz.axes import Axes, Scale
from gnnlab.viz.colors import BLUE, style_by_label
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_count, format_number, round_significant
from gnnlab.viz.geometry import split_columns
from gnnlab.viz.marks import Style, make_card
from gnnlab.viz.panels import make_graph_panel
from gnnlab.viz.scene import Scene

HEIGHT = 340
POWERS = [0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40]


def over_smoothing(graph: Graph) -> Explorer:
    """Show two random features for each node under Â, Â², Â³, …, with each row divided by √(degree + 1)."""
    node_styles = style_by_label(graph)

    def draw_scene(seed: int) -> Scene:
        sqrt_degrees = (degrees(graph) + 1).sqrt()[:, None].double()
        noise = np.random.default_rng(seed).standard_normal((graph.num_nodes, 2))
        H = torch.as_tensor(noise, device=graph.device) * sqrt_degrees
        embeddings = []
        for _ in range(POWERS[-1] + 1):
            embeddings.append(H / sqrt_degrees)
            H = gcn_matrix(graph) @ H
        points = to_array(embeddings)[POWERS]
        centered = points - points.mean(axis=1, keepdims=True)
        magnified = centered / np.abs(centered).max(axis=1, keepdims=True).clip(min=1e-12)
        spreads = np.linalg.norm(centered, axis=(1, 2)).clip(min=1e-12)
        ratios = spreads / spreads[0]

        left, middle, right = split_columns(HEIGHT, 1, 1, 0.9)
        y_scale = Scale.from_values("relative to the start", ratios, log=True)
        chart = Axes(right, "Spread of the nodes", Scale.from_values("k", POWERS), y_scale)
        chart.add_timeline(POWERS, ratios, Style(BLUE, 3), tooltips=[format_number(ratio) for ratio in ratios])
        panels = [
            make_graph_panel(
                left, graph, node_styles, title="True size", positions=points, radius=6, show_legend=False
            ),
            make_graph_panel(
                middle, graph, node_styles, title="Magnified to fit", positions=magnified, radius=6, show_legend=False
            ),
            chart,
        ]
        chart.overlay += [make_card(left), make_card(middle)]
        captions = ["Each node starts at two random numbers. Colours and shapes are the classes."]
        captions += [
            f"After {format_count(k, 'multiplication')} the nodes are "
            f"{format_number(round_significant(1 / ratio))} times closer together than at the start. "
            "Colours and shapes are the classes."
            for k, ratio in zip(POWERS[1:], ratios[1:], strict=True)
        ]
        return Scene(
            "Over-smoothing",
            panels,
            height=HEIGHT,
            captions=captions,
            frame_labels=[f"k = {k}" for k in POWERS],
            still_frame=5,
            frame_duration=0.7,
            interpolated=True,
        )

    return Explorer(draw_scene, seed=range(10))
