"""Formulas with subscripts and superscripts, as `Text` marks. The markup is TeX's: "h_i", "W^{(0)}", "α_{ij}^k"."""

import re
import unicodedata
from functools import cache
from typing import Literal

from matplotlib.font_manager import findfont, get_font
from matplotlib.ft2font import LoadFlags

from gnnlab.viz.marks import Text

type Alignment = Literal["left", "center", "right"]

ALIGNMENT_FRACTIONS = {"left": 0.0, "center": 0.5, "right": 1.0}
FONT_SCALE = 0.92  # the renderers' text widths, relative to DejaVu Sans at the same size
REFERENCE_SIZE = 100
BOLD_SCALE = 1.14
SCRIPT_SCALE = 0.7
SCRIPT_OFFSETS = {"_": 0.3, "^": -0.36}  # vertical, in font sizes
SCRIPT_PATTERN = re.compile(r"([_^])(?:\{([^}]*)\}|(.))")
ATOM_PATTERN = re.compile(r"( |(?:\\.|[^ _^\\])+)((?:[_^](?:\{[^}]*\}|.))*)")  # a space or a word, and its scripts


@cache
def _measure_character(character: str) -> float:
    """Return the advance width of `character`, in font sizes."""
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    font = get_font(findfont("DejaVu Sans"))
    font.set_size(REFERENCE_SIZE, 72)
    glyph = font.load_glyph(font.get_char_index(ord(character)), LoadFlags.NO_HINTING)
    return FONT_SCALE * glyph.linearHoriAdvance / 2**16 / REFERENCE_SIZE  # the advance is in 16.16 fixed point


def measure_text(text: str, size: float, *, bold: bool = False) -> float:
    """Return the approximate width of plain `text`, in pixels."""
    width = size * sum(map(_measure_character, text))
    return BOLD_SCALE * width if bold else width


def truncate_text(text: str, max_width: float, size: float, *, bold: bool = False) -> str:
    """Return `text` on one line, with its middle replaced by an ellipsis if it is wider than `max_width`."""
    text = " ".join(text.split())
    truncated = text
    kept_count = min(len(text), int(max_width))
    while kept_count > 1 and measure_text(truncated, size, bold=bold) > max_width:
        kept_count -= 1
        tail_count = kept_count // 2
        truncated = f"{text[: kept_count - tail_count]}…{text[len(text) - tail_count :]}"
    return truncated


def escape_markup(text: str) -> str:
    """Return the markup that shows `text` literally."""
    return re.sub(r"[_^\\]", r"\\\g<0>", text)


def measure_formula(markup: str, size: float) -> float:
    """Return the width of a formula, in pixels."""
    return _lay_out_formula(markup, size)[1]


def typeset_formula(markup: str, x: float, y: float, size: float, align: Alignment = "center") -> list[Text]:
    """Return the marks of a formula that is vertically centred on `y`."""
    marks, width = _lay_out_formula(markup, size)
    for mark in marks:
        mark.x = round(mark.x + x - ALIGNMENT_FRACTIONS[align] * width, 1)
        mark.y = round(mark.y + y, 1)
    return marks


def _lay_out_formula(markup: str, size: float) -> tuple[list[Text], float]:
    """Return the marks of a formula that starts at the origin, and its width.

    A word ends where its scripts start, so that they stay attached in any font.
    """
    marks = []
    x = 0.0
    script_size = round(SCRIPT_SCALE * size, 1)
    for word, scripts in ATOM_PATTERN.findall(markup):
        word = re.sub(r"\\(.)", r"\1", word)
        word_width = measure_text(word, size)
        x += word_width
        if scripts:
            marks.append(Text(x, 0, [word], size=size, align="right"))
        elif word != " ":
            marks.append(Text(x - word_width / 2, 0, [word], size=size))
        script_width = 0.0
        for operator, group, character in SCRIPT_PATTERN.findall(scripts):
            script = group or character
            marks.append(Text(x + 1, SCRIPT_OFFSETS[operator] * size, [script], size=script_size, align="left"))
            script_width = max(script_width, measure_text(script, script_size) + 2)
        x += script_width
    return marks, x
