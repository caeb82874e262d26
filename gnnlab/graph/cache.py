"""The store for what is computed from a graph, such as its operators."""

from collections.abc import Callable, Hashable
from typing import Any

import torch
from torch import Tensor


class Cache:
    """Values by key. They stay valid only while the tensors that they were built from are unchanged."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._values: dict[Hashable, Any] = {}
        self._versions = [(name, value, value._version) for name, value in fields.items() if isinstance(value, Tensor)]

    def watch_tensor(self, name: str, tensor: Tensor) -> None:
        """Treat an in-place change of this tensor as an error too."""
        self._versions.append((name, tensor, tensor._version))

    def get_or_build[T](self, key: Hashable, build: Callable[[], T]) -> T:
        has_learned_tensor = False
        for name, tensor, version in self._versions:
            if tensor.requires_grad:
                has_learned_tensor = True
            elif tensor._version != version:
                raise RuntimeError(
                    f"This graph's {name} was changed in place, so its cached operators are out of date. "
                    f"Change a clone and use `graph.replace({name}=...)`."
                )
        if has_learned_tensor:  # its values and its autograd history change from one step to the next
            return build()
        if key not in self._values:
            with torch.inference_mode(False):
                self._values[key] = build()
        return self._values[key]
