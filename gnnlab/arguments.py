"""Validation of scalar arguments."""

import operator
from typing import Any


def validate_integer(name: str, value: Any, minimum: int = 0, maximum: int | None = None) -> int:
    """Return the argument `name` as a Python `int`, or raise `ValueError` unless it is in [minimum, maximum].

    NumPy and PyTorch integers are converted, because their arithmetic overflows and some libraries reject them.
    """
    bounds = f">= {minimum}" if maximum is None else f"in [{minimum}, {maximum}]"
    message = f"{name} must be an integer {bounds}, got {value!r}."
    try:
        integer = operator.index(value)
    except TypeError:
        raise ValueError(message) from None
    if integer < minimum or (maximum is not None and integer > maximum):
        raise ValueError(message)
    return integer
