"""Rendering of one frame with matplotlib, for viewers that run no scripts."""

import io
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, TransformedBbox
from PIL import Image

from gnnlab.viz.formatting import measure_text_length
from gnnlab.viz.geometry import SCENE_WIDTH
from gnnlab.viz.marks import Direction, Dots, Line, Mark, Rectangles, Segments, Style, Text, ThemeColor
from gnnlab.viz.render.fonts import select_font_families
from gnnlab.viz.scene_data import SceneData

THEME: dict[str, str] = {ThemeColor.FOREGROUND: "#212121", ThemeColor.MUTED: "#b4b4b4", ThemeColor.HAIRLINE: "#dadada"}
ARROW_COLOR = "#8c8c8c"
POINTS_PER_INCH = 72  # one matplotlib point is one scene pixel
PALETTE_SIZE = 128  # every saved notebook holds each image twice, so size matters
CAPTION_LINE_HEIGHT = 22
CAPTION_LINE_LENGTH = 112  # in Latin characters
STATIC_MESSAGE_PROGRESS = 0.7  # the position of a message along its edge in a still image
EDGE_GAP = 1.15  # the distance from a dot's centre at which its edges become visible, in radii
MIN_ARROWHEAD_LENGTH = 6
MESSAGE_RADIUS_RANGE = (1.3, 5)
TRAIL_ALPHA = "59"  # 35%
SMALL_RADIUS = 4  # with smaller nodes, edges are hairlines and messages are omitted


def render_png(
    scene: SceneData, *, frame: int | None = None, scale: float = 1.2, message_progress: float | None = None
) -> bytes:
    """Render one frame and its caption as a PNG of `PALETTE_SIZE` colours.

    Args:
        frame: defaults to `scene.still_frame`, or else to `scene.initial_frame`.
        scale: image pixels per scene pixel.
        message_progress: for an animation, the fraction of its edge that each message has traversed.
            Below 1, the nodes keep the styles of the previous frame.
    """
    if frame is None:
        frame = scene.initial_frame if scene.still_frame is None else scene.still_frame
    caption_lines = _wrap_caption(scene.captions[frame])
    height = scene.height
    if caption_lines:
        height += CAPTION_LINE_HEIGHT * len(caption_lines) + 10
    size = (SCENE_WIDTH / POINTS_PER_INCH, height / POINTS_PER_INCH)
    figure = Figure(figsize=size, dpi=POINTS_PER_INCH * scale, facecolor="white")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, SCENE_WIDTH), ylim=(height, 0), autoscale_on=False)
    axes.set_axis_off()

    for panel in scene.panels:
        existing_artists = set(axes.get_children())
        if frame >= panel.first_frame:
            for mark in panel.marks:
                _paint_mark(axes, mark, frame, message_progress)
        for artist in set(axes.get_children()) - existing_artists:
            artist.set_clip_box(TransformedBbox(Bbox.from_bounds(*panel.box), axes.transData))
        for mark in panel.overlay:
            _paint_mark(axes, mark, frame, None)
    for row, line in enumerate(caption_lines):
        _paint_text(axes, Text(SCENE_WIDTH / 2, scene.height + 16 + CAPTION_LINE_HEIGHT * row, [line]), frame)

    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    output = io.BytesIO()
    image = image.quantize(PALETTE_SIZE, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    image.save(output, "png", optimize=True)
    return output.getvalue()


def _wrap_caption(caption: str) -> list[str]:
    """Split `caption` into lines of similar length that fit the scene."""
    line_count = math.ceil(measure_text_length(caption) / CAPTION_LINE_LENGTH)
    if line_count <= 1:
        return [caption] if caption else []
    return textwrap.wrap(caption, len(caption) // line_count + 8)  # with room to finish a word


def _get_frame(frames: Any, frame: int) -> Any:
    """Return the value of a per-frame field, which has length 1 if it is constant."""
    return frames[min(frame, len(frames) - 1)]


def _resolve_color(color: str) -> str:
    return THEME.get(color, color)


def _paint_mark(axes: Axes, mark: Mark, frame: int, message_progress: float | None) -> None:
    match mark:
        case Text():
            _paint_text(axes, mark, frame)
        case Line():
            _paint_line(axes, mark, frame)
        case Segments():
            _paint_segments(axes, mark, frame)
        case Rectangles():
            _paint_rectangles(axes, mark, frame)
        case Dots():
            _paint_dots(axes, mark, frame, message_progress)


def _paint_text(axes: Axes, text: Text, frame: int) -> None:
    content = _get_frame(text.text, frame)
    families = select_font_families(content)
    is_bold = text.bold and len(families) == 1  # matplotlib logs a warning if a fallback font has no bold weight
    axes.text(
        text.x,
        text.y,
        content,
        fontfamily=families,
        color=_resolve_color(text.color),
        fontsize=text.size * 0.9,
        weight="bold" if is_bold else "normal",
        horizontalalignment=text.align,
        verticalalignment="center",
        rotation=90 if text.vertical else 0,
        parse_math=False,
    )


def _paint_line(axes: Axes, line: Line, frame: int) -> None:
    x, y = _get_frame(line.xy, frame).T
    linestyle = _make_line_style(line.dash, line.width)
    axes.plot(x, y, color=_resolve_color(line.color), linewidth=line.width, linestyle=linestyle, zorder=1)


def _make_line_style(dash: Sequence[float], width: float) -> Any:
    """Convert `dash` from pixels to multiples of the line `width`, which matplotlib uses."""
    return (0, [length / width for length in dash]) if dash else "-"


def _paint_segments(axes: Axes, segments: Segments, frame: int) -> None:
    widths = _get_frame(segments.widths, frame)
    endpoints = _get_frame(segments.xy, frame).reshape(-1, 2, 2)
    visible = widths > 0
    color = _resolve_color(segments.color)
    lines = LineCollection(endpoints[visible], colors=color, linewidth=widths[visible], zorder=1)
    if segments.dash and visible.any():
        lines.set_linestyle([_make_line_style(segments.dash, width) for width in widths[visible]])
    axes.add_collection(lines)


def _paint_rectangles(axes: Axes, rectangles: Rectangles, frame: int) -> None:
    boxes = _get_frame(rectangles.boxes, frame)
    unit_square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    corners = boxes[:, None, :2] + boxes[:, None, 2:] * unit_square
    colors = [_resolve_color(color) for color in rectangles.colors]
    if rectangles.color_indices is not None:
        colors = [colors[index] for index in _get_frame(rectangles.color_indices, frame)]
    if rectangles.filled:
        axes.add_collection(PolyCollection(corners, facecolors=colors, edgecolors="none", linewidth=3))
    else:
        axes.add_collection(PolyCollection(corners, facecolors="none", edgecolors=colors, linewidth=3))


def _paint_dots(axes: Axes, dots: Dots, frame: int, message_progress: float | None) -> None:
    in_transit = dots.messages is not None and message_progress is not None and message_progress < 1
    style_indices = _get_frame(dots.style_indices, frame - 1 if in_transit else frame)
    styles = [dots.styles[index] for index in style_indices]
    radii = np.array([style.radius for style in styles])
    xy = _get_frame(dots.xy, frame)
    _paint_edges(axes, dots, radii, frame, message_progress or STATIC_MESSAGE_PROGRESS)

    outlines = [_compute_outline(style) for style in dots.styles]
    order = sorted(range(len(xy)), key=lambda dot: styles[dot].color != ThemeColor.MUTED)  # muted dots first
    polygons = [xy[dot] + outlines[style_indices[dot]] for dot in order]
    colors = [_resolve_color(styles[dot].color) for dot in order]
    axes.add_collection(PolyCollection(polygons, facecolors=colors, linewidth=0))
    if dots.circled:
        circled = list(_get_frame(dots.circled, frame))
        x, y = xy[circled].T
        diameters = np.maximum(2.5 * radii[circled] + 5, 14)
        widths = np.clip(radii[circled] / 2.5, 1.5, 2.5)
        axes.scatter(x, y, diameters**2, facecolors="none", edgecolors=THEME[ThemeColor.FOREGROUND], linewidths=widths)
    if dots.labels:
        for (x, y), label, style in zip(xy, _get_frame(dots.labels, frame), styles, strict=False):
            _paint_text(axes, Text(x, y, [label], size=style.text_size, color=style.text_color), frame)


def _compute_outline(style: Style) -> np.ndarray:
    """Return the vertices of a dot at the origin."""
    corners = style.corners or 24
    angles = 2 * np.pi * (np.arange(corners) / corners + style.rotation / 360)
    return style.circumradius * np.stack([np.sin(angles), -np.cos(angles)], axis=1)


def _paint_edges(axes: Axes, dots: Dots, radii: np.ndarray, frame: int, progress: float) -> None:
    """Paint the edges of `dots`, with their highlights, arrowheads and messages."""
    pairs = np.zeros((0, 2), int) if dots.edges is None else dots.edges.T
    xy = _get_frame(dots.xy, frame)
    max_radius = max(style.radius for style in dots.styles)
    color = THEME[ThemeColor.HAIRLINE if max_radius < SMALL_RADIUS else ThemeColor.MUTED]
    axes.add_collection(LineCollection(xy[pairs], colors=color, linewidth=np.clip(max_radius / 8, 0.7, 2), zorder=1))
    for segments in dots.highlights:
        _paint_segments(axes, segments, frame)
    if dots.directed:
        _paint_arrowheads(axes, xy[pairs], radii[pairs], max_length=min(0.7 * max_radius + 2, 13))
    if dots.messages is not None and max_radius >= SMALL_RADIUS and progress < 1:
        flags = _get_frame(dots.messages, frame)
        forward = pairs[(flags & Direction.FORWARD) > 0]
        backward = pairs[(flags & Direction.BACKWARD) > 0, ::-1]
        messages = np.concatenate([forward, backward])
        message_flags = np.concatenate([flags[(flags & direction) > 0] for direction in Direction])
        is_two_way = message_flags == Direction.FORWARD | Direction.BACKWARD
        _paint_messages(axes, xy[messages], radii[messages], is_two_way, progress=progress, max_radius=max_radius)


def _measure_edges(endpoints: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the start (E, 2), unit direction (E, 2) and length (E, 1) of each edge's part between its two dots."""
    offsets = endpoints[:, 1] - endpoints[:, 0]
    distances = np.linalg.norm(offsets, axis=1, keepdims=True).clip(min=1e-9)
    directions = offsets / distances
    gaps = EDGE_GAP * radii
    lengths = (distances - gaps.sum(axis=1, keepdims=True)).clip(min=0)
    return endpoints[:, 0] + gaps[:, :1] * directions, directions, lengths


def _paint_triangles(axes: Axes, tips: np.ndarray, bases: np.ndarray, half_widths: np.ndarray, color: str) -> None:
    """Paint isosceles triangles, from the (E, 2) `tips` and centres of the `bases`, and (E, 1) `half_widths`."""
    _, directions, _ = _measure_edges(np.stack([bases, tips], axis=1), np.zeros((len(tips), 2)))
    normals = half_widths * directions[:, ::-1] * [1, -1]
    triangles = np.stack([tips, bases + normals, bases - normals], axis=1)
    axes.add_collection(PolyCollection(list(triangles), facecolors=color, linewidth=0))


def _paint_arrowheads(axes: Axes, endpoints: np.ndarray, radii: np.ndarray, *, max_length: float) -> None:
    """Paint an arrowhead at the end of each edge, from its (E, 2, 2) `endpoints` and the (E, 2) `radii` of its dots."""
    starts, directions, lengths = _measure_edges(endpoints, radii)
    tips = starts + lengths * directions
    head_lengths = (0.45 * lengths).clip(min(MIN_ARROWHEAD_LENGTH, max_length), max_length)
    _paint_triangles(axes, tips, tips - head_lengths * directions, 0.36 * head_lengths, ARROW_COLOR)


def _paint_messages(
    axes: Axes, endpoints: np.ndarray, radii: np.ndarray, is_two_way: np.ndarray, *, progress: float, max_radius: float
) -> None:
    """Paint each message as a disc with a tapered trail, which cannot be mistaken for an edge's arrowhead.

    The discs shrink as their number grows, and two that share an edge keep to opposite sides of it.
    """
    starts, directions, lengths = _measure_edges(endpoints, radii)
    max_disc_radius = min(0.3 * max_radius, 15 / np.sqrt(max(len(endpoints), 1)))
    disc_radii = np.minimum(max_disc_radius, 0.14 * lengths).clip(*MESSAGE_RADIUS_RANGE)
    side_offsets = np.where(is_two_way[:, None], 1.2 * disc_radii, 0) * directions[:, ::-1] * [-1, 1]
    centers = starts + side_offsets + progress * lengths * directions
    trail_lengths = np.minimum(6 * disc_radii, progress * lengths)
    color = THEME[ThemeColor.FOREGROUND]
    _paint_triangles(axes, centers - trail_lengths * directions, centers, disc_radii, color + TRAIL_ALPHA)
    discs = centers[:, None] + disc_radii[:, None] * _compute_outline(Style(color, 1))
    axes.add_collection(PolyCollection(list(discs), facecolors=color, linewidth=0))
