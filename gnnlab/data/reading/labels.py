"""Encode label columns as classes or regression targets."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from gnnlab.data.reading.categories import MISSING, UNSEEN, encode_categories, match_categories, normalize_category
from gnnlab.data.reading.cells import CellParser
from gnnlab.data.reading.options import Options
from gnnlab.data.reading.tables import Table, TextColumn, format_list, normalize_name
from gnnlab.graph import Graph
from gnnlab.graph.attributes import infer_regression


def get_label_columns(table: Table, options: Options) -> list[TextColumn]:
    """Look up `label=`. With `like=`, a column that the table lacks is returned as an empty column."""
    if options.like is None:
        return [table.get_column(key, "label") for key in options.labels]
    columns = []
    for key in options.labels:
        column = table.find_column(key)
        if column is None:
            column = TextColumn.from_codes(str(key), np.zeros(len(table), dtype=int), [""], [""])
        columns.append(column)
    return columns


def encode_labels(parser: CellParser, columns: Sequence[TextColumn]) -> dict[str, Any]:
    """Return the `y` and `class_names` arguments of `Graph`, or no arguments if there is no label."""
    like = parser.options.like
    if columns:
        parser.report.used.append(f"label {format_list([column.name for column in columns])}")
    if like is not None and like.num_classes:
        encode = _match_classes if like.y.dim() == 1 else _match_targets
        return {"y": encode(parser, columns, like), "class_names": like.class_names}
    if not columns:
        return {}
    if all(parser.find_missing(column).all() for column in columns):
        raise ValueError(f"The label column {columns[0].name!r} of {parser.table.name} is empty.")
    if len(columns) > 1 or _is_regression(parser, columns[0]):
        targets = np.column_stack([parser.parse_numbers(column) for column in columns])
        return {"y": targets, "class_names": [column.name for column in columns]}
    indices, class_names = encode_categories(parser, columns[0], _find_unlabelled(parser, columns[0]))
    return {"y": indices, "class_names": class_names}


def _is_regression(parser: CellParser, column: TextColumn) -> bool:
    if parser.options.regression is not None:
        return parser.options.regression
    values = parser.find_numbers(column)
    return values is not None and infer_regression(values, f"The column {column.name!r} of {parser.table.name}")


def _find_unlabelled(parser: CellParser, column: TextColumn) -> np.ndarray:
    """`find_missing`, and also -1 if it is the only negative number beside two or more other classes."""
    is_missing = parser.find_missing(column)
    if parser.options.missing is not None:
        return is_missing
    keys = np.array([normalize_category(text) for text in column.texts], dtype=object)
    other_keys = set(keys[~is_missing]) - {"-1"}
    if len(other_keys) < 2 or any(re.match(r"-\d", key) for key in other_keys):
        return is_missing
    if "-1" in keys:
        parser.report.notes.append(f"{column.name}: pass missing=[] if -1 is a class")
    return is_missing | (keys == "-1")


def _match_classes(parser: CellParser, columns: Sequence[TextColumn], like: Graph) -> np.ndarray:
    if not columns:
        return np.full(len(parser.table), MISSING)
    if len(columns) > 1:
        raise ValueError(f"The graph passed as like= has one column of classes, but label= names {len(columns)}.")
    column = columns[0]
    indices = match_categories(parser, column, like.class_names)
    is_minus_one = np.array([normalize_category(text) == "-1" for text in column.texts])[column.codes]
    indices[is_minus_one & (indices == UNSEEN)] = MISSING
    unseen_rows = np.flatnonzero(indices == UNSEEN)
    if len(unseen_rows):
        text = column[unseen_rows[0]]
        raise parser.table.make_error(
            unseen_rows[0],
            f"{text!r} in the column {column.name!r} is not a class of the graph passed as like=, which has "
            f"{format_list(list(map(repr, like.class_names)))}. Pass missing=[{text!r}] to read it as unlabelled.",
        )
    return indices


def _match_targets(parser: CellParser, columns: Sequence[TextColumn], like: Graph) -> np.ndarray:
    """Order the target columns as in `like`. A single target may have another name."""
    targets = np.full((len(parser.table), like.num_classes), np.nan)
    target_indices = {normalize_name(name): index for index, name in enumerate(like.class_names)}
    if len(columns) == like.num_classes == 1:
        target_indices = {normalize_name(columns[0].name): 0}
    for column in columns:
        if normalize_name(column.name) not in target_indices:
            names = format_list(list(map(repr, like.class_names)))
            raise ValueError(f"label={column.name!r} is not a target of the graph passed as like=, which has {names}.")
        targets[:, target_indices[normalize_name(column.name)]] = parser.parse_numbers(column)
    return targets
