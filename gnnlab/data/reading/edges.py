"""Read the weights and directions of an edge table, and coalesce its rows into the edge arguments of `Graph`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gnnlab.data.reading.cells import CellParser
from gnnlab.data.reading.endpoints import could_be_row_numbers
from gnnlab.data.reading.tables import Table, TextColumn, normalize_name, split_words

WEIGHT_NAMES = ("weight", "weights", "edge weight", "w")
DIRECTION_NAMES = ("type", "edge type", "direction", "directed", "is directed")
DIRECTIONS = {"directed": True, "undirected": False, "mutual": False}  # Gephi's values
BOOLEAN_DIRECTIONS = {"true": True, "false": False}
TIME_WORDS = {"time", "timestamp", "ts", "date", "datetime", "epoch", "unixtime", "created", "at"}
# Unix time from 1989 to 2039 in s, ms, µs or ns, or a date as YYYYMMDD.
TIMESTAMP = re.compile(r"([6-9]\d|1\d\d|2[01]\d)\d{7}(\d{3}){0,3}(\.\d+)?|(19|20)\d\d(0\d|1[0-2])[0-3]\d")
YEAR = re.compile(r"19\d\d|20[0-3]\d")


def get_metadata_reason(table: Table, column: TextColumn) -> str | None:
    """Return why a numeric edge column is neither a weight nor a feature by default, or None."""
    if not table.has_header and column is table.columns[0] and could_be_row_numbers(column):
        return "row numbers"
    could_be_time = not table.has_header or not TIME_WORDS.isdisjoint(split_words(column.name))
    texts = [text for text in column.sample if text]
    if could_be_time and texts and all(map(TIMESTAMP.fullmatch, texts)):
        return "timestamps"
    return None


def find_weight_column(parser: CellParser, reserved: Sequence[TextColumn]) -> TextColumn | None:
    """Return the column `weight=`, or one with a conventional name, or the only other column of a headerless table."""
    table = parser.table
    key = parser.options.weight
    like = parser.options.like
    if key is False:
        return None
    if key is not None and key is not True:
        return table.get_column(key, "weight")
    if like is not None and like.edge_weight is None:
        return None

    candidates = [column for column in table.columns if column not in reserved]
    candidates = [column for column in candidates if get_metadata_reason(table, column) is None]
    if not table.has_header and len(candidates) == 1 and parser.find_numbers(candidates[0]) is not None:
        column = candidates[0]
        if key is None and like is None and len(column) and all(map(YEAR.fullmatch, column.sample)):
            raise ValueError(
                f"Column {column.name} of {table.name} could hold weights or years, such as {column[0]}. Pass "
                f"weight={column.name}, or weight=False to read it as an edge feature."
            )
        return column
    for column in candidates:
        if normalize_name(column.name) in WEIGHT_NAMES:
            return column
    if like is not None and len(table):
        raise ValueError(
            f"The graph passed as like= has edge weights, but {table.name} has only {table.describe_columns()}. "
            "Name the column of weights with weight=, or pass weight=False to give every edge the weight 1."
        )
    return None


def parse_weights(parser: CellParser, column: TextColumn) -> np.ndarray:
    weights = parser.parse_numbers(column)
    invalid_rows = np.flatnonzero(~(weights >= 0))
    if len(invalid_rows):
        raise parser.table.make_error(
            invalid_rows[0],
            f"the weight must be a non-negative number, got {column[invalid_rows[0]]!r}. "
            f"Pass weight=False to read {column.name!r} as an edge feature.",
        )
    return weights


def find_direction_column(table: Table) -> TextColumn | None:
    """Return a column that marks each edge as directed or undirected, as Gephi's Type does."""
    for column in table.columns:
        name = normalize_name(column.name)
        if name in DIRECTION_NAMES and len(column):
            directions = DIRECTIONS | BOOLEAN_DIRECTIONS if "directed" in name else DIRECTIONS
            if all(text.casefold() in directions for text in column.texts):
                return column
    return None


def parse_directions(column: TextColumn) -> np.ndarray:
    """Return whether each row is directed."""
    directions = DIRECTIONS | BOOLEAN_DIRECTIONS
    return np.array([directions[text.casefold()] for text in column.texts], dtype=bool)[column.codes]


@dataclass(frozen=True)
class _EdgeList:
    keys: np.ndarray  # receiver * node_count + sender
    weights: Any  # (edges,), or None
    features: Any  # (edges, P), or None

    def take_rows(self, rows: np.ndarray) -> _EdgeList:
        weights = None if self.weights is None else self.weights[rows]
        features = None if self.features is None else self.features[rows]
        return _EdgeList(self.keys[rows], weights, features)

    def concatenate(self, other: _EdgeList) -> _EdgeList:
        weights = None if self.weights is None else np.concatenate([self.weights, other.weights])
        features = None if self.features is None else np.concatenate([self.features, other.features])
        return _EdgeList(np.concatenate([self.keys, other.keys]), weights, features)

    def coalesce(self, reduce_weights: np.ufunc) -> _EdgeList:
        """Sort by key and merge equal keys. Features are reduced by their maximum."""
        if self.weights is None and self.features is None:
            edges = _EdgeList(np.sort(self.keys), None, None)
        else:
            edges = self.take_rows(self.keys.argsort())
        starts = np.flatnonzero(np.diff(edges.keys, prepend=-1))
        weights = None if edges.weights is None else reduce_weights.reduceat(edges.weights, starts)
        features = None if edges.features is None else np.maximum.reduceat(edges.features, starts)
        return _EdgeList(edges.keys[starts], weights, features)


def coalesce_edges(
    node_indices: np.ndarray,
    node_count: int,
    weights: np.ndarray | None,
    features: np.ndarray | None,
    is_directed: np.ndarray,
) -> tuple[dict[str, Any], int]:
    """Return the edge arguments of `Graph`, sorted by receiver, and the number of duplicate rows.

    Weights of duplicate rows are summed. An undirected edge that is listed in both directions keeps the larger weight,
    as in `operators.undirected`. Each feature keeps its maximum.

    Args:
        node_indices: (2, rows) senders and receivers.
        is_directed: (rows,) booleans.
    """
    senders, receivers = node_indices
    rows = _EdgeList(receivers * node_count + senders, weights, features)
    directed = rows.take_rows(is_directed).coalesce(np.add)

    forward = rows.take_rows(~is_directed).coalesce(np.add)
    reversed_keys = forward.keys % node_count * node_count + forward.keys // node_count
    backward = _EdgeList(reversed_keys, forward.weights, forward.features)
    undirected = forward.concatenate(backward).coalesce(np.maximum)
    self_loop_count = np.count_nonzero(forward.keys == reversed_keys)
    edge_count = len(directed.keys) + (len(undirected.keys) + int(self_loop_count)) // 2

    edges = directed.concatenate(undirected)
    if len(directed.keys) and len(undirected.keys):
        edges = edges.coalesce(np.add)
    edge_index = np.stack([edges.keys % node_count, edges.keys // node_count])
    fields = {"edge_index": edge_index, "edge_weight": edges.weights, "edge_attr": edges.features}
    return fields, len(rows.keys) - edge_count
