"""Convert the arguments of `Graph` to tensors of the right type and shape, or raise an error that names the cause."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from gnnlab.graph.arrays import convert_array, convert_node_pairs
from gnnlab.graph.columns import Column
from gnnlab.sparse import Matrix

MAX_NODES = 200_000_000
MASKS = ("train_mask", "val_mask", "test_mask")

# The shape of each array: N nodes, E columns of edge_index, R rows of y, and any size for another letter.
SHAPES = {
    "x": "NC",
    "graph_index": "N",
    "y": "R",
    "train_mask": "R",
    "val_mask": "R",
    "test_mask": "R",
    "groups": "R",
    "pos": "N2",
    "edge_weight": "E",
    "edge_attr": "EP",
}


def validate_fields(arguments: dict[str, Any]) -> dict[str, Any]:
    """The same arguments, checked, on the device of `edge_index`, and with `num_nodes` filled in."""
    fields = dict(arguments)
    if hasattr(fields["edge_index"], "tocoo"):
        fields |= _read_adjacency_matrix(fields)
    edge_index = fields["edge_index"] = convert_node_pairs("edge_index", fields["edge_index"])
    if fields["pairs"] is not None:
        fields["pairs"] = convert_node_pairs("pairs", fields["pairs"]).to(edge_index.device)
    for name in SHAPES:
        if fields[name] is not None:
            fields[name] = convert_array(name, fields[name]).to(edge_index.device)
    for name in ("node_ids", "class_names"):
        fields[name] = _convert_names(name, fields[name])
    fields["num_nodes"] = _count_nodes(fields)
    if fields["graph_index"] is not None:
        _check_graph_index(fields)
    _check_shapes(fields)
    _check_node_numbers(fields)
    if fields["y"] is not None:
        _check_labels(fields["y"], fields["class_names"])
    fields["columns"] = _convert_columns("columns", fields["columns"], fields["x"])
    fields["edge_columns"] = _convert_columns("edge_columns", fields["edge_columns"], fields["edge_attr"])
    return fields


def fill_defaults(fields: dict[str, Any]) -> dict[str, Any]:
    """Validated fields, with the labels, masks and names that a graph has when it is given none."""
    device = fields["edge_index"].device
    row_count = _count_rows(fields)
    defaults: dict[str, Callable[[], Any]] = {
        "y": lambda: torch.full((row_count,), -1, device=device),
        "notes": dict,
        "node_ids": lambda: range(fields["num_nodes"]),
        "graph_ids": lambda: range(1 if fields["graph_index"] is None else row_count),
        "class_names": lambda: range(_count_classes(fields["y"])),
        **dict.fromkeys(MASKS, lambda: torch.zeros(row_count, dtype=torch.bool, device=device)),
    }
    return fields | {name: build() for name, build in defaults.items() if fields[name] is None}


def _read_adjacency_matrix(fields: dict[str, Any]) -> dict[str, Any]:
    matrix = fields["edge_index"].tocoo(copy=True)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"An adjacency matrix must be square, got shape {matrix.shape}.")
    for name in ("edge_weight", "edge_attr"):
        if fields[name] is not None:
            raise ValueError(f"{name} needs an edge_index, since an adjacency matrix has no order of edges.")
    if fields["num_nodes"] not in (None, matrix.shape[0]):
        raise ValueError(f"num_nodes is {fields['num_nodes']}, but the adjacency matrix has shape {matrix.shape}.")
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    weights = None if (matrix.data == 1).all() else matrix.data
    return {"edge_index": matrix.coords, "edge_weight": weights, "num_nodes": matrix.shape[0]}


def _convert_names(name: str, names: Any) -> Any:
    if names is None or isinstance(names, range):
        return names
    names = tuple(names.tolist() if hasattr(names, "tolist") else names)
    if len(set(names)) < len(names):
        repeated_name, _ = Counter(names).most_common(1)[0]
        raise ValueError(f"{name} must all differ, but {repeated_name!r} is repeated.")
    return names


def _convert_columns(name: str, columns: Any, features: Matrix | None) -> tuple[Column, ...] | None:
    if columns is None:
        return None
    columns = tuple(column if isinstance(column, Column) else Column(column) for column in columns)
    width = 0 if features is None else features.shape[1]
    if len(columns) != width:
        raise ValueError(f"{name} describes {len(columns)} columns, but the features have {width}.")
    return columns or None


def _count_nodes(fields: dict[str, Any]) -> int:
    names = ("graph_index", "x", "y", "node_ids", *MASKS, "pos")
    arrays = [fields[name] for name in names if fields[name] is not None]
    lengths = [len(array) for array in arrays if getattr(array, "shape", None) != ()]
    if fields["num_nodes"] is not None:
        count = int(fields["num_nodes"])
    elif lengths:
        count = lengths[0]
    elif fields["edge_index"].numel():
        count = int(fields["edge_index"].max()) + 1
    else:
        count = 0
    if count < 1:
        raise ValueError("A graph needs at least one node. Pass num_nodes= for a graph without edges.")
    if count > MAX_NODES:
        raise ValueError(
            f"A graph can have at most {MAX_NODES:,} nodes, got {count:,}. "
            "Number the nodes from 0 without gaps, and keep their own ids in node_ids."
        )
    return count


def _count_rows(fields: dict[str, Any]) -> int:
    """The number of rows of `y` and of the masks."""
    if fields["pairs"] is not None:
        return fields["pairs"].shape[1]
    if fields["graph_index"] is not None:
        return int(fields["graph_index"][-1]) + 1
    return fields["num_nodes"]


def _count_classes(y: Tensor | None) -> int:
    if y is None:
        return 0
    return y.shape[1] if y.dim() == 2 else int(y.max()) + 1


def _check_graph_index(fields: dict[str, Any]) -> None:
    index = fields["graph_index"]
    if fields["pairs"] is not None:
        raise ValueError("pairs and graph_index cannot be combined: y has one row a pair or one row a graph.")
    if index.dim() != 1 or int(index[0]) != 0 or not bool(((index.diff() == 0) | (index.diff() == 1)).all()):
        raise ValueError("graph_index must list the nodes graph by graph, from 0 and without gaps: 0, 0, 1, 1, 1, 2, …")
    graph_count = _count_rows(fields)
    if fields["graph_ids"] is not None and len(fields["graph_ids"]) != graph_count:
        raise ValueError(f"graph_ids names {len(fields['graph_ids'])} graphs, but graph_index has {graph_count}.")


def _check_shapes(fields: dict[str, Any]) -> None:
    sizes = {"N": fields["num_nodes"], "R": _count_rows(fields), "E": fields["edge_index"].shape[1], "2": 2}
    row_meanings = {"N": "node", "R": "node", "E": "column of edge_index"}
    if fields["graph_index"] is not None:
        row_meanings["R"] = "graph"
    if fields["pairs"] is not None:
        row_meanings["R"] = "column of pairs"
    for name, letters in SHAPES.items():
        if fields[name] is None:
            continue
        shape = tuple(fields[name].shape)
        if name == "y" and len(shape) == 2:
            letters = "RT"
        sizes_match = all(sizes.get(letter, size) == size for letter, size in zip(letters, shape, strict=False))
        if len(shape) != len(letters) or not sizes_match:
            expected = ", ".join(str(sizes.get(letter, letter)) for letter in letters)
            raise ValueError(f"{name} has shape {shape} but needs ({expected}): one row a {row_meanings[letters[0]]}.")
    if fields["node_ids"] is not None and len(fields["node_ids"]) != fields["num_nodes"]:
        raise ValueError(f"node_ids names {len(fields['node_ids'])} nodes, but the graph has {fields['num_nodes']}.")


def _check_node_numbers(fields: dict[str, Any]) -> None:
    num_nodes = fields["num_nodes"]
    for name in ("edge_index", "pairs"):
        if fields[name] is None:
            continue
        invalid_columns = ((fields[name] < 0) | (fields[name] >= num_nodes)).any(0).nonzero()
        if len(invalid_columns):
            column = int(invalid_columns[0])
            sender, receiver = fields[name][:, column].tolist()
            raise ValueError(
                f"Column {column} of {name}, {sender} → {receiver}, is outside the node range: "
                f"the graph has {num_nodes} nodes, numbered 0 to {num_nodes - 1}."
            )
    if fields["graph_index"] is not None:
        sender_graphs, receiver_graphs = fields["graph_index"][fields["edge_index"]]
        if bool((sender_graphs != receiver_graphs).any()):
            raise ValueError("An edge joins two different graphs of graph_index.")


def _check_labels(y: Tensor, class_names: Any) -> None:
    if y.dim() == 2:
        if class_names is not None and y.shape[1] != len(class_names):
            raise ValueError(f"y has {y.shape[1]} targets, but class_names has {len(class_names)} names.")
        return
    if int(y.min()) < -1:
        raise ValueError(f"y holds {int(y.min())}. Classes are numbered from 0, and -1 means no label.")
    if class_names is not None and int(y.max()) >= len(class_names):
        raise ValueError(f"y holds class {int(y.max())}, but class_names has only {len(class_names)} names.")
