"""`SpatialFigure`: a plotly figure with a menu of views, which displays and saves itself with no network."""

from __future__ import annotations

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gnnlab.files import write_file
from gnnlab.viz.colors import WHITE
from gnnlab.viz.render.export import PAGE_TEMPLATE
from gnnlab.viz.spatial.still import FONT_SIZE, HEIGHT, TEXT_COLOR, render_png
from gnnlab.viz.spatial.traces import Trace, escape_text

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

PLOTLY_MIME_TYPE = "application/vnd.plotly.v1+json"
MAX_VIEWS = 24
# Do not set "responsive": in JupyterLab it collapses the figure's height when a menu redraws it.
CONFIG = {
    "scrollZoom": False,  # the wheel scrolls the notebook
    "displaylogo": False,
    "showSendToCloud": False,
}
AXIS_STYLE = {"gridcolor": "#b4b4b4", "zeroline": False, "showspikes": False, "tickfont": {"size": 12}, "nticks": 5}
BASE_LAYOUT = {
    "template": "none",  # the default template would be stored in every output
    "height": HEIGHT,
    "paper_bgcolor": WHITE,  # plotly cannot read the notebook's theme, so it sets both text and background colours
    "font": {"color": TEXT_COLOR, "size": FONT_SIZE, "family": "system-ui, sans-serif"},
    "margin": {"l": 10, "r": 10, "t": 44, "b": 10},
    "title": {"x": 0.5, "font": {"size": FONT_SIZE + 1}},
    "hoverlabel": {"bgcolor": WHITE, "font": {"color": TEXT_COLOR, "size": FONT_SIZE}, "align": "left"},
    "legend": {"itemsizing": "constant", "y": 0.5, "yanchor": "middle"},
    "modebar": {"orientation": "v"},
    "scene": {"dragmode": "turntable", "xaxis": AXIS_STYLE, "yaxis": AXIS_STYLE, "zaxis": AXIS_STYLE},
}
SWITCH_VIEW_OPTIONS = {"mode": "immediate", "frame": {"duration": 0, "redraw": True}, "transition": {"duration": 0}}


@dataclass
class View:
    """One entry of a figure's menu. All views of a figure have the same types of traces, in the same order."""

    name: str
    caption: str
    traces: list[Trace]


@dataclass(repr=False)
class SpatialFigure:
    """A rotatable figure. `figure` is a plain `plotly.graph_objects.Figure`, which may be modified."""

    title: str
    figure: Figure

    def save(self, path: str | Path) -> None:
        """Write a self-contained .html page, or a .png of the initial view, atomically."""
        path = Path(path)
        match path.suffix.lower():
            case ".html":
                write_file(path, self._render_html())
            case ".png":
                write_file(path, render_png(self.figure))
            case _:
                raise ValueError(f"path must end in .html or .png, got {path.name!r}.")

    def _render_html(self) -> str:
        element = self.figure.to_html(config=CONFIG, include_plotlyjs=True, full_html=False, auto_play=False)
        return PAGE_TEMPLATE.format(title=escape(self.title), figure=element)

    def __repr__(self) -> str:
        return f"<Figure: {self.title}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return {
            PLOTLY_MIME_TYPE: json.loads(self.figure.to_json()) | {"config": CONFIG},
            "image/png": base64.b64encode(render_png(self.figure)).decode(),
            "text/plain": repr(self),
        }


def build_figure(title: str, views: Sequence[View], layout: dict[str, Any], initial_index: int = 0) -> SpatialFigure:
    """Return a figure that shows `views[initial_index]`, with a menu if there are several views.

    `layout` is merged into `BASE_LAYOUT`. Its scene must give `camera.eye`, `aspectratio` and a `range` for each
    axis, so that nothing moves between views and the still image has the same viewpoint.
    """
    from plotly.graph_objects import Figure

    initial_view = views[initial_index]
    figure = Figure(initial_view.traces, BASE_LAYOUT)
    figure.update_layout(layout, title_text=escape_text(initial_view.caption), scene_aspectmode="manual")
    if len(views) > 1:
        figure.frames = _make_frames(views)
        figure.update_layout(updatemenus=[_make_menu(views, initial_index)])
    return SpatialFigure(title, figure)


def make_scene(ranges: np.ndarray, aspect_ratio: Sequence[float], eye: Sequence[float]) -> dict[str, Any]:
    """Return a scene with the (3, 2) axis `ranges`, the axis lengths `aspect_ratio`, and the camera at `eye`."""
    scene: dict[str, Any] = {
        "aspectratio": dict(zip("xyz", aspect_ratio, strict=True)),
        "camera": {"eye": dict(zip("xyz", eye, strict=True)), "center": {"x": 0, "y": 0, "z": -0.2}},
    }
    for name, limits in zip("xyz", ranges, strict=True):
        scene[f"{name}axis"] = {"range": limits.tolist()}
    return scene


def compute_ranges(points: np.ndarray, padding: float = 0.04) -> np.ndarray:
    """Return the (3, 2) bounds of (N, 3) `points`, each extended by the fraction `padding` of its extent."""
    extents = np.ptp(points, axis=0)
    margins = np.where(extents > 0, padding * extents, 0.5)
    return np.stack([points.min(axis=0) - margins, points.max(axis=0) + margins], axis=1)


def _make_frames(views: Sequence[View]) -> list[dict[str, Any]]:
    """Return one plotly frame for each view, with only the trace attributes that differ between views."""
    traces_by_position = zip(*(view.traces for view in views), strict=True)
    varying_keys = [_find_varying_keys(traces) for traces in traces_by_position]
    frames = []
    for index, view in enumerate(views):
        updates = []
        for trace, keys in zip(view.traces, varying_keys, strict=True):
            updates.append({key: trace[key] for key in ["type", *keys]})
        frames.append({"name": str(index), "data": updates, "layout": {"title": {"text": escape_text(view.caption)}}})
    return frames


def _find_varying_keys(traces: Sequence[Trace]) -> list[str]:
    first, *others = traces
    return [key for key in first if not all(_are_equal(first[key], other[key]) for other in others)]


def _are_equal(first: Any, second: Any) -> bool:
    if isinstance(first, dict):
        return not _find_varying_keys([first, second])
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second, equal_nan=True)
    return first == second


def _make_menu(views: Sequence[View], initial_index: int) -> dict[str, Any]:
    buttons = [
        {"label": escape_text(view.name), "method": "animate", "args": [[str(index)], SWITCH_VIEW_OPTIONS]}
        for index, view in enumerate(views)
    ]
    position = {"x": 0, "xanchor": "left", "y": 1, "yanchor": "top"}
    return {"buttons": buttons, "active": initial_index, "bgcolor": WHITE, **position}
