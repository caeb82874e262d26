"""The frequency response of each propagation matrix, by number of layers (notebook 03)."""

import numpy as np

from gnnlab import operators
from gnnlab.graph import Graph
from gnnlab.viz.arrays import to_array
from gnnlab.viz.axes import Axes, Scale
from gnnlab.viz.colors import GREY, get_class_color, make_class_style
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_count, format_rounded
from gnnlab.viz.geometry import split_evenly
from gnnlab.viz.layout import prepare_graphs
from gnnlab.viz.scene import Scene

HEIGHT = 330
MAX_NODES = 3000  # for a dense eigendecomposition
MATRIX_BUILDERS = {
    "S": operators.normalized_adjacency,
    "I + S": operators.single_parameter_matrix,
    "Â": operators.gcn_matrix,
}


def rule_spectra(*graphs: Graph, layers: int = 8) -> Explorer:
    """Show the eigenvalues of the k-th powers of S, I + S and Â, for k from 1 to `layers`."""
    graphs_by_name = prepare_graphs(graphs, max_nodes=MAX_NODES)
    spectra = {name: _compute_spectra(graph) for name, graph in graphs_by_name.items()}
    depths = np.arange(1, layers + 1)
    frame_labels = [format_count(depth, "layer") for depth in depths.tolist()]

    def draw_scene(graph: str) -> Scene:
        spectrum = spectra[graph]
        boxes = split_evenly(HEIGHT, len(spectrum))
        panels = []
        for index, (name, eigenvalues) in enumerate(spectrum.items()):
            ranks = np.arange(len(eigenvalues))
            responses = eigenvalues ** depths[:, None]
            titles = [f"{name}: {format_rounded(row.min())} to {format_rounded(row.max())}" for row in responses]
            x_scale = Scale.from_values("eigenvector, by frequency", ranks)
            chart = Axes(boxes[index], titles, x_scale, Scale("frequency response", -1.15, 2.9))
            chart.add_horizontal_line(0, color=GREY, width=1.5)
            chart.add_line(ranks, responses, color=get_class_color(index), width=2)
            tooltips = [f"eigenvalue {format_rounded(eigenvalue, 3)}" for eigenvalue in eigenvalues]
            chart.add_points(ranks, responses, make_class_style(index, 3.5), tooltips=tooltips)
            panels.append(chart)
        captions = [
            f"After {label}, I + S has multiplied the lowest frequency by {format_rounded(spectrum['I + S'][0] ** k)}. "
            f"Of the highest frequency, S keeps {abs(spectrum['S'][-1]) ** k:.0%} "
            f"and Â keeps {abs(spectrum['Â'][-1]) ** k:.0%}."
            for k, label in enumerate(frame_labels, start=1)
        ]
        return Scene(
            "What each rule does to the spectrum",
            panels,
            height=HEIGHT,
            captions=captions,
            frame_labels=frame_labels,
            interpolated=True,
        )

    return Explorer(draw_scene, graph=list(graphs_by_name))


def _compute_spectra(graph: Graph) -> dict[str, np.ndarray]:
    """Return the eigenvalues of each matrix of `MATRIX_BUILDERS`, in descending order."""
    spectra = {}
    for name, build_matrix in MATRIX_BUILDERS.items():
        matrix = to_array(build_matrix(operators.undirected(graph)).to_dense())
        spectra[name] = np.linalg.eigvalsh(matrix)[::-1]
    return spectra
