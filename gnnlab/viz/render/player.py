"""Serialisation of a scene for a notebook: a still image, and a script that replaces it with the player."""

import base64
import dataclasses
import json
import zlib
from collections.abc import Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from gnnlab.viz.geometry import SCENE_WIDTH
from gnnlab.viz.marks import PIXELS
from gnnlab.viz.render.still import render_png
from gnnlab.viz.scene_data import SceneData

UNITS_PER_PIXEL = 8  # coordinates are serialised as integers in this fixed-point unit
MIN_SHARED_LENGTH = 256
ASSETS = Path(__file__).parent
PLAYER_SCRIPTS = (ASSETS / "paint.js", ASSETS / "player.js")
LOADER_TEMPLATE = (
    'new Response(new Blob([Uint8Array.from(atob("{payload}"), (character) => character.charCodeAt(0))]).stream()'
    '.pipeThrough(new DecompressionStream("deflate"))).text().then((source) => new Function(source)());'
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Snapshot:
    """Identifies an output that is shown in place of a widget while that has no kernel."""

    widget_id: str
    revision: int  # of the widget's content
    notice: str  # shown above the figure


def build_mime_bundle(scene: SceneData, *, snapshot: Snapshot | None = None) -> dict[str, str]:
    """Return the MIME bundle of `scene`, as a figure of its own or as the `snapshot` of a widget."""
    image = base64.b64encode(render_png(scene)).decode()
    attributes = 'class="gnnlab-container tex2jax_ignore mathjax_ignore"'
    notice = ""
    if snapshot is not None:
        attributes = (
            'class="gnnlab-container gnnlab-snapshot tex2jax_ignore mathjax_ignore" '
            f'data-widget="{snapshot.widget_id}" data-revision="{snapshot.revision}"'
        )
        notice = f'<p class="gnnlab-notice">{escape(snapshot.notice)}</p>' if snapshot.notice else ""
    html = (
        f'<div {attributes}>{notice}<div data-scene="{encode_scene(scene)}">'
        f'<img src="data:image/png;base64,{image}" alt="{escape(scene.title)}" width="{SCENE_WIDTH}"></div></div>'
        f"<script>{_build_loader()}</script>"
    )
    return {"text/html": html, "image/png": image, "text/plain": repr(scene)}


def encode_scene(scene: SceneData, *, compression_level: int = 7) -> str:
    """Return `scene` as JSON, compressed with zlib, in base64."""
    shared_lists: dict[tuple, int] = {}
    content = _serialize_value(scene, shared_lists)
    content |= {"width": SCENE_WIDTH, "precision": UNITS_PER_PIXEL, "shared_lists": list(shared_lists)}
    return _compress_text(json.dumps(content, separators=(",", ":")), compression_level)


def bundle_scripts(*scripts: Path, stylesheets: Sequence[Path] = ()) -> str:
    """Concatenate `page.js`, calls that add `player.css` and `stylesheets` to the page, and `scripts`."""
    sources = [_read_asset(ASSETS / "page.js")]
    for path in (ASSETS / "player.css", *stylesheets):
        sources.append(f"addStylesheet({json.dumps(path.stem)}, {json.dumps(_read_asset(path))});")
    sources += map(_read_asset, scripts)
    return "\n".join(sources)


@cache
def _build_loader() -> str:
    """Return a script that decompresses and runs the player. Every figure embeds it, to work on its own."""
    source = bundle_scripts(*PLAYER_SCRIPTS, ASSETS / "output.js")
    return LOADER_TEMPLATE.format(payload=_compress_text(source, 9))


def _compress_text(text: str, level: int) -> str:
    return base64.b64encode(zlib.compress(text.encode(), level)).decode()


def _read_asset(path: Path) -> str:
    """Return the text of `path` without indentation and comment lines."""
    lines = [line.strip() for line in path.read_text(encoding="utf-8").splitlines()]
    return "\n".join(line for line in lines if line and not line.startswith(("//", "/*")))


def _serialize_value(value: Any, shared_lists: dict[tuple, int]) -> Any:
    """Convert `value` to JSON types. An array becomes one flat list of integers for each frame.

    Panels of one graph repeat its edges and tooltips, at a distance that zlib does not span. So a long list is stored
    once, in `shared_lists`, and replaced by a reference that `decodeScene` resolves.
    """
    if dataclasses.is_dataclass(value):
        fields: dict[str, Any] = {"kind": type(value).__name__}
        for field in dataclasses.fields(value):
            item = getattr(value, field.name)
            if field.metadata == PIXELS:
                frames = np.rint(item * UNITS_PER_PIXEL).astype(int)
                stride = frames.shape[-1] if frames.ndim == 3 else 0  # the number of coordinates of a point or box
                fields[field.name] = [_serialize_integers(frame, stride, shared_lists) for frame in frames]
            else:
                fields[field.name] = _serialize_value(item, shared_lists)
        return fields
    if isinstance(value, np.ndarray):
        return [_serialize_integers(frame, 0, shared_lists) for frame in value.astype(int)]
    if isinstance(value, list | tuple):
        if len(value) >= MIN_SHARED_LENGTH and all(isinstance(item, str) for item in value):
            return {"shared": shared_lists.setdefault(tuple(value), len(shared_lists))}
        return [item if isinstance(item, str) else _serialize_value(item, shared_lists) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    return value


def _serialize_integers(array: np.ndarray, stride: int, shared_lists: dict[tuple, int]) -> Any:
    """Flatten `array`. If it is long and `stride` is not 0, store each entry minus the one `stride` before it."""
    integers = array.ravel()
    if len(integers) < MIN_SHARED_LENGTH:
        return integers.tolist()
    differences = integers[stride:] - integers[:-stride] if stride else integers
    index = shared_lists.setdefault(tuple(differences.tolist()), len(shared_lists))
    return {"shared": index, "start": integers[:stride].tolist()}
