"""Convert one argument of `Graph`, given as a list, an array or a sparse matrix, to the type that its field has."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnlab.sparse import Matrix, SparseMatrix, get_stored_values


def convert_node_pairs(name: str, value: Any) -> Tensor:
    """A (2, E) tensor of node numbers."""
    pairs = _convert_tensor(name, value)
    if pairs.numel() == 0:
        pairs = pairs.reshape(2, 0)
    if pairs.dim() != 2 or len(pairs) != 2:
        raise ValueError(
            f"{name} has shape {tuple(pairs.shape)} but needs (2, E): senders in row 0, receivers in row 1. "
            "Transpose a list of pairs, and pass an adjacency matrix as a SciPy sparse matrix."
        )
    return _convert_integers(name, pairs)


def convert_array(name: str, value: Any) -> Matrix:
    """Booleans for a mask, integers for classes and indices, and otherwise finite floats."""
    if name == "x":
        return _convert_floats(name, _convert_features(value))
    tensor = _convert_tensor(name, value)
    if name == "y" and tensor.dim() == 2:
        _check_finite(name, torch.where(tensor.isnan(), 0, tensor))  # NaN is a missing target
        return tensor if tensor.is_floating_point() else tensor.to(torch.get_default_dtype())
    if name in ("y", "graph_index", "groups"):
        return _convert_integers(name, tensor)
    if name.endswith("_mask"):
        if tensor.dtype != torch.bool and not bool(((tensor == 0) | (tensor == 1)).all()):
            raise ValueError(f"{name} must hold True or False for each node, not node numbers.")
        return tensor.bool()
    return _convert_floats(name, tensor)


def _convert_features(value: Any) -> Matrix:
    if isinstance(value, SparseMatrix):
        return value
    if hasattr(value, "tocsr"):
        return SparseMatrix.from_scipy(value)
    if isinstance(value, Tensor) and value.layout != torch.strided:
        entries = value.to_sparse_coo().coalesce()
        rows, columns = entries.indices()
        return SparseMatrix.from_entries(rows, columns, entries.values().float(), (len(value), value.shape[1]))
    return _convert_tensor("x", value)


def _convert_tensor(name: str, value: Any) -> Tensor:
    if isinstance(value, Tensor):
        return value.clone() if value.is_inference() else value
    try:
        tensor = torch.from_numpy(np.array(value))
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a rectangular array of numbers.") from None
    return tensor.to(torch.get_default_dtype()) if tensor.is_floating_point() else tensor


def _convert_integers(name: str, tensor: Tensor) -> Tensor:
    if tensor.is_floating_point() and not bool((tensor % 1 == 0).all()):
        advice = " Targets for regression need the shape (N, 1)." if name == "y" else ""
        raise ValueError(f"{name} must hold whole numbers, but holds {float(tensor[tensor % 1 != 0][0])}.{advice}")
    return tensor.long()


def _convert_floats(name: str, array: Matrix) -> Matrix:
    if not array.dtype.is_floating_point:
        array = array.to(torch.get_default_dtype())
    _check_finite(name, array)
    return array


def _check_finite(name: str, array: Matrix) -> None:
    values = torch.atleast_1d(get_stored_values(array)).detach()
    if bool(values.sum().isfinite()) or bool(values.isfinite().all()):  # the sum allocates no second array
        return
    row = int((~values.isfinite()).nonzero()[0, 0])
    if isinstance(array, SparseMatrix):
        row = int(array.row_indices[row])
    raise ValueError(f"{name} holds NaN or infinity, first in row {row}. Fill in or remove such values.")
