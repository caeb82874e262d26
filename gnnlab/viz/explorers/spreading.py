"""The nodes that a signal reaches in k rounds of message passing (notebook 01)."""

from enum import StrEnum

import numpy as np
import torch

from gnnlab.graph import Graph
from gnnlab.operators import adjacency, degrees
from gnnlab.viz.arrays import to_array
from gnnlab.viz.axes import Axes, Scale
from gnnlab.viz.colors import BLUE, style_by_value
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_count
from gnnlab.viz.geometry import split_columns
from gnnlab.viz.layout import compute_center_distances, prepare_graphs
from gnnlab.viz.marks import Style
from gnnlab.viz.panels import make_graph_panel
from gnnlab.viz.scene import Scene

HEIGHT = 400


class Source(StrEnum):
    """The rule that selects the node at which the signal starts."""

    MEDIAN_DEGREE = "a typical node"
    MAX_DEGREE = "the biggest hub"


def signal_spread(*graphs: Graph, rounds: int = 10) -> Explorer:
    """Start from a one-hot signal. In each round, every node averages its own and its neighbours' values."""
    graphs_by_name = prepare_graphs(graphs)
    round_numbers = np.arange(rounds + 1)

    def draw_scene(graph: str, start: Source) -> Scene:
        selected = graphs_by_name[graph]
        source = _select_source(selected, start)
        A = adjacency(selected).add_identity()
        signals = [(torch.arange(selected.num_nodes, device=selected.device) == source).double()]
        for _ in range(rounds):
            signals.append(A @ signals[-1] / A.row_sums())
        reached = to_array(signals) != 0
        counts = reached.sum(axis=1)

        left, right = split_columns(HEIGHT, 7, 3)
        senders = np.zeros_like(reached)
        senders[1:] = reached[:-1]
        decades = 3 if selected.num_nodes < 100 else 6
        node_styles = style_by_value(signals, limit=1, label="signal (log scale)", decades=decades)
        panel = make_graph_panel(left, selected, node_styles, senders=senders, circled=[[source]])
        chart = Axes(right, "Reach", Scale.from_values("round", round_numbers), Scale("nodes reached (%)", -3, 103))
        tooltips = [format_count(count, "node") for count in counts]
        chart.add_timeline(round_numbers, 100 * counts / selected.num_nodes, Style(BLUE, 4), tooltips=tooltips)

        captions = [f"The signal starts at node {selected.node_ids[source]} (circled). Every other node holds 0."]
        captions += [
            f"Round {k}: the signal has reached {counts[k]:,} of {format_count(selected.num_nodes, 'node')}, "
            f"{counts[k] - counts[k - 1]:,} of them for the first time. Grey nodes still hold exactly 0."
            for k in round_numbers[1:]
        ]
        return Scene(
            "A signal spreading hop by hop",
            [panel, chart],
            height=HEIGHT,
            captions=captions,
            frame_labels=[f"round {k}" for k in round_numbers],
            still_frame=int((counts >= 0.2 * counts[-1]).argmax()),  # the first with 20% of the final count
            frame_duration=1.3,
        )

    return Explorer(draw_scene, graph=list(graphs_by_name), start=list(Source))


def _select_source(graph: Graph, rule: Source) -> int:
    """Return the node of maximum degree, or the most central node of the layout among those of median degree."""
    node_degrees = to_array(degrees(graph))
    if rule == Source.MAX_DEGREE:
        return int(node_degrees.argmax())
    deviations = np.abs(node_degrees - np.median(node_degrees))
    return int(np.lexsort([compute_center_distances(graph), deviations])[0])
