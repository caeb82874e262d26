"""Parse delimited text into a `Table`: infer the separator, skip comments and titles, and pass the rest to pandas."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from gnnlab.data.reading.cells import is_number
from gnnlab.data.reading.tables import Table, TextColumn

type HeaderPredicate = Callable[[Sequence[str]], bool]

SEPARATORS = ("\t", ";", ",", "|")
WHITESPACE = " "  # as a separator, any run of spaces and tabs
SAMPLE_LINE_COUNT = 200  # the layout is inferred from this many lines
MAX_HEADER_OFFSET = 20  # a header is among this many non-empty lines
COMMENT_LINE = r"(?m)^ *(?:[#%]+(?: (?![,;|]).*)?|```\w*)$"  # "#python" may be an id, so a space must follow the #
TOO_MANY_CELLS = "it has more cells than the header. Put quotes around text that contains the separator."


def parse_delimited_text(text: str, name: str, separator: str | None, is_header: HeaderPredicate) -> Table:
    """Parse the content of the file `name`. Its header, if it has one, is still the first row of the result."""
    text = _strip_networkx_attributes(text)
    comment_count = 0
    if "#" in text or text.startswith(("%", "```")):
        text, comment_count = re.subn(COMMENT_LINE, "", text)
    if separator is None:
        separator = _infer_separator(list(_sample_lines(text).values()), is_header)
    if "#" in text:
        pattern = r"(?m)(?:^|[ \t])#.*$" if separator == WHITESPACE else rf"(?m)^#[^{re.escape(separator)}\n]*$"
        text, removed_count = re.subn(pattern, "", text)
        comment_count += removed_count

    lines = _sample_lines(text)
    if not lines:
        raise ValueError(f"{name} is empty, or has no row in its first {SAMPLE_LINE_COUNT} lines.")
    rows = [_split_line(line, separator) for line in lines.values()]
    title_count = _count_title_rows(rows, separator, is_header)
    line_offset = list(lines)[title_count]
    column_count = max(map(len, rows[title_count:]))
    columns = _parse_columns(text.split("\n", line_offset)[-1], name, separator, column_count, line_offset)

    skipped = [f"{line.strip()[:60]!r} above the table" for line in list(lines.values())[:title_count]]
    if comment_count:
        skipped.append(f"{comment_count:,} comments")
    row_numbers = np.arange(len(columns[0]), dtype=np.int32) + line_offset + 1
    data_columns = [column for column in columns if not _is_filler(column)]
    table = Table(name, data_columns, row_numbers, has_header=False, separator=separator, skipped=skipped)
    table = table.drop_empty_rows()
    if separator == WHITESPACE:
        _check_row_widths(table)
    return table


def differ_only_in_digits(row: Sequence[str], other_row: Sequence[str]) -> bool:
    """Whether two rows start like user1,user2 and user3,user4, in which case neither is a header."""
    return row != other_row and re.sub(r"\d+", "0", str(row[:2])) == re.sub(r"\d+", "0", str(other_row[:2]))


def _strip_networkx_attributes(text: str) -> str:
    """Convert the lines `a b {'weight': 2}` and `a b {}` of `networkx.write_edgelist` to `a b 2` and `a b`."""
    if re.search(r"(?m) \{('weight': \S+)?\}$", text[:1000]):
        return re.sub(r"(?m) \{(?:'weight':( [^\s,]+))?\}$", r"\1", text)
    return text


def _sample_lines(text: str) -> dict[int, str]:
    """Return the first non-empty lines by their index."""
    lines = text[:2_000_000].split("\n", SAMPLE_LINE_COUNT)[:SAMPLE_LINE_COUNT]
    return {index: line for index, line in enumerate(lines) if line.strip(' \t;,|"')}


def _split_line(line: str, separator: str) -> list[str]:
    if separator == WHITESPACE:
        line = line.strip().replace("\t", " ")
    reader = csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


def _infer_separator(lines: list[str], is_header: HeaderPredicate) -> str:
    """Prefer a separator that yields a known header, then one that splits most lines equally, then whitespace."""
    lines = [re.sub(r"([,;])\t+", r"\1", line) for line in lines if not line.startswith("#")] or lines or [""]
    for separator in SEPARATORS:
        if any(separator in line and is_header(_split_line(line, separator)) for line in lines[:MAX_HEADER_OFFSET]):
            return separator
    if len(lines[0].split()) == 1 and is_header(lines[:1]):  # a single column
        return ","
    if _is_whitespace_separated(lines):
        return WHITESPACE
    for separator in SEPARATORS:
        width, line_count = _find_modal_width([_split_line(line, separator) for line in lines])
        if width > 1 and 2 * line_count > len(lines):
            return separator
    return WHITESPACE


def _is_whitespace_separated(lines: list[str]) -> bool:
    """Whether whitespace separates the cells, even though the lines may contain tabs or commas."""
    widths = {len(line.split()) for line in lines}
    if len(widths) > 1 or max(widths) < 2:
        return False
    has_only_numbers = all(re.fullmatch(r"[\d\s.eE+-]+", line) for line in lines)
    has_decimal_commas = all(re.fullmatch(r"\s*[^\s,;]+ +[^\s,;]+( +-?\d+(,\d+)?)+\s*", line) for line in lines)
    has_irregular_tabs = len({line.strip().count("\t") for line in lines}) > 1
    return has_only_numbers or has_decimal_commas or has_irregular_tabs


def _find_modal_width(rows: list[list[str]]) -> tuple[int, int]:
    """Return the most frequent number of cells and its frequency. Later rows break a tie, as titles come first."""
    return Counter(map(len, reversed(rows))).most_common(1)[0]


def _count_title_rows(rows: list[list[str]], separator: str, is_header: HeaderPredicate) -> int:
    """Count the rows above a known header, or else above the first row that could be data."""
    width, _ = _find_modal_width(rows)

    def is_complete(row: list[str]) -> bool:
        has_enough_cells = sum(map(bool, row)) >= min(width, 2)
        return has_enough_cells and (separator != WHITESPACE or len(row) == width)

    top_rows = rows[:MAX_HEADER_OFFSET]
    for index, row in enumerate(top_rows):
        if is_complete(row) and is_header(row) and not any(differ_only_in_digits(row, other) for other in top_rows):
            return index
    for index, row in enumerate(rows):
        if is_complete(row):
            return index
        if separator == WHITESPACE and len(row) > 1:
            starts_with_id = is_number(row[0]) or any(row[0] in other for other in rows[index + 1 :])
            if starts_with_id:
                return index
    return 0


def _parse_columns(text: str, name: str, separator: str, column_count: int, line_offset: int) -> list[TextColumn]:
    import pandas as pd

    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if separator == WHITESPACE else separator,
            names=range(column_count),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        location = re.search(r"(?:line|row) (\d+)", str(error))
        row_number = int(location[1]) + line_offset if location else "unknown"
        cause = TOO_MANY_CELLS if "Expected" in str(error) else "a quotation mark after this row is never closed."
        raise ValueError(f"{name}, row {row_number}: {cause}") from None
    return [TextColumn.from_series(index, series) for index, series in frame.items()]


def _is_filler(column: TextColumn) -> bool:
    """Whether a column is empty, or holds only the arrow of `a -> b`."""
    return len(column.texts) <= 2 and set(column.texts) <= {"", "->", "--"}


def _check_row_widths(table: Table) -> None:
    """Whitespace cannot delimit an empty cell, so every row must have the same number of cells."""
    if not any("" in column.texts for column in table.columns):
        return
    widths = np.sum([(column.texts != "")[column.codes] for column in table.columns], axis=0)
    expected_width = np.bincount(widths).argmax()
    row = int(np.argmax(widths != expected_width))
    raise table.make_error(
        row,
        f"it has {widths[row]} cells, but other rows have {expected_width}. Put quotes around text with spaces, or "
        "separate the cells with commas. An adjacency list needs the file extension .adjlist.",
    )
