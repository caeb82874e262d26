"""Parts of plotly's figure description that several figures use. Traces and axes are plain dictionaries."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from gnnlab.viz.colors import get_class_color

type Trace = dict[str, Any]

# plotly's other 3D symbols are faint when small. With eight colours, these give 24 distinct pairs.
SYMBOLS = ("circle", "square", "diamond")
MAX_LEGEND_ENTRIES = 16


def escape_text(text: object) -> str:
    """Return `text` in a form that plotly displays literally. It would interpret tags, `$…$` and `%{…}`."""
    return escape(str(text), quote=False).replace("$", "&#36;").replace("{", "&#123;")


def split_coordinates(points: np.ndarray) -> Trace:
    """Return the columns of (N, 3) `points` as x, y and z, in single precision, which halves the notebook's output."""
    x, y, z = np.ascontiguousarray(points.T, dtype=np.float32)
    return {"x": x, "y": y, "z": z}


def make_segment_trace(endpoints: np.ndarray, *, color: str, width: float) -> Trace:
    """Return one trace with a line segment for each pair of (E, 2, 3) `endpoints`."""
    separators = np.full((len(endpoints), 1, 3), np.nan)  # plotly breaks a line at NaN
    points = np.concatenate([endpoints, separators], axis=1).reshape(-1, 3)
    return {
        "type": "scatter3d",
        "mode": "lines",
        **split_coordinates(points),
        "line": {"color": color, "width": width},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def make_class_marker(index: int, size: float) -> dict[str, Any]:
    """Return the colour and symbol of class `index`."""
    return {"color": get_class_color(index), "symbol": SYMBOLS[index % len(SYMBOLS)], "size": size}


def make_node_hover(node_ids: Sequence[object], details: str) -> Trace:
    """Return the attributes of a hover label with the node's id above the plotly template `details`."""
    template = f"node %{{customdata}}<br>{details}<extra></extra>"
    if all(type(node_id) is int and 0 <= node_id < 2**31 for node_id in node_ids):
        return {"customdata": np.array(node_ids, np.int64), "hovertemplate": template}  # stored in binary
    return {"customdata": [escape_text(node_id) for node_id in node_ids], "hovertemplate": template}


def make_color_axis(colors: Sequence[str], low: float, high: float, label: str) -> dict[str, Any]:
    """Return a colour scale from `low` to `high`, with its colour bar."""
    color_bar = {"title": {"text": label, "side": "right"}, "len": 0.6, "y": 0.33, "thickness": 16, "outlinewidth": 0}
    return {"colorscale": list(colors), "cmin": low, "cmax": high, "colorbar": color_bar}


def make_label(point: np.ndarray, text: str, *, y_shift: float) -> dict[str, Any]:
    """Return an annotation that follows the (3,) `point` and is displayed `y_shift` pixels above it."""
    x, y, z = point.tolist()
    return {"x": x, "y": y, "z": z, "text": escape_text(text), "yshift": y_shift, "showarrow": False}


def check_finite(name: str, values: np.ndarray) -> None:
    """Raise `ValueError` if the argument `name` has a NaN or infinite value."""
    invalid_count = np.count_nonzero(~np.isfinite(values))
    if invalid_count:
        raise ValueError(f"{name} must be finite, but {invalid_count:,} of its {values.size:,} values are not.")


def check_entry_count(name: str, count: int, maximum: int) -> None:
    """Raise `ValueError` unless the argument `name` has from 1 to `maximum` entries."""
    if not 1 <= count <= maximum:
        raise ValueError(f"{name} must have from 1 to {maximum} entries, got {count:,}.")
