"""Figures whose frames have different layouts: draw each frame on a `Drawing`, and merge them into one panel."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from gnnlab.viz.colors import TRANSPARENT
from gnnlab.viz.geometry import Box
from gnnlab.viz.marks import FOREGROUND, Direction, Dots, Mark, Rectangles, Segments, Style, Text
from gnnlab.viz.scene_data import Panel
from gnnlab.viz.typesetting import Alignment, typeset_formula

type Point = tuple[float, float]

ARROWHEAD_LENGTH = 8
HIDDEN_STYLE = Style(TRANSPARENT, 0)
EDGE_END_STYLE = Style(TRANSPARENT, 16)  # its radius sets the width of an edge and the size of a message


@dataclass
class Drawing:
    """The content of one frame. The fields are in painting order."""

    rectangles: list[tuple[Box, str]] = field(default_factory=list)  # with their colours
    lines: list[tuple[Point, Point, float, str]] = field(default_factory=list)  # with their widths and colours
    edges: list[tuple[Point, Point, bool]] = field(default_factory=list)  # with whether a message traverses them
    dots: list[tuple[Point, Style]] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)

    def add_text(self, text: str, x: float, y: float, **options: Any) -> None:
        """Add plain text. `options` are the keyword fields of `Text`."""
        self.texts.append(Text(x, y, [text], **options))

    def add_formula(self, markup: str, x: float, y: float, *, size: float, align: Alignment = "center") -> None:
        self.texts += typeset_formula(markup, x, y, size, align)

    def add_line(self, *points: Point, width: float = 1.5, color: str = FOREGROUND) -> None:
        self.lines += [(start, end, width, color) for start, end in pairwise(points)]

    def add_arrow(self, *points: Point, width: float = 2, color: str = FOREGROUND) -> None:
        """Add a polyline with an arrowhead at its last point."""
        tip = np.array(points[-1])
        axis = tip - points[-2]
        axis = ARROWHEAD_LENGTH * axis / np.linalg.norm(axis)
        normal = 0.6 * np.array([axis[1], -axis[0]])
        self.add_line(*points, width=width, color=color)
        self.add_line(tuple(tip - axis + normal), points[-1], tuple(tip - axis - normal), width=width, color=color)

    def add_outline(self, box: Box, *, width: float = 1.5, color: str = FOREGROUND) -> None:
        corners = [(box.x, box.y), (box.right, box.y), (box.right, box.bottom), (box.x, box.bottom)]
        self.add_line(*corners, corners[0], width=width, color=color)


def make_translucent(color: str, opacity: float) -> str:
    """Return "#rrggbb" `color` with an alpha channel. Foreground text is legible on it in both themes."""
    return f"{color}{round(255 * opacity):02x}"


def merge_drawings(box: Box, drawings: Sequence[Drawing]) -> Panel:
    """Return a panel that shows `drawings[i]` in frame i."""
    marks: list[Mark] = []
    if any(drawing.rectangles for drawing in drawings):
        marks.append(_merge_rectangles(drawings))
    line_colors = dict.fromkeys(color for drawing in drawings for *_, color in drawing.lines)
    marks += [_merge_lines(drawings, color) for color in line_colors]
    if any(drawing.edges for drawing in drawings):
        marks.append(_merge_edges(drawings))
    if any(drawing.dots for drawing in drawings):
        marks.append(_merge_dots(drawings))
    return Panel(box, marks, overlay=[*_merge_texts(drawings)])


def _stack_frames(frames: Sequence[Sequence[Any]], padding: Any) -> np.ndarray:
    """Stack lists of different lengths, by appending `padding` to the shorter ones."""
    length = max(map(len, frames))
    return np.array([[*items, *[padding] * (length - len(items))] for items in frames])


def _merge_rectangles(drawings: Sequence[Drawing]) -> Rectangles:
    colors = list(dict.fromkeys(color for drawing in drawings for _, color in drawing.rectangles))
    boxes = [[box for box, _ in drawing.rectangles] for drawing in drawings]
    indices = [[colors.index(color) for _, color in drawing.rectangles] for drawing in drawings]
    return Rectangles(_stack_frames(boxes, Box(0, 0, 0, 0)), colors, color_indices=_stack_frames(indices, 0))


def _merge_lines(drawings: Sequence[Drawing], color: str) -> Segments:
    frames = [[line for line in drawing.lines if line[3] == color] for drawing in drawings]
    points = [[point for line in lines for point in line[:2]] for lines in frames]
    widths = [[width for _, _, width, _ in lines] for lines in frames]
    return Segments(_stack_frames(points, (0, 0)), _stack_frames(widths, 0), color=color)


def _merge_edges(drawings: Sequence[Drawing]) -> Dots:
    points = [[point for edge in drawing.edges for point in edge[:2]] for drawing in drawings]
    xy = _stack_frames(points, (0, 0))
    has_message = _stack_frames([[edge[2] for edge in drawing.edges] for drawing in drawings], False)
    edges = np.arange(xy.shape[1]).reshape(-1, 2).T
    messages = np.where(has_message, Direction.FORWARD, 0)
    return Dots(xy, [EDGE_END_STYLE], np.zeros((1, xy.shape[1]), int), edges=edges, messages=messages)


def _merge_dots(drawings: Sequence[Drawing]) -> Dots:
    styles = [HIDDEN_STYLE, *dict.fromkeys(style for drawing in drawings for _, style in drawing.dots)]
    xy = _stack_frames([[point for point, _ in drawing.dots] for drawing in drawings], (-100, -100))
    indices = [[styles.index(style) for _, style in drawing.dots] for drawing in drawings]
    return Dots(xy, styles, _stack_frames(indices, 0), tooltips=[""] * xy.shape[1])


def _merge_texts(drawings: Sequence[Drawing]) -> list[Text]:
    """Return one mark for each position and font that any frame uses. It is empty in the other frames."""
    marks: dict[tuple, Text] = {}
    strings: dict[tuple, list[str]] = {}
    for frame, drawing in enumerate(drawings):
        use_counts: Counter[tuple] = Counter()
        for text in drawing.texts:
            placement = (text.x, text.y, text.size, text.align, text.color, text.bold)
            use_counts[placement] += 1
            key = (*placement, use_counts[placement])
            if key not in marks:
                strings[key] = [""] * len(drawings)
                marks[key] = replace(text, text=strings[key])
            strings[key][frame] = text.text[0]
    return list(marks.values())
