"""Sparse matrices and the kernels on them. No other package reads their storage format."""

from gnnlab.sparse.dropout import dropout
from gnnlab.sparse.matrix import Matrix, SparseMatrix, compute_entry_dots
from gnnlab.sparse.operations import (
    choose_storage,
    compute_reciprocal,
    convert_scipy_matrix,
    convert_to_sparse,
    get_stored_values,
    propagate,
    take_first_rows,
    take_rows,
)

__all__ = [
    "Matrix",
    "SparseMatrix",
    "choose_storage",
    "compute_entry_dots",
    "compute_reciprocal",
    "convert_scipy_matrix",
    "convert_to_sparse",
    "dropout",
    "get_stored_values",
    "propagate",
    "take_first_rows",
    "take_rows",
]
