"""Encode Python values, one for each node or graph, as labels or features."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from gnnlab.graph.columns import Column, name_vector_entries


def infer_regression(values: np.ndarray, description: str) -> bool:
    """Decide whether numeric labels, with NaN for none, are regression targets or classes.

    Fractions are targets. So are integers that rarely repeat and are too far apart to be class indices.
    If both are plausible, the error starts with `description`.
    """
    present_values = values[~np.isnan(values)]
    if (present_values % 1).any():
        return True
    distinct_count = len(np.unique(present_values))
    is_mostly_distinct = distinct_count > len(present_values) / 2
    is_spread_out = np.ptp(present_values) >= 2 * distinct_count
    if is_mostly_distinct and is_spread_out and distinct_count >= 5:
        return True
    has_tiny_classes = is_mostly_distinct and distinct_count >= (3 if is_spread_out else 8)
    if has_tiny_classes or distinct_count > max(20, len(values) / 4):
        raise ValueError(
            f"{description} holds {distinct_count:,} distinct integers, which could be regression targets or classes. "
            "Pass regression=True or regression=False."
        )
    return False


def encode_label_values(values: Sequence[Any], name: str, regression: bool | None) -> dict[str, Any]:
    """Return the `y` and `class_names` arguments of `Graph`. None and NaN are unlabelled, and a list holds targets."""
    values = [_unwrap_value(value) for value in values]
    present_values = [value for value in values if value is not None]
    if isinstance(present_values[0], list):
        width = len(present_values[0])
        targets = _stack_numbers([[np.nan] * width if value is None else value for value in values], name)
        return {"y": targets, "class_names": name_vector_entries(name, width)}
    if regression is None and all(isinstance(value, Real) for value in present_values):
        regression = infer_regression(np.array(values, dtype=float), f"The attribute {name!r}")
    if regression:
        return {"y": _stack_numbers(values, name)[:, None], "class_names": [name]}
    class_names = sort_categories(present_values)
    indices = {class_name: index for index, class_name in enumerate(class_names)}
    return {"y": [indices.get(value, -1) for value in values], "class_names": class_names}


def encode_feature_values(values: Sequence[Any], name: str) -> tuple[Any, list[Column]]:
    """Return a SciPy matrix and its columns: one for numbers, one an entry for vectors, or one-hot for text."""
    from scipy.sparse import csr_array

    if all(isinstance(value, str) for value in values):
        categories, indices = np.unique(np.array(values, dtype=object), return_inverse=True)
        one_hot = csr_array((np.ones(len(values)), (np.arange(len(values)), indices)))
        return one_hot, [Column(name, category) for category in categories]
    numbers = _stack_numbers(values, name)
    matrix = numbers.reshape(len(values), -1)
    names = [name] if numbers.ndim == 1 else name_vector_entries(name, matrix.shape[1])
    means = matrix.mean(axis=0).tolist()
    return csr_array(matrix), [Column(entry, fill_value=mean) for entry, mean in zip(names, means, strict=True)]


def sort_categories(values: Iterable[Any]) -> list[Hashable]:
    """Sort the distinct values: numbers first, then each other type by itself."""
    return sorted(set(values), key=lambda value: ("" if isinstance(value, Real) else type(value).__name__, value))


def is_missing_value(value: Any) -> bool:
    return _unwrap_value(value) is None


def _unwrap_value(value: Any) -> Any:
    """Convert arrays and tensors to Python values, a list of one value to that value, and NaN to None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list) and len(value) == 1:
        return _unwrap_value(value[0])
    return None if isinstance(value, float) and np.isnan(value) else value


def _stack_numbers(values: Sequence[Any], name: str) -> np.ndarray:
    try:
        return np.array([value.tolist() if hasattr(value, "tolist") else value for value in values], dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The attribute {name!r} must hold numbers, or vectors of one length: {error}") from None
