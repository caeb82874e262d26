"""Font selection for still images. Unlike a browser, matplotlib falls back only to the fonts that it is given."""

from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

DEFAULT_FAMILY = "DejaVu Sans"  # bundled with matplotlib; it has no Chinese, Japanese or Korean glyphs


def select_font_families(text: str) -> list[str]:
    """Return `DEFAULT_FAMILY`, followed by the installed families that have the glyphs of `text` that it lacks."""
    families = dict.fromkeys([DEFAULT_FAMILY, *map(_find_font_family, text)])
    return list(families)


@cache
def _find_font_family(character: str) -> str:
    """Return the first family that has a glyph for `character`, or `DEFAULT_FAMILY` if none has."""
    if font_manager.get_font(font_manager.findfont(DEFAULT_FAMILY)).get_char_index(ord(character)):
        return DEFAULT_FAMILY
    for path in _list_system_fonts():
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):  # FreeType cannot read every font format
            continue
        if font.scalable and font.get_char_index(ord(character)):
            _register_font(path)
            return font.family_name
    return DEFAULT_FAMILY


@cache
def _list_system_fonts() -> list[str]:
    """Return the installed font files. matplotlib's own list omits fonts that were installed after its first run."""
    paths = font_manager.findSystemFonts()
    return sorted(path for path in paths if "LastResort" not in path)  # that font has a placeholder for everything


@cache
def _register_font(path: str) -> None:
    font_manager.fontManager.addfont(path)
