"""The split of the edges into two DAGs by a breadth-first order (notebook 07)."""

from enum import StrEnum
from typing import Any

import numpy as np

from gnnlab import schedules
from gnnlab.graph import Graph
from gnnlab.viz.colors import BLACK, BLUE, ORANGE, SKY, WHITE, NodeStyles, make_square_style
from gnnlab.viz.controls import Explorer
from gnnlab.viz.geometry import split_evenly
from gnnlab.viz.layout import compute_center_distances, compute_square_layout, prepare_graphs
from gnnlab.viz.marks import MUTED, Style, make_card
from gnnlab.viz.panels import make_graph_panel
from gnnlab.viz.scene import Scene
from gnnlab.viz.scene_data import Panel

HEIGHT = 380
MAX_NODES = 40
STYLES = [
    Style(MUTED, 0.7, description="not numbered"),
    Style(SKY, 1, description="waiting", text_color=BLACK),
    make_square_style(ORANGE, 1, description="updating", text_color=BLACK),
    Style(BLUE, 1, corners=6, description="done", text_color=WHITE),
]
UNNUMBERED, WAITING, UPDATING, DONE = range(len(STYLES))


class Root(StrEnum):
    """The rule that selects the root of the breadth-first search."""

    FIRST = "the first node"
    CENTRAL = "a node in the middle"


def two_sweeps(*graphs: Graph) -> Explorer:
    """Number one node in each frame, and then show the phases of the sequential schedule on both DAGs."""
    graphs_by_name = prepare_graphs(graphs, max_nodes=MAX_NODES)

    def draw_scene(graph: str, root: Root) -> Scene:
        selected = graphs_by_name[graph]
        node_count = selected.num_nodes
        root_node = 0 if root == Root.FIRST else int(compute_center_distances(selected).argmin())
        ranks = schedules.compute_breadth_first_rank(selected, root_node)
        phases = schedules.sequential(selected, 1, root_node).phases
        frame_count = node_count + len(phases)
        is_numbered = ranks <= np.arange(frame_count)[:, None]
        labels = np.where(is_numbered, ranks.astype(str), "").tolist()
        sender_ranks, receiver_ranks = ranks[selected.edge_index.cpu().numpy()]
        edge_masks = {
            "towards the root": sender_ranks > receiver_ranks,
            "away from the root": sender_ranks < receiver_ranks,
        }

        panels: list[Panel] = []
        for box, (kind, edge_mask) in zip(split_evenly(HEIGHT, 2), edge_masks.items(), strict=True):
            style_indices = np.where(is_numbered, WAITING, UNNUMBERED)
            messages: list[Any] = [[]] * frame_count
            for frame, phase in enumerate(phases, start=node_count):
                if phase.kind != kind:
                    continue
                senders, receivers = phase.edge_index.cpu().numpy()
                style_indices[frame:, senders] = DONE
                style_indices[frame, receivers] = UPDATING
                style_indices[frame + 1 :, receivers] = DONE
                messages[frame] = phase.edge_index
            panel = make_graph_panel(
                box,
                Graph(selected.edge_index[:, edge_mask], node_ids=selected.node_ids),
                NodeStyles(STYLES, style_indices),
                title=f"Sweep {len(panels) + 1}: {kind}",
                positions=compute_square_layout(selected) * [1.3, 1],
                labels=labels,
                circled=[[root_node]],
                radius=15 if node_count <= 20 else 10,
            )
            panel.set_messages(messages)
            panel.overlay.append(make_card(box))
            panels.append(panel)

        captions = []
        frame_labels = []
        for rank in range(node_count):
            captions.append(
                f"The search numbers the nodes outward from the circled root: {rank}. "
                "A directed edge to a lower number is on the left, and one to a higher number on the right."
            )
            frame_labels.append(f"number {rank}")
        for number, phase in enumerate(phases, start=1):
            captions.append(
                f"Phase {number} of {len(phases)}, {phase.kind}: the nodes whose senders are all done update, once."
            )
            frame_labels.append(f"phase {number}")
        return Scene(
            "Two sweeps",
            panels,
            height=HEIGHT,
            captions=captions,
            frame_labels=frame_labels,
            still_frame=min(node_count + 1, frame_count - 1),
            frame_duration=0.7,
        )

    return Explorer(draw_scene, graph=list(graphs_by_name), root=list(Root))
