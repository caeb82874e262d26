"""Decide which columns of a table become features."""

from collections.abc import Sequence

from gnnlab.data.reading.cells import CellParser
from gnnlab.data.reading.edges import get_metadata_reason
from gnnlab.data.reading.features import Features, encode_features, encode_features_like, get_exclusion_reason
from gnnlab.data.reading.labels import get_label_columns
from gnnlab.data.reading.leaks import LeakDetector
from gnnlab.data.reading.masks import find_split_columns
from gnnlab.data.reading.options import ColumnKey
from gnnlab.data.reading.tables import TextColumn, split_words
from gnnlab.graph import Column

LEAK = "it may leak the label"


class ColumnSelector:
    """Tracks the columns of one table that have another role, and encodes the remaining ones as features."""

    def __init__(self, parser: CellParser) -> None:
        self.parser = parser
        self.table = parser.table
        self.reserved: list[TextColumn] = []
        self.label_columns: list[TextColumn] = []
        self.leak_detectors: list[LeakDetector] = []

    def reserve(self, *columns: TextColumn | None) -> None:
        self.reserved += [column for column in columns if column is not None]

    def has_label(self) -> bool:
        return any(self.table.find_column(key) is not None for key in self.parser.options.labels)

    def reserve_labels_and_split(self) -> tuple[list[TextColumn], list[TextColumn]]:
        self.label_columns = get_label_columns(self.table, self.parser.options)
        self.reserve(*self.label_columns)
        split_columns = find_split_columns(self.parser, self.reserved)
        self.reserve(*split_columns)
        return self.label_columns, split_columns

    def watch_labels(self, labels: Sequence[TextColumn], is_classification: bool) -> None:
        """Exclude the columns that restate one of `labels`, which have a cell for each row of this table."""
        self.leak_detectors = [LeakDetector(self.parser, label, is_classification) for label in labels]

    def get_exclusion_reason(self, column: TextColumn) -> str | None:
        if any(detector.is_leak(column) for detector in self.leak_detectors):
            return LEAK
        return get_exclusion_reason(self.parser, column)

    def encode(
        self, keys: list[ColumnKey] | None, argument: str, like_columns: Sequence[Column] | None, scale: bool
    ) -> Features:
        """Encode `like_columns`, or else the columns that `argument` lists as `keys`, or else all suitable ones."""
        available = [column for column in self.table.columns if column not in self.reserved]
        heading = argument.replace("_", " ")
        if like_columns is not None:
            features, selected = encode_features_like(self.parser, like_columns, heading)
            reasons = dict.fromkeys(available, "not in like=")
        else:
            if keys is None:
                reasons = {column: reason for column in available if (reason := self.get_exclusion_reason(column))}
                selected = [column for column in available if column not in reasons]
            else:
                reasons = dict.fromkeys(available, f"not in {argument}=")
                selected = [self.table.get_column(key, argument) for key in keys]
            features = encode_features(self.parser, selected, scale, heading)

        selected_set = set(selected)
        for column in selected_set.intersection(self.label_columns):
            source = argument if like_columns is None else "like"
            raise ValueError(f"{source}= includes the label column {column.name!r}, which would leak the label.")
        for column, reason in reasons.items():
            if column not in selected_set:
                self.parser.report.exclude_column(column.name, reason)
        return features


class EdgeColumnSelector(ColumnSelector):
    def get_exclusion_reason(self, column: TextColumn) -> str | None:
        label_names = [key for key in self.parser.options.labels if isinstance(key, str)]
        if any(split_words(name) <= split_words(column.name) for name in label_names):  # as in source_topic
            return LEAK
        return get_metadata_reason(self.table, column) or super().get_exclusion_reason(column)
