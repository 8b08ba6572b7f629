"""Files to rows of text, whatever program saved them."""

import codecs
import csv
import gzip
import io
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from radlock.core.errors import RadlockError

Rows = list[list[str]]
MAX_HEADER_CHARACTERS = 200_000
DELIMITERS = ",;\t|"


def is_parquet(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) == b"PAR1"


def as_cells(column: pd.Series) -> pd.Series:
    """Text, except that floats stay floats: they are most often scores, which would only be parsed again."""
    if column.dtype.kind == "f":
        return pd.Series(column.to_numpy(np.float64, na_value=np.nan), index=column.index)
    return cells_as_text(column)


def cells_as_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("").astype("str").str.strip()
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    return pd.Series(
        pd.array([_cell(value) for value in distinct.tolist()], dtype="str").take(codes), index=column.index
    )


def read_parquet(path: Path) -> pd.DataFrame:
    try:
        table = pq.ParquetFile(path).read()
    except (pa.ArrowException, OSError) as error:
        raise RadlockError(f"{path}: not a readable Parquet file: {error}") from None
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
    # A column of whole numbers with a gap in it arrives as floats.
    return (
        str(int(value))
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53
        else str(value).strip()
    )


class Grid(NamedTuple):
    cells: pd.DataFrame
    """Stripped text, indexed by the row's number. Short rows are filled with empty cells."""
    widths: pd.Series
    delimiter: str


def _grid(rows: Rows, delimiter: str) -> Grid:
    index = range(1, len(rows) + 1)
    width = max(map(len, rows), default=0)
    cells = pd.DataFrame([row + [""] * (width - len(row)) for row in rows], index=index, dtype="str")
    return Grid(cells.apply(cells_as_text) if cells.size else cells, pd.Series(map(len, rows), index=index), delimiter)


def _plain_grid(text: str, delimiter: str) -> Grid | None:
    """Ten times as fast, for the usual file: a rectangle with no quotes and no empty lines."""
    if '"' in text:
        return None
    names = [str(index) for index in range(text[:MAX_HEADER_CHARACTERS].partition("\n")[0].count(delimiter) + 1)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    cells = table.to_pandas().apply(cells_as_text).set_axis(range(1, len(table) + 1))
    return Grid(cells, pd.Series(len(names), index=cells.index), delimiter)


def read_grid(path: Path, key: str | None) -> Grid:
    """`key` is a column that the header is known to have."""
    content = path.read_bytes()
    if content.startswith(b"PK\x03\x04"):
        return _grid(_workbook(path, content), "")
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.decompress(content)
        except (OSError, EOFError, zlib.error) as error:
            raise RadlockError(f"{path}: not a whole gzip file ({error}).") from None
    text = _decode(path, content)
    delimiter = _delimiter(text[:MAX_HEADER_CHARACTERS].splitlines()[:20], key)
    if grid := _plain_grid(text, delimiter):
        return grid
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True
    )
    try:
        return _grid(list(reader), delimiter)
    except csv.Error as error:
        raise RadlockError(f"{path}, row {reader.line_num}: {error}. Is a quotation mark left open?") from None


def _decode(path: Path, content: bytes) -> str:
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if is_utf16 else ("utf-8-sig", "cp1252"):
        try:
            if "\0" not in (text := content.decode(encoding)):
                return text.rstrip("\x1a")
        except UnicodeDecodeError:
            continue
    raise RadlockError(f"{path}: not a table. Save it as CSV (UTF-8), TSV, xlsx or Parquet.")


def _delimiter(lines: list[str], key: str | None) -> str:
    """The one that splits the header into most cells, one of them the key."""
    lines = [line for line in lines if line.strip() and not line.lower().startswith("sep=")]

    def width(delimiter: str) -> tuple[int, int]:
        rows = [[cell.strip().strip('"').casefold() for cell in line.split(delimiter)] for line in lines]
        keyed = max((len(row) for row in rows if key and key.casefold() in row), default=0)
        return keyed, len(rows[0]) if rows else 0

    return max(DELIMITERS, key=width)


def _workbook(path: Path, content: bytes) -> Rows:
    import openpyxl  # Slow to import, and seldom needed.

    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = {sheet.title: [list(map(_cell, row)) for row in sheet.iter_rows(values_only=True)] for sheet in book}
    except (zipfile.BadZipFile, KeyError, ValueError, OSError) as error:
        raise RadlockError(f"{path}: not a readable xlsx workbook ({error}).") from None
    filled = {title: rows for title, rows in sheets.items() if any(map(any, rows))}
    if len(filled) > 1:
        raise RadlockError(f"{path}: has several sheets ({', '.join(filled)}). Save the one to use as its own file.")
    return next(iter(filled.values()), [])
