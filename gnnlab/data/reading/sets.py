"""Tables that hold a set of graphs: number the graphs, and reduce per-row labels and splits to one row a graph."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from gnnlab.data.reading.nodes import check_not_empty
from gnnlab.data.reading.tables import Table, TextColumn, format_value


def index_graphs(table: Table, graph_column: TextColumn, graph_ids: Sequence[Hashable]) -> np.ndarray:
    """Return the index in `graph_ids` of each row of `table`."""
    import pandas as pd

    check_not_empty(table, graph_column)
    lookup = pd.Index(list(map(format_value, graph_ids)), dtype=object)
    indices = lookup.get_indexer(pd.Index(graph_column.texts, dtype=object))[graph_column.codes]
    if (indices < 0).any():
        row = int(np.argmax(indices < 0))
        raise table.make_error(row, f"the graph {graph_column[row]!r} has no nodes.")
    return indices


def collect_graph_ids(graph_column: TextColumn) -> list[Hashable]:
    """Return the distinct ids in order of first occurrence."""
    import pandas as pd

    return graph_column.values[pd.unique(graph_column.codes)].tolist()


def reduce_to_graphs(table: Table, columns: Sequence[TextColumn], graph_index: np.ndarray, graph_count: int) -> Table:
    """Return `columns` with one row for each graph, which holds the one non-empty text among that graph's rows."""
    first_rows = np.zeros(graph_count, dtype=int)
    listed_graphs, listed_rows = np.unique(graph_index, return_index=True)
    first_rows[listed_graphs] = listed_rows
    reduced_columns = [_reduce_column(table, column, graph_index, graph_count) for column in columns]
    return replace(table, columns=reduced_columns, row_numbers=table.row_numbers[first_rows])


def _reduce_column(table: Table, column: TextColumn, graph_index: np.ndarray, graph_count: int) -> TextColumn:
    rows = column.find_rows(column.texts != "")
    graphs, first_indices = np.unique(graph_index[rows], return_index=True)
    codes = np.full(graph_count, len(column.texts))  # the code of the "" that is appended below
    codes[graphs] = column.codes[rows[first_indices]]
    conflicting_rows = rows[column.codes[rows] != codes[graph_index[rows]]]
    if len(conflicting_rows):
        row = conflicting_rows[0]
        raise table.make_error(
            row,
            f"{column.name!r} is {column[row]!r}, but {column.texts[codes[graph_index[row]]]!r} in an earlier row of "
            "the same graph. With graph=, a label or a split must have one value for each graph.",
        )
    reduced = TextColumn.from_codes(column.name, codes, [*column.texts, ""], [*column.values, ""])
    return replace(reduced, is_categorical=column.is_categorical)
