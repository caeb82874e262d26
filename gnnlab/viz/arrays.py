"""Conversion of the caller's data to the NumPy arrays that marks store."""

from typing import Any

import numpy as np
from torch import Tensor


def to_array(values: Any) -> np.ndarray:
    """Convert a tensor on any device, an array, or a list of these to a NumPy array of floats."""
    if isinstance(values, Tensor):
        values = values.detach().cpu()
    elif isinstance(values, list | tuple) and values and isinstance(values[0], Tensor):
        return np.stack([to_array(value) for value in values])
    return np.asarray(values, dtype=float)


def add_frame_axis(array: np.ndarray, frame_ndim: int) -> np.ndarray:
    """Prepend a frame axis of length 1, if `array` has only the `frame_ndim` axes of a single frame."""
    return array[None] if array.ndim == frame_ndim else array
