"""Dictionary-encoded columns of text, in a table that keeps each row's number for error messages."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np

SAMPLE_SIZE = 1000  # the number of distinct texts from which the kind of a column is inferred


@dataclass(frozen=True, eq=False)
class TextColumn:
    """Row i holds `texts[codes[i]]`, so each distinct text is stored and interpreted once. An empty cell is ""."""

    name: str
    codes: np.ndarray
    texts: np.ndarray
    values: np.ndarray  # `texts` in their original types: a DataFrame's integer 7 has the text "7"
    is_categorical: bool = False

    @classmethod
    def from_series(cls, name: Any, series: Any) -> TextColumn:
        import pandas as pd

        try:
            codes, distinct_values = pd.factorize(series)
        except TypeError:  # lists and arrays are not hashable
            codes, distinct_values = pd.factorize(series.map(_convert_to_hashable))
        values = [_normalize_value(value) for value in distinct_values.tolist()]
        values.append("")  # the code of a missing value is -1, which indexes this entry
        texts = list(map(format_value, values))
        column = cls.from_codes(str(name), codes, texts, values)
        return replace(column, is_categorical=isinstance(series.dtype, pd.CategoricalDtype))

    @classmethod
    def from_codes(cls, name: str, codes: np.ndarray, texts: Sequence[str], values: Sequence[Any]) -> TextColumn:
        """Build a column from a dictionary that may contain duplicate or unused texts."""
        import pandas as pd

        new_codes, distinct_texts = pd.factorize(np.array(texts, dtype=object))
        first_indices = np.unique(new_codes, return_index=True)[1]
        distinct_values = np.fromiter(values, dtype=object)[first_indices]
        return cls(name, new_codes[codes], distinct_texts, distinct_values).take_rows(slice(None))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int | np.integer) -> str:
        return self.texts[self.codes[row]]

    @property
    def sample(self) -> np.ndarray:
        return self.texts[:SAMPLE_SIZE]

    @property
    def is_unique(self) -> bool:
        return len(self.texts) == len(self.codes)

    @property
    def is_row_counter(self) -> bool:
        """Whether the rows hold 0, 1, 2, … or 1, 2, 3, …, as an exported index does."""
        if not self.is_unique or len(self) == 0 or self[0] not in ("0", "1"):
            return False
        return all(text == str(index) for index, text in enumerate(self.get_cells(), start=int(self[0])))

    def get_cells(self) -> np.ndarray:
        """Return the text of each row."""
        return self.texts[self.codes]

    def take_rows(self, rows: Any) -> TextColumn:
        """Select `rows`, and drop the texts that they do not use."""
        codes = self.codes[rows]
        is_used = np.bincount(codes, minlength=len(self.texts)) > 0
        new_codes = is_used.cumsum() - 1
        return replace(self, codes=new_codes[codes], texts=self.texts[is_used], values=self.values[is_used])

    def find_rows(self, text_mask: Any) -> np.ndarray:
        """Return the indices of the rows whose text is selected by `text_mask`, a boolean for each of `texts`."""
        return np.flatnonzero(np.asarray(text_mask, dtype=bool)[self.codes])


def format_value(value: Any) -> str:
    """Return the text by which `value` is compared. An accented letter has one Unicode representation in it."""
    return unicodedata.normalize("NFC", str(value))


def _convert_to_hashable(cell: Any) -> Any:
    if isinstance(cell, list | np.ndarray):
        return tuple(np.ravel(cell).tolist())
    if isinstance(cell, dict | set):
        return str(cell)
    return cell


def _normalize_value(value: Any) -> Any:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float) and value.is_integer():  # pandas stores integers with missing values as floats
        return int(value)
    return value


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[TextColumn]
    row_numbers: np.ndarray  # a file's line numbers from 1, or a DataFrame's index
    has_header: bool  # if False, the columns are named "0", "1", "2", …
    separator: str | None = None  # None for a DataFrame
    skipped: list[str] = field(default_factory=list)  # descriptions of the lines that were not parsed as data

    @classmethod
    def from_dataframe(cls, name: str, frame: Any) -> Table:
        """Convert a DataFrame. A named or non-integer index becomes a column, and empty rows are kept."""
        has_header = frame.columns.dtype.kind not in "iu"
        is_index_named = any(level is not None for level in frame.index.names)
        if is_index_named or frame.index.dtype.kind not in "iu":
            frame = frame.reset_index(allow_duplicates=True)
        columns = [TextColumn.from_series(column_name, series) for column_name, series in frame.items()]
        return cls(name, columns, frame.index.to_numpy(), has_header)

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def is_dataframe(self) -> bool:
        return self.separator is None

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    def get_row(self, row: int) -> list[str]:
        """Return the cells of `row`, or no cells if the table is shorter."""
        return [column[row] for column in self.columns] if row < len(self) else []

    def make_error(self, row: int | np.integer, cause: str) -> ValueError:
        return ValueError(f"{self.name}, row {self.row_numbers[row]}: {cause}")

    def take_rows(self, rows: Any) -> Table:
        columns = [column.take_rows(rows) for column in self.columns]
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows])

    def drop_empty_rows(self) -> Table:
        is_empty = np.ones(len(self), dtype=bool)
        for column in self.columns:
            is_empty &= (column.texts == "")[column.codes]
        return self.take_rows(~is_empty) if is_empty.any() else self

    def find_column(self, key: Any) -> TextColumn | None:
        """Look a column up by its exact name, then by its index or its normalised name."""
        matches = [column for column in self.columns if column.name == str(key)]
        if not matches and isinstance(key, Integral):
            is_in_range = -len(self.columns) <= int(key) < len(self.columns)
            return self.columns[int(key)] if is_in_range else None
        if not matches:
            matches = [column for column in self.columns if normalize_name(column.name) == normalize_name(key)]
        if len(matches) > 1:
            raise ValueError(f"{self.name} has {len(matches)} columns named {key!r}. Rename all but one.")
        return matches[0] if matches else None

    def get_column(self, key: Any, argument: str) -> TextColumn:
        """`find_column`, with an error that names `argument` if there is no such column."""
        column = self.find_column(key)
        if column is None:
            raise ValueError(f"{argument}={key!r} is not a column of {self.name}, which has {self.describe_columns()}.")
        return column

    def describe_columns(self) -> str:
        names = format_list([repr(name) for name in self.column_names], limit=20)
        return f"the columns {names}" + ("" if self.has_header else " (it has no header, so they are numbered)")


@lru_cache(maxsize=100_000)
def normalize_name(name: Any) -> str:
    """Split a name into lower-case words: "FromNodeID " becomes "from node id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold())) or str(name).strip()


def split_words(name: Any) -> set[str]:
    return set(normalize_name(name).split())


def format_list(items: Sequence[str], limit: int = 8, separator: str = ", ") -> str:
    """Join the first `limit` items, and count the rest."""
    suffix = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return separator.join(items[:limit]) + suffix
