"""Graphs to and from networkx. A round trip, also through GraphML, keeps everything but the order of the edges.

GraphML has no vector type, so `to_networkx` writes column i of `x`, `pos`, `y` and `edge_attr` as a scalar attribute
such as `x_i`. It omits the zeros of sparse features.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from gnnlab.graph.attributes import encode_feature_values, encode_label_values, is_missing_value, sort_categories
from gnnlab.graph.data import GraphData, Level
from gnnlab.graph.masks import draw_default_split
from gnnlab.graph.metadata import METADATA_KEY, dump_metadata, load_metadata
from gnnlab.graph.validation import MASKS
from gnnlab.sparse import Matrix, SparseMatrix, convert_scipy_matrix

if TYPE_CHECKING:
    import networkx as nx

type Attributes = dict[str, Any]  # of one node, edge or graph


def from_networkx[T: GraphData](
    graph_class: type[T],
    G: nx.Graph | Iterable[nx.Graph],
    label: str | None = None,
    features: str | Sequence[str] | None = None,
    weight: str | None = "weight",
    regression: bool | None = None,
) -> T:
    """Convert a networkx graph, whose nodes become `node_ids`, or a list of them to a set of graphs.

    Args:
        label: the attribute that holds the class or the regression target: of each node, or for a list of each
            `G.graph`. It may be absent from some. Unless there are masks, a split is drawn, and the card says so.
        features: node attributes that hold numbers, vectors or text, which becomes one-hot. By default "x", if every
            node has such a vector.
        weight: the edge attribute that holds the weight, or None to ignore weights.
        regression: whether a numeric label is a regression target. Fractions are by default.
    """
    import networkx as nx

    is_set = not isinstance(G, nx.Graph)
    members: list[Any] = _list_graphs(G) if is_set else [G]
    nodes = [attributes for member in members for _, attributes in member.nodes(data=True)]
    edge_index, edges = _collect_edges(members)
    if is_set:
        fields = _describe_set(members)
    else:
        fields = {"node_ids": list(members[0]), "name": str(members[0].name or "Graph")}
    labelled_items = [member.graph for member in members] if is_set else nodes
    fields |= _read_conventional_attributes(nodes, edges, labelled_items, weight)

    if not is_set and METADATA_KEY in members[0].graph:
        fields = _restore_exported_fields(members[0].graph[METADATA_KEY], nodes, edges) | fields
        if label == "label" and fields["class_names"]:
            label = None  # it has been restored
    elif is_set and all(METADATA_KEY in member.graph for member in members):
        fields |= _restore_member_features([member.graph[METADATA_KEY] for member in members], nodes, edges)
    if features is not None:
        fields |= _encode_features(nodes, fields["node_ids"], features, None if is_set else label)
    if label is not None:
        values = _collect_labels(labelled_items, label, "graph" if is_set else "node")
        fields |= encode_label_values(values, label, regression)
    graph = graph_class(edge_index, num_nodes=len(nodes), **fields)
    has_split = any(name in fields for name in MASKS)
    return draw_default_split(graph) if label is not None and not has_split else graph


def _list_graphs(graphs: Any) -> list[nx.Graph]:
    import networkx as nx

    members = list(graphs) if isinstance(graphs, Iterable) else [graphs]
    if not members:
        raise ValueError("G must be a networkx graph or a list of them, got an empty list.")
    for index, member in enumerate(members):
        if not isinstance(member, nx.Graph):
            raise TypeError(f"G must be a networkx graph or a list of them, but found a {type(member).__name__}.")
        if len(member) == 0:
            raise ValueError(f"G[{index}] has no nodes, and every graph of a set needs at least one.")
    return members


def _describe_set(members: list[nx.Graph]) -> dict[str, Any]:
    """A graph's id is its name if all names differ, or else its index. A node's id is (graph id, node)."""
    names = [member.name for member in members]
    graph_ids = names if all(names) and len(set(names)) == len(names) else range(len(members))
    return {
        "name": "Graphs",
        "graph_ids": graph_ids,
        "graph_index": np.repeat(np.arange(len(members)), [len(member) for member in members]),
        "node_ids": [(graph_id, node) for graph_id, member in zip(graph_ids, members, strict=True) for node in member],
    }


def _collect_edges(members: list[nx.Graph]) -> tuple[np.ndarray, list[Attributes]]:
    """Return `edge_index` of the disjoint union, and the attributes of each of its columns."""
    pairs = []
    attributes = []
    node_count = 0
    for member in members:
        indices = {node: index for index, node in enumerate(member, start=node_count)}
        node_count += len(member)
        edges = list(member.edges(data=True))
        if not member.is_directed():
            edges += [(target, source, data) for source, target, data in edges if source != target]
        pairs += [(indices[source], indices[target]) for source, target, _ in edges]
        attributes += [data for _, _, data in edges]
    return np.array(pairs, dtype=np.int64).reshape(-1, 2).T.copy(), attributes


def _get_complete_attribute(items: list[Attributes], name: str) -> list[Any] | None:
    """Return the attribute `name` of each item, or None unless all have it."""
    if items and all(name in attributes for attributes in items):
        return [attributes[name] for attributes in items]
    return None


def _read_conventional_attributes(
    nodes: list[Attributes], edges: list[Attributes], labelled_items: list[Attributes], weight: str | None
) -> dict[str, Any]:
    """Read the attributes that are named like the arguments of `Graph`."""
    candidates = {name: _get_complete_attribute(labelled_items, name) for name in MASKS}
    candidates["edge_attr"] = _get_complete_attribute(edges, "edge_attr")
    fields: dict[str, Any] = {name: values for name, values in candidates.items() if values is not None}
    if weight is not None and any(weight in attributes for attributes in edges):
        fields["edge_weight"] = [attributes.get(weight, 1) for attributes in edges]
    x = _get_complete_attribute(nodes, "x")
    if x is not None and np.ndim(x[0]) > 0:  # a scalar named x is usually a coordinate
        fields |= {"x": x, "columns": None}
    pos = _get_complete_attribute(nodes, "pos")
    if pos is not None and np.shape(pos[0]) == (2,):
        fields["pos"] = pos
    return fields


def _encode_features(
    nodes: list[Attributes], node_ids: list[Hashable], features: str | Sequence[str], label: str | None
) -> dict[str, Any]:
    from scipy.sparse import hstack

    names = [features] if isinstance(features, str) else list(features)
    if label in names:
        raise ValueError(f"features= includes the label attribute {label!r}, which would leak the label.")
    blocks = []
    columns = []
    for name in names:
        for node_id, attributes in zip(node_ids, nodes, strict=True):
            if name not in attributes:
                raise ValueError(f"Node {node_id!r} has no attribute {name!r}.")
        block, block_columns = encode_feature_values([attributes[name] for attributes in nodes], name)
        blocks.append(block)
        columns += block_columns
    if not blocks:
        return {"x": None, "columns": None}
    matrix = hstack(blocks, format="csr", dtype=np.float32)
    return {"x": convert_scipy_matrix(matrix, torch.device("cpu")), "columns": columns}


def _collect_labels(items: list[Attributes], label: str, item_kind: str) -> list[Any]:
    values = [attributes.get(label) for attributes in items]
    if all(map(is_missing_value, values)):
        names = ", ".join(sorted({str(name) for attributes in items for name in attributes})) or "none"
        raise ValueError(f"No {item_kind} has the attribute {label!r}. The {item_kind}s have: {names}.")
    return values


def _restore_exported_fields(text: str, nodes: list[Attributes], edges: list[Attributes]) -> dict[str, Any]:
    """Read what `to_networkx` wrote. `text` is its metadata."""
    fields = load_metadata(text)
    for name, width in fields.pop("widths").items():
        matrix = _gather_matrix(edges if name == "edge_attr" else nodes, name, width)
        if name == "x":
            fields[name] = convert_scipy_matrix(matrix, torch.device("cpu"))
        else:
            fields[name] = matrix.toarray()
    for name in ("graph_index", "groups"):
        fields.setdefault(name, _get_complete_attribute(nodes, name))
    if "y" not in fields and fields["class_names"]:
        fields |= _restore_classes([attributes.get("label") for attributes in nodes], fields["class_names"])
    return fields


def _restore_member_features(texts: list[str], nodes: list[Attributes], edges: list[Attributes]) -> dict[str, Any]:
    """Read the features of a list of exported graphs, whose metadata is `texts`."""
    layouts = [(data["widths"], data["columns"], data["edge_columns"]) for data in map(load_metadata, texts)]
    for index, layout in enumerate(layouts):
        if layout != layouts[0]:
            raise ValueError(f"G[0] and G[{index}] were exported from graphs with different feature columns.")
    fields = _restore_exported_fields(texts[0], nodes, edges)
    return {name: fields[name] for name in ("x", "columns", "edge_attr", "edge_columns") if name in fields}


def _gather_matrix(items: list[Attributes], name: str, width: int) -> Any:
    from scipy.sparse import csr_array

    column_indices = {f"{name}_{index}": index for index in range(width)}
    rows = []
    columns = []
    values = []
    for row, attributes in enumerate(items):
        for key in attributes.keys() & column_indices.keys():
            rows.append(row)
            columns.append(column_indices[key])
            values.append(attributes[key])
    return csr_array((values, (rows, columns)), shape=(len(items), width), dtype=np.float32)


def _restore_classes(values: list[Any], class_names: Sequence[Hashable]) -> dict[str, Any]:
    """Keep the exported order of the classes, and append those that the user has added since."""
    known_values = [_convert_to_scalar(name) for name in class_names]
    added_values = sort_categories({value for value in values if not is_missing_value(value)} - set(known_values))
    indices = {value: index for index, value in enumerate([*known_values, *added_values])}
    return {"y": [indices.get(value, -1) for value in values], "class_names": [*class_names, *added_values]}


def _convert_to_scalar(value: Any) -> Any:
    """Convert a class name to a type that GraphML has."""
    if isinstance(value, np.generic):
        value = value.item()
    return value if type(value) in (str, int, float, bool) else str(value)


def to_networkx(graph: GraphData) -> nx.Graph:
    """Convert to the networkx class that fits the edges. A node's class is its attribute "label"."""
    nodes: list[Attributes] = [{} for _ in range(graph.num_nodes)]
    edges: list[Attributes] = [{} for _ in range(graph.num_edges)]
    node_matrices = {"x": graph.features if graph.has_features else None, "pos": graph.pos}
    row_fields = {"groups": graph.groups}
    if graph.num_classes or any(getattr(graph, name).any() for name in MASKS):
        row_fields |= {name: getattr(graph, name) for name in MASKS}

    extra: dict[str, Any] = {}
    if graph.level is Level.NODE:
        _scatter_vectors(nodes, row_fields)
        if graph.y.dim() == 2:
            node_matrices["y"] = graph.y
        else:
            _scatter_classes(nodes, graph)
    else:  # the rows of y are graphs or pairs, so they go into the metadata
        _scatter_vectors(nodes, {"graph_index": graph.graph_index})
        extra = row_fields | {"y": graph.y, "pairs": graph.pairs}
        if graph.level is Level.GRAPH:
            extra["graph_ids"] = list(graph.graph_ids)
    _scatter_vectors(edges, {"weight": graph.edge_weight})
    widths = _scatter_matrices(nodes, node_matrices) | _scatter_matrices(edges, {"edge_attr": graph.edge_attr})

    pairs = list(map(tuple, graph.edge_index.T.tolist()))
    G = _create_empty_graph(pairs, edges)
    G.graph |= {"name": graph.name, METADATA_KEY: dump_metadata(graph, widths=widths, **extra)}
    G.add_nodes_from(zip(graph.node_ids, nodes, strict=True))
    G.add_edges_from(
        (graph.node_ids[sender], graph.node_ids[receiver], attributes)
        for (sender, receiver), attributes in zip(pairs, edges, strict=True)
        if G.is_directed() or sender <= receiver
    )
    return G


def _scatter_vectors(items: list[Attributes], vectors: dict[str, torch.Tensor | None]) -> None:
    for name, vector in vectors.items():
        if vector is not None:
            for attributes, value in zip(items, vector.tolist(), strict=True):
                attributes[name] = value


def _scatter_classes(nodes: list[Attributes], graph: GraphData) -> None:
    class_names = [_convert_to_scalar(name) for name in graph.class_names]
    for attributes, class_index in zip(nodes, graph.y.tolist(), strict=True):
        if class_index >= 0:
            attributes["label"] = class_names[class_index]


def _scatter_matrices(items: list[Attributes], matrices: dict[str, Matrix | None]) -> dict[str, int]:
    """Write each column as a scalar attribute, and return the width of each matrix."""
    widths = {}
    for name, matrix in matrices.items():
        if matrix is None:
            continue
        widths[name] = matrix.shape[1]
        keys = [f"{name}_{index}" for index in range(matrix.shape[1])]
        if isinstance(matrix, SparseMatrix):
            entries = (matrix.row_indices.tolist(), matrix.column_indices.tolist(), matrix.values.tolist())
            for row, column, value in zip(*entries, strict=True):
                items[row][keys[column]] = value
        else:
            for attributes, values in zip(items, matrix.tolist(), strict=True):
                attributes.update(zip(keys, values, strict=True))
    return widths


def _create_empty_graph(pairs: list[tuple[int, ...]], edges: list[Attributes]) -> nx.Graph:
    """The graph is undirected if each edge has a reverse edge with equal attributes."""
    import networkx as nx

    counts = Counter((*pair, tuple(attributes.values())) for pair, attributes in zip(pairs, edges, strict=True))
    is_directed = any(counts[target, source, values] != count for (source, target, values), count in counts.items())
    if len(set(pairs)) < len(pairs):
        return nx.MultiDiGraph() if is_directed else nx.MultiGraph()
    return nx.DiGraph() if is_directed else nx.Graph()
