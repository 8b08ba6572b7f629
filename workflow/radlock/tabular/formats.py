"""Files to rows of text, whatever program saved them."""

import codecs
import csv
import gzip
import io
import zipfile
import zlib
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from radlock.core.errors import RadlockError

Rows = list[list[str]]
DELIMITERS = ",;\t|"


def is_parquet(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) == b"PAR1"


def frame_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """A typed table as the text that reads back to the same values."""
    columns = [[_cell(value) for value in frame.iloc[:, index].tolist()] for index in range(frame.shape[1])]
    return pd.DataFrame(dict(enumerate(columns)), dtype="str").set_axis([str(name).strip() for name in frame], axis=1)


def read_parquet(path: Path) -> pd.DataFrame:
    try:
        table = pq.read_table(path)
    except (pa.ArrowException, OSError) as error:
        raise RadlockError(f"{path}: not a readable Parquet file: {error}") from None
    # A null is an empty cell. NaN is a value, and not one that a score may have.
    columns = {
        index: ["NaN" if value != value else value for value in column.to_pylist()]
        for index, column in enumerate(table.columns)
    }
    frame = pd.DataFrame(columns, dtype=object).set_axis(table.column_names, axis=1)
    return frame_as_text(frame.drop(columns="__index_level_0__", errors="ignore"))


def _cell(value: Any) -> str:
    if value is None or value is pd.NA or value != value:
        return ""
    # A column of whole numbers with a gap in it arrives as floats.
    return (
        str(int(value))
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53
        else str(value).strip()
    )


def read_rows(path: Path, key: str | None) -> tuple[Rows, str]:
    """Every row, and the delimiter. `key` is a column that the header is known to have."""
    content = path.read_bytes()
    if content.startswith(b"PK\x03\x04"):
        return _workbook(path, content), ""
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.decompress(content)
        except (OSError, EOFError, zlib.error) as error:
            raise RadlockError(f"{path}: not a whole gzip file ({error}).") from None
    text = _decode(path, content)
    delimiter = _delimiter(text[:20_000].splitlines()[:20], key)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True
    )
    try:
        return list(reader), delimiter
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
