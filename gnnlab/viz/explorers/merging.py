"""The additions that a hierarchically aggregated computation graph (HAG) saves (notebook 09)."""

import numpy as np

from gnnlab import hag
from gnnlab.graph import Graph
from gnnlab.viz.colors import BLACK, ORANGE, SKY, TRANSPARENT, make_square_style
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_count
from gnnlab.viz.geometry import make_row
from gnnlab.viz.layout import prepare_graphs
from gnnlab.viz.marks import MUTED, Dots, Mark, Segments, Style, Text
from gnnlab.viz.panels import MAX_LABEL_LENGTH
from gnnlab.viz.scene import Scene
from gnnlab.viz.scene_data import Panel

HEIGHT = 370
MAX_NODES = 16
MAX_MERGES = 8
SENDER_Y = 30
RECEIVER_Y = 340
STYLES = [
    Style(SKY, 16, text_color=BLACK),
    make_square_style(ORANGE, 15, description="a sum", text_color=BLACK),
    Style(TRANSPARENT, 0),
]
NODE, SUM, HIDDEN = range(len(STYLES))


def hag_merges(*graphs: Graph) -> Explorer:
    """Show the senders above the receivers, and add one shared partial sum between them in each frame."""
    graphs_by_name = prepare_graphs(graphs, max_nodes=MAX_NODES)

    def draw_scene(graph: str) -> Scene:
        selected = graphs_by_name[graph]
        node_count = selected.num_nodes
        merges = hag.search(selected, MAX_MERGES).merges
        stages = [hag.search(selected, count) for count in range(len(merges) + 1)]

        # The dots are ordered as senders, partial sums, receivers.
        node_ids = [str(node_id) for node_id in selected.node_ids]
        names = list(node_ids)
        depths = [0] * node_count
        for u, v in merges:
            names.append(f"{names[u]}+{names[v]}")
            depths.append(1 + max(depths[u], depths[v]))
        sum_y = SENDER_Y + (RECEIVER_Y - SENDER_Y) * np.array(depths[node_count:]) / (max(depths) + 1)
        rows = [np.full(node_count, SENDER_Y), sum_y, np.full(node_count, RECEIVER_Y)]
        positions = np.concatenate([_distribute_horizontally(y) for y in rows])

        node_labels = [node_id[:MAX_LABEL_LENGTH] for node_id in node_ids]
        edge_sets = []
        style_indices = []
        labels = []
        for merge_count, stage in enumerate(stages):
            edges = {(u, node_count + index) for index, pair in enumerate(stage.merges) for u in pair}
            receivers, inputs = stage.aggregation_matrix.to_scipy().nonzero()
            edges.update(zip(inputs, len(names) + receivers, strict=True))
            edge_sets.append(edges)
            hidden_count = len(merges) - merge_count
            style_indices.append(
                [NODE] * node_count + [SUM] * merge_count + [HIDDEN] * hidden_count + [NODE] * node_count
            )
            labels.append(node_labels + ["+"] * merge_count + [""] * hidden_count + node_labels)
        marks = _make_edge_marks(positions, edge_sets)
        marks.append(Dots(positions[None], STYLES, np.array(style_indices), tooltips=names + node_ids, labels=labels))

        savings = [stages[0].additions - stage.additions for stage in stages]
        overlay: list[Mark] = [
            Text(14, SENDER_Y, ["senders"], size=17, align="left"),
            Text(14, RECEIVER_Y, ["receivers"], size=17, align="left"),
            Text(
                14,
                172,
                [format_count(stage.additions, "addition") for stage in stages],
                size=19,
                align="left",
                bold=True,
            ),
            Text(14, 200, [f"{count} saved" for count in savings], size=17, align="left"),
        ]
        captions = ["Each receiver adds up its own senders, and k inputs take k − 1 additions."]
        captions += [
            f"{len(consumers)} nodes need {name}. "
            f"Adding it up once saves {format_count(len(consumers) - 1, 'addition')}."
            for name, consumers in zip(names[node_count:], stages[-1].consumers, strict=True)
        ]
        return Scene(
            "Merging shared sums",
            [Panel(make_row(HEIGHT), marks, overlay=overlay)],
            height=HEIGHT,
            captions=captions,
            frame_labels=[format_count(count, "merge") for count in range(len(stages))],
            still_frame=min(1, len(merges)),
            frame_duration=1.6,
        )

    return Explorer(draw_scene, graph=list(graphs_by_name))


def _distribute_horizontally(y: np.ndarray) -> np.ndarray:
    """Return (len(y), 2) positions with evenly spaced x, to the right of the text column."""
    x = 150 + 720 * (np.arange(len(y)) + 0.5) / max(len(y), 1)
    return np.stack([x, y], axis=1)


def _make_edge_marks(positions: np.ndarray, edge_sets: list[set[tuple[int, int]]]) -> list[Mark]:
    """Return segments for each frame's set of edges. Edges that the previous frame lacks are highlighted."""
    all_edges = sorted(set().union(*edge_sets))
    present = np.array([[edge in edges for edge in all_edges] for edges in edge_sets], bool)
    added = np.zeros_like(present)
    added[1:] = present[1:] & ~present[:-1]
    endpoints = positions[np.array(all_edges, int).ravel()][None]
    return [
        Segments(endpoints, np.where(present & ~added, 1.5, 0), color=MUTED),
        Segments(endpoints, np.where(added, 3.5, 0), color=ORANGE),
    ]
