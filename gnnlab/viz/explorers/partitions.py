"""The cut of each partitioner, and the rounds of flood fill (notebook 08)."""

from functools import cache

import numpy as np

from gnnlab import partition
from gnnlab.graph import Graph
from gnnlab.viz.arrays import to_array
from gnnlab.viz.axes import Axes, Scale
from gnnlab.viz.colors import PALETTE, get_class_color, style_by_class
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_count
from gnnlab.viz.geometry import Box, split_columns
from gnnlab.viz.layout import prepare_graphs
from gnnlab.viz.legends import LineSample, make_legend
from gnnlab.viz.marks import FOREGROUND, MUTED
from gnnlab.viz.node_values import MAX_SMALL_GRAPH_NODES
from gnnlab.viz.panels import GraphPanel, make_graph_panel
from gnnlab.viz.scene import Scene

PART_COUNTS = range(2, len(PALETTE) + 1)
MAX_FRAMES = 60


def partition_explorer(*graphs: Graph) -> Explorer:
    """Show the parts as colours and shapes, and highlight the cut edges."""
    height = 430
    graphs_by_name = prepare_graphs(graphs)
    methods = partition.available(
        partition.spectral, partition.flood_fill, partition.louvain, partition.metis, partition.random
    )

    @cache
    def draw_scene(graph: str, method: str, k: int = 4, seed: int = 0) -> Scene:
        selected = graphs_by_name[graph]
        parts = to_array(methods[method](selected, min(k, selected.num_nodes), seed)).astype(int)
        cut_size = partition.edge_cut(selected, parts)
        normalized_cut = partition.normalized_cut(selected, parts)
        balance = partition.balance(selected, parts)

        left, right = split_columns(height, 7, 3)
        node_styles = style_by_class(parts, [f"part {part}" for part in range(k)])
        panel = make_graph_panel(left.inset(bottom=30), selected, node_styles, show_legend=False)
        panel.highlight_cut(parts, width=_choose_cut_width(panel), color=FOREGROUND)
        panel.overlay += make_legend(
            left, [LineSample(FOREGROUND, "cut edge"), LineSample(MUTED, "edge inside a part", 1)]
        ).marks
        caption = (
            f"Method {method}, k = {k}, seed {seed}: the cut has {format_count(cut_size, 'edge')}. "
            f"The normalised cut is {normalized_cut:.2f}, and the balance {balance:.2f}."
        )
        panels = [panel, _make_size_chart(right, parts[None], k)]
        return Scene("The partition explorer", panels, height=height, captions=[caption])

    return Explorer(draw_scene, graph=list(graphs_by_name), method=list(methods), k=PART_COUNTS, seed=range(5))


def flood_growth(*graphs: Graph) -> Explorer:
    """Show flood fill with one round in each frame, or several if there are more than `MAX_FRAMES`."""
    height = 410
    graphs_by_name = prepare_graphs(graphs)

    def draw_scene(graph: str, k: int = 3, seed: int = 0) -> Scene:
        selected = graphs_by_name[graph]
        flood = partition.flood(selected, min(k, selected.num_nodes), seed)
        assignment_rounds, parents = _trace_assignments(selected, flood)
        last_round = int(assignment_rounds[np.isfinite(assignment_rounds)].max())
        frame_count = min(last_round + 1, MAX_FRAMES)
        rounds = np.unique(np.linspace(0, last_round, frame_count).round().astype(int))
        partial_parts = np.where(assignment_rounds <= rounds[:, None], flood.parts, -1)
        frame_parts = np.concatenate([partial_parts, flood.parts[None]])

        left, right = split_columns(height, 7, 3)
        node_styles = style_by_class(frame_parts, [f"part {part}" for part in range(k)], unlabeled="unclaimed")
        panel = make_graph_panel(left, selected, node_styles, circled=[flood.starts], show_legend=False, labels=[])
        changed = np.diff(frame_parts, axis=0, prepend=frame_parts[:1]) != 0
        new_nodes = [np.flatnonzero(mask & (parents >= 0)) for mask in changed]
        panel.set_messages([[parents[nodes], nodes] for nodes in new_nodes])

        captions = [
            f"Seed {seed} draws {format_count(len(flood.starts), 'start node')} (circled), "
            "with probabilities proportional to their degrees."
        ]
        captions += [
            f"Round {number}: each part takes one node from its queue, and claims that node's unclaimed neighbours. "
            f"Unclaimed nodes: {(assignment_rounds > number).sum():,}."
            for number in rounds[1:]
        ]
        unreached_count = np.isinf(assignment_rounds).sum()
        if unreached_count == 0:
            captions.append("Done. The search reached every node.")
        else:
            captions.append(f"Done. The smallest part takes the {format_count(unreached_count, 'unreached node')}.")
        return Scene(
            "Flood fill",
            [panel, _make_size_chart(right, frame_parts, k)],
            height=height,
            captions=captions,
            frame_labels=[*(f"round {number}" for number in rounds), "done"],
            still_frame=len(rounds) // 4,
            frame_duration=0.6,
        )

    return Explorer(draw_scene, graph=list(graphs_by_name), k=PART_COUNTS, seed=range(5))


def _choose_cut_width(panel: GraphPanel) -> float:
    """Return a line width for the cut edges. It is the same for all partitions, so that more ink means a larger cut."""
    if panel.nodes.xy.shape[1] <= MAX_SMALL_GRAPH_NODES or panel.edges.size == 0:
        return 3.5
    starts, ends = panel.nodes.xy[0][panel.edges]
    mean_length = np.linalg.norm(ends - starts, axis=1).mean()
    return 3.5 if mean_length < 10 else 1.1  # short edges need the width, and long ones would cover the graph


def _trace_assignments(graph: Graph, flood: partition.Flood) -> tuple[np.ndarray, np.ndarray]:
    """Return the round in which each node joined its part (inf if never), and its parent in the search (-1 if none)."""
    dequeued = np.array(flood.dequeue_order)  # the nodes in the order of expansion; a negative entry ends a round
    is_node = dequeued >= 0
    never = len(dequeued)
    expansion_times = np.full(graph.num_nodes, never)
    expansion_times[dequeued[is_node]] = np.flatnonzero(is_node)
    senders, receivers = graph.edge_index.cpu().numpy()
    assignment_times = np.full(graph.num_nodes, never)
    np.minimum.at(assignment_times, receivers, expansion_times[senders])  # the first expanded sender is the parent

    round_at_time = 1 + np.cumsum(~is_node)
    rounds = np.append(round_at_time, np.inf)[assignment_times]
    parents = np.append(dequeued, -1)[assignment_times]
    rounds[flood.starts] = 0
    parents[flood.starts] = -1
    return rounds, parents


def _make_size_chart(box: Box, parts: np.ndarray, k: int) -> Axes:
    """Return a bar for each of `k` parts, from (frames, N) part indices."""
    sizes = (parts[:, :, None] == np.arange(k)).sum(axis=1)
    x_scale = Scale.from_categories("part", [str(part) for part in range(k)])
    chart = Axes(box, "Sizes", x_scale, Scale("nodes", 0, 1.05 * sizes.max()))
    for part in range(k):
        chart.add_category_bar(part, sizes[:, part], color=get_class_color(part))
    return chart
