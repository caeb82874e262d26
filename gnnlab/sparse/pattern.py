"""The storage format: the positions of a matrix's entries, as compressed sparse rows with int32 indices."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

MAX_INDEX = 2**31 - 1


def check_index_range(description: str, count: int) -> None:
    """Refuse a number of rows, columns or entries at which an int32 index would overflow."""
    if count > MAX_INDEX:
        raise ValueError(f"A sparse matrix can have at most {MAX_INDEX:,} {description}, got {count:,}.")


@dataclass(frozen=True, eq=False)
class Pattern:
    """Row i holds the entries `starts[i]` to `starts[i + 1]`, and `columns` gives the column of each entry.

    Matrices that differ only in their values share one pattern, so its transpose is computed once.
    """

    starts: Tensor
    columns: Tensor
    width: int
    _cache: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        check_index_range("entries", self.columns.shape[0])
        check_index_range("rows or columns", max(self.height, self.width))

    @classmethod
    def from_counts(cls, row_lengths: Tensor, columns: Tensor, width: int) -> Pattern:
        """The pattern whose row i takes the next `row_lengths[i]` elements of `columns`."""
        check_index_range("entries", columns.shape[0])
        starts = F.pad(row_lengths.cumsum(0), (1, 0))
        return cls(starts.int(), columns.int(), width)

    @property
    def height(self) -> int:
        return self.starts.shape[0] - 1

    @cached_property
    def rows(self) -> Tensor:
        """The row of each entry."""
        return torch.repeat_interleave(self.starts.diff())

    @cached_property
    def transposed(self) -> tuple[Pattern, Tensor]:
        """The pattern of the transpose, and the order in which it lists this pattern's entries."""
        from scipy.sparse import csr_array  # its counting sort is several times faster than argsort

        entry_indices = np.arange(len(self.columns), dtype=np.int32)
        arrays = (entry_indices, self.columns.cpu().numpy(), self.starts.cpu().numpy())
        by_column = csr_array(arrays, shape=(self.height, self.width)).tocsc()
        starts = torch.from_numpy(by_column.indptr).to(self.starts)
        rows = torch.from_numpy(by_column.indices).to(self.starts)
        order = torch.from_numpy(by_column.data).to(self.starts)
        return Pattern(starts, rows, self.height), order

    def cached[T](self, key: Hashable, build: Callable[[], T]) -> T:
        """`build()`, computed once for this pattern and key."""
        if key not in self._cache:
            self._cache[key] = build()
        return self._cache[key]
