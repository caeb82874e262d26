"""Encode table columns as a feature matrix, with a `Column` that describes each of its columns."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from gnnlab.data.reading.categories import UNSEEN, encode_categories, match_categories
from gnnlab.data.reading.cells import CellParser, is_number
from gnnlab.data.reading.tables import SAMPLE_SIZE, TextColumn, format_list, normalize_name
from gnnlab.graph.columns import Column, name_vector_entries

IDENTIFIER_NAME = re.compile(
    r"(|.* )(id|uuid|name|url|email)|id .*|title|index|unnamed( \d+)?|(user|first|last|sur)name|"
)
DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T].*)?|(\d+ [A-Za-z]{3,9}|[A-Za-z]{3,9} \d+,) \d{4}")
VECTOR_ENTRY_NAME = re.compile(r"(.*)\[(\d+)\]")
SCALING_THRESHOLD = 100  # a plain network does not train on inputs of a larger magnitude


@dataclass(frozen=True)
class Features:
    matrix: Any  # a SciPy CSR array, or None if there are no columns
    columns: tuple[Column, ...]


@dataclass
class _Block:
    """Adjacent columns of the matrix: one numeric column, or the one-hot columns of one categorical column."""

    columns: list[Column]
    values: np.ndarray  # (rows,) raw numbers with NaN where missing, or indices into `columns`, negative for none

    @property
    def is_numeric(self) -> bool:
        return self.columns[0].category is None

    def impute_missing(self) -> np.ndarray:
        return np.where(np.isnan(self.values), self.columns[0].fill_value, self.values)

    def build_matrix(self) -> Any:
        from scipy.sparse import csc_array

        if self.is_numeric:
            column = self.columns[0]
            scaled = (self.impute_missing() - column.offset) / column.scale
            return csc_array(scaled[:, None])
        rows = np.flatnonzero(self.values >= 0)
        shape = (len(self.values), len(self.columns))
        return csc_array((np.ones(len(rows)), (rows, self.values[rows])), shape=shape)


def get_exclusion_reason(parser: CellParser, column: TextColumn) -> str | None:
    """Return why `column` is not a feature by default, or None if it is one."""
    if parser.is_categorical(column):
        return None
    name = normalize_name(column.name)
    if IDENTIFIER_NAME.fullmatch(name):
        return "names or ids"
    texts = column.texts[~parser.find_missing(column)][:SAMPLE_SIZE]
    if len(texts) == 0:
        return "empty"
    if all(DATE.fullmatch(text) for text in texts):
        return "dates"
    if all(text.isdigit() for text in texts):
        is_too_long = any(len(text) > 14 for text in texts)
        is_zero_padded = any(len(text) > 3 and text.startswith("0") for text in texts)
        is_key = column.is_unique and name.endswith("id")  # as in "customerid"
        return "names or ids" if is_too_long or is_zero_padded or is_key else None
    if parser.has_vectors(column):
        return None
    is_mostly_distinct = (column.is_unique and len(column) > 3) or len(column.texts) > max(20, len(column) / 2)
    is_mostly_words = 2 * sum(map(is_number, texts)) < len(texts)
    return "names or ids" if is_mostly_distinct and is_mostly_words else None


def encode_features(parser: CellParser, sources: Sequence[TextColumn], scale: bool, heading: str) -> Features:
    """Infer an encoding for each of `sources`, and apply it. `heading` introduces them on the card."""
    blocks: list[_Block] = []
    descriptions = []
    name_counts = Counter[str]()
    for source in sources:
        # Duplicate names get pandas' suffixes, so that each `Column` is distinct.
        name = f"{source.name}.{name_counts[source.name]}" if name_counts[source.name] else source.name
        name_counts[source.name] += 1
        if parser.has_vectors(source):
            vectors = parser.parse_vectors(source)
            blocks += map(_make_numeric_block, name_vector_entries(name, vectors.shape[1]), vectors.T)
            descriptions.append(f"{name} (vectors of {vectors.shape[1]:,} numbers)")
            _report_imputation(parser, source, vectors)
        elif (numbers := parser.find_numbers(source)) is not None:
            blocks.append(_make_numeric_block(name, numbers))
            descriptions.append(name)
            _report_imputation(parser, source, numbers)
        else:
            indices, categories = encode_categories(parser, source, parser.find_missing(source))
            if categories:
                blocks.append(_Block([Column(name, category) for category in categories], indices))
            descriptions.append(f"{name} ({len(categories):,} categories, one-hot)")
    if scale:
        _standardize_large_numbers(parser, blocks)
    if descriptions:
        parser.report.used.append(f"{heading} {format_list(descriptions)}")
    return _stack_blocks(blocks)


def _make_numeric_block(name: str, values: np.ndarray) -> _Block:
    present_values = values[~np.isnan(values)]
    mean = float(present_values.mean()) if len(present_values) else 0.0
    return _Block([Column(name, fill_value=mean)], values)


def _report_imputation(parser: CellParser, source: TextColumn, values: np.ndarray) -> None:
    missing_count = np.isnan(values).sum()
    if missing_count:
        parser.report.notes.append(f"{source.name}: {missing_count:,} missing values replaced by the mean")


def _standardize_large_numbers(parser: CellParser, blocks: Sequence[_Block]) -> None:
    """If any number exceeds `SCALING_THRESHOLD`, set the offset and scale of every non-binary numeric column."""
    numeric_blocks = [block for block in blocks if block.is_numeric]
    if not any((np.abs(block.values) > SCALING_THRESHOLD).any() for block in numeric_blocks):
        return
    for block in numeric_blocks:
        values = block.impute_missing()
        if not np.isin(values, (0, 1)).all():
            block.columns = [block.columns[0]._replace(offset=float(values.mean()), scale=float(values.std() or 1))]
    parser.report.notes.append(
        f"numbers exceed ±{SCALING_THRESHOLD}, so each numeric column is scaled to mean 0 and s.d. 1"
    )


def encode_features_like(
    parser: CellParser, columns: Sequence[Column], heading: str
) -> tuple[Features, list[TextColumn]]:
    """Apply the encoding that `columns` describes. Return the features and the table columns that they came from."""
    blocks = []
    sources = []
    for (name, is_vector), group in groupby(columns, key=lambda column: _get_source_name(parser, column)):
        source_columns = list(group)
        source = parser.table.find_column(name)
        if source is None:
            raise ValueError(
                f"The graph passed as like= has the feature column {name!r}, but {parser.table.name} has only "
                f"{parser.table.describe_columns()}. Add that column. Its cells may be empty."
            )
        sources.append(source)
        if is_vector:
            vectors = parser.parse_vectors(source, width=len(source_columns))
            blocks += [_Block([column], values) for column, values in zip(source_columns, vectors.T, strict=True)]
            _report_imputation(parser, source, vectors)
        elif source_columns[0].category is None:
            numbers = parser.parse_numbers(source)
            blocks += [_Block([column], numbers) for column in source_columns]
            _report_imputation(parser, source, numbers)
        else:
            blocks.append(_match_one_hot_block(parser, source, source_columns))
    if sources:
        names = format_list([source.name for source in sources])
        parser.report.used.append(f"{heading} {names}, encoded as in the graph passed as like=")
    return _stack_blocks(blocks), sources


def _get_source_name(parser: CellParser, column: Column) -> tuple[Hashable, bool]:
    """Return the name of the table column that holds `column`, and whether its cells are vectors."""
    entry = VECTOR_ENTRY_NAME.fullmatch(str(column.name))
    if entry is None or column.category is not None or parser.table.find_column(column.name) is not None:
        return column.name, False
    return entry[1], True


def _match_one_hot_block(parser: CellParser, source: TextColumn, columns: list[Column]) -> _Block:
    """Encode `source` by the categories of `columns`. An unseen category is all zeros, like a missing value."""
    categories = [column.category for column in columns]
    indices = match_categories(parser, source, categories)
    unseen = [repr(text) for text in source.take_rows(indices == UNSEEN).texts]
    if len(unseen) > 1 and not (indices >= 0).any():
        raise ValueError(
            f"The column {source.name!r} of {parser.table.name} holds {format_list(unseen)}, but none of the "
            f"categories of the graph passed as like=: {format_list(list(map(repr, categories)))}."
        )
    if unseen:
        parser.report.notes.append(f"{source.name}: {format_list(unseen)} not seen in like=, so read as missing")
    return _Block(columns, indices)


def _stack_blocks(blocks: Sequence[_Block]) -> Features:
    from scipy.sparse import hstack

    if not blocks:
        return Features(None, ())
    matrix = hstack([block.build_matrix() for block in blocks], format="csc", dtype=np.float32)
    return Features(matrix.tocsr(), tuple(column for block in blocks for column in block.columns))
