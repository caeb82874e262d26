"""The visit counts of random walks with restart (notebook 09)."""

import numpy as np

from gnnlab.graph import Graph
from gnnlab.operators import degrees
from gnnlab.viz.arrays import to_array
from gnnlab.viz.axes import Axes, Scale
from gnnlab.viz.colors import BLUE, ORANGE, make_square_style, style_by_value
from gnnlab.viz.controls import Explorer
from gnnlab.viz.geometry import Box, split_columns
from gnnlab.viz.layout import prepare_graphs
from gnnlab.viz.marks import FOREGROUND, Style, Text, make_uniform_dots
from gnnlab.viz.panels import MAX_LABEL_LENGTH, make_graph_panel
from gnnlab.viz.scene import Scene
from gnnlab.walks import random_walks

HEIGHT = 400
MAX_NODES = 200
WALKER_COUNT = 8
CIRCLED_COUNT = 5
BAR_COUNT = 10
FRAME_STEPS = [*range(25), 35, 50, 100, 200, 500, 1000]


def walker_visits(*graphs: Graph) -> Explorer:
    """Animate walks from the node at the first quartile of the degrees, and circle the most visited nodes."""
    graphs_by_name = prepare_graphs(graphs, max_nodes=MAX_NODES)

    def draw_scene(graph: str, restart: float = 0.3) -> Scene:
        selected = graphs_by_name[graph]
        nodes_by_degree = to_array(degrees(selected)).argsort(kind="stable")
        source = int(nodes_by_degree[selected.num_nodes // 4])
        walks = random_walks(selected, [source] * WALKER_COUNT, FRAME_STEPS[-1], restart)  # (steps + 1, walkers)
        visits = np.array(
            [np.bincount(walks[: step + 1].ravel(), minlength=selected.num_nodes) for step in FRAME_STEPS]
        )
        visits[:, source] = 0
        frequencies = visits / visits.sum(axis=1, keepdims=True).clip(min=1)
        most_visited = []
        for row in frequencies:
            top_nodes = np.argsort(-row, kind="stable")[:CIRCLED_COUNT]
            most_visited.append(top_nodes[row[top_nodes] > 0].tolist())

        left, right = split_columns(HEIGHT, 6.5, 3.5)
        node_styles = style_by_value(frequencies, limit=0.3, label="share of the visits", decades=2)
        panel = make_graph_panel(left, selected, node_styles, circled=most_visited)
        positions = panel.nodes.xy[0]
        angles = 2 * np.pi * np.arange(WALKER_COUNT) / WALKER_COUNT
        offsets = 15 * np.stack([np.sin(angles), np.cos(angles)], axis=1)  # separates the walkers at one node
        panel.marks.append(make_uniform_dots(positions[walks[FRAME_STEPS]] + offsets, Style(FOREGROUND, 4)))
        x, y = positions[source]
        panel.overlay.append(Text(x, y + 30, ["start"], bold=True))

        captions = [
            f"Step {step:,}: {WALKER_COUNT} walkers (dots), each restarting with probability {restart} at every step. "
            f"The most visited nodes, up to {CIRCLED_COUNT}, are circled."
            for step in FRAME_STEPS
        ]
        return Scene(
            "Walkers building up visit counts",
            [panel, _make_visit_chart(right, selected, source, frequencies)],
            height=HEIGHT,
            captions=captions,
            frame_labels=[f"step {step:,}" for step in FRAME_STEPS],
            still_frame=6,
            frame_duration=0.7,
            interpolated=True,
        )

    return Explorer(draw_scene, graph=list(graphs_by_name), restart=(0.05, 0.15, 0.3, 0.5, 0.8))


def _make_visit_chart(box: Box, graph: Graph, source: int, frequencies: np.ndarray) -> Axes:
    """Return bars for the nodes with the highest of the (frames, N) `frequencies`, ranked anew in each frame."""
    top_nodes = np.argsort(-frequencies, axis=1, kind="stable")[:, :BAR_COUNT]
    heights = 100 * np.take_along_axis(frequencies, top_nodes, axis=1)
    senders, receivers = graph.edge_index.cpu().numpy()
    neighbors = senders[receivers == source]
    max_frequency = max(frequencies[3:].max(), 0.01)  # the first frames have too few visits to set the scale
    chart = Axes(
        box,
        "Most visited",
        Scale.from_categories("node", [""] * top_nodes.shape[1]),
        Scale("share (%)", 0, 110 * max_frequency),
        legend=[
            make_square_style(BLUE, 5, description="a neighbour"),
            make_square_style(ORANGE, 5, description="farther"),
        ],
    )
    is_neighbor = np.isin(top_nodes, neighbors)
    for rank, nodes in enumerate(top_nodes.T):
        chart.add_category_bar(rank, np.where(is_neighbor[:, rank], heights[:, rank], 0), color=BLUE)
        chart.add_category_bar(rank, np.where(is_neighbor[:, rank], 0, heights[:, rank]), color=ORANGE)
        node_ids = [str(graph.node_ids[node])[:MAX_LABEL_LENGTH] for node in nodes]
        x, y = chart.to_pixel(rank, 0)
        chart.overlay.append(Text(x, y + 14, np.where(heights[:, rank] > 0, node_ids, "").tolist(), size=14))
    return chart
