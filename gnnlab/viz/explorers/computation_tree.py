"""The computation tree of one node under neighbour sampling (notebook 09)."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from gnnlab.graph import Graph
from gnnlab.operators import degrees
from gnnlab.sampling import sample_neighbors
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import TRANSPARENT, NodeStyles, make_class_style
from gnnlab.viz.controls import BUTTON, Explorer
from gnnlab.viz.formatting import format_count
from gnnlab.viz.geometry import Box, split_columns
from gnnlab.viz.layout import compute_square_layout, prepare_graphs
from gnnlab.viz.marks import MUTED, Direction, Dots, Style, compute_label_size, make_title
from gnnlab.viz.panels import MAX_LABEL_LENGTH, make_graph_panel
from gnnlab.viz.scene import Scene
from gnnlab.viz.scene_data import Panel

HEIGHT = 400
MAX_NODES = 200
MIN_TEXT_SIZE = 9
LEVEL_NAMES = ("the target", "1 hop", "2 hops", "3 hops")


@dataclass
class _Tree:
    """A computation tree in breadth-first order. Each array has one entry for each tree node."""

    nodes: np.ndarray  # the index in the graph
    parents: np.ndarray  # the parent's index in the tree; the root is its own parent
    levels: np.ndarray  # the distance from the root


def computation_tree(*graphs: Graph) -> Explorer:
    """Expand the tree by one hop in each frame, and then aggregate it layer by layer.

    The target is the node at the 2/3 quantile of the degrees.
    """
    graphs_by_name = prepare_graphs(graphs, max_nodes=MAX_NODES)

    def draw_scene(graph: str, fan_out: int = 3, depth: int = 2, redraw: int = 0) -> Scene:
        selected = graphs_by_name[graph]
        nodes_by_degree = to_array(degrees(selected)).argsort(kind="stable")
        target = int(nodes_by_degree[selected.num_nodes * 2 // 3])
        tree = _sample_tree(selected, target, fan_out, depth, seed=redraw)

        # The first depth + 1 frames expand the tree. In the others, one level sends to its parents.
        visible_depths = list(range(depth + 1)) + [depth] * depth
        sender_masks = np.zeros((len(visible_depths), len(tree.nodes)), bool)
        for frame, level in enumerate(range(depth, 0, -1), start=depth + 1):
            sender_masks[frame] = tree.levels == level
        min_levels = np.full(selected.num_nodes, depth + 1)
        np.minimum.at(min_levels, tree.nodes, tree.levels)

        left, right = split_columns(HEIGHT, 4, 6)
        styles = [Style(MUTED, 0.6, description="not read")]
        styles += [make_class_style(level, description=name) for level, name in enumerate(LEVEL_NAMES)]
        node_styles = NodeStyles(styles, _compute_style_indices(min_levels, visible_depths))
        positions = compute_square_layout(selected)
        graph_panel = make_graph_panel(left, selected, node_styles, title="The graph", positions=positions, radius=10)
        tree_edges = np.stack([tree.nodes, tree.nodes[tree.parents]])
        graph_panel.set_messages([tree_edges[:, mask] for mask in sender_masks])
        node_ids = [str(selected.node_ids[node]) for node in tree.nodes]
        tree_panel = _make_tree_panel(right, tree, node_ids, visible_depths, sender_masks)

        captions = []
        frame_labels = []
        for hop in range(depth + 1):
            captions.append(
                f"Sample {redraw + 1}, fan-out {fan_out}, hop {hop} of {depth}: the tree has "
                f"{format_count((tree.levels <= hop).sum(), 'node')}, and reads "
                f"{format_count((min_levels <= hop).sum(), 'distinct node')} of the graph."
            )
            frame_labels.append(f"hop {hop}")
        for layer in range(1, depth + 1):
            captions.append(f"Layer {layer}: each node at the next level up aggregates its children.")
            frame_labels.append(f"layer {layer}")
        return Scene(
            "The computation tree",
            [graph_panel, tree_panel],
            height=HEIGHT,
            captions=captions,
            frame_labels=frame_labels,
            still_frame=depth,
            frame_duration=1.2,
            interpolated=True,
        )

    return Explorer(
        draw_scene, graph=list(graphs_by_name), fan_out=(1, 2, 3, 4, 6, 10, 20), depth=(1, 2, 3), redraw=BUTTON
    )


def _sample_tree(graph: Graph, target: int, fan_out: int, depth: int, *, seed: int) -> _Tree:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        batch = sample_neighbors(graph.replace(node_ids=None), [target], [fan_out] * depth)
    senders, receivers = np.asarray(batch.node_ids)[batch.edge_index.cpu().numpy()]
    nodes = [target]
    parents = [0]
    levels = [0]
    for index, node in enumerate(nodes):  # breadth-first search: `nodes` is also the queue
        if levels[index] == depth:
            break
        for child in senders[receivers == node].tolist():
            nodes.append(child)
            parents.append(index)
            levels.append(levels[index] + 1)
    return _Tree(np.array(nodes), np.array(parents), np.array(levels))


def _compute_style_indices(levels: np.ndarray, visible_depths: list[int]) -> np.ndarray:
    """Return (frames, len(levels)) indices: level + 1 for a visible node, and 0 otherwise."""
    return np.array([np.where(levels <= depth, levels + 1, 0) for depth in visible_depths])


def _compute_subtree_spans(parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the index of the first leaf of each subtree, and its leaf count."""
    size = len(parents)
    leaf_counts = np.ones(size)
    leaf_counts[parents[1:]] = 0
    for node in range(size - 1, 0, -1):
        leaf_counts[parents[node]] += leaf_counts[node]
    first_leaves = np.zeros(size)
    assigned_counts = np.zeros(size)
    for node in range(1, size):
        parent = parents[node]
        first_leaves[node] = first_leaves[parent] + assigned_counts[parent]
        assigned_counts[parent] += leaf_counts[node]
    return first_leaves, leaf_counts


def _make_tree_panel(
    box: Box, tree: _Tree, node_ids: list[str], visible_depths: list[int], sender_masks: np.ndarray
) -> Panel:
    """Return the tree. A node below the visible depth has the position of its deepest visible ancestor."""
    size = len(tree.nodes)
    area = box.inset(left=14, top=56, right=14, bottom=26)
    first_leaves, leaf_counts = _compute_subtree_spans(tree.parents)
    total_leaves = leaf_counts[0]
    x = area.x + area.width * ((first_leaves + leaf_counts / 2) / total_leaves)
    y = area.y + area.height * (tree.levels / max(visible_depths))
    positions = np.stack([x, y], axis=1)

    level_styles = []
    for level, name in enumerate(LEVEL_NAMES):
        min_leaf_count = leaf_counts[tree.levels == level].min(initial=total_leaves)
        min_width = area.width * min_leaf_count / total_leaves
        style = make_class_style(level, np.clip(0.36 * min_width, 1.5, 17), description=name)
        level_styles.append(replace(style, text_size=compute_label_size(style, max(map(len, node_ids)))))
    text_sizes = np.array([level_styles[level].text_size for level in tree.levels])
    label_fits = (text_sizes >= MIN_TEXT_SIZE) & (np.strings.str_len(node_ids) <= MAX_LABEL_LENGTH)

    frames = []
    labels = []
    for depth in visible_depths:
        ancestors = np.arange(size)
        while (tree.levels[ancestors] > depth).any():
            ancestors = np.where(tree.levels[ancestors] > depth, tree.parents[ancestors], ancestors)
        frames.append(positions[ancestors])
        labels.append(np.where(label_fits & (tree.levels <= depth), node_ids, "").tolist())
    dots = Dots(
        np.array(frames),
        [Style(TRANSPARENT, 0), *level_styles],
        _compute_style_indices(tree.levels, visible_depths),
        tooltips=node_ids,
        labels=labels,
        edges=np.stack([np.arange(1, size), tree.parents[1:]]),
        messages=np.where(sender_masks[:, 1:], Direction.FORWARD, 0),
    )
    return Panel(box, [dots], overlay=[make_title(box, "The target's computation tree")])
