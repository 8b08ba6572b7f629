"""The figures' fonts: DejaVu Sans, which comes with matplotlib, and the system's for scripts that it lacks."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import matplotlib as mpl
from matplotlib import font_manager, ft2font
from matplotlib.figure import Figure
from matplotlib.text import Text

from radlock.core.errors import RadlockError
from radlock.core.files import atomic
from radlock.core.hashing import short_digest

_WHOLE, _LATIN = "DejaVu Sans", "DejaVu Sans Latin"
_LATIN_CHARACTERS = [*range(0x20, 0x7F), *range(0xA0, 0x100), *range(0x2010, 0x2030), ord("\N{MINUS SIGN}")]
# The plain table of kerning stays, and Latin needs no other shaping.
_DROPPED = ["FFTM", "MATH", "GDEF", "GPOS", "GSUB"]
_FACES = {"": ("normal", 400), "-Bold": ("normal", 700), "-Oblique": ("oblique", 400)}


@cache
def latin_family() -> str:
    """Return the family of a figure's texts, until `add_other_scripts` has seen them.

    Half of a figure's time would go on cutting the whole font down for its PDF. So its Latin part is cut out once, and
    kept in matplotlib's cache.
    """
    key = short_digest([mpl.__version__, _LATIN_CHARACTERS, _DROPPED])
    for suffix, (style, weight) in _FACES.items():
        whole = Path(mpl.get_data_path(), "fonts", "ttf", f"DejaVuSans{suffix}.ttf")
        latin = Path(mpl.get_cachedir(), f"radlock-{key}-{whole.name}")
        try:
            if not _opens(latin):
                _write_latin(whole, latin)
        except RadlockError:  # A full cache only costs time.
            return _WHOLE
        entry = font_manager.FontEntry(str(latin), name=_LATIN, style=style, weight=weight, size="scalable")
        font_manager.fontManager.ttflist.append(entry)
    return _LATIN


def _opens(font: Path) -> bool:
    with suppress(OSError, RuntimeError):
        return bool(ft2font.FT2Font(str(font)).num_glyphs)
    return False


def _write_latin(whole: Path, latin: Path) -> None:
    from fontTools import subset

    options = subset.Options(glyph_names=True, notdef_outline=True, legacy_kern=True, name_IDs=["*"])
    options.drop_tables += _DROPPED
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=_LATIN_CHARACTERS)
    with subset.load_font(whole, options) as font, atomic(latin) as temporary:
        subsetter.subset(font)
        font.save(temporary)


def add_other_scripts(figure: Figure) -> bool:
    """Give each text that is not all Latin the fonts that it needs, and tell whether any is the system's."""
    from_system = False
    for text in figure.findobj(Text):
        others = {each for each in text.get_text() if not each.isascii() and ord(each) not in _LATIN_CHARACTERS}
        if others:
            families = sorted(set(map(_family_with, others)) - {_WHOLE})
            text.set_fontfamily([_WHOLE, *families])
            from_system |= bool(families)
    return from_system


@cache
def _family_with(character: str) -> str:
    """Return the first font family that has the character, or the usual one if none has."""

    def is_in(path: str) -> bool:
        return bool(font_manager.get_font(path).get_char_index(ord(character)))

    if is_in(font_manager.findfont(_WHOLE)):
        return _WHOLE
    return next((family for family, path in _system_fonts() if is_in(path)), _WHOLE)


@cache
def _system_fonts() -> list[tuple[str, str]]:
    """Return the family and file of each installed font. Matplotlib's own list lacks those installed since it ran."""
    manager, paths = font_manager.fontManager, set(font_manager.findSystemFonts())
    for path in sorted(paths - {font.fname for font in manager.ttflist}):
        # Matplotlib cannot use every font, such as one of bitmaps.
        with suppress(OSError, RuntimeError, NotImplementedError):
            manager.addfont(path)
    return sorted((font.name, font.fname) for font in manager.ttflist if font.fname in paths and font.style == "normal")
