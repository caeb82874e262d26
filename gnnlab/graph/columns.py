"""What each column of a graph's node or edge features means."""

from collections.abc import Hashable
from typing import NamedTuple


class Column(NamedTuple):
    """One column of `x` or `edge_attr`. A trained model uses these to align the columns of another graph.

    A numeric column stores (value − offset) / scale. A column with a `category` is 1 where the source column `name`
    has that category, and 0 elsewhere.
    """

    name: Hashable
    category: Hashable | None = None
    offset: float = 0.0
    scale: float = 1.0
    fill_value: float = 0.0  # replaces a missing value, before `offset` and `scale` apply


def name_vector_entries(name: str, length: int) -> list[str]:
    """The column names of a source column whose cells are vectors."""
    return [f"{name}[{index}]" for index in range(length)]
