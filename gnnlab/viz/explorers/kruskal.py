"""Successive minimum spanning trees, each penalising the edges of the earlier ones (notebook 07)."""

import numpy as np

from gnnlab.graph import Graph
from gnnlab.schedules import spanning_trees
from gnnlab.viz.colors import ORANGE, VIOLET
from gnnlab.viz.controls import Explorer
from gnnlab.viz.geometry import make_row, split_columns
from gnnlab.viz.layout import check_node_count
from gnnlab.viz.marks import Text, make_title
from gnnlab.viz.panels import GraphPanel, make_graph_panel
from gnnlab.viz.scene import Scene

HEIGHT = 360
MAX_NODES = 40
MAX_EDGES = 100


def kruskal_trees(graph: Graph, trees: int = 3) -> Explorer:
    """Show Kruskal's algorithm, with one edge in each frame, on the weights that `schedules.mst` uses."""
    check_node_count(graph, MAX_NODES)

    def draw_scene(seed: int) -> Scene:
        tree_sequence = list(spanning_trees(graph, trees, seed))
        pairs = tree_sequence[0].pairs
        edge_count = len(tree_sequence[0].weights)
        if edge_count > MAX_EDGES:
            raise ValueError(f"graph has {edge_count} edges, but this figure supports at most {MAX_EDGES}.")
        if edge_count == 0:
            panel = make_graph_panel(make_row(200), graph)
            return Scene("No edges", [panel], height=200, captions=["No edge joins two different nodes."])

        # Each list gets one entry for each frame.
        accepted_masks = []
        candidate_masks = []
        usage_counts = []
        weights = []
        captions = []
        frame_labels = []
        previous_usage = np.zeros(edge_count, int)
        for number, tree in enumerate(tree_sequence, start=1):
            for edge in tree.weights.argsort():
                accepted = tree.chosen & (tree.weights <= tree.weights[edge])
                accepted_masks.append(accepted)
                candidate_masks.append(np.arange(edge_count) == edge)
                usage_counts.append(previous_usage + accepted.astype(int))
                weights.append(tree.weights)
                if tree.chosen[edge]:
                    outcome = "joins two components, so it is kept"
                else:
                    outcome = "would close a cycle, so it is skipped"
                captions.append(f"Tree {number}: the lightest edge left (orange, {tree.weights[edge]:.2f}) {outcome}.")
                frame_labels.append(f"tree {number}")
            previous_usage = usage_counts[-1]

        left, right = (box.inset(right=30) for box in split_columns(HEIGHT, 6, 4))
        tree_panel = make_graph_panel(left.inset(top=44), graph, labels=[], radius=9)
        tree_panel.overlay.append(make_title(left, [label.capitalize() for label in frame_labels]))
        tree_panel.highlight_edges(pairs, np.where(candidate_masks, 14, 0), color=ORANGE)
        tree_panel.highlight_edges(pairs, np.where(accepted_masks, 7, 0), color=VIOLET)
        _add_edge_labels(tree_panel, pairs, np.array(weights), format_spec=".2f", x_offset=26)
        usage_panel = make_graph_panel(right, graph, title="Trees that have used each edge", labels=[], radius=7)
        usage_panel.highlight_edges(pairs, 3.5 * np.array(usage_counts))
        _add_edge_labels(usage_panel, pairs, np.array(usage_counts), format_spec="d", x_offset=14)
        return Scene(
            "Kruskal's algorithm, tree after tree",
            [tree_panel, usage_panel],
            height=HEIGHT,
            captions=captions,
            frame_labels=frame_labels,
            initial_frame=edge_count - 1,  # the first tree is complete
            frame_duration=0.7,
        )

    return Explorer(draw_scene, seed=range(10))


def _add_edge_labels(
    panel: GraphPanel, pairs: np.ndarray, values: np.ndarray, *, format_spec: str, x_offset: float
) -> None:
    """Write the (frames, M) `values` beside the midpoints of the (2, M) `pairs`."""
    for (start, end), edge_values in zip(panel.nodes.xy[0][pairs.T], values.T, strict=True):
        direction = np.abs(end - start) / max(np.linalg.norm(end - start), 1e-9)
        x, y = (start + end) / 2 + direction[::-1] * [x_offset, -16]
        panel.overlay.append(Text(x, y, [format(value, format_spec) for value in edge_values]))
