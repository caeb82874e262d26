"""The names and styles of nodes, and the small map of the graph around the inspected node."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from gnnlab.data.molecules import ATOM_FEATURES, BOND_CHANNELS, ELEMENTS
from gnnlab.graph import Graph, Level
from gnnlab.subgraphs import get_undirected_adjacency
from gnnlab.viz.chemistry import ELEMENT_COLORS
from gnnlab.viz.colors import GREY, SKY, VIOLET, get_text_color, make_class_style
from gnnlab.viz.drawing import Drawing, Point
from gnnlab.viz.geometry import Box, fit_into_box
from gnnlab.viz.layout import compute_layout
from gnnlab.viz.marks import FOREGROUND, MUTED, Style
from gnnlab.viz.typesetting import measure_text, truncate_text

MAX_MAP_NODES = 60
MAX_LABELED_NODES = 14


def is_molecule(graph: Graph) -> bool:
    """Whether `graph` has the features of `from_smiles`. The bundled sets have their widths, but no column names."""
    if graph.columns is not None:
        return [column.name for column in graph.columns] == list(ATOM_FEATURES)
    widths = (graph.num_features, graph.num_edge_features)
    return graph.level is Level.GRAPH and widths == (len(ATOM_FEATURES), len(BOND_CHANNELS))


def get_node_name(graph: Graph, node: int) -> str:
    """Return the node's id. That of an atom starts with its element."""
    name = str(graph.node_ids[node])
    element = _get_element(graph, node)
    return f"{element}{name}" if element else name


def shorten_names(names: Sequence[str], max_width: float, size: float) -> list[str]:
    """Fit `names` into `max_width`. If one is too wide, the prefix and the suffix that all share are omitted first."""
    if len(set(names)) > 1 and any(measure_text(name, size) > max_width for name in names):
        if prefix_length := _count_shared_characters(names):
            names = ["…" + name[prefix_length:] for name in names]
        if suffix_length := _count_shared_characters([name[::-1] for name in names]):
            names = [name[:-suffix_length] + "…" for name in names]
    return [truncate_text(name, max_width, size) for name in names]


def _count_shared_characters(names: Sequence[str]) -> int:
    """Return the length of the common prefix of `names`, without digits at its end, which may belong to a number."""
    columns = takewhile(lambda characters: len(set(characters)) == 1, zip(*names, strict=False))
    return len("".join(characters[0] for characters in columns).rstrip("0123456789"))


def _get_element(graph: Graph, node: int) -> str:
    """Return the element of an atom from `from_smiles`, or "" for any other node."""
    if not is_molecule(graph):
        return ""
    one_hot = graph.x[node, : len(ELEMENTS)].tolist()
    return ELEMENTS[one_hot.index(1)] if 1 in one_hot else ""


def get_node_style(graph: Graph, node: int, radius: float) -> Style:
    """Return the colour and shape of the node's class or element. The tooltip has the full name."""
    description = get_node_name(graph, node)
    if element := _get_element(graph, node):
        color = GREY if element == "C" else ELEMENT_COLORS.get(element, VIOLET)
        return Style(color, radius, description=description)
    if graph.level is not Level.NODE or graph.y.dim() > 1:
        return Style(SKY, radius, description=description)
    label = int(graph.y[node])
    if label < 0:
        return Style(MUTED, radius, description=f"{description}, no label")
    return make_class_style(label, radius, description=f"{description}, class {graph.class_names[label]}")


def draw_ring(drawing: Drawing, center: Point, radius: float) -> None:
    angles = np.linspace(0, 2 * np.pi, 25)
    points = center + radius * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    drawing.add_line(*map(tuple, points), width=2)


def draw_map(drawing: Drawing, box: Box, graph: Graph, node: int, senders: Sequence[int]) -> None:
    """Draw a small graph with the senders in colour. Of a large graph, draw only the node and its first senders."""
    adjacency = get_undirected_adjacency(graph)
    nodes = list(range(graph.num_nodes))
    local_graph = graph
    if graph.num_nodes > MAX_MAP_NODES:
        nodes = list(dict.fromkeys([node, *senders[: MAX_MAP_NODES // 2]]))
        adjacency = adjacency[nodes][:, nodes]
        local_graph = Graph(adjacency)
    has_labels = len(nodes) <= MAX_LABELED_NODES
    xy = fit_into_box(compute_layout(local_graph)[None], box, margin=40 if has_labels else 16)[0]
    for u, v in zip(*adjacency.nonzero(), strict=True):
        if u < v:
            drawing.add_line(tuple(xy[u]), tuple(xy[v]), width=1.2, color=MUTED)
    radius = 13 if has_labels else 7
    highlighted = {node, *senders}
    for point, other in zip(xy, nodes, strict=True):
        style = Style(MUTED, 4.5, description=get_node_name(graph, other))
        drawing.dots.append((tuple(point), get_node_style(graph, other, radius) if other in highlighted else style))
        if has_labels and other in highlighted:
            _draw_label(drawing, style.description, tuple(point), get_node_style(graph, other, radius))
    draw_ring(drawing, tuple(xy[nodes.index(node)]), radius + 6)


def _draw_label(drawing: Drawing, name: str, point: Point, style: Style) -> None:
    """Draw the name inside its dot if it fits. The tooltip has it in any case."""
    available_width = style.radius * (1.3 if style.corners == 3 else 2)
    if measure_text(name, 14) < available_width:
        color = FOREGROUND if style.color == MUTED else get_text_color(style.color)
        drawing.add_text(name, *point, size=14, color=color)
