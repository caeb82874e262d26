"""Find the id column of a node table, and convert the ids of the edges' endpoints to node indices."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from gnnlab.data.reading.endpoints import Endpoints, is_index_column
from gnnlab.data.reading.headers import ID_NAMES
from gnnlab.data.reading.options import Options
from gnnlab.data.reading.tables import Table, TextColumn, format_list, normalize_name

FLOAT_SUFFIX = re.compile(r"(?<=\d)\.00?$")
FOOTER = re.compile(r"(grand )?totals?:?|sum|(source|notes?): .*", re.IGNORECASE)


def find_id_column(
    table: Table, options: Options, endpoints: Sequence[TextColumn], graph_column: TextColumn | None
) -> TextColumn:
    """Return the column `node_id=`, or else the one that contains the endpoints. A DataFrame's index is a candidate."""
    import pandas as pd

    key = options.node_id
    candidates = [column for column in table.columns if column is not graph_column]
    if table.is_dataframe and graph_column is None and "index" not in table.column_names:
        index = TextColumn.from_series("index", pd.Series(table.row_numbers))
        if key == "index":
            return index
        candidates.insert(1, index)
    if key is not None:
        return table.get_column(key, "node_id")
    label_columns = list(map(table.find_column, options.labels))
    candidates = [column for column in candidates if column not in label_columns]
    if not candidates:
        raise ValueError(f"{table.name} has no column of node ids.")

    endpoint_ids = {FLOAT_SUFFIX.sub("", text) for column in endpoints for text in column.sample}
    coverage = {column: _count_matches(column, endpoint_ids) for column in candidates}
    best = _choose_id_column(table, coverage, len(endpoint_ids), graph_column)
    if not endpoint_ids or coverage[best] < len(endpoint_ids):
        return best  # `index_nodes` reports the unknown ids
    complete = [column for column in candidates if coverage[column] == len(endpoint_ids)]
    rivals = [column for column in complete if _is_key(column, graph_column) and _is_rival(column, best)]
    if rivals:
        keys = [_format_key(table, column) for column in (best, *rivals)]
        raise ValueError(
            f"Several columns of {table.name} contain all endpoints of the edges, in different orders. "
            f"Pass {format_list([f'node_id={key}' for key in keys], separator=' or ')}."
        )
    return best


def _count_matches(column: TextColumn, ids: set[str]) -> int:
    if column.texts.size and FLOAT_SUFFIX.search(column.texts[0]):
        return len(ids.intersection(FLOAT_SUFFIX.sub("", text) for text in column.texts))
    return len(ids.intersection(column.texts))


def _has_id_name(column: TextColumn) -> bool:
    """Whether the name is a conventional one, or ends like paper_id."""
    name = normalize_name(column.name)
    return name in ID_NAMES or name.endswith(" id")


def _is_key(column: TextColumn, graph_column: TextColumn | None) -> bool:
    """Whether `column` has no empty cells and no duplicates. In a set, an id may recur in another graph."""
    return "" not in column.texts and qualify_ids(column, graph_column).is_unique


def _choose_id_column(
    table: Table, coverage: dict[TextColumn, int], id_count: int, graph_column: TextColumn | None
) -> TextColumn:
    """Rank the candidates by name and position, then by `coverage`: how many of `id_count` endpoints they contain."""
    conventional = [column for column in coverage if normalize_name(column.name) in ID_NAMES]
    conventional.sort(key=lambda column: ID_NAMES.index(normalize_name(column.name)))
    with_majority = [column for column in coverage if 2 * coverage[column] > id_count and not is_index_column(column)]
    keys = [column for column in with_majority if _is_key(column, graph_column)]
    first_column = next(iter(coverage))
    is_first_plausible = first_column in with_majority
    if table.is_dataframe:  # the ids may be in the index instead
        is_first_plausible = first_column in keys and coverage[first_column] > 0.9 * id_count
    tiers = [
        [column for column in conventional if coverage[column] > 0],
        [first_column] if is_first_plausible else [],
        [column for column in keys if _has_id_name(column)],
        [*conventional, *coverage],
    ]
    return max(next(filter(None, tiers)), key=lambda column: (coverage[column], _is_key(column, None)))


def _is_rival(column: TextColumn, best: TextColumn) -> bool:
    """Whether `column`, a key that also contains every endpoint, is as plausible an id column as `best`."""
    if is_index_column(column) or np.array_equal(column.get_cells(), best.get_cells()):
        return False
    if normalize_name(column.name) in ID_NAMES:
        return True
    could_be_index = best.is_row_counter or is_index_column(best)
    return could_be_index and (_has_id_name(column) or not _has_id_name(best))


def _format_key(table: Table, column: TextColumn) -> str:
    if column.name and (table.has_header or column not in table.columns):
        return repr(column.name)
    return column.name or str(table.columns.index(column))


def unify_float_ids(columns: Sequence[TextColumn]) -> list[TextColumn]:
    """If all ids are integers and only some are formatted as floats, as pandas may write them, convert 2.0 to 2."""
    if not any(text.endswith("0") and "." in text for column in columns for text in column.texts):
        return list(columns)
    texts = [text for column in columns for text in column.texts if text]
    are_integers = all(FLOAT_SUFFIX.sub("", text).removeprefix("-").isdigit() for text in texts)
    if not are_integers or all("." in text for text in texts):
        return list(columns)
    unified = []
    for column in columns:
        integer_texts = [FLOAT_SUFFIX.sub("", text) for text in column.texts]
        pairs = zip(integer_texts, column.values, strict=True)
        values = [text if isinstance(value, str) else value for text, value in pairs]
        unified.append(TextColumn.from_codes(column.name, column.codes, integer_texts, values))
    return unified


def qualify_ids(ids: TextColumn, graph_column: TextColumn | None) -> TextColumn:
    """In a set of graphs, replace each id by the pair (graph id, node id)."""
    import pandas as pd

    if graph_column is None:
        return ids
    codes, pair_codes = pd.factorize(graph_column.codes * len(ids.texts) + ids.codes)
    graph_codes, id_codes = np.divmod(pair_codes, len(ids.texts))
    text_pairs = zip(graph_column.texts[graph_codes], ids.texts[id_codes], strict=True)
    texts = [f"{node} in graph {graph}" for graph, node in text_pairs]
    values = list(zip(graph_column.values[graph_codes], ids.values[id_codes], strict=True))
    return TextColumn.from_codes(ids.name, codes, texts, values)


def find_case_variant_ids(node_ids: Sequence[Hashable]) -> list[str]:
    """Return the quoted ids that equal another id except for letter case."""
    texts = [node_id for node_id in node_ids if isinstance(node_id, str) and not node_id.isdigit()]
    counts = Counter(map(str.casefold, texts))
    return [repr(text) for text in texts if counts[text.casefold()] > 1]


def check_not_empty(table: Table, column: TextColumn) -> None:
    empty_rows = column.find_rows(column.texts == "")
    if len(empty_rows):
        raise table.make_error(empty_rows[0], f"the column {column.name!r} is empty, but must hold an id.")


def index_endpoints(endpoints: Endpoints) -> tuple[np.ndarray, list[Hashable]]:
    """Number the nodes in order of first occurrence. Return the (2, rows) node indices and the node ids."""
    import pandas as pd

    sources, targets = endpoints
    shared_codes, _ = pd.factorize(np.concatenate([sources.texts, targets.texts]))
    source_codes, target_codes = np.split(shared_codes, [len(sources.texts)])
    occurrences = np.column_stack([source_codes[sources.codes], target_codes[targets.codes]])  # (rows, 2)
    node_indices, node_codes = pd.factorize(occurrences.ravel())
    values = np.empty(len(node_codes), dtype=object)
    values[shared_codes] = np.concatenate([sources.values, targets.values])
    return node_indices.reshape(-1, 2).T, values[node_codes].tolist()


def index_nodes(
    edges: Table, endpoints: Sequence[TextColumn], nodes: Table, ids: TextColumn
) -> tuple[np.ndarray, list[Hashable]]:
    """Number the nodes in the node table's order. Return the node indices of `endpoints`, stacked, and the node ids."""
    import pandas as pd

    if not ids.is_unique:
        row = int(pd.Index(ids.codes).duplicated().argmax())
        first_row_number = nodes.row_numbers[np.argmax(ids.codes == ids.codes[row])]
        raise nodes.make_error(
            row,
            f"duplicate node id {ids[row]!r} in the column {ids.name!r}. Row {first_row_number} has it too. "
            "If the tables hold several graphs, each needs a column of graph ids, passed as graph=.",
        )
    lookup = pd.Index(ids.get_cells(), dtype=object)
    indices = np.stack([lookup.get_indexer(pd.Index(column.texts, dtype=object))[column.codes] for column in endpoints])
    unknown_rows = np.flatnonzero((indices < 0).any(axis=0))
    if len(unknown_rows):
        row = int(unknown_rows[0])
        text = endpoints[int(np.argmax(indices[:, row] < 0))][row]
        similar_ids = [known for known in ids.texts if known.casefold().lstrip("0") == text.casefold().lstrip("0")]
        suggestion = f"Is it {similar_ids[0]!r}? Ids are compared as text. " if similar_ids else ""
        raise edges.make_error(
            row,
            f"unknown node {text!r}, which is not in the column {ids.name!r} of {nodes.name}. {suggestion}"
            f"Rows with an unknown node: {len(unknown_rows):,}. If the ids are in another column, pass node_id=.",
        )
    if FOOTER.fullmatch(ids[-1]) and not (indices == len(ids) - 1).any():
        cause = f"{ids[-1]!r} looks like a row of totals or a footnote. Delete it, or move it up if it is a node."
        raise nodes.make_error(-1, cause)
    return indices, ids.values[ids.codes].tolist()
