"""The edges and the label distribution of each Cluster-GCN batch (notebook 10)."""

import numpy as np
import torch

from gnnlab import partition
from gnnlab.graph import Graph
from gnnlab.sampling import cluster_batches
from gnnlab.viz.arrays import to_array
from gnnlab.viz.axes import Axes, Scale
from gnnlab.viz.colors import BLUE, RED, get_class_color, style_by_class
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_count
from gnnlab.viz.geometry import Box, split_columns
from gnnlab.viz.layout import check_node_count
from gnnlab.viz.legends import LineSample, make_legend
from gnnlab.viz.marks import FOREGROUND, Style
from gnnlab.viz.panels import make_graph_panel
from gnnlab.viz.scene import Scene

HEIGHT = 430
MAX_NODES = 1000
MAX_CLASSES = 12
LOST = LineSample(RED, "lost edge", 3.5, (4, 3))
KEPT = LineSample(BLUE, "kept, inside a part", 2.5)
RESTORED = LineSample(FOREGROUND, "kept, between parts", 5)


def cluster_draws(graph: Graph, k: int = 8) -> Explorer:
    """Show one epoch of `cluster_batches` over `k` parts, with one batch in each frame."""
    check_node_count(graph, MAX_NODES)
    if graph.y.dim() != 1:
        raise ValueError(f"graph.y must hold one class index for each node, got shape {tuple(graph.y.shape)}.")
    if not 1 <= graph.num_classes <= MAX_CLASSES:
        raise ValueError(f"graph.num_classes must be in [1, {MAX_CLASSES}], got {graph.num_classes}.")
    k = min(k, graph.num_nodes)
    classes = to_array(graph.y).astype(int)
    methods = partition.available(partition.metis, partition.louvain, partition.random)
    partitions = {name: to_array(method(graph, k)).astype(int) for name, method in methods.items()}

    def draw_scene(method: str, parts_per_batch: int = 1) -> Scene:
        parts = partitions[method]
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            batches = cluster_batches(graph, parts, parts_per_batch).plan_epoch()
        in_batch = np.array([np.isin(np.arange(graph.num_nodes), nodes) for nodes in batches])  # (batches, N)

        left, right = split_columns(HEIGHT, 6.3, 3.7)
        node_styles = style_by_class(np.where(in_batch, classes, -1), graph.class_names, unlabeled="not in this batch")
        panel = make_graph_panel(left.inset(bottom=30), graph, node_styles, show_legend=False, labels=[], radius=6)
        u, v = panel.edges
        is_cut = parts[u] != parts[v]
        kept = in_batch[:, u] & in_batch[:, v]
        lost = in_batch[:, u] ^ in_batch[:, v]
        for sample, is_shown in ((LOST, lost), (KEPT, kept & ~is_cut), (RESTORED, kept & is_cut)):
            ever_shown = is_shown.any(axis=0)
            widths = np.where(is_shown[:, ever_shown], sample.width, 0)
            panel.highlight_edges(panel.edges[:, ever_shown], widths, color=sample.color, dash=sample.dash)
        panel.overlay += make_legend(left, [LOST, KEPT, RESTORED]).marks

        kept_fraction = kept.sum() / max(len(is_cut), 1)
        captions = [
            f"Batch {i + 1} of {len(batches)}, from {method} parts, {parts_per_batch} at a time. "
            f"It loses {format_count(lost[i].sum(), 'edge')} and keeps {kept[i].sum():,}, "
            f"{(kept[i] & is_cut).sum():,} of them between its parts. "
            f"The whole epoch uses {kept_fraction:.0%} of the edges."
            for i in range(len(batches))
        ]
        return Scene(
            "Clusters drawn into batches",
            [panel, _make_label_chart(right, graph, in_batch)],
            height=HEIGHT,
            captions=captions,
            frame_labels=[f"batch {i + 1}" for i in range(len(batches))],
            frame_duration=1.3,
        )

    batch_sizes = [size for size in (1, 2, 3, 4, 6, 8, 12) if size <= k]
    return Explorer(draw_scene, method=list(partitions), parts_per_batch=batch_sizes)


def _make_label_chart(box: Box, graph: Graph, in_batch: np.ndarray) -> Axes:
    """Return the class distribution of each batch of the (batches, N) mask, beside that of the whole graph."""
    class_indices = np.arange(graph.num_classes)
    one_hot = to_array(graph.y)[:, None] == class_indices
    batch_fractions = np.array([one_hot[mask].mean(axis=0) for mask in in_batch])
    x_scale = Scale.from_categories("class", [str(name)[:3] for name in graph.class_names])
    legend = [Style(FOREGROUND, 4, corners=4, description="whole graph")]
    chart = Axes(box, "Labels", x_scale, Scale("share of the batch (%)", 0, 103), legend=legend)
    for index in range(graph.num_classes):
        chart.add_category_bar(index, 100 * batch_fractions[:, index], color=get_class_color(index))
    chart.add_points(class_indices, 100 * one_hot.mean(axis=0), Style(FOREGROUND, 5, corners=4))
    return chart
