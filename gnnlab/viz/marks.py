"""Marks: the five graphical primitives of which every figure consists.

Coordinates are pixels from the top left corner. Each per-frame field starts with a frame axis, whose length is 1
if the value is constant. A colour is "#rrggbb", "#rrggbbaa" or a `ThemeColor`.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import IntFlag, StrEnum
from typing import Any, Literal

import numpy as np

from gnnlab.viz.formatting import measure_text_length
from gnnlab.viz.geometry import Box

CARD_COLOR = "#88888814"
MAX_LABEL_SIZE = 17
PIXELS = {"pixels": True}  # field metadata: the player receives these arrays in fixed point, and others as integers


class ThemeColor(StrEnum):
    """A colour that the renderer resolves from the light or dark theme."""

    FOREGROUND = "foreground"
    MUTED = "muted"
    HAIRLINE = "hairline"


FOREGROUND = ThemeColor.FOREGROUND
MUTED = ThemeColor.MUTED


class Direction(IntFlag):
    """The directions in which messages traverse a drawn edge (u, v)."""

    FORWARD = 1  # from u to v
    BACKWARD = 2


@dataclass(frozen=True)
class Style:
    """The appearance of a dot."""

    color: str
    radius: float
    _: KW_ONLY
    corners: int = 0  # 0 for a circle, otherwise a regular polygon
    rotation: float = 0  # in degrees; at 0 a corner points up
    description: str = ""  # shown in the legend and the tooltip
    text_color: str = FOREGROUND
    text_size: float = 15

    @property
    def circumradius(self) -> float:
        """The distance from the centre to a corner. A polygon is enlarged to about the area of the circle."""
        return self.radius * (1 + 3 / self.corners**2) if self.corners else self.radius


@dataclass
class Segments:
    """M line segments, each with its own width in each frame."""

    xy: np.ndarray = field(metadata=PIXELS)  # (frames, 2M, 2): segment i joins points 2i and 2i + 1
    widths: np.ndarray = field(metadata=PIXELS)  # (frames, M); 0 hides a segment
    _: KW_ONLY
    color: str = FOREGROUND
    dash: Sequence[float] = ()  # alternating lengths of dashes and gaps


@dataclass
class Dots:
    """Nodes or data points, and the edges between them."""

    xy: np.ndarray = field(metadata=PIXELS)  # (frames, N, 2)
    styles: Sequence[Style]
    style_indices: np.ndarray  # (frames, N) indices into `styles`
    _: KW_ONLY
    tooltips: Sequence[str] = ()  # (N,)
    labels: Sequence[Sequence[str]] = ()  # (frames, N) text inside the dots
    circled: Sequence[Sequence[int]] = ()  # for each frame, the indices of the dots to circle
    edges: np.ndarray | None = None  # (2, E) dot indices
    highlights: list[Segments] = field(default_factory=list)  # painted over the edges and under the dots
    directed: bool = False  # draw an arrowhead on each edge
    messages: np.ndarray | None = None  # (frames, E) `Direction` flags
    selects_frame: bool = False  # a click on dot i selects frame i


@dataclass
class Line:
    """A polyline."""

    xy: np.ndarray = field(metadata=PIXELS)  # (frames, points, 2)
    _: KW_ONLY
    color: str = FOREGROUND
    width: float = 2.5
    dash: Sequence[float] = ()  # alternating lengths of dashes and gaps


@dataclass
class Rectangles:
    """K axis-aligned rectangles."""

    boxes: np.ndarray = field(metadata=PIXELS)  # (frames, K, 4) as x, y, width, height
    colors: Sequence[str]  # one for all rectangles, one each, or a palette for `color_indices`
    _: KW_ONLY
    color_indices: np.ndarray | None = None  # (frames, K) indices into `colors`
    filled: bool = True
    selects_frame: bool = False  # a click on rectangle i selects frame i


@dataclass
class Text:
    """One line of text, vertically centred on `y`."""

    x: float
    y: float
    text: Sequence[str]  # (frames,)
    _: KW_ONLY
    size: float = 15
    align: Literal["left", "center", "right"] = "center"
    color: str = FOREGROUND
    bold: bool = False
    vertical: bool = False  # rotated to read from bottom to top


type Mark = Dots | Line | Segments | Rectangles | Text


def make_uniform_dots(xy: np.ndarray, style: Style, **options: Any) -> Dots:
    """Return `Dots` that all have one style. `options` are the keyword fields of `Dots`."""
    return Dots(xy, [style], np.zeros((1, xy.shape[1]), int), **options)


def make_title(box: Box, title: str | Sequence[str]) -> Text:
    """Return a heading at the top of `box`, shrunk to fit it. `title` is one string, or one for each frame."""
    text = [title] if isinstance(title, str) else title
    max_length = max(1, *map(measure_text_length, text))
    size = float(np.clip(1.7 * box.width / max_length, 12, 17))
    return Text(box.center_x, box.y + 14, text, size=size, bold=True)


def make_card(box: Box) -> Rectangles:
    """Return a translucent background that separates `box` from the boxes beside it."""
    return Rectangles(np.array([[box.inset(left=4, right=4)]]), [CARD_COLOR])


def compute_label_size(style: Style, label_length: int) -> float:
    """Return the largest text size at which `label_length` digits fit inside a dot of `style`."""
    half_extent = np.array([0.29 * max(label_length, 1), 0.37])  # of the label, for a text size of 1
    if style.corners == 0:
        max_size = style.radius / np.linalg.norm(half_extent)
    else:
        inradius = style.circumradius * np.cos(np.pi / style.corners)
        angles = 2 * np.pi * ((np.arange(style.corners) + 0.5) / style.corners + style.rotation / 360)
        side_normals = np.stack([np.sin(angles), np.cos(angles)], axis=1)
        max_size = inradius / (np.abs(side_normals) @ half_extent).max()
    return float(min(0.92 * max_size, 1.2 * style.radius, MAX_LABEL_SIZE))


def encode_directions(forward: np.ndarray, backward: np.ndarray) -> np.ndarray:
    """Combine two boolean arrays into the `Direction` flags of `Dots.messages`."""
    return np.where(forward, Direction.FORWARD, 0) | np.where(backward, Direction.BACKWARD, 0)
