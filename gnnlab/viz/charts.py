"""Figures that take one call. A tooltip shows the value of each node or point."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from gnnlab.graph import Graph
from gnnlab.viz.arrays import to_array
from gnnlab.viz.axes import Axes, Scale
from gnnlab.viz.colors import BLUE, ORANGE, NodeStyles, get_class_color, make_class_style, style_by_class
from gnnlab.viz.edge_values import add_edge_values, make_edge_legend_entries, to_edge_array
from gnnlab.viz.formatting import format_number
from gnnlab.viz.geometry import make_row, split_columns, split_evenly
from gnnlab.viz.legends import make_legend
from gnnlab.viz.marks import FOREGROUND, Style, make_card
from gnnlab.viz.node_values import (
    MAX_SMALL_GRAPH_NODES,
    get_node_labels,
    project_embeddings,
    style_by_ground_truth,
    style_consistently,
    style_signals,
)
from gnnlab.viz.panels import make_graph_panel, make_matrix_panel
from gnnlab.viz.scene import PREDICTION_PROMPT, Scene
from gnnlab.viz.scene_data import Panel

DASH_PATTERNS = ((), (9, 5), (2, 4), (12, 4, 2, 4))
DEFAULT_HEIGHT = 340
LEGEND_HEIGHT = 30
MAX_TARGET_PANELS = 3

type LogAxes = Literal["", "x", "y", "xy"]


def draw(
    graph: Graph,
    values: Any = None,
    title: str = "",
    *,
    names: Sequence[str] = (),
    circled: Any = None,
    edge_values: Any = None,
) -> Scene:
    """Draw a graph whose nodes show their class, a value or an embedding.

    Args:
        values: (N,) numbers, shown as colours, or (N, d) embeddings, shown as positions. {title: values} gives
            several panels with one colour scale. Defaults to the classes or the regression targets.
        names: class names. If given, `values` are class indices.
        circled: (N,) mask of the nodes to circle.
        edge_values: (E,) numbers in the order of `graph.edge_index`, shown as line widths.
    """
    if values is None:
        views, caption = _make_label_views(graph, title)
    else:
        views, caption = _make_value_views(graph, values if isinstance(values, Mapping) else {title: values}, names)

    circled_nodes = [] if circled is None else [np.flatnonzero(to_array(circled)).tolist()]
    height = _choose_height(graph.num_nodes, len(views))
    graph_panels = []
    panels: list[Panel] = []
    for box, view in zip(split_evenly(height, len(views)), views, strict=True):
        if len(views) > 1:
            panels.append(Panel(box, [make_card(box)]))
        graph_panels.append(
            make_graph_panel(
                box,
                graph,
                view.node_styles,
                title=view.title,
                positions=view.positions,
                circled=circled_nodes,
                show_edges=view.positions is None or graph.num_nodes <= MAX_SMALL_GRAPH_NODES,
                radius=None if view.positions is None else float(np.clip(45 / np.sqrt(graph.num_nodes), 2.5, 8)),
            )
        )
    if edge_values is not None:
        edge_array = to_edge_array(graph, edge_values)
        for panel in graph_panels:
            add_edge_values(panel, graph, edge_array)
        legend_box = make_row(LEGEND_HEIGHT, top=height)
        legend = make_legend(legend_box, make_edge_legend_entries(graph, edge_array))
        panels.append(Panel(legend_box, overlay=legend.marks))
        height += LEGEND_HEIGHT
    scene_title = title or "; ".join(view.title for view in views) or graph.name
    return Scene(scene_title, [*graph_panels, *panels], height=height, captions=[caption])


class _View(NamedTuple):
    """The content of one panel of `draw`."""

    title: str
    node_styles: NodeStyles
    positions: np.ndarray | None = None  # None for the graph's layout


def _make_label_views(graph: Graph, title: str) -> tuple[list[_View], str]:
    """Return one view of the classes, or one of each regression target, and the caption."""
    labels = get_node_labels(graph)
    target_count = labels.shape[1] if labels.ndim == 2 else 1
    shown_count = min(target_count, MAX_TARGET_PANELS)
    views = [_View(title, style_by_ground_truth(graph, target)) for target in range(shown_count)]
    caption = f"The first {shown_count} of {target_count} targets." if shown_count < target_count else ""
    return views, caption


def _make_value_views(
    graph: Graph, values_by_title: Mapping[str, Any], names: Sequence[str]
) -> tuple[list[_View], str]:
    """Return a view of each entry of `values_by_title`, and the caption."""
    views = {}
    signals = {}
    sentences = []
    for title, values in values_by_title.items():
        array = to_array(values)
        if array.ndim not in (1, 2) or len(array) != graph.num_nodes or array.size == 0:
            raise ValueError(
                f"graph has {graph.num_nodes} nodes, but values has shape {array.shape}. "
                "For one number on each edge, pass edge_values."
            )
        if array.size > graph.num_nodes:
            positions, kept_variance = project_embeddings(array)
            views[title] = _View(title, style_by_ground_truth(graph), positions)
            if array.shape[1] > 2:
                sentences.append(
                    f"{title or 'Positions'}: the first 2 principal components of {array.shape[1]:,} dimensions, "
                    f"with {kept_variance:.0%} of the variance."
                )
        elif len(names) > 0:
            views[title] = _View(title, style_by_class(array.ravel(), names, unlabeled="none"))
        else:
            signals[title] = array.ravel()
    if signals:
        for title, node_styles in zip(signals, style_signals(np.stack(list(signals.values()))), strict=True):
            views[title] = _View(title, node_styles)
    return [views[title] for title in values_by_title], " ".join(sentences)


def side_by_side(graphs: Mapping[str, Graph], height: float = 280) -> Scene:
    """Draw several graphs in a row, from {title: graph}. The nodes show their classes, in matching colours."""
    boxes = split_evenly(height + LEGEND_HEIGHT, len(graphs))
    panels: list[Panel] = []
    all_styles = style_consistently(list(graphs.values()))
    for box, (title, graph), node_styles in zip(boxes, graphs.items(), all_styles, strict=True):
        panels.append(make_graph_panel(box.inset(left=12, top=4, right=12), graph, node_styles, title=title, labels=[]))
    panels += [Panel(box, [make_card(box)]) for box in boxes]
    return Scene("; ".join(graphs), panels, height=height + LEGEND_HEIGHT)


def matrices(entries: Mapping[str, Any]) -> Scene:
    """Draw small matrices side by side, from {title: matrix}, with one colour scale."""
    max_value = max(float(np.abs(to_array(matrix)).max()) for matrix in entries.values())
    max_row_count = max(len(matrix) for matrix in entries.values())
    height = min(340, 62 + 52 * max_row_count)
    panels = []
    for box, (title, matrix) in zip(split_evenly(height, len(entries)), entries.items(), strict=True):
        panels.append(make_matrix_panel(box, matrix, title=title, limit=1.5 * max_value))
    return Scene("; ".join(entries), panels, height=height)


def curves(
    x: Any,
    series: Mapping[str, Any],
    xlabel: str,
    ylabel: str,
    title: str = "",
    log: LogAxes = "",
    *,
    hidden: bool = False,
) -> Scene:
    """Plot {name: y} against one `x`. A y of shape (points, runs) shows every run and their mean.

    `log` names the logarithmic axes: "x", "y" or "xy". With `hidden`, the player opens at the empty axes, so that
    the reader can predict the curves, and the second frame shows them.
    """
    return traces({name: (x, y) for name, y in series.items()}, xlabel, ylabel, title, log, hidden=hidden)


def traces(
    series: Mapping[str, tuple[Any, Any]],
    xlabel: str,
    ylabel: str,
    title: str = "",
    log: LogAxes = "",
    *,
    hidden: bool = False,
) -> Scene:
    """Plot `curves` that each have their own x, from {name: (x, y)}."""
    arrays = {}
    for name, (x, y) in series.items():
        if len(y) != len(x):
            raise ValueError(f"{name!r} has {len(y)} points, but x has {len(x)}.")
        arrays[name] = (to_array(x), to_array(y).reshape(len(y), -1))
    all_x = np.concatenate([x.ravel() for x, _ in arrays.values()])
    all_y = np.concatenate([y.ravel() for _, y in arrays.values()])
    x_scale = Scale.from_values(xlabel, all_x, log="x" in log)
    x_scale.integer_ticks = bool((all_x % 1 == 0).all())
    y_scale = Scale.from_values(ylabel, all_y, log="y" in log)
    styles = [make_class_style(index, 4.5, description=name) for index, name in enumerate(arrays)]
    _, box, _ = split_columns(DEFAULT_HEIGHT, 1, 10, 1)
    axes = Axes(box, title, x_scale, y_scale, legend=styles if len(styles) > 1 else [])
    panels = [axes.hide_until(1), axes] if hidden else [axes]
    for index, (x, y) in enumerate(arrays.values()):
        finite = np.isfinite(y).all(axis=1)
        _add_series(axes, x[finite], y[finite], index, styles[index])
    title = title or f"{ylabel} against {xlabel}"
    if not hidden:
        return Scene(title, panels, height=DEFAULT_HEIGHT)
    captions = [PREDICTION_PROMPT, ""]
    return Scene(
        title, panels, height=DEFAULT_HEIGHT, captions=captions, frame_labels=["question", "answer"], still_frame=1
    )


def runs(scores: Mapping[str, Any], title: str = "", paper: Mapping[str, float] | None = None) -> Scene:
    """Plot each run of {name: Scores} and their mean. `paper` holds published scores, with accuracies in per cent."""
    paper = paper or {}
    metric = next(iter(scores.values())).name
    if metric == "accuracy":
        factor = 100
        label = "test accuracy (%)"
        tooltip_format = ".1f"
    else:
        factor = 1
        label = f"test {metric}"
        tooltip_format = ".2f"
    rows = {name: factor * to_array(scores[name].test) for name in reversed(list(scores))}  # from bottom to top

    run_style = Style(BLUE + "d0", 4, description="one run")
    mean_style = Style(FOREGROUND, 5.5, corners=4, description="mean")
    paper_style = Style(ORANGE, 9, corners=3, description="paper")
    legend = [run_style, mean_style, paper_style] if paper else [run_style, mean_style]
    x_scale = Scale.from_values(label, np.concatenate([*rows.values(), list(paper.values())]))
    height = 120 + 44 * len(rows)
    axes = Axes(make_row(height), title, x_scale, Scale.from_categories("", list(rows)), legend=legend)
    for row, (name, values) in enumerate(rows.items()):
        jitter = np.linspace(-0.22, 0.22, len(values))
        axes.add_points(values, row + jitter, run_style, tooltips=[format(value, tooltip_format) for value in values])
        if name in paper:
            axes.add_points(paper[name], row, paper_style, tooltips=[format(paper[name], tooltip_format)])
        axes.add_points(values.mean(), row, mean_style, tooltips=[format(values.mean(), tooltip_format)])
    return Scene(title or f"Test {metric} of each run", [axes], height=height)


def _choose_height(node_count: int, panel_count: int) -> int:
    if panel_count == 1 and node_count <= 7:
        return 220
    if panel_count == 1 and node_count > MAX_SMALL_GRAPH_NODES:
        return 480
    return DEFAULT_HEIGHT


def _add_series(axes: Axes, x: np.ndarray, y: np.ndarray, index: int, marker_style: Style) -> None:
    """Add series number `index`: a dot for each of the (points, runs) `y`, and a line with markers for the mean."""
    color = get_class_color(index)
    run_count = y.shape[1]
    if run_count > 1:
        axes.add_points(np.repeat(x, run_count), y.ravel(), Style(color + "a0", 2.5))
    mean = y.mean(axis=1)
    axes.add_line(x, mean, color=color, dash=DASH_PATTERNS[index % len(DASH_PATTERNS)])
    stride = len(x) // 13 + 1 if len(x) > 25 else 1
    tooltips = [
        f"{axes.x.label} {format_number(marker_x)}: {format_number(marker_y)}"
        for marker_x, marker_y in zip(x[::stride], mean[::stride], strict=True)
    ]
    axes.add_points(x[::stride], mean[::stride], marker_style, tooltips=tooltips)
