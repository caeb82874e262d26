"""The row and column sums of the powers of each normalised adjacency matrix (notebook 04)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gnnlab import channels
from gnnlab.graph import Graph
from gnnlab.viz.arrays import to_array
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_rounded
from gnnlab.viz.geometry import split_columns
from gnnlab.viz.layout import check_node_count
from gnnlab.viz.panels import make_graph_panel, make_matrix_panel
from gnnlab.viz.scene import Scene

HEIGHT = 330
MAX_NODES = 10
POWERS = [1, 2, 3, 4, 6, 8, 16, 32]


@dataclass
class Normalization:
    """A normalisation of the edge channels, and the powers of the result to show."""

    normalize_channels: Callable[[Any], Any]
    powers: list[int]


NORMALIZATIONS = {
    "raw": Normalization(lambda E: E, POWERS[:5]),  # higher powers have too many digits for a cell
    "row": Normalization(channels.row_normalized, POWERS),
    "symmetric": Normalization(channels.symmetric_normalized, POWERS),
    "doubly stochastic": Normalization(lambda E: channels.doubly_stochastic(E).matrix, POWERS),
}


def normalizations(graph: Graph) -> Explorer:
    """Show the powers of A + I under each normalisation, as a graph and as a matrix with its sums."""
    check_node_count(graph, MAX_NODES)
    raw = channels.edge_channels(graph, directions=False)

    def draw_scene(weights: str = "row") -> Scene:
        normalization = NORMALIZATIONS[weights]
        E = to_array(normalization.normalize_channels(raw).to_dense())
        matrices = np.stack([np.linalg.matrix_power(E, k) for k in normalization.powers])
        row_sums = matrices.sum(axis=2)
        column_sums = matrices.sum(axis=1)

        graph_box, matrix_box, row_box, column_box = split_columns(HEIGHT, 9, 8, 2.3, 2.3)
        graph_panel = make_graph_panel(graph_box, graph, title="Line width shows weight")
        graph_panel.highlight_weights(matrices / matrices.max(axis=(1, 2), keepdims=True), max_width=7)
        titles = [f"{weights.capitalize()} weights, power {k}" for k in normalization.powers]
        limit = 1.5 * max(row_sums.max(), column_sums.max())
        panels = [
            graph_panel,
            make_matrix_panel(matrix_box, matrices, title=titles),
            make_matrix_panel(row_box, row_sums[..., None], title="Row Σ", limit=limit, show_indices=False),
            make_matrix_panel(column_box, column_sums[..., None], title="Column Σ", limit=limit, show_indices=False),
        ]
        captions = [
            f"Each node receives a total weight of {_format_range(incoming)}, and sends {_format_range(outgoing)}. "
            "Widths are relative to the largest weight."
            for incoming, outgoing in zip(row_sums, column_sums, strict=True)
        ]
        return Scene(
            "Powers of each normalised matrix",
            panels,
            height=HEIGHT,
            captions=captions,
            frame_labels=[f"k = {k}" for k in normalization.powers],
            still_frame=4,
        )

    return Explorer(draw_scene, weights=list(NORMALIZATIONS))


def _format_range(values: np.ndarray) -> str:
    low = format_rounded(values.min())
    high = format_rounded(values.max())
    return low if low == high else f"{low} to {high}"
