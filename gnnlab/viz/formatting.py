"""Formatting of numbers and text for captions, ticks and tooltips."""

import unicodedata
from collections.abc import Sequence

import numpy as np


def format_number(value: float) -> str:
    """Format `value` with three significant digits, or as an integer from 1,000 to 10⁹, with a Unicode minus."""
    format_spec = ",.0f" if 1000 <= abs(value) < 1e9 else "z.3g"  # "z" turns -0.0 into 0
    text = format(float(value), format_spec)
    text = text.replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
    return text.replace("-", "−")


def format_rounded(value: float, decimals: int = 2) -> str:
    """Apply `format_number` after rounding to `decimals` decimal places."""
    return format_number(round(value, decimals))


def round_significant(value: float, digits: int = 2) -> float:
    """Round `value` to `digits` significant digits."""
    return float(f"{value:.{digits}g}")


def format_count(count: int | np.integer, noun: str) -> str:
    """Return "1 layer" or "2,000 layers"."""
    return f"{count} {noun}" if count == 1 else f"{count:,} {noun}s"


def format_list(items: Sequence[str]) -> str:
    """Return "a", "a and b" or "a, b and c"."""
    if len(items) <= 1:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def measure_text_length(text: str) -> int:
    """Return the width of `text` in Latin characters. A Chinese, Japanese or Korean character counts as two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
