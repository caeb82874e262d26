"""Chebyshev approximations of a spectral filter, by polynomial order (notebook 02)."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnlab import spectral
from gnnlab.graph import Graph
from gnnlab.viz.arrays import to_array
from gnnlab.viz.axes import Axes, Scale
from gnnlab.viz.colors import GREY, ORANGE, style_by_frame_scale, style_by_value
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_count
from gnnlab.viz.geometry import Box, split_columns, split_evenly
from gnnlab.viz.marks import Style
from gnnlab.viz.node_values import SATURATION_QUANTILE
from gnnlab.viz.panels import make_graph_panel
from gnnlab.viz.scene import Scene
from gnnlab.viz.scene_data import Panel

ORDERS = [0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40]
MAX_ORDER = ORDERS[-1]
CUTOFFS = [0.05, *(round(0.1 * tenth, 1) for tenth in range(1, 20))]
BIN_EDGES = np.linspace(0, 2, 26)
FREQUENCY_SCALE = Scale("frequency λ", 0, 2)
MAX_NODES_WITH_EDGES = 500


def filter_designer(graph: Graph, x: Tensor) -> Explorer:
    """Filter the (N,) signal `x` exactly, and with a Chebyshev polynomial of higher order in each frame."""
    x = torch.as_tensor(x).detach().to(graph.device, torch.float32)
    if x.shape != (graph.num_nodes,):
        raise ValueError(f"x must have shape {(graph.num_nodes,)}, got {tuple(x.shape)}.")
    eigenvalues, U = spectral.fourier_basis(graph)
    energies = to_array(U.T @ x) ** 2
    terms = to_array(spectral.chebyshev_terms(graph, x, MAX_ORDER))  # T_k(L̃) x, which no filter changes
    lambda_max = spectral.largest_eigenvalue(graph)
    grid = torch.linspace(0, lambda_max, 200, device="cpu")
    polynomials = np.polynomial.chebyshev.chebvander(2 * to_array(grid) / lambda_max - 1, MAX_ORDER).T

    def draw_scene(filter: str = "low-pass", cutoff: float = 0.3) -> Scene:
        response = spectral.response(filter, cutoff)
        theta = to_array(spectral.chebyshev_coefficients(response, MAX_ORDER, lambda_max))[:, None]
        exact = to_array(spectral.exact_filter(graph, x, response))
        approximations = np.cumsum(theta * terms, axis=0)[ORDERS]
        approximate_responses = np.cumsum(theta * polynomials, axis=0)[ORDERS]
        errors = 100 * np.linalg.norm(approximations - exact, axis=1) / max(np.linalg.norm(exact), 1e-12)
        filtered_energies = energies * to_array(response(eigenvalues)) ** 2

        left, middle, right = split_columns(205, 1.15, 1, 0.85)
        response_chart = Axes(left, "Frequency response (dashed: order K)", FREQUENCY_SCALE, Scale("g(λ)", -0.3, 1.3))
        response_chart.add_line(grid, response(grid))
        response_chart.add_line(grid, approximate_responses, color=ORANGE, width=3, dash=(7, 4))
        energy_chart = _make_energy_chart(middle, to_array(eigenvalues), energies, filtered_energies)
        error_chart = Axes(
            right, "Error", Scale.from_values("order K", ORDERS), Scale("% of exact", 0.01, 300, log=True)
        )
        tooltips = [f"K = {order}" for order in ORDERS]
        error_chart.add_timeline(ORDERS, errors.clip(0.012, 280), Style(ORANGE, 3.5), tooltips=tooltips)
        panels: list[Panel] = [response_chart, energy_chart, error_chart]

        exact_limit = _choose_limits(exact)
        differences = approximations - exact
        difference_limits = _choose_limits(differences).clip(min=0.03 * exact_limit)  # a negligible error fades
        node_styles_by_title = {
            "Before": style_by_value(x, limit=float(_choose_limits(x)), signed=True),
            "Exact filter": style_by_value(exact, limit=float(exact_limit), signed=True),
            "Chebyshev": style_by_value(approximations, limit=float(exact_limit), signed=True),
            "Chebyshev − exact": style_by_frame_scale(differences, difference_limits),
        }
        show_edges = graph.num_nodes <= MAX_NODES_WITH_EDGES
        for box, (title, node_styles) in zip(split_evenly(265, 4, top=208), node_styles_by_title.items(), strict=True):
            panels.append(make_graph_panel(box, graph, node_styles, title=title, show_edges=show_edges))

        captions = [
            f"Order {k} takes {format_count(k, 'sparse product')} and misses the exact {filter} result by "
            f"{_format_error(error)}. Note the colour bars."
            for k, error in zip(ORDERS, errors, strict=True)
        ]
        return Scene(
            "The filter designer",
            panels,
            height=473,
            captions=captions,
            frame_labels=[f"order K = {order}" for order in ORDERS],
            initial_frame=3,
            frame_duration=0.7,
        )

    return Explorer(draw_scene, filter=spectral.FILTERS, cutoff=CUTOFFS)


def _format_error(percentage: float) -> str:
    if percentage < 0.01:
        return "less than 0.01%"
    return f"{percentage:.2f}%" if percentage < 1 else f"{percentage:.1f}%"


def _choose_limits(signals: Any) -> np.ndarray:
    """Return the magnitude at which the colour scale of each (N,) signal saturates."""
    return np.quantile(np.abs(to_array(signals)), SATURATION_QUANTILE, axis=-1)


def _make_energy_chart(box: Box, frequencies: np.ndarray, energies: np.ndarray, filtered_energies: np.ndarray) -> Axes:
    """Return a histogram of the signal's energy by frequency, before and after filtering."""
    before, _ = np.histogram(frequencies, BIN_EDGES, weights=energies)
    after, _ = np.histogram(frequencies, BIN_EDGES, weights=filtered_energies)
    peak = max(before.max(), 1e-9)
    chart = Axes(box, "Energy (grey: removed)", FREQUENCY_SCALE, Scale("energy", peak / 1000, peak * 1.5, log=True))
    chart.add_bars(BIN_EDGES, before, color=GREY + "80")
    chart.add_bars(BIN_EDGES, after)
    return chart
