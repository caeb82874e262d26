"""The sampling distribution of a mean over sampled neighbours (notebook 09)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gnnlab.viz.arrays import to_array
from gnnlab.viz.axes import DASHED, Axes, Scale
from gnnlab.viz.colors import BLUE, GREY, ORANGE
from gnnlab.viz.formatting import format_number
from gnnlab.viz.geometry import split_columns
from gnnlab.viz.legends import LineSample
from gnnlab.viz.marks import Style
from gnnlab.viz.scene import Scene

HEIGHT = 350
BIN_COUNT = 41


def estimate_spread(values: Any, estimates: Mapping[int, Any]) -> Scene:
    """Show one fan-out in each frame, from the neighbours' `values` and {fan-out: sample means}."""
    values = to_array(values)
    neighbor_count = len(values)
    fan_outs = np.array(list(estimates))
    sample_means = to_array(list(estimates.values()))  # (fan-outs, samples)
    sample_count = sample_means.shape[1]
    left, right = split_columns(HEIGHT, 6, 4)

    bin_edges = np.histogram_bin_edges(values, BIN_COUNT)
    clipped_means = sample_means.clip(bin_edges[0], bin_edges[-1])
    bin_counts = np.array([np.histogram(means, bin_edges)[0] for means in clipped_means])
    histogram = Axes(
        left,
        [f"Fan-out {fan_out}" for fan_out in fan_outs],
        Scale.from_values("sampled mean", values),
        Scale("share of the draws (%)", 0, 45),
        legend=[LineSample(ORANGE, f"the mean of all {neighbor_count}", dash=DASHED)],
    )
    histogram.add_bars(bin_edges, 100 * (bin_counts / sample_count))
    histogram.add_vertical_line(values.mean(), color=ORANGE, dash=DASHED)

    measured_stds = sample_means.std(axis=1)
    finite_population_correction = (neighbor_count - fan_outs) / max(neighbor_count - 1, 1)
    expected_stds = values.std() * np.sqrt(finite_population_correction / fan_outs)
    formula = LineSample(GREY + "80", "formula", 7)
    measured_style = Style(BLUE, 4.5, description="measured")
    chart = Axes(
        right,
        "Spread",
        Scale.from_values("fan-out", fan_outs, log=True),
        Scale.from_values("standard deviation", [0, *measured_stds]),
        legend=[measured_style, formula],
    )
    chart.add_growing_line(fan_outs, expected_stds, color=formula.color, width=formula.width)
    tooltips = [format_number(std) for std in measured_stds]
    chart.add_timeline(fan_outs, measured_stds, measured_style, tooltips=tooltips)

    captions = []
    for fan_out, means in zip(fan_outs, sample_means, strict=True):
        caption = (
            f"With {fan_out} of {neighbor_count} neighbours, {sample_count:,} draws average {means.mean():.2f} "
            f"(the exact mean is {values.mean():.2f}), and have a standard deviation of {means.std():.2f}."
        )
        captions.append(caption.replace("-", "−"))
    return Scene(
        "The spread of a sampled mean",
        [histogram, chart],
        height=HEIGHT,
        captions=captions,
        frame_labels=[f"fan-out {fan_out}" for fan_out in fan_outs],
        still_frame=len(fan_outs) // 3,
        interpolated=True,
    )
