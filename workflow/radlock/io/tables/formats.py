"""Files to rows of text, whatever program saved them."""

import csv
import gzip
import io
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from radlock.core.errors import RadlockError, some
from radlock.core.text import decode_text
from radlock.io.tables import json_rows, limits
from radlock.io.tables.workbook import read_sheets

Rows = list[list[str]]
MAX_HEADER_CHARACTERS = 200_000
_CELLS_AT_A_TIME, _STRINGS_AT_A_TIME = 500_000, 5_000
TITLE_ROWS = 20
DELIMITERS = ",;\t|"
_ZIP, _GZIP, _XLS = b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"


@lru_cache(maxsize=1 << 16)  # Each look-up of a column goes through all of a table's names.
def plain_name(name: str) -> str:
    """Column names match whatever their case and spacing."""
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").split()).casefold()


def header_row(rows: Rows, key: str | None) -> int | None:
    """Find the header, which is the first row that has the column `key`."""
    return next(
        (at for at, row in enumerate(rows[:TITLE_ROWS]) if key and plain_name(key) in map(plain_name, row)), None
    )


def _starts_with(path: Path, signature: bytes) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(signature)) == signature


def is_parquet(path: Path) -> bool:
    """Say whether the file starts as a Parquet file does, whatever its name."""
    return _starts_with(path, b"PAR1")


def as_cells(column: pd.Series) -> pd.Series:
    """Text, except that floats stay floats: they are most often scores, which would only be parsed again."""
    if column.dtype.kind != "f":
        return cells_as_text(column)
    values = pd.Series(np.ascontiguousarray(column.to_numpy(np.float64, na_value=np.nan)), column.index, copy=False)
    # As ids, the large values of a narrow float have lost digits, and would merge patients. The exponent shows it.
    exact_below = 2.0 ** (np.finfo(f"f{column.dtype.itemsize}").nmant + 1)
    if column.dtype.itemsize < 8 and (rounded := values.abs() >= exact_below).any():
        return cells_as_text(values).mask(rounded, values.map("{:.16e}".format))
    return values


def cells_as_text(column: pd.Series) -> pd.Series:
    """Return a column of any type as stripped text, which is empty where a value is missing."""
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("").astype("str").str.strip()
    try:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
    except TypeError:  # Lists or structures, such as boxes beside the labels.
        return column.map(lambda value: "" if value is None else str(value)).astype("str")
    return pd.Series(
        pd.array([_cell(value) for value in distinct.tolist()], dtype="str").take(codes), index=column.index
    )


def read_parquet(path: Path) -> pd.DataFrame:
    """Return a Parquet file's table, or refuse one that is damaged or past the limits."""
    try:
        limits.require_parquet(path)
        table = pq.ParquetFile(path).read()
    except (pa.ArrowException, OSError) as error:
        raise RadlockError(f"{path}: not a readable Parquet file: {error}") from None
    if not table.num_columns:
        return pd.DataFrame()
    columns = []
    for column in table.columns:
        # A null is an empty cell. NaN is a value, and not one that a score may have.
        if pa.types.is_floating(column.type) and pc.any(pc.is_nan(column)).as_py():
            column = pa.array(["NaN" if value != value else _cell(value) for value in column.to_pylist()])
        columns.append(column.to_pandas(integer_object_nulls=True))
    return pd.concat(columns, axis=1, keys=table.column_names).drop(columns="__index_level_0__", errors="ignore")


def _cell(value: Any) -> str:
    if value is None or value is pd.NA or value is pd.NaT or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        # A column of whole numbers with a gap in it arrives as floats. The large ones have lost digits.
        return str(int(value)) if abs(value) < 2**53 else f"{value:.16e}"
    return str(value).strip()


class Grid(NamedTuple):
    """The rows of a delimited file before any is taken for the header, with each row's own number of cells."""

    cells: pd.DataFrame
    """Stripped text, indexed by the row's number. Short rows are filled with empty cells."""
    widths: pd.Series
    delimiter: str


def _batches(path: Path, rows: Iterable[list[str]], widths: list[int]) -> Iterator[tuple[Any, int]]:
    """The cells of some rows at a time and then an empty one, with the width so far. Each row's joins `widths`."""
    # A cell takes 60 bytes as a Python string and 8 more than its text in Arrow, so few are kept as strings at once.
    strings: list[str] = []
    parts: list[Any] = []
    width, done = 1, 0
    for row in rows:
        strings += row
        widths.append(len(row))
        if len(row) > width:
            width = len(row)
        if len(strings) >= _STRINGS_AT_A_TIME:
            parts.append(pa.array(strings, pa.large_string()))
            strings = []
        if (len(widths) - done) * width >= _CELLS_AT_A_TIME:
            limits.require_cells(path, len(widths) * width)
            yield pa.concat_arrays([*parts, pa.array([*strings, ""], pa.large_string())]), width
            strings, parts, done = [], [], len(widths)
    limits.require_cells(path, len(widths) * width)
    yield pa.concat_arrays([*parts, pa.array([*strings, ""], pa.large_string())]), width


def _grid(path: Path, rows: Iterable[list[str]], delimiter: str) -> Grid:
    widths: list[int] = []
    columns: list[list[Any]] = []
    done = 0
    for batch, width in _batches(path, rows, widths):
        while len(columns) < width:
            columns.append([pa.repeat(pa.scalar("", pa.large_string()), done)])
        cells, own = pc.utf8_trim_whitespace(batch), np.array(widths[done:], np.intp)
        starts = np.cumsum(own) - own
        for at, column in enumerate(columns):
            column.append(cells.take(np.where(at < own, starts + at, len(cells) - 1)))
        done = len(widths)
    index = pd.RangeIndex(1, done + 1)
    texts = {at: pd.array(pa.chunked_array(column), dtype="str") for at, column in enumerate(columns)}
    return Grid(pd.DataFrame(texts, index=index, copy=False), pd.Series(widths, index=index), delimiter)


def read_rows(path: Path, key: str | None, records: str | None = None) -> Grid | json_rows.Rows:
    """Read a CSV or JSON file, plain or packed, or a workbook. `key` is a column that the table is known to have.

    `records` is the path of the list, in a JSON file, whose members are the rows.
    """
    limits.require_bytes(path, path.stat().st_size)
    try:
        if _is_workbook(path):
            return _grid(path, _chosen_sheet(path, read_sheets(path), key), "")
        # As UTF-8 again, since Python holds a whole text at up to four bytes a character.
        content = decode_text(_unpacked(path), path).rstrip("\x1a").encode()
    except (zipfile.BadZipFile, gzip.BadGzipFile, EOFError, zlib.error, RuntimeError) as error:
        raise RadlockError(f"{path}: not a whole gzip, zip or xlsx file ({error}).") from None
    if json_rows.is_json(content[:MAX_HEADER_CHARACTERS].decode(errors="ignore")):
        limits.require_json(path, size=len(content))
        return json_rows.read_json_rows(path, content.decode(), key, records)
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    delimiter = _delimiter(lines.read(MAX_HEADER_CHARACTERS).splitlines()[: 2 * TITLE_ROWS], key)
    lines.seek(0)
    csv.field_size_limit(limits.MAX_TABLE_BYTES)  # A run-length mask can outgrow the default.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
    try:
        return _grid(path, reader, delimiter)
    except csv.Error as error:
        raise RadlockError(f"{path}, row {reader.line_num}: {error}. Is a quotation mark left open?") from None


def _is_workbook(path: Path) -> bool:
    if not _starts_with(path, _ZIP):
        return False
    with zipfile.ZipFile(path) as archive:
        return "[Content_Types].xml" in archive.namelist()


def _unpacked(path: Path) -> bytes:
    if _starts_with(path, _XLS):
        raise RadlockError(f"{path}: is an xls workbook, or has a password. Save it as xlsx or CSV, without one.")
    if _starts_with(path, _ZIP):
        with zipfile.ZipFile(path) as archive:
            limits.require_bytes(path, sum(member.file_size for member in archive.infolist()))
            return _only_member(path, archive)
    if _starts_with(path, _GZIP):
        with gzip.open(path) as stream:
            # The size that gzip declares wraps at 4 GiB. Seeking measures it, and keeps nothing.
            size = stream.seek(limits.MAX_TABLE_BYTES + 1)
            limits.require_bytes(path, size)
            stream.seek(0)
            return stream.read(size)
    return path.read_bytes()


def _only_member(path: Path, archive: zipfile.ZipFile) -> bytes:
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(names) != 1:
        raise RadlockError(f"{path}: is neither an xlsx workbook nor a zip file of one table. It holds: {some(names)}.")
    return archive.read(names[0])


def _delimiter(lines: list[str], key: str | None) -> str:
    """The one that splits the header into most cells, one of them the key."""
    lines = [line for line in lines if line.strip() and not line.lower().startswith("sep=")]

    def width(delimiter: str) -> tuple[int, int]:
        rows = [[plain_name(cell.strip().strip('"')) for cell in line.split(delimiter)] for line in lines]
        keyed = max((len(row) for row in rows if key and plain_name(key) in row), default=0)
        return keyed, len(rows[0]) if rows else 0

    return max(DELIMITERS, key=width)


def _chosen_sheet(path: Path, sheets: dict[str, list[list[Any]]], key: str | None) -> Rows:
    """The only one, or the only one whose header has the key."""
    texts = {title: [list(map(_cell, row)) for row in rows] for title, rows in sheets.items()}
    filled = {title: rows for title, rows in texts.items() if any(map(any, rows))}
    keyed = {title: rows for title, rows in filled.items() if header_row(list(filter(any, rows)), key) is not None}
    if len(fitting := keyed or filled) > 1:
        which = f"with a column '{key}'" if keyed else "with values"
        raise RadlockError(f"{path}: has several sheets {which} ({some(fitting)}). Save one as its own file.")
    return next(iter(fitting.values()), [])
