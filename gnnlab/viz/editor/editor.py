"""`GraphEditor`: the widget. `edits.js`, `canvas.js` and `view.js` are its browser side."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, SupportsFloat

import ipywidgets as widgets
from traitlets import Dict, List, observe

from gnnlab.graph import Graph, Level
from gnnlab.operators import is_undirected
from gnnlab.viz.charts import draw
from gnnlab.viz.colors import make_class_style, style_uniformly
from gnnlab.viz.editor.challenge import Challenge
from gnnlab.viz.editor.drawing import CANVAS, apply_drawing, has_classes, make_drawing
from gnnlab.viz.editor.linked import LinkedFigure
from gnnlab.viz.layout import check_node_count
from gnnlab.viz.render.player import bundle_scripts
from gnnlab.viz.render.widget import LIVE_SCRIPT, LiveWidget, display_with_snapshots
from gnnlab.viz.scene import Scene

ASSETS = Path(__file__).parent
SCRIPTS = [ASSETS / name for name in ("edits.js", "canvas.js", "view.js")]
MAX_NODES = 100
DEFAULT_CLASS_NAMES = range(4)  # offered for a graph without classes


class GraphEditor(LiveWidget):
    """An editor for a graph of up to 100 nodes, by mouse, touch or keyboard.

    `editor.graph` is the graph as it is drawn now. The editor's signal is the first feature, `graph.x[:, 0]`, and its
    label is the class, `graph.y`. Untouched nodes and edges keep their ids, classes, features, weights and masks.
    """

    _esm = bundle_scripts(LIVE_SCRIPT, *SCRIPTS, stylesheets=[ASSETS / "editor.css"])
    configuration = Dict().tag(sync=True)  # constant for one editor
    drawing = Dict().tag(sync=True)  # a `Drawing`, which the browser replaces in each edit
    challenge_statuses: List = List().tag(sync=True)

    def __init__(self, graph: Graph) -> None:
        if not isinstance(graph, Graph):
            raise TypeError(f"graph must be a gnnlab.Graph, got {type(graph).__name__}.")
        if graph.level != Level.NODE:
            raise ValueError(f"graph must be one graph with a row of y for each node, got level '{graph.level}'.")
        check_node_count(graph, MAX_NODES)
        self.figures: list[LinkedFigure] = []
        self.challenges: list[Challenge] = []
        self._original = graph
        self._graph = graph
        self._original_drawing = make_drawing(graph)
        self._figure_column = widgets.VBox().add_class("gnnlab-linked-figures")
        super().__init__(configuration=_make_configuration(graph), drawing=self._original_drawing)

    @property
    def graph(self) -> Graph:
        """The graph as it is drawn now."""
        return self._graph

    def link(self, make_figure: Callable[[Graph], Any]) -> Self:
        """Show `make_figure(graph)` beside the editor, and redraw it after each edit. Return the editor.

        The figure's controls keep their values. If `make_figure` raises an error, its message is shown instead.
        """
        if not callable(make_figure):
            raise TypeError(f"make_figure must be a function of a graph, got {type(make_figure).__name__}.")
        figure = LinkedFigure(make_figure)
        figure.show_graph(self.graph)
        self.figures.append(figure)
        self._figure_column.children += (figure.widget,)
        return self

    def add_challenge(
        self,
        description: str,
        compute_score: Callable[[Graph], SupportsFloat],
        *,
        at_most: float | None = None,
        at_least: float | None = None,
        node_count: int | None = None,
        connected: bool = False,
    ) -> Self:
        """Show a task, and its score after each edit. Return the editor.

        Args:
            compute_score: returns the score of a graph. If it raises an error, the message is shown instead.
            at_most, at_least: the score that solves the challenge. Pass exactly one.
            node_count: score only graphs with this number of nodes.
            connected: score only undirected, connected graphs.
        """
        challenge = Challenge(
            description, compute_score, at_most=at_most, at_least=at_least, node_count=node_count, connected=connected
        )
        self.challenges.append(challenge)
        self._update_scores()
        return self

    def get_snapshot_content(self) -> tuple[Scene, str]:
        scene = draw(self.graph)
        scene.title = "The graph in the editor"
        tasks = [f"Challenge: {status['description']} {status['result']}" for status in self.challenge_statuses]
        scene.captions = [" ".join(tasks)]
        return scene, "Run this cell to edit the graph."

    @observe("drawing")
    def _apply_edit(self, change: Any) -> None:
        is_unedited = change.new == self._original_drawing
        self._graph = self._original if is_unedited else apply_drawing(self._original, change.new)
        for figure in self.figures:
            figure.show_graph(self.graph)
        self._update_scores()

    def _update_scores(self) -> None:
        statuses = [challenge.evaluate_graph(self.graph) for challenge in self.challenges]
        with self.hold_sync():
            self.challenge_statuses = statuses
            self.revision += 1

    def _ipython_display_(self) -> None:
        container = widgets.HBox([self, self._figure_column]).add_class("gnnlab-workspace")
        display_with_snapshots(container, [self, *(figure.scene_widget for figure in self.figures)])

    def __repr__(self) -> str:
        return f"<GraphEditor: {self.graph.name}>"


def _make_configuration(graph: Graph) -> dict[str, Any]:
    """Return the settings that `view.js` reads. `styles[0]` is for no label, and `styles[c + 1]` for class c."""
    styles = list(style_uniformly(1).styles)
    if has_classes(graph):
        names = graph.class_names or DEFAULT_CLASS_NAMES
        styles += [make_class_style(index, description=str(name)) for index, name in enumerate(names)]
    return {
        "width": CANVAS.width,
        "height": CANVAS.height,
        "max_nodes": MAX_NODES,
        "is_directed": not is_undirected(graph),
        "original_names": [str(node_id) for node_id in graph.node_ids],
        "styles": [vars(style) for style in styles],
    }
