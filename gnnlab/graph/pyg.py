"""Graphs to and from PyTorch Geometric (PyG). Only `to_pyg` imports it."""

from importlib.metadata import version
from typing import Any

import torch
from torch import Tensor

from gnnlab.graph.data import GraphData
from gnnlab.graph.masks import draw_default_split
from gnnlab.graph.metadata import METADATA_KEY, dump_metadata, load_metadata
from gnnlab.graph.validation import MASKS
from gnnlab.sparse import Matrix, SparseMatrix

TENSOR_FIELDS = ("x", "y", "edge_index", "edge_weight", "edge_attr", "pos", *MASKS)  # PyG uses the same names
NAME_FIELDS = ("node_ids", "class_names", "graph_ids")
EXPORTED_FIELDS = (*TENSOR_FIELDS, *NAME_FIELDS, "graph_index", "pairs", "groups")
MAX_DENSE_ENTRIES = 200_000_000  # a larger sparse x stays sparse


def from_pyg[T: GraphData](graph_class: type[T], data: Any, split: int = 0) -> T:
    """Convert a `Data`. A `Batch`, a data set or a list of `Data` becomes a set of graphs.

    Integer labels are classes, also in the shape (N, 1), and fractions are regression targets. Several graphs whose
    nodes are labelled become one disconnected graph. Without masks, a split is drawn.

    Args:
        split: which column to take from masks that hold several splits.
    """
    if hasattr(data, "edge_types") or not hasattr(data, "__getitem__"):
        raise TypeError(f"data must be a PyG Data, Batch or data set, or a list of Data, got a {type(data).__name__}.")
    if not hasattr(data, "to_dict"):
        members = list(data)
        if len(members) == 1 and not _has_graph_label(members[0]):  # such as the Planetoid data sets
            return from_pyg(graph_class, members[0], split)
        fields = _concatenate_members(members)
    elif isinstance(getattr(data, METADATA_KEY, None), str):
        return _restore_exported_graph(graph_class, data)
    elif "batch" in data:
        fields = _read_tensors(data) | {"graph_index": data.batch}
    elif "graph_index" not in data and _has_graph_label(data):
        fields = _concatenate_members([data])
    else:
        fields = _read_tensors(data) | {name: data[name] for name in (*NAME_FIELDS, "graph_index") if name in data}

    if "graph_index" in fields:
        _resolve_label_level(fields)
    if "y" in fields:
        fields |= _convert_labels(fields["y"], fields.get("class_names"))
    fields |= _select_split(fields, split)
    graph = graph_class(**fields)
    has_split = any(name in fields for name in MASKS)
    return draw_default_split(graph) if graph.labelled.any() and not has_split else graph


def _has_graph_label(data: Any) -> bool:
    y = getattr(data, "y", None)
    return y is not None and _convert_to_tensor(y).shape[:1] in ((), (1,)) and data.num_nodes > 1


def _convert_to_tensor(value: Any) -> Tensor:
    """PyG also accepts arrays and Python numbers as attributes."""
    return value if isinstance(value, Tensor) else torch.as_tensor(value, device="cpu")


def _read_tensors(data: Any) -> dict[str, Any]:
    """Read one `Data` or `Batch` into arguments of `Graph`."""
    if not hasattr(data, "to_dict") or hasattr(data, "edge_types"):
        raise TypeError(f"data must contain only PyG Data objects, but found a {type(data).__name__}.")
    fields: dict[str, Any] = {name: _convert_to_tensor(data[name]) for name in TENSOR_FIELDS if name in data}
    if "edge_index" not in fields:
        if "adj_t" not in data:
            raise ValueError(f"data needs edge_index or adj_t, but has only {', '.join(sorted(data.keys()))}.")
        fields |= _convert_transposed_adjacency(data.adj_t)
    for name in ("x", "edge_attr"):
        if name in fields and fields[name].dim() == 1:
            fields[name] = fields[name][:, None]
    if "pos" in fields and fields["pos"].shape[1:] != (2,):  # `pos` is only for drawing
        del fields["pos"]
    return fields | {"num_nodes": data.num_nodes}


def _convert_transposed_adjacency(adj_t: Any) -> dict[str, Tensor]:
    """In `adj_t`, a torch tensor or a `torch_sparse.SparseTensor`, entry [i, j] is the edge j → i."""
    if isinstance(adj_t, Tensor):
        entries = adj_t.to_sparse_coo().coalesce()
        receivers, senders = entries.indices()
        values = entries.values()
    else:
        receivers, senders, values = adj_t.coo()
    fields = {"edge_index": torch.stack([senders, receivers])}
    if values is not None and values.dim() > 1:
        fields["edge_attr"] = values
    elif values is not None and not bool((values == 1).all()):
        fields["edge_weight"] = values
    return fields


def _concatenate_members(members: list[Any]) -> dict[str, Any]:
    """Build the disjoint union of several `Data`, as `Batch.from_data_list` does."""
    if not members:
        raise ValueError("data must contain at least one graph, got an empty list or data set.")
    member_fields = [_read_tensors(member) for member in members]
    expected_names = set(member_fields[0])
    node_count = 0
    for index, fields in enumerate(member_fields):
        if fields.keys() != expected_names:
            names = ", ".join(sorted(fields.keys() ^ expected_names))
            raise ValueError(f"Only one of data[0] and data[{index}] has {names}, but all graphs must match.")
        fields["edge_index"] = fields["edge_index"] + node_count
        fields["graph_index"] = torch.full((fields["num_nodes"],), index, device=fields["edge_index"].device)
        node_count += fields["num_nodes"]

    union: dict[str, Any] = {"num_nodes": node_count}
    for name in member_fields[0].keys() - {"num_nodes"}:
        tensors = [torch.atleast_1d(fields[name]) for fields in member_fields]
        try:
            union[name] = torch.cat(tensors, dim=1 if name == "edge_index" else 0)
        except RuntimeError as error:
            raise ValueError(f"{name} must have the same width in every graph of data. {error}") from None
    return union


def _resolve_label_level(fields: dict[str, Any]) -> None:
    """Give `y` one row a graph. If it has one row a node, drop `graph_index` instead."""
    graph_count = int(fields["graph_index"].max()) + 1
    if "y" not in fields or len(fields["y"]) == graph_count:
        return
    if len(fields["y"]) == fields["num_nodes"]:
        del fields["graph_index"]
    elif fields["y"].dim() == 1 and len(fields["y"]) % graph_count == 0:  # each graph had a vector of targets
        fields["y"] = fields["y"].reshape(graph_count, -1)


def _convert_labels(y: Tensor, class_names: Any) -> dict[str, Any]:
    if y.dim() == 2 and y.shape[1] == 1 and not y.is_floating_point():  # OGB's classes
        y = y[:, 0]
    if y.dim() != 1:
        return {"y": y}
    if y.is_floating_point():
        if bool((y.nan_to_num() % 1 != 0).any()):
            return {"y": y[:, None]}
        y = y.nan_to_num(-1)
    if class_names is None and y.unique().tolist() == [-1, 1]:
        return {"y": y > 0, "class_names": [-1, 1]}
    return {"y": y}


def _select_split(fields: dict[str, Any], split: int) -> dict[str, Any]:
    """Take column `split` of each (N, S) mask. A mask of shape (N,) belongs to every split."""
    masks = {name: fields[name] for name in MASKS if name in fields and fields[name].dim() == 2}
    split_count = min((mask.shape[1] for mask in masks.values()), default=1)
    if not 0 <= split < split_count:
        raise ValueError(f"split must be in [0, {split_count - 1}] for these masks, got {split}.")
    if not masks:
        return {}
    return {name: mask[:, split] for name, mask in masks.items()} | {"split": f"split={split} of {split_count}"}


def _restore_exported_graph[T: GraphData](graph_class: type[T], data: Any) -> T:
    """Read what `to_pyg` wrote. The user may have changed the tensors since."""
    metadata = load_metadata(data[METADATA_KEY])
    had_features = metadata.pop("has_features")
    fields = metadata | {name: data[name] for name in EXPORTED_FIELDS if name in data} | _read_tensors(data)
    for columns_name, name in (("columns", "x"), ("edge_columns", "edge_attr")):
        width = fields[name].shape[1] if name in fields else 0
        if fields[columns_name] is not None and len(fields[columns_name]) != width:
            fields[columns_name] = None
    graph = graph_class(**fields)
    if had_features:
        return graph
    featureless = graph.replace(x=None, about=graph.about, notes=graph.notes)
    return featureless if _are_equal(graph.features, featureless.features) else graph


def _are_equal(first: Matrix, second: Matrix) -> bool:
    left, right = (SparseMatrix.from_dense(x) if isinstance(x, Tensor) else x for x in (first, second))
    return left.shape == right.shape and (left.to_scipy() != right.to_scipy()).nnz == 0


def to_pyg(graph: GraphData) -> Any:
    """Convert to a `torch_geometric.data.Data` that has its own copy of each tensor."""
    data_class = _import_data_class()
    fields = {name: getattr(graph, name) for name in EXPORTED_FIELDS if name != "x"} | {"x": _export_features(graph)}
    copies = {name: value.clone() if torch.is_tensor(value) else value for name, value in fields.items()}
    copies[METADATA_KEY] = dump_metadata(graph, has_features=graph.has_features)
    return data_class(num_nodes=graph.num_nodes, **copies)


def _export_features(graph: GraphData) -> Tensor:
    x = graph.features
    if isinstance(x, SparseMatrix) and graph.num_nodes * graph.num_features > MAX_DENSE_ENTRIES:
        indices = torch.stack([x.row_indices, x.column_indices]).long()
        return torch.sparse_coo_tensor(indices, x.values, x.shape, device=graph.device, check_invariants=True)
    return graph.x


def _import_data_class() -> Any:
    try:
        from torch_geometric.data import Data
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("torch_geometric"):
            raise
        message = "to_pyg needs PyTorch Geometric, which is not installed. Run `pip install torch-geometric`."
        raise ImportError(message) from error
    except AttributeError as error:
        if hasattr(torch.jit, "script"):
            raise
        raise ImportError(
            f"PyTorch Geometric {version('torch-geometric')} calls torch.jit.script on import, which torch "
            f"{torch.__version__} does not have. Run `pip install --upgrade torch-geometric` if a newer release "
            'exists, or else `pip install "torch<2.16"`.'
        ) from error
    return Data
