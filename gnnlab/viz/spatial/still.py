"""Rendering of a plotly figure's initial view with matplotlib, for viewers that run no scripts.

It reads the figure's own traces, so both have the same content. Only the attributes that this package sets are read.
"""

from __future__ import annotations

import io
from html import unescape
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import IdentityTransform, offset_copy
from mpl_toolkits.mplot3d import Axes3D, proj3d
from PIL import Image

from gnnlab.viz.render.fonts import select_font_families

if TYPE_CHECKING:
    from plotly.graph_objects import Figure as PlotlyFigure

WIDTH = 900
HEIGHT = 480
POINTS_PER_INCH = 72  # one matplotlib point is one pixel
FONT_SIZE = 15
TEXT_COLOR = "#212121"
TEXT_STYLE: dict[str, Any] = {"color": TEXT_COLOR, "fontsize": 0.9 * FONT_SIZE, "parse_math": False}
PALETTE_SIZE = 112
MARKERS = {"circle": "o", "square": "s", "diamond": "D"}
MARKER_SCALE = 1.6  # plotly draws a 3D marker at about this multiple of its size
LINE_SCALE = 0.5  # and a 3D line at this multiple of its width


def render_png(source: PlotlyFigure) -> bytes:
    """Render the initial view of `source`, with its caption, legend and colour bar."""
    layout = source.layout
    figure = Figure(figsize=(WIDTH / POINTS_PER_INCH, HEIGHT / POINTS_PER_INCH), dpi=POINTS_PER_INCH, facecolor="white")
    caption = unescape(layout.title.text)
    figure.text(0.5, 0.95, caption, horizontalalignment="center", family=select_font_families(caption), **TEXT_STYLE)
    axes = _add_axes(figure, layout.scene)
    color_scale = _add_color_bar(figure, layout.coloraxis)

    _paint_geometry(axes, source, color_scale)
    _paint_markers(axes, source, color_scale)
    for annotation in layout.scene.annotations:
        _paint_label(axes, annotation)
    _add_legend(figure, [trace for trace in source.data if trace.showlegend])

    rendered = io.BytesIO()
    figure.savefig(rendered, format="png")
    image = Image.open(rendered).convert("RGB")
    output = io.BytesIO()
    image.quantize(PALETTE_SIZE, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        output, "png", optimize=True
    )
    return output.getvalue()


def _add_axes(figure: Figure, scene: Any) -> Axes3D:
    """Add axes with the ranges, titles and viewpoint of `scene`. A logarithmic axis is drawn in log₁₀ units."""
    axes: Axes3D = figure.add_axes((0, 0.03, 0.85, 0.92), projection="3d", facecolor="none")
    eye = scene.camera.eye
    elevation = np.arctan2(eye.z, np.hypot(eye.x, eye.y))
    axes.view_init(elev=np.degrees(elevation), azim=np.degrees(np.arctan2(eye.y, eye.x)))
    zoom = 1.05 if scene.xaxis.visible is not False else 1.3
    axes.set_box_aspect([scene.aspectratio[name] for name in "xyz"], zoom=zoom)
    axes.set(xlim=scene.xaxis.range, ylim=scene.yaxis.range, zlim=scene.zaxis.range)
    axes.tick_params(labelsize=11, colors=TEXT_COLOR)
    for name, axis in zip("xyz", (axes.xaxis, axes.yaxis, axes.zaxis), strict=True):
        description = scene[f"{name}axis"]
        axis.set_pane_color("none")
        if description.visible is False:
            axis.set_ticks([])
            axis.line.set_color("none")
            continue
        axis.set_label_text(description.title.text, **TEXT_STYLE)
        axis.labelpad = 10
        if description.type == "log":
            axis.set_ticks(np.log10(description.tickvals), description.ticktext)
        else:
            axis.set_major_locator(MaxNLocator(description.nticks, steps=[1, 2, 5, 10]))
    return axes


def _add_color_bar(figure: Figure, color_axis: Any) -> ScalarMappable:
    """Add the colour bar, if the figure has a colour scale, and return that scale."""
    if color_axis.colorscale is None:
        return ScalarMappable()
    colormap = LinearSegmentedColormap.from_list("", color_axis.colorscale)
    color_scale = ScalarMappable(Normalize(color_axis.cmin, color_axis.cmax), colormap)
    color_bar = figure.colorbar(color_scale, cax=figure.add_axes((0.87, 0.18, 0.018, 0.6)))
    color_bar.set_label(color_axis.colorbar.title.text, **TEXT_STYLE)
    color_bar.ax.tick_params(labelsize=12)
    return color_scale


def _project_trace(axes: Axes3D, trace: Any, scene: Any) -> np.ndarray:
    """Return the points of `trace` as (N, 3): x and y for `axes.transData`, and the distance from the camera."""
    columns = []
    for name in "xyz":
        values = np.asarray(trace[name], dtype=float)
        columns.append(np.log10(values) if scene[f"{name}axis"].type == "log" else values)
    return np.column_stack(proj3d.proj_transform(*columns, axes.get_proj()))


def _paint_geometry(axes: Axes3D, source: PlotlyFigure, color_scale: ScalarMappable) -> None:
    """Paint the triangles and line segments of all traces, farthest first. mplot3d would sort each trace by itself."""
    polygons = []
    colors = []
    widths = []
    for trace in source.select_traces({"type": "mesh3d"}):
        triangles = np.column_stack([trace.i, trace.j, trace.k])
        polygons += list(_project_trace(axes, trace, source.layout.scene)[triangles])
        colors += list(color_scale.to_rgba(trace.intensity[triangles].mean(axis=1)))
        widths += [0.3] * len(triangles)  # covers the seams between triangles
    for trace in source.select_traces(lambda trace: trace.type == "scatter3d" and "lines" in trace.mode):
        points = _project_trace(axes, trace, source.layout.scene)
        segments = np.stack([points[:-1], points[1:]], axis=1)
        segments = segments[np.isfinite(segments).all(axis=(1, 2))]
        polygons += list(segments)
        colors += [to_rgba(trace.line.color)] * len(segments)
        widths += [LINE_SCALE * trace.line.width] * len(segments)

    # By the farthest vertex, and stable, so that a segment is painted after the triangles that it borders.
    order = np.argsort([-polygon[:, 2].max() for polygon in polygons], stable=True)
    vertices = [polygons[index][:, :2] for index in order]
    collection = PolyCollection(vertices, transform=axes.transData, joinstyle="round")
    collection.set(color=np.array(colors)[order], linewidth=np.array(widths)[order])
    axes.figure.add_artist(collection)


def _paint_markers(axes: Axes3D, source: PlotlyFigure, color_scale: ScalarMappable) -> None:
    """Paint the markers of all traces, farthest first."""
    markers = []
    for trace in source.select_traces(lambda trace: trace.type == "scatter3d" and "markers" in trace.mode):
        points = _project_trace(axes, trace, source.layout.scene)
        style = trace.marker
        shape = _make_marker_style(style.symbol)
        path = shape.get_path().transformed(shape.get_transform())
        colors = color_scale.to_rgba(style.color) if style.coloraxis else [style.color] * len(points)
        areas = np.broadcast_to((MARKER_SCALE * np.asarray(style.size)) ** 2, len(points))
        for (x, y, depth), color, area in zip(points, colors, areas, strict=True):
            markers.append((depth, path, area, (x, y), color if shape.is_filled() else "none", color))
    if not markers:
        return
    markers.sort(key=lambda marker: marker[0], reverse=True)
    _, paths, sizes, offsets, fill_colors, edge_colors = zip(*markers, strict=True)
    collection = PathCollection(paths, sizes, offsets=offsets, offset_transform=axes.transData)
    collection.set(transform=IdentityTransform(), facecolor=fill_colors, edgecolor=edge_colors, linewidth=1.2)
    axes.figure.add_artist(collection)


def _make_marker_style(symbol: str) -> MarkerStyle:
    """Return matplotlib's equivalent of plotly's `symbol`."""
    return MarkerStyle(MARKERS[symbol.removesuffix("-open")], "none" if symbol.endswith("-open") else "full")


def _paint_label(axes: Axes3D, annotation: Any) -> None:
    x, y, _ = proj3d.proj_transform(annotation.x, annotation.y, annotation.z, axes.get_proj())
    transform = offset_copy(axes.transData, axes.figure, y=annotation.yshift, units="points")
    alignment = {"horizontalalignment": "center", "verticalalignment": "center"}
    axes.figure.text(x, y, unescape(annotation.text), transform=transform, **alignment, **TEXT_STYLE)


def _add_legend(figure: Figure, traces: list[Any]) -> None:
    if not traces:
        return
    handles = []
    for trace in traces:
        shape = _make_marker_style(trace.marker.symbol)
        handles.append(Line2D([], [], color=trace.marker.color, marker=shape, markersize=9, linestyle=""))
    names = [unescape(trace.name.replace("<br>", "\n")) for trace in traces]
    legend = figure.legend(handles, names, loc="center right", frameon=False, fontsize=TEXT_STYLE["fontsize"])
    for text in legend.get_texts():
        text.set(fontfamily=select_font_families(text.get_text().replace("\n", "")), **TEXT_STYLE)
