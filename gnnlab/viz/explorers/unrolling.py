"""The unrolled computation graph of a schedule, and the gradients in it (notebook 07)."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from gnnlab.graph import Graph
from gnnlab.schedules import Phase, Schedule
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import style_by_value
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_count, format_number
from gnnlab.viz.geometry import make_row
from gnnlab.viz.layout import check_node_count
from gnnlab.viz.marks import Text
from gnnlab.viz.panels import make_graph_panel
from gnnlab.viz.scene import Scene

HEIGHT = 370
MAX_NODES = 12


def unrolled_gradients(graph: Graph, plans: Mapping[str, Schedule], gradients: Callable[[Schedule], Any]) -> Explorer:
    """Show a dot for each computed state. `gradients(schedule)` returns the (phases + 1, N) gradient norms."""
    check_node_count(graph, MAX_NODES)
    norms_by_schedule = {name: to_array(gradients(schedule)) for name, schedule in plans.items()}

    def draw_scene(schedule: str) -> Scene:
        phases = plans[schedule].phases
        norms = norms_by_schedule[schedule]
        depth = len(phases)
        states, edges = _unroll_phases(phases, graph.num_nodes)
        times, nodes = np.transpose(states)
        state_ids = [f"node {graph.node_ids[node]} after phase {time}" for time, node in states]
        positions = np.stack([2.9 * times / max(depth, 1), -nodes / graph.num_nodes], axis=1)
        unrolled = Graph(edges, node_ids=state_ids, pos=positions)

        frame_times = np.arange(depth, -1, -1)  # backpropagation visits the phases in reverse
        state_norms = norms[times, nodes]
        visible_norms = np.where(times >= frame_times[:, None], state_norms, 0)
        node_styles = style_by_value(visible_norms, limit=1, label="gradient (log scale)", decades=6)
        panel = make_graph_panel(make_row(HEIGHT).inset(left=60), unrolled, node_styles, labels=[], radius=9)
        _, receivers = edges
        has_gradient = state_norms[receivers] > 0
        panel.set_messages([edges[::-1, has_gradient & (times[receivers] == time + 1)] for time in frame_times])
        input_positions = panel.nodes.xy[0, : graph.num_nodes]
        for node_id, (x, y) in zip(graph.node_ids, input_positions, strict=True):
            panel.overlay.append(Text(x - 18, y, [f"node {node_id}"], align="right"))

        summary = f"{format_count(len(states) - graph.num_nodes, 'update')}, {format_count(depth, 'phase')} deep."
        captions = [f"{summary} The gradient flows to the left."] * depth
        captions.append(f"{summary} Node {graph.node_ids[0]}'s input gets a gradient of {format_number(norms[0, 0])}.")
        return Scene(
            "The unrolled computation and its gradients",
            [panel],
            height=HEIGHT,
            captions=captions,
            frame_labels=[f"phase {time}" for time in frame_times],
            still_frame=depth,
        )

    return Explorer(draw_scene, schedule=list(plans))


def _unroll_phases(phases: Sequence[Phase], node_count: int) -> tuple[list[tuple[int, int]], np.ndarray]:
    """Return each state as (phase number, node), and the (2, E) dependencies between the states."""
    states = [(0, node) for node in range(node_count)]
    latest_states = {node: node for node in range(node_count)}
    edges = []
    for time, phase in enumerate(phases, start=1):
        new_states = {node: index for index, node in enumerate(phase.updated.tolist(), start=len(states))}
        edges += [(latest_states[sender], new_states[receiver]) for sender, receiver in phase.edge_index.T.tolist()]
        edges += [(latest_states[node], index) for node, index in new_states.items()]
        states += [(time, node) for node in new_states]
        latest_states |= new_states
    return states, np.reshape(edges, (-1, 2)).T
