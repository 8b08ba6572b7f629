"""The one exception that users see, and helpers for wording it."""

import difflib
from collections.abc import Iterable


class RadlockError(Exception):
    """An expected failure. Its message is complete, and is shown without a traceback."""


def some(values: Iterable[object], limit: int = 5) -> str:
    """The first few values, and how many more there are."""
    names = [str(value) for value in values]
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def suggest(name: str, valid: Iterable[str]) -> str:
    """The nearest valid spelling or, failing that, the choices."""
    by_lower_case = {choice.lower(): choice for choice in valid}
    if nearest := difflib.get_close_matches(name.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"The choices are: {some(by_lower_case.values(), 20)}." if by_lower_case else "None is defined."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
