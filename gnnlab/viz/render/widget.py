"""Widgets that show content from a running kernel, and the snapshots that replace them when there is none.

A redraw travels in a widget's state, which JupyterLab restores from the kernel after a page reload. A widget cannot
be shown without its kernel, so each has a snapshot: an ordinary output that is hidden while the widget is live.
"""

from collections.abc import Sequence
from typing import Any

import ipywidgets as widgets
from anywidget import AnyWidget
from IPython.display import display
from traitlets import Dict, Int, Unicode

from gnnlab.viz.render.player import (
    ASSETS,
    PLAYER_SCRIPTS,
    Snapshot,
    build_mime_bundle,
    bundle_scripts,
    encode_scene,
)
from gnnlab.viz.scene_data import SceneData

WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
LIVE_SCRIPT = ASSETS / "live.js"
REDRAW_COMPRESSION_LEVEL = 2  # latency matters more than size in a redraw


class LiveWidget(AnyWidget):
    """A widget with a snapshot. The browser requests a new snapshot after `revision` has changed."""

    widget_id = Unicode().tag(sync=True)
    revision = Int(0).tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self.widget_id = self.model_id
        self.on_msg(self._send_snapshot)

    def get_snapshot_content(self) -> tuple[SceneData, str]:
        """Return the scene of the snapshot, and the notice above it."""
        raise NotImplementedError

    def build_snapshot(self) -> dict[str, str]:
        """Return the MIME bundle of the snapshot."""
        scene, notice = self.get_snapshot_content()
        snapshot = Snapshot(widget_id=self.widget_id, revision=self.revision, notice=notice)
        return build_mime_bundle(scene, snapshot=snapshot)

    def _send_snapshot(self, *_: Any) -> None:
        self.send({"bundle": self.build_snapshot()})


class SceneWidget(LiveWidget):
    """A player whose scene can be replaced."""

    _esm = bundle_scripts(*PLAYER_SCRIPTS, LIVE_SCRIPT, ASSETS / "widget.js")
    content = Dict().tag(sync=True)  # either "payload", an encoded scene, or "message"
    _snapshot_content: tuple[SceneData, str]

    def show_scene(self, scene: SceneData, *, notice: str = "") -> None:
        """Show `scene`. `notice` appears only in the snapshot."""
        self._snapshot_content = (scene, notice)
        self._set_content(payload=encode_scene(scene, compression_level=REDRAW_COMPRESSION_LEVEL))

    def show_message(self, message: str) -> None:
        """Show the text `message` in place of a scene."""
        self._snapshot_content = (SceneData(message, [], height=20, captions=[message]), "Run this cell to redraw.")
        self._set_content(message=message)

    def get_snapshot_content(self) -> tuple[SceneData, str]:
        return self._snapshot_content

    def _set_content(self, **content: str) -> None:
        with self.hold_sync():
            self.content = content
            self.revision += 1


def display_with_snapshots(container: widgets.Box, live_widgets: Sequence[LiveWidget]) -> None:
    """Display `container`, and then the snapshot of each of the `live_widgets` in it."""
    container.add_class("gnnlab-container")
    view = {"model_id": container.model_id, "version_major": 2, "version_minor": 0}
    display({WIDGET_MIME_TYPE: view, "text/plain": ""}, raw=True)
    for widget in live_widgets:
        display(widget.build_snapshot(), raw=True)
