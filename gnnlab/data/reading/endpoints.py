"""Find the source and target columns of an edge table."""

import re
from collections.abc import Sequence

import numpy as np

from gnnlab.data.reading.cells import is_number
from gnnlab.data.reading.headers import find_endpoint_names
from gnnlab.data.reading.options import Options
from gnnlab.data.reading.tables import Table, TextColumn, normalize_name

type Endpoints = tuple[TextColumn, TextColumn]

INDEX_NAME = re.compile(r"|index|unnamed( \d+)?")  # an exported DataFrame index


def is_index_column(column: TextColumn) -> bool:
    return INDEX_NAME.fullmatch(normalize_name(column.name)) is not None


def find_endpoints(
    table: Table, options: Options, graph_column: TextColumn | None, node_ids: Sequence[np.ndarray]
) -> Endpoints:
    """Return the source and target columns. `node_ids` holds the node table's candidate id columns, as texts."""
    if options.source is not None:
        return table.get_column(options.source, "source"), table.get_column(options.target, "target")
    columns = [column for column in table.columns if column is not graph_column]
    indices = find_endpoint_names([column.name for column in columns])
    if indices is not None:
        return columns[indices[0]], columns[indices[1]]
    if len(columns) > 2 and is_index_column(columns[0]):
        columns = columns[1:]
    if len(columns) == 2:
        return columns[0], columns[1]
    if len(columns) > 2 and not table.has_header:
        return _infer_endpoints(table, columns, node_ids)
    raise ValueError(
        f"{table.name} has {table.describe_columns()}. Name the endpoints of an edge with source= and target=, or a "
        "column of molecules with smiles=, or pass separator= if the columns were split incorrectly."
    )


def _infer_endpoints(table: Table, columns: list[TextColumn], node_ids: Sequence[np.ndarray]) -> Endpoints:
    """Choose among (source, target, …), (index, source, target, …) and (head, relation, tail).

    The evidence is overlap: the two endpoint columns of a graph that is not bipartite share ids.
    """
    first, second, third = columns[:3]
    if _could_be_indexed(first, second, third):
        alternative = (second, third)
    elif _could_be_triples(first, second, third):
        alternative = (first, third)
    else:
        return first, second

    candidates = [(first, second), alternative]
    matches = [pair for pair in candidates if any(_contains_endpoints(texts, pair) for texts in node_ids)]
    if len(matches) == 1:
        return matches[0]
    only_alternative_overlaps = _count_shared(first, second) == 0 and _count_shared(*alternative) > 0
    third_could_be_weight = _is_numeric(third) and not (first.is_row_counter and alternative[0] is second)
    if only_alternative_overlaps and not third_could_be_weight:
        return alternative
    arguments = [f"source={source.name}, target={target.name}" for source, target in candidates]
    raise ValueError(
        f"{table.name} has no header, and the endpoints of {table.get_row(0)[:4]} are ambiguous. "
        f"Pass {arguments[0]} or {arguments[1]}."
    )


def could_be_row_numbers(column: TextColumn) -> bool:
    """Whether `column` could be an exported index, which has gaps if the rows were filtered."""
    return column.is_unique and _holds_integers(column)


def _could_be_indexed(first: TextColumn, second: TextColumn, third: TextColumn) -> bool:
    """Whether `first` could be an exported index, followed by two columns of ids."""
    if len(first) < 3 or len(third.texts) == 1 or not could_be_row_numbers(first):
        return False
    if not _is_numeric(second):
        return not _is_numeric(third)
    if not _holds_integers(second) or not _holds_integers(third):
        return False
    leading_overlap = _count_shared(first, second)
    trailing_overlap = _count_shared(second, third)
    if not first.is_row_counter:
        return trailing_overlap > 2 * leading_overlap and 2 * trailing_overlap > len(third.texts)
    if trailing_overlap == 0:
        return leading_overlap == 0
    return _is_path(second, third) or not _is_path(first, second)  # a weighted path or ring is also numbered in order


def _could_be_triples(first: TextColumn, second: TextColumn, third: TextColumn) -> bool:
    """Whether `second` could be a relation or a weight between two columns of ids."""
    if _is_numeric(first) != _is_numeric(third):
        return False
    if _is_numeric(third):
        overlap = _count_shared(first, third) if _holds_integers(third) else 0
        could_be_relation = not _is_numeric(second) or overlap > 2 * len(second.texts)
        return could_be_relation and 2 * overlap > max(len(first.texts), len(third.texts))
    if _count_shared(first, third) > _count_shared(first, second):
        return True
    return _count_shared(first, second) == 0 and len(second.texts) < len(third.texts)


def _is_path(sources: TextColumn, targets: TextColumn) -> bool:
    """Whether each edge starts where the previous one ends."""
    return np.array_equal(sources.get_cells()[1:], targets.get_cells()[:-1])


def _holds_integers(column: TextColumn) -> bool:
    return all(text.isdigit() for text in column.sample)


def _is_numeric(column: TextColumn) -> bool:
    return all(is_number(text) for text in column.sample if text)


def _count_shared(column: TextColumn, other: TextColumn) -> int:
    return len(set(column.texts).intersection(other.texts))


def _contains_endpoints(node_ids: np.ndarray, endpoints: Endpoints) -> bool:
    return set(node_ids).issuperset(text for column in endpoints for text in column.sample)
