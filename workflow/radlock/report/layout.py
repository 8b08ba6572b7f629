"""Fitting a table to the page. One that is too wide is split into pieces, so that none scrolls or is squeezed."""

import math
from typing import NamedTuple

from radlock.report.cells import Cell
from radlock.report.table import Table, all_hidden
from radlock.report.width import text_width

# In widths of a digit. This many fit across A4 or US Letter, and across a window of 1,100 pixels.
_PAGE_WIDTH, _PADDING = 116, 2
_WRAPS_ABOVE, _COUNT_WIDTH = 22, 11
_LETTER, _SMALL_PRINT = 0.9, 0.8


class Column(NamedTuple):
    """A column as the page shows it."""

    name: str
    width: int
    """What it needs, in widths of a digit."""
    is_key: bool
    is_count: bool
    wraps: bool


class Line(NamedTuple):
    """A row as the page shows it. Keys that repeat the line above are blank."""

    cells: list[str]
    heading: str = ""
    """Names this line and those after it, across the whole table."""


class Piece(NamedTuple):
    """As many of a table's columns as fit across the page."""

    columns: list[Column]
    lines: list[Line]


def pieces(table: Table) -> list[Piece]:
    """Split the table into pieces of about equal width, each of which starts with the columns that name a row."""
    key_names = [name for name in table.keys if name in table.columns] or table.columns[:1]
    columns = [_column(table, name, name in key_names) for name in table.columns]
    keys, others = [each for each in columns if each.is_key], [each for each in columns if not each.is_key]
    # A first key that many lines share takes less room as a heading over them.
    is_shared = keys[1:] and 2 * len({row.get(keys[0].name) for row in table.rows}) <= len(table.rows)
    heading = keys.pop(0).name if is_shared else ""
    room = max(_PAGE_WIDTH - _total(keys), _WRAPS_ABOVE)
    even = _total(others) / max(math.ceil(_total(others) / room), 1)
    blocks: list[list[Column]] = [[]]
    for column in others:
        if blocks[-1] and (_total(blocks[-1]) >= even or _total([*blocks[-1], column]) > room):
            blocks.append([])
        blocks[-1].append(column)
    return [Piece([*keys, *block], _lines(table, heading, keys, block)) for block in blocks]


def _total(columns: list[Column]) -> int:
    return sum(column.width + _PADDING for column in columns)


def _unbroken(text: str) -> int:
    # A cell's detail can drop below its value.
    if isinstance(text, Cell):
        return max(text_width(text.value), round(_SMALL_PRINT * min(text_width(text.detail), _WRAPS_ABOVE)))
    return text_width(text)


def _column(table: Table, name: str, is_key: bool) -> Column:
    texts = [text for row in table.rows if (text := row.get(name))]
    longest = max(map(_unbroken, texts))
    # A heading may take two lines, and prose about four.
    heading = min(max(_unbroken(name) / 2 + 2, *map(text_width, name.split() or [""])), _WRAPS_ABOVE)
    wraps = longest > _WRAPS_ABOVE
    has_long_word = any(text_width(word) > _WRAPS_ABOVE for word in name.split())
    body = min(max(longest / 4, _WRAPS_ABOVE), 34) if wraps else longest
    is_count = longest <= _COUNT_WIDTH and any(
        text.strip("%").replace(",", "").replace(".", "").isdigit() for text in texts
    )
    return Column(
        name, math.ceil(_LETTER * max(heading, body)), is_key, is_count and not is_key, wraps or has_long_word
    )


def _lines(table: Table, heading: str, keys: list[Column], others: list[Column]) -> list[Line]:
    lines: list[Line] = []
    above: list[str] = []
    # A piece has no line of hidden numbers. A word that every line has, such as its status, keeps none.
    said = {column.name: {row.get(column.name, "") for row in table.rows} for column in others}
    varied = [name for name, texts in said.items() if len(texts) > 1 or not min(texts).isalpha()]
    for row in table.rows:
        if all_hidden([row.get(name, "") for name in varied]) and len(table.columns) > len(keys + others) + bool(
            heading
        ):
            continue
        named = [row.get(heading, ""), *(row.get(column.name, "") for column in keys)]
        values = [row.get(column.name, "") for column in others]
        if others and not any(values):
            continue
        # The last key is always shown.
        shown = ["" if named[:end] == above[:end] else named[end - 1] for end in range(1, len(named))] + named[-1:]
        lines.append(Line([*shown[1:], *values], shown[0]))
        above = named
    return lines
