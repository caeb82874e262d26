"""Training time, memory and accuracy of several methods, on three axes (notebook 10)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator

from gnnlab.viz.arrays import to_array
from gnnlab.viz.formatting import format_number, round_significant
from gnnlab.viz.spatial.figure import SpatialFigure, View, build_figure, compute_ranges, make_scene
from gnnlab.viz.spatial.traces import (
    Trace,
    check_entry_count,
    check_finite,
    escape_text,
    make_class_marker,
    make_segment_trace,
    split_coordinates,
)

MAX_METHODS = 8
MAX_EPOCHS = 10_000
ACCURACY_TOLERANCE = 1.0  # in percentage points
HOVER_DETAILS = "epoch %{customdata}<br>%{x:.3~g} s<br>%{y:,.1f} MB<br>accuracy %{z:.1f}%<extra></extra>"


def draw_trade_offs(runs: Mapping[str, tuple[Any, Any, float]]) -> SpatialFigure:
    """Show each training run as a curve of accuracy against time, at the depth of its memory.

    `runs` is {method: (seconds elapsed after each epoch, accuracy in percent after each epoch, megabytes for a step)}.
    A large marker is at the first epoch within one percentage point of the run's best accuracy.
    """
    if not isinstance(runs, Mapping):
        raise TypeError(f"runs must be a dictionary of {{method: run}}, got a {type(runs).__name__}.")
    check_entry_count("runs", len(runs), MAX_METHODS)
    curves = {name: _stack_run(name, run) for name, run in runs.items()}
    all_points = np.concatenate(list(curves.values()))
    all_points[:, :2] = np.log10(all_points[:, :2])
    ranges = compute_ranges(all_points, padding=0.1)

    traces = []
    for index, (name, points) in enumerate(curves.items()):
        traces += _make_run_traces(index, name, points, lowest_accuracy=ranges[2, 0])
    scene = make_scene(ranges, aspect_ratio=(1.5, 1.3, 0.85), eye=(-1.0, -1.95, 0.75))
    scene["xaxis"] |= _make_log_axis("seconds", ranges[0])
    scene["yaxis"] |= _make_log_axis("MB for a step", ranges[1])
    scene["zaxis"]["title"] = {"text": "accuracy (%)"}
    caption = "Large markers: the first epoch within one percentage point of each method's best accuracy"
    return build_figure("Time, memory and accuracy", [View("", caption, traces)], {"scene": scene})


def _stack_run(name: str, run: tuple[Any, Any, float]) -> np.ndarray:
    """Validate one run, and return its (epochs, 3) seconds, megabytes and accuracies."""
    argument = f"runs[{name!r}]"
    if not isinstance(run, tuple | list) or len(run) != 3:
        raise ValueError(f"{argument} must be (seconds, accuracies, megabytes), got {run!r:.80}.")
    seconds, accuracies, megabytes = map(to_array, run)
    if seconds.ndim != 1 or accuracies.shape != seconds.shape or megabytes.ndim != 0:
        raise ValueError(
            f"{argument} must have the shapes (epochs,), (epochs,) and (), "
            f"got {seconds.shape}, {accuracies.shape} and {megabytes.shape}."
        )
    check_entry_count(f"The seconds of {argument}", len(seconds), MAX_EPOCHS)
    points = np.column_stack([seconds, np.full_like(seconds, megabytes), accuracies])
    check_finite(argument, points)
    if points[:, :2].min() <= 0:
        raise ValueError(f"{argument} must have positive seconds and megabytes, got {points[:, :2].min():g}.")
    return points


def _make_run_traces(index: int, name: str, points: np.ndarray, lowest_accuracy: float) -> list[Trace]:
    """Return a run's curve, its large marker, and a vertical line from that marker to the bottom of the axes."""
    accuracies = points[:, 2]
    converged = np.flatnonzero(accuracies >= accuracies.max() - ACCURACY_TOLERANCE)[0]
    seconds, megabytes, accuracy = points[converged]
    epochs = np.arange(1, len(points) + 1)
    marker = make_class_marker(index, size=8)
    shared = {
        "type": "scatter3d",
        "legendgroup": str(index),
        "hovertemplate": f"{escape_text(name)}<br>{HOVER_DETAILS}",
    }

    curve = shared | split_coordinates(points)
    curve |= {"mode": "lines+markers", "customdata": epochs, "showlegend": False}
    curve |= {"marker": marker | {"size": 3}, "line": {"color": marker["color"], "width": 5}}

    summary = f"{format_number(round_significant(seconds))} s, {format_number(round_significant(megabytes))} MB"
    large_marker = shared | split_coordinates(points[[converged]])
    large_marker |= {"mode": "markers", "marker": marker, "customdata": epochs[[converged]], "showlegend": True}
    large_marker["name"] = f"{escape_text(name)}<br>{summary}, {accuracy:.1f}%"

    endpoints = np.array([[points[converged], (seconds, megabytes, lowest_accuracy)]])
    vertical_line = make_segment_trace(endpoints, color=marker["color"], width=2) | {"legendgroup": str(index)}
    return [curve, large_marker, vertical_line]


def _make_log_axis(title: str, log_range: np.ndarray) -> dict[str, Any]:
    """Return a logarithmic axis with ticks at powers of ten, and at 2 and 5 times those if it is short."""
    low, high = 10**log_range
    multiples = (1,) if high / low > 100 else (1, 2, 5)
    ticks = [
        float(tick) for tick in LogLocator(subs=multiples, numticks=9).tick_values(low, high) if low <= tick <= high
    ]
    return {"type": "log", "title": {"text": title}, "tickvals": ticks, "ticktext": list(map(format_number, ticks))}
