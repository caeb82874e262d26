"""A panel with two axes, for lines, points and bars."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from gnnlab.viz.arrays import add_frame_axis, to_array
from gnnlab.viz.colors import BLUE, TRANSPARENT
from gnnlab.viz.formatting import format_number
from gnnlab.viz.geometry import Box
from gnnlab.viz.legends import LegendEntry, make_legend
from gnnlab.viz.marks import FOREGROUND, Dots, Line, Rectangles, Style, Text, make_title, make_uniform_dots
from gnnlab.viz.scene_data import Panel

GRID_COLOR = "#88888840"
DASHED = (6, 4)
PADDING = 0.04  # of the data range, on each side
TICK_SPACING = 60  # in pixels


@dataclass
class Scale:
    """The label, range and ticks of one axis."""

    label: str
    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    tick_labels: Sequence[str] = ()  # labels for 0, 1, 2, …, in place of numeric ticks
    integer_ticks: bool = False

    def __post_init__(self) -> None:
        if self.low != self.high:
            return
        if self.log:
            self.low /= 2
            self.high *= 2
        else:
            self.low -= 1
            self.high += 1

    @classmethod
    def from_values(cls, label: str, values: Any, *, log: bool = False) -> Scale:
        """Return a scale that covers the finite `values` (the positive ones, if `log`), with padding."""
        values = to_array(values)
        values = values[np.isfinite(values)]
        if log:
            values = values[values > 0]
        if not values.size:
            requirement = "finite, positive" if log else "finite"
            raise ValueError(f"The axis {label!r} needs at least one {requirement} value, got none.")
        low = values.min()
        high = values.max()
        if log:
            factor = (high / low) ** PADDING
            return cls(label, low / factor, high * factor, log=True)
        padding = PADDING * (high - low)
        return cls(label, low - padding, high + padding)

    @classmethod
    def from_categories(cls, label: str, names: Sequence[str]) -> Scale:
        """Return a scale with category i at coordinate i."""
        return cls(label, -0.6, len(names) - 0.4, tick_labels=names)

    def normalize_values(self, values: Any) -> np.ndarray:
        """Map `low` to 0 and `high` to 1. Values far outside the range are clipped to keep coordinates small."""
        low = self._transform_values(self.low)
        high = self._transform_values(self.high)
        fractions = (self._transform_values(values) - low) / (high - low)
        return fractions.clip(-9, 9)

    def compute_ticks(self, max_count: int) -> list[tuple[float, str]]:
        """Return the value and the text of each tick. `max_count` is approximate."""
        if self.tick_labels:
            return list(enumerate(self.tick_labels))
        if self.log:
            exponents = np.arange(np.floor(np.log10(self.low)), np.log10(self.high) + 1)
            if self.high / self.low < 150:
                values = np.outer(10**exponents, [1, 2, 5]).ravel()
            else:
                stride = len(exponents) // (max_count + 3) + 1
                values = 10 ** exponents[::stride]
        else:
            locator = MaxNLocator(max_count, steps=[1, 2, 5, 10], integer=self.integer_ticks)
            values = np.round(locator.tick_values(self.low, self.high), 12)
        return [(value, format_number(value)) for value in values if self.low <= value <= self.high]

    def _transform_values(self, values: Any) -> np.ndarray:
        values = to_array(values)
        return np.log10(np.maximum(values, 1e-300)) if self.log else values


class Axes(Panel):
    """A panel with axes. Coordinates have shape (points,) or (frames, points), in the units of the scales."""

    def __init__(
        self, box: Box, title: str | Sequence[str], x: Scale, y: Scale, *, legend: Sequence[LegendEntry] = ()
    ) -> None:
        legend_layout = make_legend(box, legend)
        y_ticks = y.compute_ticks(max(int(box.height / TICK_SPACING), 4))
        tick_length = max((len(text) for _, text in y_ticks), default=0)
        label_width = 32 if y.label else 14
        left_margin = label_width + 8 * tick_length
        area = box.inset(left=left_margin, top=34 if title else 10, right=16, bottom=48 + legend_layout.height)
        title_box = box._replace(x=box.x + left_margin / 4)
        super().__init__(area, overlay=[make_title(title_box, title), *legend_layout.marks])
        self.x = x
        self.y = y
        self.x_label = Text(area.center_x, area.bottom + 35, [x.label])
        self.y_label = Text(box.x + 12, area.center_y, [y.label], vertical=True)

        for value, text in x.compute_ticks(max(int(area.width / TICK_SPACING), 2)):
            self.add_vertical_line(value, color=GRID_COLOR, width=1)
            tick_x, _ = self.to_pixel(value, y.low)
            self.overlay.append(Text(tick_x, area.bottom + 14, [text], size=14))
        for value, text in y_ticks:
            self.add_horizontal_line(value, color=GRID_COLOR, width=1)
            _, tick_y = self.to_pixel(x.low, value)
            self.overlay.append(Text(area.x - 6, tick_y, [text], size=14, align="right"))
        spines = [(area.x, area.y), (area.x, area.bottom), (area.right, area.bottom)]
        self.overlay += [Line(np.array([spines]), width=1), self.x_label, self.y_label]

    def to_pixels(self, x: Any, y: Any) -> np.ndarray:
        """Convert data coordinates to (frames, points, 2) pixel coordinates."""
        pixel_x = self.box.x + self.box.width * np.atleast_1d(self.x.normalize_values(x))
        pixel_y = self.box.y + self.box.height * (1 - self.y.normalize_values(y))
        return add_frame_axis(np.stack(np.broadcast_arrays(pixel_x, pixel_y), axis=-1), 2)

    def to_pixel(self, x: float, y: float) -> np.ndarray:
        """Convert one data point to (2,) pixel coordinates."""
        return self.to_pixels(x, y)[0, 0]

    def hide_until(self, frame: int) -> Panel:
        """Hide the marks that are added from now on until `frame`. Return a panel of the earlier marks."""
        background = Panel(self.box, self.marks)
        self.marks = []
        self.first_frame = frame
        return background

    def add_line(self, x: Any, y: Any, *, color: str = BLUE, width: float = 2.5, dash: Sequence[float] = ()) -> None:
        """Add a polyline through the points (x, y)."""
        self.marks.append(Line(self.to_pixels(x, y), color=color, width=width, dash=dash))

    def add_growing_line(self, x: Any, y: Any, **options: Any) -> None:
        """Add a polyline that ends at point i in frame i. `options` are those of `add_line`."""
        indices = np.arange(len(x))
        visible_indices = np.minimum(indices, indices[:, None])  # (frames, points)
        self.add_line(to_array(x)[visible_indices], to_array(y)[visible_indices], **options)

    def add_horizontal_line(self, y: float, **options: Any) -> None:
        """Add a line across the axes at `y`. `options` are those of `add_line`."""
        self.add_line([self.x.low, self.x.high], [y, y], **options)

    def add_vertical_line(self, x: float, **options: Any) -> None:
        """Add a line across the axes at `x`. `options` are those of `add_line`."""
        self.add_line([x, x], [self.y.low, self.y.high], **options)

    def add_cursor(self, x: Any) -> None:
        """Add a vertical line at `x[frame]`."""
        self.add_line(to_array(x)[:, None], [self.y.low, self.y.high], color=FOREGROUND, width=1.5, dash=(3, 3))

    def add_points(
        self, x: Any, y: Any, style: Style, *, tooltips: Sequence[str] = (), selects_frame: bool = False
    ) -> None:
        """Add a dot at each (x, y). With `selects_frame`, a click on dot i selects frame i."""
        xy = self.to_pixels(x, y)
        self.marks.append(make_uniform_dots(xy, style, tooltips=tooltips, selects_frame=selects_frame))

    def add_timeline(self, x: Any, y: Any, style: Style, *, tooltips: Sequence[str]) -> None:
        """Add a line that grows by one clickable point in each frame, and a cursor at the current frame's point.

        Later points are hidden, so that the first frame does not show how the animation ends.
        """
        self.add_growing_line(x, y, color=style.color)
        xy = self.to_pixels(x, y)
        indices = np.arange(xy.shape[1])
        style_indices = np.where(indices <= indices[:, None], 0, 1)
        styles = [style, Style(TRANSPARENT, 0)]
        self.marks.append(Dots(xy, styles, style_indices, tooltips=tooltips, selects_frame=True))
        self.add_cursor(x)

    def add_bars(self, bin_edges: Any, heights: Any, *, color: str = BLUE) -> None:
        """Add a bar from the bottom of the axes between each two consecutive `bin_edges`."""
        bin_edges = to_array(bin_edges)
        top_left = self.to_pixels(bin_edges[:-1], heights)
        top_right = self.to_pixels(bin_edges[1:], heights)
        pixel_widths = top_right[..., 0] - top_left[..., 0] - 1
        pixel_heights = np.maximum(self.box.bottom - top_left[..., 1], 0)
        sizes = np.stack([pixel_widths, pixel_heights], axis=-1)
        self.marks.append(Rectangles(np.concatenate([top_left, sizes], axis=-1), [color]))

    def add_category_bar(self, index: int, heights: Any, *, color: str, width: float = 0.8) -> None:
        """Add one bar, centred on category `index`, with (frames,) `heights`."""
        self.add_bars([index - width / 2, index + width / 2], to_array(heights)[:, None], color=color)
