"""Conventional column names, and the decision whether the first row of a file is a header."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gnnlab.data.reading.cells import is_number
from gnnlab.data.reading.delimited import MAX_HEADER_OFFSET, TOO_MANY_CELLS, WHITESPACE, differ_only_in_digits
from gnnlab.data.reading.options import Options
from gnnlab.data.reading.tables import Table, TextColumn, normalize_name

ENDPOINT_NAMES = (
    ("source", "target"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("source", "destination"),
    ("source", "dest"),
    ("origin", "destination"),
    ("from", "to"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("citing", "cited"),
)
LEADING_ENDPOINT_NAMES = (("head", "tail"), ("start", "end"))  # only as the first two columns: later ones may be times
TRIPLE_NAMES = (("head", "relation", "tail"), ("subject", "predicate", "object"), ("subject", "relation", "object"))
ENDPOINT_STEMS = ("id", "node", "vertex", "user", "protein", "gene")  # as in id_1 and id_2, or node_a and node_b
ID_NAMES = ("id", "node id", "nodeid", "node", "vertex", "name", "key")
SMILES_NAMES = ("smiles", "canonical smiles", "isomeric smiles", "cxsmiles")


def find_endpoint_names(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the indices of the source and target columns, if they have conventional names."""
    compact_names = [normalize_name(name).replace(" ", "") for name in names]
    stems = [re.sub(r"^(node)?(id)?(?=..)|(?<=..)(node)?(id)?$", "", name) for name in compact_names]
    numbered_names = [(stem + first, stem + second) for stem in ENDPOINT_STEMS for first, second in ("12", "ab")]
    for candidates, pairs in ((stems, ENDPOINT_NAMES), (compact_names, numbered_names)):
        for source, target in pairs:
            if source in candidates and target in candidates:
                return candidates.index(source), candidates.index(target)
    if tuple(stems[:2]) in LEADING_ENDPOINT_NAMES:
        return 0, 1
    return (0, 2) if tuple(stems[:3]) in TRIPLE_NAMES else None


def contains_name(row: Sequence[str], names: Sequence[Any]) -> bool:
    """Whether `row` contains one of `names`. Entries of `names` that are not strings are ignored."""
    normalized_names = {normalize_name(name) for name in names if isinstance(name, str)}
    return not normalized_names.isdisjoint(map(normalize_name, row))


def is_edge_header(row: Sequence[str], options: Options, has_node_table: bool) -> bool:
    """Whether `row` contains a name that is expected in the header of an edge table or a table of molecules."""
    if options.header is False:
        return False
    names = [options.source, options.graph, options.smiles, *SMILES_NAMES]
    if not has_node_table:
        names += options.labels
    return find_endpoint_names(row) is not None or contains_name(row, names)


def is_node_header(row: Sequence[str], options: Options) -> bool:
    """Whether `row` contains a name that is expected in the header of a node table."""
    names: list[Any] = [options.node_id, options.graph, *options.labels]
    if options.like is not None:
        names += {column.name for column in options.like.columns or () if not str(column.name).isdigit()}
    if contains_name(row, names):
        return True
    is_label_required = options.like is None and any(isinstance(key, str) for key in options.labels)
    return options.header is not False and not is_label_required and contains_name(row[:1], ID_NAMES)


def has_default_header(table: Table) -> bool:
    """Whether the first row is pandas' header for unnamed columns: ",0,1,…" with an index, or "0,1,…" above words."""
    if table.is_dataframe or len(table) < 2 or len(table.columns) < 2:
        return False
    if table.get_row(0) == ["", *map(str, range(len(table.columns) - 1))]:
        return True
    return _starts_with_column_indices(table) and any(map(_is_number_over_words, table.columns))


def _starts_with_column_indices(table: Table) -> bool:
    return table.get_row(0) == list(map(str, range(len(table.columns))))


def _is_number_over_words(column: TextColumn) -> bool:
    texts = column.take_rows(slice(1, None)).sample
    return any(texts) and not any(map(is_number, texts))


def _could_be_default_header(table: Table) -> bool:
    """Whether a first row "0,1,…" does not fit the numbers below it, which start higher or are all floats."""
    if len(table) < 3 or table.separator == WHITESPACE or not _starts_with_column_indices(table):
        return False
    samples = [column.take_rows(slice(1, None)).sample for column in table.columns]
    has_no_small_ids = all({"0", "1", "2"}.isdisjoint(texts) for texts in samples[:2])
    has_float_column = len(table) > 10 and any(all("." in text for text in texts) for texts in samples)
    return has_no_small_ids or has_float_column


def resolve_header(
    table: Table, header: bool | None, has_known_names: bool, node_ids: Sequence[np.ndarray], id_column_count: int
) -> Table:
    """Move the first row of a file to the column names, if it is a header.

    Args:
        header: the user's decision, or None to infer it.
        has_known_names: whether the first row contains a name that a header is expected to have.
        node_ids: arrays of texts that are node ids according to the other table.
        id_column_count: how many leading columns hold node ids if there is no header.
    """
    if table.is_dataframe or len(table) == 0 or header is False:
        return table
    if header or has_default_header(table):
        return promote_header(table)
    rows = [table.get_row(row) for row in range(min(len(table), MAX_HEADER_OFFSET))]
    if has_known_names and not any(differ_only_in_digits(rows[0], row) for row in rows):
        return promote_header(table)
    if _infer_header(table, node_ids, id_column_count):
        return promote_header(replace(table, skipped=[*table.skipped, f"{rows[0][:4]}, as its header"]))
    return table


def promote_header(table: Table) -> Table:
    """Use the first row as the column names. Drop its repetitions, which occur in concatenated files."""
    columns = [replace(column, name=column[0].lstrip("#").strip()) for column in table.columns]
    named_count = max((index + 1 for index, column in enumerate(columns) if column.name), default=1)
    if named_count < len(columns):
        surplus = columns[named_count]
        raise table.make_error(surplus.find_rows(surplus.texts != "")[0], TOO_MANY_CELLS)
    is_header = np.logical_and.reduce([column.codes == column.codes[0] for column in columns])
    return replace(table, columns=columns, has_header=True).take_rows(~is_header)


def _infer_header(table: Table, node_ids: Sequence[np.ndarray], id_column_count: int) -> bool:
    """Decide from the cells alone whether the first row is a header."""
    first_row = table.get_row(0)
    id_cells = first_row[:id_column_count]
    if _could_be_default_header(table):
        raise _make_header_error(table)
    if len(table) == 1 or all(map(is_number, id_cells)):
        return False
    folded_id_cells = {cell.casefold() for cell in id_cells}
    if not folded_id_cells.isdisjoint(text.casefold() for texts in node_ids for text in texts):
        return False
    if _has_recurring_cell(table, id_column_count):
        return False
    is_word_over_numbers = [_is_word_over_numbers(column) for column in table.columns]
    if not any(map(is_number, first_row)):
        has_numeric_ids = all(is_word_over_numbers[:id_column_count])
        if node_ids or has_numeric_ids or any(is_word_over_numbers[id_column_count:]):
            return True
    if id_column_count == 2 and any(map(is_number, first_row[2:])) and not any(is_word_over_numbers):
        return False  # two ids and a weight
    raise _make_header_error(table)


def _make_header_error(table: Table) -> ValueError:
    remedy = "Pass header=True or header=False, or delete it if it is a title."
    return table.make_error(0, f"{table.get_row(0)[:20]} could be a header or data. {remedy}")


def _has_recurring_cell(table: Table, id_column_count: int) -> bool:
    """Whether a cell of the first row recurs in its own column, or as the other endpoint of an edge."""
    pairs = [(column, column) for column in table.columns]
    if id_column_count == 2 and len(table.columns) >= 2:
        first, second, *others = table.columns
        pairs += [(first, second), (second, first)]
        if others and not is_number(others[0][0]):  # head, relation, tail
            pairs += [(first, others[0]), (others[0], first)]
    return any(column[0] and _occurs_below_first_row(column[0], searched) for column, searched in pairs)


def _occurs_below_first_row(text: str, column: TextColumn) -> bool:
    return bool((column.find_rows(column.texts == text) > 0).any())


def _is_word_over_numbers(column: TextColumn) -> bool:
    return not is_number(column[0]) and all(is_number(text) for text in column.sample if text != column[0])
