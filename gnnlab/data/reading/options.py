"""The validated options of one `read_graph` call, and the report that it writes for the graph's card."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from gnnlab.data.reading.tables import Table, format_list
from gnnlab.graph import Graph
from gnnlab.operators import is_undirected

type ColumnKey = str | int  # a column's name or index


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword arguments of `read_graph`, which documents them. Those that take several values are lists."""

    labels: list[ColumnKey]
    like: Graph | None
    directed: bool | None
    source: ColumnKey | None
    target: ColumnKey | None
    weight: ColumnKey | bool | None
    node_id: ColumnKey | None
    graph: ColumnKey | bool | None
    split: ColumnKey | bool | None
    matrix: bool | None
    smiles: ColumnKey | None
    skip_invalid: bool
    features: list[ColumnKey] | None
    edge_features: list[ColumnKey] | None
    categories: list[ColumnKey]
    case_sensitive: bool | None
    regression: bool | None
    scale: bool
    header: bool | None
    separator: str | None
    decimal: str | None
    missing: list[Any] | None
    encoding: str

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f'decimal must be "." or ",", got {self.decimal!r}.')
        if self.separator is not None and len(self.separator) != 1:
            raise ValueError(f'separator must be one character (" " for any whitespace), got {self.separator!r}.')
        if (self.source is None) != (self.target is None):
            raise ValueError(f"Pass both source= and target=, or neither, got {self.source!r} and {self.target!r}.")
        if self.like is None:
            return
        if not isinstance(self.like, Graph):
            raise TypeError(f"like must be a Graph, got a {type(self.like).__name__}.")
        if self.features is not None or self.edge_features is not None:
            raise ValueError("like= determines the feature columns. Do not pass features= or edge_features= with it.")

    @property
    def is_graph_set(self) -> bool:
        return self.graph is not None and self.graph is not False

    def get_direction(self) -> bool | None:
        """Return `directed`, or else whether `like` is directed, or else None."""
        if self.directed is not None or self.like is None:
            return self.directed
        return not is_undirected(self.like)


def convert_to_list(value: Any) -> list[Any]:
    """Convert None, a single name or index, or an iterable of them to a list."""
    if value is None:
        return []
    if isinstance(value, str | Integral):
        return [value]
    return list(value)


@dataclass
class Report:
    """What `read_graph` read and decided. Each attribute is one row of the card."""

    sources: list[str] = field(default_factory=list)
    merged: str = ""
    used: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_skipped_lines(self, table: Table) -> None:
        self.notes += [f"{table.name}: skipped {description}" for description in table.skipped]

    def exclude_column(self, name: str, reason: str) -> None:
        self.excluded.append(f"{name or 'an unnamed column'} ({reason})")

    def format_rows(self) -> dict[str, str]:
        rows = {
            "Read": "; ".join(self.sources),
            "Merged": self.merged,
            "Used": "; ".join(self.used),
            "Left out": format_list(self.excluded, limit=30),
            "Notes": format_list(self.notes, limit=30, separator="; "),
        }
        return {heading: text for heading, text in rows.items() if text}
