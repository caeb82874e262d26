"""Encode a column of words as category indices. Spellings of one word, such as Red and red, are one category."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from gnnlab.data.reading.cells import CellParser
from gnnlab.data.reading.tables import TextColumn, format_list, format_value

MISSING = -1
UNSEEN = -2
ALLELE_PAIRS = re.compile(r"(([a-z])/?\2)+", re.IGNORECASE)  # AA, Aa, A/a, AaBb


def normalize_category(text: str, case_sensitive: bool = False) -> str:
    """Return the key under which spellings are merged. A single character is its own key."""
    if len(text) <= 1:
        return text
    key = unicodedata.normalize("NFKC", text)
    if not case_sensitive:
        key = key.casefold()
    key = " ".join(key.split()).removesuffix(".")
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", key)  # 1.0 is 1


def _find_case_variants(texts: Sequence[str]) -> list[list[str]]:
    """Return the groups of texts that differ only in letter case."""
    spellings = defaultdict(set)
    for text in texts:
        spellings[normalize_category(text)].add(normalize_category(text, case_sensitive=True))
    return [sorted(group) for group in spellings.values() if len(group) > 1]


def _infer_case_sensitivity(parser: CellParser, column: TextColumn, texts: Sequence[str]) -> bool:
    """Whether letter case distinguishes categories. It does in genotypes, and may in symbols such as CO and Co."""
    if parser.options.case_sensitive is not None:
        return parser.options.case_sensitive
    groups = _find_case_variants(texts)
    if groups and all(map(ALLELE_PAIRS.fullmatch, texts)):
        return True
    for group in groups:
        is_symbol = len(group[0]) == 2 and group[0].casefold() != "no"
        has_mixed_case = any(not text.islower() and not text.isupper() for text in group)
        if has_mixed_case and (is_symbol or ALLELE_PAIRS.fullmatch(group[0])):
            raise ValueError(
                f"The column {column.name!r} of {parser.table.name} holds {format_list(list(map(repr, group)))}, "
                "which could be one category or several. Pass case_sensitive=False or case_sensitive=True."
            )
    return False


def encode_categories(
    parser: CellParser, column: TextColumn, is_missing: np.ndarray
) -> tuple[np.ndarray, list[Hashable]]:
    """Return each row's category index, or `MISSING`, and the sorted categories in their most frequent spellings.

    Args:
        is_missing: a boolean for each of `column.texts`.
    """
    present_codes = np.flatnonzero(~is_missing)
    case_sensitive = _infer_case_sensitivity(parser, column, column.texts[present_codes].tolist())
    keys = {code: normalize_category(column.texts[code], case_sensitive) for code in present_codes}
    counts = np.bincount(column.codes, minlength=len(column.texts))
    most_frequent_codes = {keys[code]: code for code in sorted(keys, key=lambda code: counts[code])}
    are_integers = all(re.fullmatch(r"-?\d{1,18}", key) for key in most_frequent_codes)
    sorted_keys = sorted(most_frequent_codes, key=int if are_integers else str)
    key_indices = {key: index for index, key in enumerate(sorted_keys)}
    indices = np.full(len(column.texts), MISSING)
    indices[present_codes] = [key_indices[key] for key in keys.values()]

    variants = [repr(column.texts[code]) for code, key in keys.items() if most_frequent_codes[key] != code]
    if variants:
        parser.report.notes.append(f"{column.name}: {format_list(variants, limit=3)} merged with another spelling")
    missing_tokens = [repr(text) for text in column.texts[is_missing] if text]
    if missing_tokens:
        parser.report.notes.append(f"{column.name}: {format_list(missing_tokens)} read as missing")
    return indices[column.codes], [column.values[most_frequent_codes[key]] for key in sorted_keys]


def match_categories(parser: CellParser, column: TextColumn, categories: Sequence[Hashable]) -> np.ndarray:
    """Return each row's index in the given `categories`, or `MISSING`, or `UNSEEN`."""
    names = list(map(format_value, categories))
    is_missing = parser.find_missing(column)
    case_sensitive = bool(_find_case_variants(names))
    if not case_sensitive:
        case_sensitive = _infer_case_sensitivity(parser, column, [*names, *column.texts[~is_missing]])
    name_indices = {name: index for index, name in enumerate(names)}
    key_indices = {normalize_category(name, case_sensitive): index for index, name in enumerate(names)}
    indices = np.full(len(column.texts), MISSING)
    for code, text in enumerate(column.texts):
        if text in name_indices:  # a known category such as Na is never missing
            indices[code] = name_indices[text]
        elif not is_missing[code] and text != "NA":
            indices[code] = key_indices.get(normalize_category(text, case_sensitive), UNSEEN)
    return indices[column.codes]
