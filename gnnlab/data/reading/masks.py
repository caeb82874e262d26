"""Read the training, validation and test masks from a column of split names, or from boolean mask columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gnnlab.data.reading.cells import CellParser
from gnnlab.data.reading.tables import TextColumn, format_list, normalize_name, split_words
from gnnlab.graph import MASKS

# Indices into MASKS.
PARTS = {"train": 0, "training": 0, "val": 1, "valid": 1, "validation": 1, "dev": 1, "test": 2, "testing": 2}
NUMBERED_PARTS = {"0": 0, "1": 1, "2": 2}
SPLIT_NAMES = ("split", "set", "subset", "partition")
MASK_WORDS = {"mask", "is", "in", "set", "split"}  # beside a part's name, as in train_mask and is_test
TRUE_TEXTS = {"true", "1", "1.0", "yes", "y", "t", "x"}
FALSE_TEXTS = {"false", "0", "0.0", "no", "n", "f"}


def find_split_columns(parser: CellParser, reserved: Sequence[TextColumn]) -> list[TextColumn]:
    """Return every column that describes a split, other than the `reserved` columns."""
    split = parser.options.split
    if split is False:
        return []
    candidates = [column for column in parser.table.columns if column not in reserved]
    columns = [column for column in candidates if _holds_part_names(parser, column)]
    columns += _find_mask_columns(parser, candidates)
    if split is not None:
        selected = parser.table.get_column(split, "split")
        return [selected, *(column for column in columns if column is not selected)]
    for column in candidates:
        is_numbered = len(column.texts) > 1 and set(column.sample) - {""} <= NUMBERED_PARTS.keys()
        if not columns and normalize_name(column.name) == "split" and is_numbered:
            raise ValueError(
                f"The column {column.name!r} of {parser.table.name} could be a split or a feature. Pass "
                f"split={column.name!r} if 0, 1 and 2 denote train, val and test, or else split=False."
            )
    return columns


def _collect_texts(parser: CellParser, column: TextColumn) -> set[str]:
    return {text.casefold() for text in column.texts[~parser.find_missing(column)]}


def _holds_part_names(parser: CellParser, column: TextColumn) -> bool:
    if not any(PARTS.get(text.casefold()) == 0 for text in column.texts[:20]):
        return False
    if normalize_name(column.name) in SPLIT_NAMES or "split" in split_words(column.name):
        return True
    texts = _collect_texts(parser, column)
    could_be_departments = {"training", "dev"} <= texts
    return len(texts) > 1 and texts <= PARTS.keys() and not could_be_departments


def _get_mask_part(column: TextColumn) -> int | None:
    return PARTS.get(" ".join(split_words(column.name) - MASK_WORDS))


def _find_mask_columns(parser: CellParser, candidates: Sequence[TextColumn]) -> list[TextColumn]:
    """Without "mask" in their names, boolean columns are masks only if they are disjoint and include training."""
    columns = [column for column in candidates if _get_mask_part(column) is not None]
    columns = [column for column in columns if _collect_texts(parser, column) <= TRUE_TEXTS | FALSE_TEXTS]
    if any("mask" in split_words(column.name) for column in columns):
        return columns
    if len(columns) < 2 or 0 not in map(_get_mask_part, columns):
        return []
    membership_counts = np.sum([_parse_booleans(column) for column in columns], axis=0)
    return columns if membership_counts.max() <= 1 else []


def _parse_booleans(column: TextColumn) -> np.ndarray:
    return np.array([text.casefold() in TRUE_TEXTS for text in column.texts], dtype=bool)[column.codes]


def encode_split(parser: CellParser, columns: Sequence[TextColumn]) -> dict[str, Any]:
    """Return the mask and `split` arguments of `Graph` from the result of `find_split_columns`."""
    if not columns:
        return {}
    if parser.options.split is not None:
        for column in columns[1:]:
            parser.report.exclude_column(column.name, "another split")
        columns = columns[:1]
    names = format_list([column.name for column in columns])
    are_masks = all(_get_mask_part(column) is not None for column in columns)
    if not are_masks and len(columns) > 1:
        raise ValueError(f"{parser.table.name} has several split columns: {names}. Select one with split=.")
    parts = _merge_masks(parser, columns) if are_masks else _parse_part_names(parser, columns[0])
    masks = {name: parts == index for index, name in enumerate(MASKS)}
    return masks | {"split": f"from the column{'s' if len(columns) > 1 else ''} {names}"}


def _parse_part_names(parser: CellParser, column: TextColumn) -> np.ndarray:
    """Return each row's index into `MASKS`, or -1."""
    part_indices = PARTS | NUMBERED_PARTS if parser.options.split is not None else PARTS
    parts = np.array([part_indices.get(text.casefold(), -1) for text in column.texts])
    invalid_rows = column.find_rows((parts < 0) & ~parser.find_missing(column))
    if len(invalid_rows):
        text = column[invalid_rows[0]]
        raise parser.table.make_error(
            invalid_rows[0],
            f"{text!r} in the column {column.name!r} is not train, val or test. Pass missing=[{text!r}] if it "
            "denotes none of them, or split=False if the column is not a split.",
        )
    return parts[column.codes]


def _merge_masks(parser: CellParser, columns: Sequence[TextColumn]) -> np.ndarray:
    """Return each row's index into `MASKS`, or -1. Without a training mask, the remaining rows are for training."""
    parts = np.full(len(parser.table), -1)
    for column in columns:
        mask = _parse_booleans(column)
        overlapping_rows = np.flatnonzero(mask & (parts >= 0))
        if len(overlapping_rows):
            cause = f"{column.name!r} and another mask are both true, but the parts of a split must be disjoint."
            raise parser.table.make_error(overlapping_rows[0], cause)
        parts[mask] = _get_mask_part(column)
    if 0 not in map(_get_mask_part, columns):
        parts[parts < 0] = 0
    return parts
