"""Legends along the bottom of a box."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gnnlab.viz.colors import ColorBar, NodeStyles
from gnnlab.viz.formatting import measure_text_length
from gnnlab.viz.geometry import Box
from gnnlab.viz.marks import Line, Mark, Rectangles, Style, Text, make_uniform_dots

MAX_ENTRIES = 12
MAX_TEXT_LENGTH = 30
ROW_HEIGHT = 22
LINE_EXTRA_WIDTH = 18  # by which a line sample is wider than a dot


@dataclass
class Legend:
    """The marks of a legend, and the height that they occupy. `Legend()` is empty."""

    marks: list[Mark] = field(default_factory=list)
    height: float = 0


@dataclass(frozen=True)
class LineSample:
    """A legend entry for a line or an edge."""

    color: str
    description: str
    width: float = 2.5
    dash: Sequence[float] = ()


type LegendEntry = Style | LineSample


def make_node_legend(box: Box, node_styles: NodeStyles) -> Legend:
    """Return a colour bar for values, or an entry for each class that occurs, if there are at most `MAX_ENTRIES`."""
    if node_styles.color_bar is not None:
        return _make_color_bar_legend(box, node_styles.color_bar)
    used_styles = [node_styles.styles[index] for index in np.unique(node_styles.indices)]
    entries = [style for style in used_styles if style.description]
    return make_legend(box, entries) if len(entries) <= MAX_ENTRIES else Legend()


def make_legend(box: Box, styles: Sequence[LegendEntry]) -> Legend:
    """Return a dot or a line, and the description, of each entry of `styles`, in centred rows."""
    if not styles:
        return Legend()
    rows: list[list[LegendEntry]] = [[]]
    for style in styles:
        if rows[-1] and _estimate_width(*rows[-1], style) > box.width:
            rows.append([])
        rows[-1].append(style)

    marks: list[Mark] = []
    for rows_below, row in enumerate(reversed(rows)):
        x = box.x + (box.width - _estimate_width(*row)) / 2 + 14
        y = box.bottom - 14 - ROW_HEIGHT * rows_below
        for style in row:
            if isinstance(style, LineSample):
                endpoints = np.array([[[x - 2, y], [x + 5 + LINE_EXTRA_WIDTH, y]]])
                marks.append(Line(endpoints, color=style.color, width=style.width, dash=style.dash))
                text_x = x + 12 + LINE_EXTRA_WIDTH
            else:
                marks.append(make_uniform_dots(np.array([[[x, y]]]), replace(style, radius=6.5)))
                text_x = x + 12
            marks.append(Text(text_x, y, [_truncate_text(style.description)], align="left"))
            x += _estimate_width(style)
    return Legend(marks, 8 + ROW_HEIGHT * len(rows))


def _make_color_bar_legend(box: Box, color_bar: ColorBar) -> Legend:
    width = min(150, box.width * 0.3)
    left = box.x + (box.width - width + 8 * len(color_bar.label)) / 2
    y = box.bottom - 14
    count = len(color_bar.colors)
    swatches = [Box(left + width * index / count, y - 6, width / count + 1, 12) for index in range(count)]
    marks: list[Mark] = [
        Rectangles(np.array([swatches]), color_bar.colors),
        Text(left - 6, y, [f"{color_bar.label}  {low}" for low in color_bar.low], align="right"),
        Text(left + width + 7, y, color_bar.high, align="left"),
    ]
    return Legend(marks, 30)


def _truncate_text(text: str) -> str:
    return text if len(text) <= MAX_TEXT_LENGTH else text[: MAX_TEXT_LENGTH - 1] + "…"


def _estimate_width(*entries: LegendEntry) -> float:
    """Estimate the total width of legend entries in pixels, from their character counts."""
    width = 0.0
    for entry in entries:
        text = _truncate_text(entry.description)
        uppercase_count = sum(character.isupper() for character in text)
        width += 36 + 7.4 * measure_text_length(text) + 2.5 * uppercase_count
        if isinstance(entry, LineSample):
            width += LINE_EXTRA_WIDTH
    return width
