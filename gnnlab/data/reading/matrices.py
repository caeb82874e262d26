"""Recognise a table that holds an adjacency matrix. Entry [i, j] is the edge i → j, as in networkx and SciPy."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from gnnlab.data.reading.cells import CellParser, is_number
from gnnlab.data.reading.tables import Table, TextColumn

type LabelledMatrix = tuple[np.ndarray, Sequence[Hashable]]  # (N, N) entries and N node ids


def find_adjacency_matrix(parser: CellParser) -> LabelledMatrix | None:
    """Return the matrix that the table holds, or None for an edge list. A file's header is still its first row."""
    table = parser.table
    is_matrix = parser.options.matrix
    layout = _find_square_layout(table)
    if layout is None:
        if is_matrix:
            raise ValueError(
                f"matrix=True needs a square table whose row and column names match, but {table.name} has "
                f"{len(table):,} rows and {len(table.columns):,} columns."
            )
        _reject_rectangular_matrix(table)
        return None

    body, node_ids, has_matching_names = layout
    texts = {text for column in body.columns for text in column.sample}
    if not is_matrix and not all(is_number(text) or (has_matching_names and not text) for text in texts):
        return None
    body_parser = CellParser(body, parser.options, parser.report)
    entries = np.nan_to_num(np.column_stack([body_parser.parse_numbers(column) for column in body.columns]))
    if is_matrix or has_matching_names or _infer_is_matrix(table, entries):
        return entries, node_ids
    return None


def _find_square_layout(table: Table) -> tuple[Table, Sequence[Hashable], bool] | None:
    """Return the square body, the node ids, and whether the table names both its rows and its columns after them."""
    column_count = len(table.columns)
    if column_count < 2 or abs(len(table) - column_count) > 1:
        return None
    names = table.column_names if table.is_dataframe else table.get_row(0)
    body = table if table.is_dataframe else table.take_rows(slice(1, None))

    row_names = body.columns[0]
    has_corner_cell = not is_number(names[0])
    if has_corner_cell and row_names.is_unique and sorted(names[1:]) == sorted(row_names.texts):
        columns_by_name = dict(zip(names[1:], body.columns[1:], strict=True))
        columns = [columns_by_name[name] for name in row_names.get_cells()]
        could_be_default_names = len(columns) <= 3 and row_names.is_row_counter
        return _replace_columns(body, columns), row_names.values[row_names.codes].tolist(), not could_be_default_names
    if len(body) == column_count == len(set(names)):
        if not table.is_dataframe:
            return body, names, False
        row_ids = table.row_numbers.tolist()
        return body, row_ids if names == list(map(str, row_ids)) else names, False
    if len(table) == column_count and not table.is_dataframe:
        return table, list(map(str, range(column_count))), False
    return None


def _replace_columns(table: Table, columns: list[TextColumn]) -> Table:
    return Table(table.name, columns, table.row_numbers, table.has_header, table.separator)


def _infer_is_matrix(table: Table, entries: Any) -> bool:
    """Decide whether a square table of numbers is a matrix, or an edge list with as many rows as columns."""
    if len(entries) < 3:
        return False
    is_binary = np.isin(entries, (0, 1)).all()
    has_zero_diagonal = not entries.diagonal().any()
    is_symmetric = np.array_equal(entries, entries.T)
    if is_binary or has_zero_diagonal or (is_symmetric and len(entries) > 3):
        return True
    endpoints = entries[:, :2]
    has_integer_ids = not (endpoints % 1).any()
    has_distinct_edges = len(np.unique(endpoints, axis=0)) == len(endpoints)
    has_self_loops = (endpoints[:, 0] == endpoints[:, 1]).any()
    if has_integer_ids and (len(entries) == 3 or (has_distinct_edges and not has_self_loops)):
        return False
    raise ValueError(
        f"{table.name} is a {len(entries)} × {len(entries)} table of numbers, which could be an adjacency matrix or "
        "an edge list. Pass matrix=True or matrix=False."
    )


def _reject_rectangular_matrix(table: Table) -> None:
    """As an edge list, a wide table of zeros and ones would have two nodes."""
    is_wide = len(table) > 2 and len(table.columns) > 3 and not table.has_header
    if is_wide and all(set(column.sample) <= {"0", "1", "0.0", "1.0"} for column in table.columns):
        raise ValueError(
            f"{table.name} looks like a matrix, but its {len(table):,} rows and {len(table.columns):,} columns are "
            "not square. If it is an edge list, pass matrix=False."
        )
