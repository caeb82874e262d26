"""Parse the cells of a column as missing values, numbers or vectors."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gnnlab.data.reading.options import Options, Report
from gnnlab.data.reading.tables import Table, TextColumn, normalize_name

MISSING_VALUES = ("NA", "N/A", "#N/A", "NaN", "null", "?")
MAX_MAGNITUDE = 3e38  # the range of float32
THOUSANDS_MARKS = {".": ",", ",": "."}  # by decimal mark
NUMBER_PATTERNS = {
    decimal: re.compile(rf"[-+]?(?=\D?\d)([1-9]\d{{0,2}}(\{thousands}\d{{3}})+|\d*)(\{decimal}\d*)?([eE][-+]?\d+)?%?")
    for decimal, thousands in THOUSANDS_MARKS.items()
}
VECTOR_ENTRY = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?|nan")
PHONE_NAME = re.compile(r".*(phone|mobile|fax).*|tel")


def _strip_number_format(text: str) -> str:
    """Remove currency symbols and spaces between digit groups, and convert the accounting forms (5) and 5- to -5."""
    text = unicodedata.normalize("NFKC", text)
    text = re.sub(r"[$€£]|(?<=\d)[\s'’](?=\d{3}\b|%)", "", text)
    text = text.replace("−", "-").strip()
    return re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text)


def _find_decimal_marks(text: str) -> list[str]:
    """Return the decimal marks under which `text` is a number: both for 12 or 1,234, and neither for a word."""
    return [decimal for decimal, pattern in NUMBER_PATTERNS.items() if pattern.fullmatch(text)]


def _collect_decimal_marks(texts: Sequence[str] | np.ndarray) -> list[str]:
    """Return the decimal mark of each text that is a number under only one."""
    return [marks[0] for marks in map(_find_decimal_marks, texts) if len(marks) == 1]


def _has_mark(text: str) -> bool:
    return "." in text or "," in text


def _parse_number(text: str, decimal: str) -> float:
    if not NUMBER_PATTERNS[decimal].fullmatch(text):
        return np.nan
    digits = text.replace(THOUSANDS_MARKS[decimal], "").replace(decimal, ".")
    return float(digits[:-1]) / 100 if digits.endswith("%") else float(digits)


def is_number(text: str) -> bool:
    return bool(_find_decimal_marks(_strip_number_format(text)))


def _split_vector(text: str) -> list[str]:
    """Split "1,0,1", "1 0 1" or "[1, 0, 1]" into its entries. Return no entries if one of them is not a number."""
    entries = re.findall(r"[^\s,;|]+", text.strip("[](){}"))
    return entries if all(map(VECTOR_ENTRY.fullmatch, set(entries))) else []


@dataclass(frozen=True)
class CellParser:
    """Interprets the cells of `table` under `options`. Decisions are recorded in `report`."""

    table: Table
    options: Options
    report: Report

    def is_categorical(self, column: TextColumn) -> bool:
        """Whether the user declared `column` categorical, by its dtype or with `categories=`."""
        return column.is_categorical or normalize_name(column.name) in map(normalize_name, self.options.categories)

    def find_missing(self, column: TextColumn) -> np.ndarray:
        """Return a boolean for each of `column.texts`: whether it denotes a missing value."""
        tokens = MISSING_VALUES if self.options.missing is None else self.options.missing
        folded_tokens = {"", *(str(token).casefold() for token in tokens)}
        is_missing = np.array([text.casefold() in folded_tokens for text in column.texts], dtype=bool)
        if self.options.missing is None and is_missing.any():
            others = [text for text in column.sample if text not in ("", "NA")]
            if others and all(re.fullmatch("[A-Z]{2}", text) for text in others):  # codes: EU, AS, NA
                is_missing &= column.texts != "NA"
            if any(re.match(r"[A-Z][a-z]?(?![a-z/])", text) for text in set(others) - {"Na", "No", "NaN"}):
                is_missing &= column.texts != "Na"  # chemical symbols: Cl, K, Na
        return is_missing

    def find_numbers(self, column: TextColumn) -> np.ndarray | None:
        """`parse_numbers`, or None if the column is categorical, is empty, or holds more words than numbers."""
        if self.is_categorical(column):
            return None
        values = self._parse_plain_numbers(column)
        if values is not None:
            return values
        is_present = ~self.find_missing(column)
        is_numeric = np.array([is_number(text) for text in column.texts], dtype=bool)
        number_count = len(column.find_rows(is_present & is_numeric))
        word_count = len(column.find_rows(is_present & ~is_numeric))
        if number_count == 0 or word_count > number_count:
            return None
        return self.parse_numbers(column)

    def parse_numbers(self, column: TextColumn) -> np.ndarray:
        """Return a float for each row, with NaN for a missing value. Any other text is an error."""
        values = self._parse_plain_numbers(column)
        if values is not None:
            return values
        is_present = ~self.find_missing(column)
        texts = [_strip_number_format(text) for text in column.texts[is_present]]
        decimal = self._infer_decimal_mark(column, texts)
        values = np.full(len(column.texts), np.nan)
        values[is_present] = [_parse_number(text, decimal) for text in texts]
        invalid_rows = column.find_rows(is_present & ~(np.abs(values) < MAX_MAGNITUDE))
        if len(invalid_rows):
            text = column[invalid_rows[0]]
            raise self.table.make_error(
                invalid_rows[0],
                f"{text!r:.80} is not a number, but the column {column.name!r} is numeric. Correct it, or pass "
                f"missing=[{text!r:.80}] if it denotes a missing value, or categories=[{column.name!r}].",
            )
        return values[column.codes]

    def _parse_plain_numbers(self, column: TextColumn) -> np.ndarray | None:
        """The fast path: convert a column of unambiguous float literals in one call, or else return None."""
        if self.options.missing is not None or self.options.decimal == ",":
            return None
        for text in column.sample:
            is_ambiguous = _has_mark(text) and len(_find_decimal_marks(text)) == 2
            if is_ambiguous or "_" in text:  # float() reads 1_000 as 1000
                return None
        try:
            values = column.texts.astype(float)
        except ValueError:
            return None
        return values[column.codes] if (np.abs(values) < MAX_MAGNITUDE).all() else None

    def _infer_decimal_mark(self, column: TextColumn, texts: list[str]) -> str:
        """Infer the decimal mark from `texts`, or if all are ambiguous like 1,234, from the table's other numbers."""
        if any(isinstance(value, float) for value in column.values):  # `str` formatted these texts
            return "."
        if self.options.decimal is not None:
            return self.options.decimal
        if not any(_has_mark(text) and _find_decimal_marks(text) for text in texts):
            return "."
        column_marks = _collect_decimal_marks(texts)
        if column_marks:
            return max(NUMBER_PATTERNS, key=column_marks.count)

        table_marks = {mark for other in self.table.columns for mark in _collect_decimal_marks(other.sample)}
        has_commas = any("," in text for text in texts)
        if table_marks == {","}:
            return ","
        if table_marks == {"."} and (self.table.separator == "," or not has_commas):
            return "."
        if not table_marks and not has_commas and self.table.separator != ";":
            return "."
        row = column.find_rows([_has_mark(text) for text in column.texts])[0]
        raise self.table.make_error(
            row, f'{column[row]!r} could have a decimal mark or a thousands mark. Pass decimal="," or decimal=".".'
        )

    def has_vectors(self, column: TextColumn) -> bool:
        """Whether each cell lists several numbers, as "1,0,0,1" and "[0.5, 2]" do."""
        if self.is_categorical(column) or PHONE_NAME.fullmatch(normalize_name(column.name)):
            return False
        if not any(re.search(r"[\s,;|\[]", text) for text in column.sample):
            return False
        texts = column.texts[~self.find_missing(column)][:20]
        if len(texts) == 0 or not all(_split_vector(text) or text == "[]" for text in texts):
            return False
        if self.options.decimal is None and all(re.fullmatch("[01],[01]", text) for text in texts):
            raise ValueError(
                f"The column {column.name!r} of {self.table.name} holds cells such as {texts[0]!r}, which could be "
                'numbers or vectors. Pass decimal="," for numbers, or decimal="." for vectors.'
            )
        decimal_marks = {self.options.decimal} if self.options.decimal else set(NUMBER_PATTERNS)
        number_count = sum(not decimal_marks.isdisjoint(_find_decimal_marks(_strip_number_format(t))) for t in texts)
        return 2 * number_count < len(texts)

    def parse_vectors(self, column: TextColumn, width: int | None = None) -> np.ndarray:
        """Return (rows, width) floats, with NaN in a missing row. By default `width` is that of the first vector."""
        present_codes = np.flatnonzero(~self.find_missing(column))
        if width is None:
            width = len(_split_vector(column.texts[present_codes[0]]))
        vectors = []
        for code in present_codes:
            vector = np.array(_split_vector(column.texts[code]), dtype=float)
            if len(vector) != width or (np.abs(vector) >= MAX_MAGNITUDE).any():
                raise self.table.make_error(
                    int(np.argmax(column.codes == code)),
                    f"{column.texts[code]!r:.80} in the column {column.name!r} is not a vector of {width} numbers. "
                    f"Correct it, or pass categories=[{column.name!r}], or select other columns with features=.",
                )
            vectors.append(vector)
        values = np.full((len(column.texts), width), np.nan)
        values[present_codes] = np.reshape(vectors, (len(vectors), width))
        return values[column.codes]
