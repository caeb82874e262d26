"""The palette, and mappings from classes and values to dot styles. Shape or size repeats what colour encodes."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex, to_rgb

from gnnlab.graph import Graph
from gnnlab.viz.arrays import add_frame_axis, to_array
from gnnlab.viz.formatting import format_number, round_significant
from gnnlab.viz.marks import MUTED, Style

# Okabe and Ito's colour-blind-safe palette, plus a violet and a grey that are visible in both themes.
BLUE = "#0b7fc4"
ORANGE = "#e69f00"
GREEN = "#009e73"
PINK = "#cc79a7"
SKY = "#56b4e9"
RED = "#d55e00"
VIOLET = "#8a6fd6"
GREY = "#8c8c8c"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, VIOLET, GREY)
BLACK = "#000000"
WHITE = "#ffffff"
TRANSPARENT = "#00000000"

CLASS_SHAPES = ((0, 0), (4, 45), (3, 0), (4, 0), (3, 180), (5, 0), (6, 0))  # (corners, rotation)
SEQUENTIAL_COLORMAP = ("#f7e08a", "#f2a13c", "#dd4f4f", "#9c2fa8")
DIVERGING_COLORMAP = ("#1259c3", "#5fa8e8", "#c9c9c9", "#f0904a", "#cf2a1e")
LEVEL_COUNT = 65  # values are quantised to this many colours


@dataclass(frozen=True, kw_only=True)
class ColorBar:
    """The legend of a continuous colour scale."""

    label: str
    low: Sequence[str]  # (frames,)
    high: Sequence[str]
    colors: Sequence[str]


@dataclass
class NodeStyles:
    """A style for each node in each frame. Radii are relative to the panel's node radius."""

    styles: list[Style]
    indices: np.ndarray  # (frames, N) indices into `styles`
    color_bar: ColorBar | None = None  # None for categorical styles


def get_class_color(index: int) -> str:
    """Return the colour of class `index`. The palette repeats."""
    return PALETTE[index % len(PALETTE)]


def get_text_color(background: str) -> str:
    """Return black or white, whichever contrasts with `background`."""
    luminance = np.dot(to_rgb(background), (0.3, 0.59, 0.11))
    return BLACK if luminance > 0.5 else WHITE


def make_class_style(index: int, radius: float = 1, *, description: str = "") -> Style:
    """Return the colour and shape of class `index`."""
    color = get_class_color(index)
    corners, rotation = CLASS_SHAPES[index % len(CLASS_SHAPES)]
    text_color = get_text_color(color)
    return Style(color, radius, corners=corners, rotation=rotation, description=description, text_color=text_color)


def make_square_style(color: str, radius: float, **options: Any) -> Style:
    """Return an axis-aligned square. `options` are further fields of `Style`."""
    return Style(color, radius, corners=4, rotation=45, **options)


def style_uniformly(node_count: int) -> NodeStyles:
    """Give all nodes the same style."""
    return NodeStyles([Style(SKY, 1, text_color=BLACK)], np.zeros((1, node_count), int))


def style_by_class(classes: Any, names: Sequence[Hashable], *, unlabeled: str = "no label") -> NodeStyles:
    """Map (N,) or (frames, N) class indices to colours and shapes. Class -1 is a small grey dot named `unlabeled`."""
    styles = [Style(MUTED, 0.7, description=unlabeled)]
    styles += [make_class_style(index, description=str(name)) for index, name in enumerate(names)]
    class_indices = add_frame_axis(to_array(classes).astype(int), 1)
    return NodeStyles(styles, class_indices + 1)


def style_by_label(graph: Graph) -> NodeStyles:
    """Apply `style_by_class` to the labels `graph.y`."""
    return style_by_class(graph.y, graph.class_names)


def style_by_value(
    values: Any, *, limit: float | None = None, label: str = "", decades: int = 0, signed: bool = False, low: float = 0
) -> NodeStyles:
    """Map (N,) or (frames, N) numbers to colours and sizes. Negative values are squares, and 0 is a small grey dot.

    Args:
        limit: the upper end of the scale, shared by all frames. Defaults to the largest absolute value.
        label: the label of the colour bar.
        decades: if positive, the scale is logarithmic and spans this many powers of ten.
        signed: centre the scale on 0 even if no value is negative.
        low: the lower end of a linear scale of values that are not negative.
    """
    values = add_frame_axis(to_array(values), 1)
    if not np.isfinite(values).all():
        raise ValueError(f"values must be finite, got {np.count_nonzero(~np.isfinite(values))} NaN or infinite values.")
    signed = signed or bool((values < 0).any())
    limit = limit or float(np.abs(values).max()) or 1.0
    if decades:
        levels = limit * np.logspace(-decades, 0, LEVEL_COUNT)
        fractions = 1 + np.log10(np.maximum(values / limit, 1e-300)) / decades
    else:
        if signed:
            low = -limit
        levels = np.linspace(low, limit, LEVEL_COUNT)
        fractions = (values - low) / (limit - low)

    colors = _sample_colormap(DIVERGING_COLORMAP if signed else SEQUENTIAL_COLORMAP)
    magnitudes = np.abs(np.linspace(-1 if signed else 0, 1, LEVEL_COUNT))
    digits = 2 if signed or low == 0 else 3
    level_texts = [format_number(round_significant(level, digits)) for level in levels]
    descriptions = [f"about {text}" for text in level_texts]
    descriptions[-1] += " or more"
    if levels[0] != 0:
        descriptions[0] += " or less"
    styles = [
        Style(
            color,
            0.75 + 0.4 * magnitude,
            corners=4 if level < 0 else 0,
            rotation=45,
            description=description,
            text_color=get_text_color(color),
        )
        for color, magnitude, level, description in zip(colors, magnitudes, levels, descriptions, strict=True)
    ]
    styles.append(Style(MUTED, 0.7, description="exactly 0"))
    indices = np.rint(fractions.clip(0, 1) * (LEVEL_COUNT - 1)).astype(int)
    indices[values == 0] = len(styles) - 1
    color_bar = ColorBar(label=label, low=level_texts[:1], high=level_texts[-1:], colors=colors)
    return NodeStyles(styles, indices, color_bar)


def style_by_frame_scale(values: Any, limits: Any, *, label: str = "") -> NodeStyles:
    """Apply `style_by_value` to signed (frames, N) `values`, on a scale from −`limits[frame]` to `limits[frame]`."""
    limits = to_array(limits).clip(min=1e-12)
    node_styles = style_by_value(to_array(values) / limits[:, None], limit=1, signed=True)
    styles = [replace(style, description=f"{style.description} × the scale's limit") for style in node_styles.styles]
    color_bar = ColorBar(
        label=label,
        low=[format_number(round_significant(-limit)) for limit in limits],
        high=[format_number(round_significant(limit)) for limit in limits],
        colors=_sample_colormap(DIVERGING_COLORMAP),
    )
    return NodeStyles(styles, node_styles.indices, color_bar)


@cache
def _sample_colormap(anchor_colors: tuple[str, ...]) -> tuple[str, ...]:
    colormap = LinearSegmentedColormap.from_list("", anchor_colors)
    return tuple(to_hex(colormap(fraction)) for fraction in np.linspace(0, 1, LEVEL_COUNT))
