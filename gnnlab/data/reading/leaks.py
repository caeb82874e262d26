"""Detect feature columns that restate the label."""

import numpy as np

from gnnlab.data.reading.categories import normalize_category
from gnnlab.data.reading.cells import CellParser
from gnnlab.data.reading.tables import SAMPLE_SIZE, TextColumn, split_words

MIN_RECODING_ROWS = 5  # in fewer rows, a one-to-one match with the classes is often a coincidence


class LeakDetector:
    """Compares the columns of `parser.table` with `label`, which has one cell for each of its rows."""

    def __init__(self, parser: CellParser, label: TextColumn, is_classification: bool) -> None:
        self.parser = parser
        self.is_classification = is_classification
        self.label_words = split_words(label.name)
        self.class_words = [split_words(text) for text in label.sample if text]
        is_unlabelled = parser.find_missing(label)
        if is_classification and len(label.texts) > 2:
            is_unlabelled |= _compute_keys(label) == "-1"
        self.rows = label.find_rows(~is_unlabelled)
        if not is_classification:  # targets are mostly distinct, so a sample is enough evidence
            self.rows = self.rows[:SAMPLE_SIZE]
        self.label = label.take_rows(self.rows)
        self.label_keys = _compute_keys(self.label)

    def is_leak(self, column: TextColumn) -> bool:
        """Whether `column` is the label again, a one-to-one recoding of it, or the indicator of a class."""
        words = split_words(column.name)
        if self.label_words < words and words - self.label_words in self.class_words:  # as in topic_ml
            return True
        pairs, row_count = self._collect_pairs(column.take_rows(self.rows))
        if len(pairs) < 2:
            return False
        if all(cell.casefold() == label.casefold() for cell, label in pairs):
            return True
        is_one_to_one = len(pairs) == len({cell for cell, _ in pairs}) == len({label for _, label in pairs})
        if is_one_to_one and self.label_words <= words:  # as in topic_code
            return row_count > len(pairs)
        if is_one_to_one:
            return self.is_classification and row_count >= max(MIN_RECODING_ROWS, 2 * len(pairs))
        return self.is_classification and _is_class_indicator(words, pairs)

    def _collect_pairs(self, column: TextColumn) -> tuple[set[tuple[str, str]], int]:
        """Return the distinct (cell, label) pairs of the rows that have both, and the number of those rows."""
        label_count = len(self.label.texts)
        if len(column.texts) > 2 * label_count + 10:  # too many for a copy, even with spelling variants
            return set(), 0
        rows = column.find_rows(~self.parser.find_missing(column))
        pair_codes = np.unique(column.codes[rows] * label_count + self.label.codes[rows])
        cells = _compute_keys(column)[pair_codes // label_count]
        labels = self.label_keys[pair_codes % label_count]
        return set(zip(cells, labels, strict=True)), len(rows)


def _compute_keys(column: TextColumn) -> np.ndarray:
    return np.array([normalize_category(text) for text in column.texts], dtype=object)


def _is_class_indicator(name_words: set[str], pairs: set[tuple[str, str]]) -> bool:
    """Whether a binary column such as is_ml marks exactly the class that it names. `pairs` holds (cell, class)."""
    for class_name in {label for _, label in pairs if split_words(label) <= name_words}:
        inside = {cell for cell, label in pairs if label == class_name}
        outside = {cell for cell, label in pairs if label != class_name}
        if len(inside) == len(outside) == 1 and inside != outside:
            return True
    return False
