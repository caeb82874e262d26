"""The estimated memory and time of each method on large graphs (notebook 10)."""

from collections.abc import Callable, Mapping

import numpy as np

from gnnlab.viz.axes import DASHED, Axes, Scale
from gnnlab.viz.colors import get_class_color
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_count, round_significant
from gnnlab.viz.geometry import Box, split_evenly
from gnnlab.viz.marks import FOREGROUND, Text
from gnnlab.viz.scene import Scene

HEIGHT = 380
NODE_COUNTS = {
    "100 thousand": 1e5,
    "1 million": 1e6,
    "10 million": 1e7,
    "100 million": 1e8,
    "1 billion": 1e9,
    "10 billion": 1e10,
    "100 billion": 1e11,
}
MEMORY_UNITS = {"kB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12, "PB": 1e15}
TIME_UNITS = {"ms": 1e-3, "s": 1, "min": 60, "hours": 3600, "days": 86_400, "years": 31_557_600}
GPU_MEMORY_BYTES = 80e9


class _UnitScale(Scale):
    """A logarithmic axis with a tick at each unit of {name: size}, in ascending order."""

    def __init__(self, units: Mapping[str, float], low: float, high: float) -> None:
        super().__init__("", low, high, log=True)
        self.units = units

    def compute_ticks(self, max_count: int) -> list[tuple[float, str]]:
        return [(size, name) for name, size in self.units.items() if self.low <= size <= self.high]

    def format_value(self, value: float) -> str:
        """Format `value` in the largest unit that does not exceed it, or else in the smallest unit."""
        unit = next(iter(self.units))
        for name, size in self.units.items():
            if size <= value:
                unit = name
        return f"{round_significant(value / self.units[unit]):,g} {unit}"


def cost_calculator(costs: Callable[[float, int, int, int], Mapping[str, tuple[float, float]]]) -> Explorer:
    """Show one graph size in each frame.

    `costs(nodes, degree, layers, fan_out)` returns {method: (bytes for a step, seconds for an epoch)}.
    """

    def draw_scene(degree: int = 20, layers: int = 2, fan_out: int = 10) -> Scene:
        estimates = [costs(node_count, degree, layers, fan_out) for node_count in NODE_COUNTS.values()]
        methods = list(estimates[0])
        values = np.array([list(estimate.values()) for estimate in estimates])  # (sizes, methods, 2)
        step_bytes = values[:, :, 0]
        epoch_seconds = values[:, :, 1]

        left, right = split_evenly(HEIGHT, 2)
        memory_scale = _UnitScale(MEMORY_UNITS, 1e4, 3e16)
        memory_chart = _make_bar_chart(left, "Memory for one step", methods, step_bytes, memory_scale)
        memory_chart.add_horizontal_line(GPU_MEMORY_BYTES, color=FOREGROUND, width=1.5, dash=DASHED)
        x, y = memory_chart.to_pixel(memory_chart.x.high, GPU_MEMORY_BYTES)
        memory_chart.overlay.append(Text(x, y - 11, ["a large GPU, 80 GB"], size=14, align="right"))
        time_scale = _UnitScale(TIME_UNITS, 1e-3, 1e11)
        time_chart = _make_bar_chart(right, "Time for one epoch, on this computer", methods, epoch_seconds, time_scale)

        captions = []
        for size_name, row in zip(NODE_COUNTS, step_bytes, strict=True):
            oversized = [method for method, size in zip(methods, row, strict=True) if size > GPU_MEMORY_BYTES]
            captions.append(
                f"{size_name} nodes of degree {degree}, with {format_count(layers, 'layer')} and fan-out {fan_out}. "
                f"Too large for that GPU: {', '.join(oversized) or 'none'}."
            )
        return Scene(
            "The cost calculator",
            [memory_chart, time_chart],
            height=HEIGHT,
            captions=captions,
            frame_labels=list(NODE_COUNTS),
            interpolated=True,
        )

    return Explorer(draw_scene, degree=(5, 10, 20, 50, 100, 500), layers=range(1, 7), fan_out=(2, 5, 10, 25))


def _make_bar_chart(box: Box, title: str, methods: list[str], values: np.ndarray, scale: _UnitScale) -> Axes:
    """Return a labelled bar for each method, from (frames, methods) `values`."""
    chart = Axes(box, title, Scale.from_categories("", methods), scale)
    for index, heights in enumerate(values.T):
        chart.add_category_bar(index, heights, color=get_class_color(index), width=0.7)
        x, y = chart.to_pixel(index, scale.low)
        chart.overlay.append(Text(x, y + 36, [scale.format_value(height) for height in heights], size=17, bold=True))
    return chart
