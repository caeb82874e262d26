"""A graph, its adjacency matrix and one node's aggregation equation, as linked views (notebook 01)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gnnlab.graph import Graph
from gnnlab.operators import adjacency
from gnnlab.viz.arrays import to_array
from gnnlab.viz.colors import RED
from gnnlab.viz.controls import Explorer
from gnnlab.viz.formatting import format_number
from gnnlab.viz.geometry import make_row, split_columns
from gnnlab.viz.layout import check_node_count
from gnnlab.viz.marks import Text
from gnnlab.viz.panels import make_graph_panel, make_matrix_panel
from gnnlab.viz.scene import Scene
from gnnlab.viz.scene_data import Panel

MAX_NODES = 12
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class Aggregation(NamedTuple):
    """An aggregation function, and its notation for a list of terms."""

    compute_value: Callable[[np.ndarray], float]
    format_terms: Callable[[list[str]], str]


AGGREGATIONS = {
    "sum": Aggregation(np.sum, " + ".join),
    "mean": Aggregation(np.mean, lambda terms: f"({' + '.join(terms)}) / {len(terms)}"),
    "max": Aggregation(np.max, lambda terms: f"max({', '.join(terms)})"),
}


def linked_views(graph: Graph, x: Any) -> Explorer:
    """Show one node in each frame, which aggregates its neighbours' entries of the (N,) features `x`."""
    check_node_count(graph, MAX_NODES)
    x = to_array(x).ravel()
    if len(x) != graph.num_nodes:
        raise ValueError(f"x must have one value for each of the {graph.num_nodes} nodes, got {len(x)}.")
    A = to_array(adjacency(graph).to_dense())
    nodes = range(graph.num_nodes)
    has_integer_ids = all(isinstance(node_id, int) for node_id in graph.node_ids)  # only digits can be subscripts
    names = [str(name) for name in (graph.node_ids if has_integer_ids else nodes)]

    def draw_scene(aggregate: str) -> Scene:
        aggregation = AGGREGATIONS[aggregate]
        results = np.zeros(graph.num_nodes)
        equations = []
        captions = []
        for node, row in enumerate(A):
            senders = np.flatnonzero(row).tolist()
            result_symbol = _format_symbol("m", names[node])
            if len(senders) == 0:
                equations.append(f"{result_symbol} = 0")
                captions.append(
                    f"Row {names[node]} of A is empty: the node receives no message, and its aggregate is defined as 0."
                )
                continue
            results[node] = aggregation.compute_value(row[senders] * x[senders])
            symbolic_terms = []
            numeric_terms = []
            for sender in senders:
                coefficient = "" if row[sender] == 1 else f"{format_number(row[sender])}·"
                symbolic_terms.append(coefficient + _format_symbol("x", names[sender]))
                numeric_terms.append(coefficient + format_number(x[sender]))
            symbolic = aggregation.format_terms(symbolic_terms)
            numeric = aggregation.format_terms(numeric_terms)
            equations.append(f"{result_symbol} = {symbolic} = {numeric} = {format_number(results[node])}")
            sender_names = ", ".join(names[sender] for sender in senders)
            captions.append(
                f"Node {names[node]} receives from {sender_names}: the filled columns of row {names[node]}. "
                "Click another node or row."
            )

        graph_box, matrix_box, input_box, output_box = split_columns(320, 10, 9, 2.2, 2.2)
        equation_box = make_row(44, top=graph_box.bottom)
        limit = float(max(np.abs(x).max(), np.abs(results).max()))
        shown_results = np.tril(np.tile(results, (graph.num_nodes, 1)))  # frame i has filled in rows 0 to i
        font_size = min(24, 1700 / max(map(len, equations)))
        panels = [
            make_graph_panel(
                graph_box,
                graph,
                title="Graph",
                receivers=np.eye(graph.num_nodes),
                circled=[[node] for node in nodes],
                labels=[names],
                selects_frame=True,
            ),
            make_matrix_panel(
                matrix_box,
                A,
                title="Adjacency A (row receives)",
                limit=1.5 * A.max(),
                row_per_frame=True,
                index_names=names,
            ),
            make_matrix_panel(input_box, x[:, None], title="x", limit=limit, show_indices=False),
            make_matrix_panel(
                output_box, shown_results[..., None], title="m", limit=limit, row_per_frame=True, show_indices=False
            ),
            Panel(equation_box, [Text(equation_box.center_x, 344, equations, size=font_size, color=RED, bold=True)]),
        ]
        in_degrees = np.count_nonzero(A, axis=1)
        return Scene(
            "A graph, its matrix and one node's equation",
            panels,
            height=equation_box.bottom,
            captions=captions,
            frame_labels=[f"node {name}" for name in names],
            still_frame=int(in_degrees.argmax()),
            frame_duration=1.4,
        )

    return Explorer(draw_scene, aggregate=list(AGGREGATIONS))


def _format_symbol(letter: str, index: str) -> str:
    return letter + index.translate(SUBSCRIPTS)
