"""How wide text is."""

import unicodedata


def text_width(text: str) -> int:
    """Return the width of text in characters, counting two for the wide ones of scripts such as Japanese."""
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)
