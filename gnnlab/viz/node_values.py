"""The conversion of labels, targets, signals and embeddings to the styles and positions of nodes."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from gnnlab.graph import Graph, Level
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import NodeStyles, make_class_style, style_by_class, style_by_value, style_uniformly
from gnnlab.viz.marks import MUTED, Style

MAX_SMALL_GRAPH_NODES = 200
SATURATION_QUANTILE = 0.93  # on a larger graph, values beyond this quantile saturate the colour scale


def get_node_labels(graph: Graph) -> np.ndarray:
    """Return the (N,) classes or (N, T) targets of the nodes. In a set of graphs, a node has those of its graph."""
    if graph.level is Level.PAIR:
        return np.full(graph.num_nodes, -1)
    return to_array(graph.y if graph.graph_index is None else graph.y[graph.graph_index])


def style_by_ground_truth(graph: Graph, target: int = 0) -> NodeStyles:
    """Style the nodes by their classes, or by column `target` of their regression targets."""
    labels = get_node_labels(graph)
    if labels.ndim == 2:
        name = graph.class_names[target]
        return _style_by_target(labels[:, target], name if isinstance(name, str) else f"target {name}:")
    if (labels < 0).all():
        return style_uniformly(graph.num_nodes)
    return style_by_class(labels, graph.class_names)


def style_signals(signals: np.ndarray) -> list[NodeStyles]:
    """Style each row of the (panels, N) `signals`, with one colour scale."""
    quantile = 1 if signals.shape[1] <= MAX_SMALL_GRAPH_NODES else SATURATION_QUANTILE
    limit = float(np.quantile(np.abs(signals), quantile)) or float(np.abs(signals).max())
    signed = bool((signals < 0).any())
    low = _choose_low(signals, limit)
    return [style_by_value(signal, limit=limit, signed=signed, low=low) for signal in signals]


def _choose_low(values: np.ndarray, limit: float) -> float:
    """Return the lower end of a colour scale: 0, unless all `values` would then lie in its upper half."""
    low = float(values.min())
    return low if limit / 2 < low < limit else 0


def _style_by_target(targets: np.ndarray, name: str) -> NodeStyles:
    """Style the (N,) `targets`, in which NaN is a missing value."""
    is_known = ~np.isnan(targets)
    if not is_known.any():
        return style_by_class(np.full(len(targets), -1), [], unlabeled="no target")
    (known,) = style_signals(targets[None, is_known])
    indices = np.full((1, len(targets)), len(known.styles))
    indices[:, is_known] = known.indices
    missing_style = Style(MUTED, 0.45, corners=4, description="no target")
    color_bar = known.color_bar and replace(known.color_bar, label=name)
    return NodeStyles([*known.styles, missing_style], indices, color_bar)


def project_embeddings(embeddings: np.ndarray) -> tuple[np.ndarray, float]:
    """Return (N, 2) positions for (N, d) `embeddings`, and the fraction of the variance that they keep.

    For d > 2 the positions are the first two principal components.
    """
    if not np.isfinite(embeddings).all():
        raise ValueError(f"values must be finite, got {np.count_nonzero(~np.isfinite(embeddings))} that are not.")
    if embeddings.shape[1] == 2:
        return embeddings, 1.0
    centered = embeddings - embeddings.mean(axis=0)
    total_variance = np.square(centered).sum()
    if total_variance == 0:
        return np.zeros((len(embeddings), 2)), 1.0

    from sklearn.decomposition import PCA

    positions = PCA(2, random_state=0).fit_transform(centered)
    return positions, float(np.square(positions).sum() / total_variance)


def style_consistently(graphs: Sequence[Graph]) -> list[NodeStyles]:
    """Style several graphs by their labels, so that a colour means the same in all of them.

    A class with a name keeps the colour that the name has in an earlier graph. Classes that only have numbers, such
    as the parts of a partition, take the colours of the classes of the previous graph that they overlap most.
    """
    all_styles = []
    color_by_name: dict[Hashable, int] = {}
    previous_colors = np.zeros(0, int)  # the colour index of each node of the previous graph
    for graph in graphs:
        node_styles = style_by_ground_truth(graph)
        all_styles.append(node_styles)
        classes = get_node_labels(graph)
        if classes.ndim == 2 or (classes < 0).all():
            continue
        classes = classes.astype(int)
        is_numbered = list(graph.class_names) == list(range(graph.num_classes))
        if not is_numbered:
            colors = np.array([color_by_name.setdefault(name, len(color_by_name)) for name in graph.class_names])
        elif len(previous_colors) == graph.num_nodes:
            colors = _match_colors(classes, graph.num_classes, previous_colors)
        else:
            colors = np.arange(graph.num_classes)
        node_styles.styles[1:] = [
            make_class_style(color, description=str(name))
            for color, name in zip(colors.tolist(), graph.class_names, strict=True)
        ]
        previous_colors = np.where(classes >= 0, colors[classes], -1)
    return all_styles


def _match_colors(classes: np.ndarray, class_count: int, previous_colors: np.ndarray) -> np.ndarray:
    """Return a distinct colour index for each class, such that most nodes keep their (N,) `previous_colors`."""
    from scipy.optimize import linear_sum_assignment

    overlaps = np.zeros((class_count, max(class_count, previous_colors.max() + 1)))
    is_known = (classes >= 0) & (previous_colors >= 0)
    np.add.at(overlaps, (classes[is_known], previous_colors[is_known]), 1)
    _, colors = linear_sum_assignment(overlaps, maximize=True)
    return colors
