"""The impulse response of a polynomial filter of order K (notebook 02)."""

import numpy as np
import torch

from gnnlab import spectral
from gnnlab.graph import Graph
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import style_by_value
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_count
from gnnlab.viz.geometry import Box, split_evenly
from gnnlab.viz.layout import compute_center_distances
from gnnlab.viz.panels import GraphPanel, make_graph_panel
from gnnlab.viz.scene import Scene

HEIGHT = 400


def impulse_response(graph: Graph, order: int = 12) -> Explorer:
    """Apply T_K, and a filter truncated at order K, to a unit impulse at the centre of the layout."""
    source = int(compute_center_distances(graph).argmin())
    impulse = (torch.arange(graph.num_nodes, device=graph.device) == source).double()
    terms = to_array(spectral.chebyshev_terms(graph, impulse, order))
    orders = range(order + 1)

    def make_panel(box: Box, signals: np.ndarray, titles: list[str]) -> GraphPanel:
        node_styles = style_by_value(_rescale_signals(signals), limit=1, label="rescaled", signed=True)
        return make_graph_panel(box, graph, node_styles, title=titles, circled=[[source]])

    def draw_scene(filter: str = "heat", cutoff: float = 0.05) -> Scene:
        response = spectral.response(filter, cutoff)
        theta = to_array(spectral.chebyshev_coefficients(response, order, spectral.largest_eigenvalue(graph)))
        partial_sums = np.cumsum(theta[:, None] * terms, axis=0)
        left, right = split_evenly(HEIGHT, 2)
        panels = [
            make_panel(left, terms, [f"Term {k} alone" for k in orders]),
            make_panel(
                right, partial_sums, [f"{filter.capitalize()}, cut-off {cutoff}: terms 0 to {k}" for k in orders]
            ),
        ]
        captions = [
            f"Order {k} reaches {count:,} of {format_count(graph.num_nodes, 'node')}. "
            f"Beyond {format_count(k, 'hop')} from the circled node, every value is exactly 0 (small grey dots)."
            for k, count in enumerate(np.count_nonzero(partial_sums, axis=1))
        ]
        return Scene(
            "An impulse widening with the order",
            panels,
            height=HEIGHT,
            captions=captions,
            frame_labels=[f"order K = {k}" for k in orders],
            still_frame=min(8, order),
        )

    return Explorer(draw_scene, filter=spectral.FILTERS, cutoff=[0.05, 0.1, 0.2, 0.5, 1.0, 1.5])


def _rescale_signals(signals: np.ndarray) -> np.ndarray:
    """Divide each frame by its largest magnitude, and take a signed square root so that small values are visible."""
    magnitudes = np.abs(signals)
    peaks = magnitudes.max(axis=1, keepdims=True).clip(min=1e-30)
    return np.sign(signals) * np.sqrt(magnitudes / peaks)
