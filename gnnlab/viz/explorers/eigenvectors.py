"""The Laplacian's eigenvectors as signals on the graph (notebook 02)."""

import numpy as np

from gnnlab.graph import Graph
from gnnlab.spectral import fourier_basis
from gnnlab.viz.arrays import to_array
from gnnlab.viz.axes import Axes, Scale
from gnnlab.viz.colors import BLUE, ORANGE, style_by_value
from gnnlab.viz.controls import Explorer
from gnnlab.viz.geometry import split_columns
from gnnlab.viz.layout import prepare_graphs
from gnnlab.viz.marks import Style
from gnnlab.viz.panels import make_graph_panel
from gnnlab.viz.scene import Scene

HEIGHT = 400
MAX_FRAMES = 34
CONSECUTIVE_FRAMES = 12  # a large graph shows this many first eigenvectors, and then a geometric progression
MAX_ENTRY_CHART_NODES = 200


def eigenvector_browser(*graphs: Graph) -> Explorer:
    """Show the eigenvectors by ascending eigenvalue: all of a small graph, and a subset of a large one."""
    graphs_by_name = prepare_graphs(graphs)
    bases = {name: fourier_basis(graph) for name, graph in graphs_by_name.items()}

    def draw_scene(graph: str) -> Scene:
        selected = graphs_by_name[graph]
        eigenvalues, U = bases[graph]
        frequencies = to_array(eigenvalues)
        all_indices = np.arange(selected.num_nodes)
        indices = _select_indices(selected.num_nodes)
        vectors = to_array(U[:, indices.tolist()]).T
        vectors = np.where(np.abs(vectors) < 1e-6, 0, vectors)
        largest_entries = vectors[np.arange(len(indices)), np.abs(vectors).argmax(axis=1)]
        vectors *= np.sign(largest_entries)[:, None]  # an eigenvector's sign is arbitrary
        scales = np.quantile(np.abs(vectors), 0.98, axis=1, keepdims=True, method="higher").clip(min=1e-3)
        rescaled = vectors / scales

        left, right = split_columns(HEIGHT, 6, 4)
        node_styles = style_by_value(rescaled, limit=1, label="entry, rescaled", signed=True)
        shows_entries = selected.num_nodes <= MAX_ENTRY_CHART_NODES
        spectrum_box = right.inset(bottom=195) if shows_entries else right
        x_scale = Scale.from_values("eigenvector index k", indices)
        spectrum = Axes(spectrum_box, "Spectrum", x_scale, Scale("eigenvalue λ", -0.15, 2.15))
        tooltips = [f"k = {k}, λ = {frequencies[k]:.3f}" for k in indices]
        spectrum.add_line(all_indices, frequencies, width=1.5)
        spectrum.add_points(indices, frequencies[indices], Style(BLUE, 3.5), tooltips=tooltips, selects_frame=True)
        spectrum.add_points(indices[:, None], frequencies[indices, None], Style(ORANGE, 8, corners=4))
        panels = [make_graph_panel(left, selected, node_styles), spectrum]
        if shows_entries:
            entry_chart = Axes(
                right.inset(top=205), "", Scale.from_values("node", all_indices), Scale("entry", -1.3, 1.3)
            )
            entry_chart.add_line(all_indices, rescaled, color=ORANGE, width=2)
            panels.append(entry_chart)

        senders, receivers = selected.edge_index.cpu().numpy()
        products = vectors[:, senders] * vectors[:, receivers]
        nonzero_counts = np.count_nonzero(products, axis=1)  # an entry that is rounding noise has no sign
        fractions = (products < 0).sum(axis=1) / nonzero_counts.clip(min=1)
        scopes = np.where(nonzero_counts < selected.num_edges, "the edges between non-zero entries", "the edges")
        captions = [
            f"Eigenvector {k} has λ = {frequencies[k]:.4f} and changes sign across {fraction:.0%} of {scope}. "
            "Circles are positive, squares negative, and grey dots 0 to within 10⁻⁶."
            for k, fraction, scope in zip(indices, fractions, scopes, strict=True)
        ]
        return Scene(
            "The eigenvectors of the Laplacian",
            panels,
            height=HEIGHT,
            captions=captions,
            frame_labels=[f"k = {k}" for k in indices],
            still_frame=min(3, selected.num_nodes - 1),
        )

    return Explorer(draw_scene, graph=list(graphs_by_name))


def _select_indices(count: int) -> np.ndarray:
    """Return at most `MAX_FRAMES` ascending indices below `count`."""
    if count <= MAX_FRAMES:
        return np.arange(count)
    progression = np.geomspace(CONSECUTIVE_FRAMES, count - 1, MAX_FRAMES - CONSECUTIVE_FRAMES)
    return np.union1d(np.arange(CONSECUTIVE_FRAMES), progression.round().astype(int))
