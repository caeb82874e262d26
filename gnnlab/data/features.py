"""Sparse features as plain arrays, which a bundled `.npz` file can hold without a pickle."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def encode_features(x: Any) -> dict[str, np.ndarray]:
    """The four arrays that describe the SciPy CSR matrix `x`."""
    column_dtype = np.int16 if x.shape[1] < 2**15 else np.int32
    return {
        "x_values": x.data.astype(np.float32),
        "x_columns": x.indices.astype(column_dtype),
        "x_starts": x.indptr.astype(np.int32),
        "x_shape": np.array(x.shape),
    }


def decode_features(arrays: Mapping[str, np.ndarray]) -> Any:
    """The inverse of `encode_features`."""
    from scipy.sparse import csr_array

    components = (arrays["x_values"], arrays["x_columns"], arrays["x_starts"])
    return csr_array(components, shape=tuple(arrays["x_shape"]), dtype=np.float32)
