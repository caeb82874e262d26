"""Put another graph's feature columns into the order and the units that a model was trained on."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import torch

from gnnlab.graph import Column
from gnnlab.sparse import Matrix, SparseMatrix, choose_storage


def normalize_name(name: Any) -> Hashable:
    """An id, class or column name as a value that JSON can store: text, a number, None, or a tuple of these."""
    if isinstance(name, np.generic):
        name = name.item()
    if name is None or isinstance(name, str | int | float):
        return name
    if isinstance(name, tuple | list):
        return tuple(map(normalize_name, name))
    return str(name)


def normalize_columns(columns: Sequence[Column] | None) -> tuple[Column, ...] | None:
    if columns is None:
        return None
    return tuple(
        Column(normalize_name(column.name), normalize_name(column.category), float(column.offset), float(column.scale))
        for column in columns
    )


def normalize_node_ids(node_ids: Sequence[Hashable]) -> Sequence[Hashable]:
    """A tuple of names, or a range if the ids are just the node numbers."""
    numbers = range(len(node_ids))
    if isinstance(node_ids, range) and node_ids == numbers:
        return numbers
    names = tuple(map(normalize_name, node_ids))
    return numbers if names == tuple(numbers) else names


def align_columns(X: Matrix, columns: Sequence[Column], trained_columns: Sequence[Column]) -> Matrix:
    """X with the trained columns. Other columns are dropped, and a category that X lacks is 0 in every row."""
    if columns == trained_columns:
        return X
    index_by_key = {(column.name, column.category): index for index, column in enumerate(columns)}
    categorical_names = {column.name for column in columns if column.category is not None}
    indices = []
    factors = []
    shifts = []
    for trained in trained_columns:
        index = index_by_key.get((trained.name, trained.category))
        if index is None and (trained.category is None or trained.name not in categorical_names):
            raise ValueError(
                f"The model was trained with the column {trained.name!r}, which this graph lacks or holds as another "
                "type. Read the new tables with read_graph(..., like=training_graph)."
            )
        column = trained if index is None else columns[index]
        indices.append(index)
        factors.append(column.scale / trained.scale)
        shifts.append((column.offset - trained.offset) / trained.scale)
    aligned = _select_columns(X, indices, factors)
    if any(shifts):
        aligned = aligned.to_dense() + torch.tensor(shifts, dtype=X.dtype, device=X.device)
    return choose_storage(aligned)


def align_node_codes(X: Matrix, node_ids: Sequence[Hashable], trained_ids: Sequence[Hashable]) -> Matrix:
    """For X = I, in which each column stands for a node: each node's trained code, or zeros for a new node."""
    if node_ids == trained_ids:
        return X
    index_by_id = {node_id: index for index, node_id in enumerate(node_ids)}
    indices = [index_by_id.get(node_id) for node_id in trained_ids]
    both_unnamed = isinstance(node_ids, range) and isinstance(trained_ids, range)
    if both_unnamed or all(index is None for index in indices):
        raise ValueError(
            f"The model was trained without features, on a one-hot code for each of {len(trained_ids)} nodes, and "
            f"this graph's {len(node_ids)} node_ids do not identify them. Give both graphs features or node_ids."
        )
    return _select_columns(X, indices, [1.0] * len(indices))


def _select_columns(X: Matrix, indices: Sequence[int | None], factors: Sequence[float]) -> Matrix:
    """Column k of the result is factors[k] · X[:, indices[k]], or zeros where the index is None."""
    present = [k for k, index in enumerate(indices) if index is not None]
    selection = SparseMatrix.from_entries(
        torch.tensor(present, dtype=torch.long, device=X.device),
        torch.tensor([indices[k] for k in present], dtype=torch.long, device=X.device),
        torch.tensor([factors[k] for k in present], dtype=X.dtype, device=X.device),
        (len(indices), X.shape[1]),
    )
    if isinstance(X, SparseMatrix):
        return SparseMatrix.from_scipy((X.to_scipy() @ selection.to_scipy().T).sorted_indices()).to(X.device)
    return (selection @ X.T).T.contiguous()
