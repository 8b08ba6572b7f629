"""A user's table, kept as text until a column is asked for as ids, labels, scores or attributes."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from radlock.core.errors import RadlockError, counted, some, suggest
from radlock.tabular import formats

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}
_PLACEHOLDERS = {"unknown", "none", "missing", "-", "?"}
_LABELS = {"1": 1, "yes": 1, "y": 1, "true": 1, "0": 0, "no": 0, "n": 0, "false": 0}
SEXES = {"f": "F", "female": "F", "m": "M", "male": "M", "unknown": None, "u": None}
_PER_YEAR = {"": 1, "y": 1, "m": 12, "w": 365.25 / 7, "d": 365.25}
_TITLE_ROWS = 20


def plain_name(name: str) -> str:
    """Column names match whatever their case and spacing."""
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").split()).casefold()


@dataclass(frozen=True)
class Sheet:
    name: str
    cells: pd.DataFrame
    """Stripped text, indexed by the row's number in the file."""
    decimal_commas: bool = False

    @classmethod
    def read(cls, path: Path, key: str | None = None) -> "Sheet":
        """The header is the first row that has the column `key`, so title rows are passed over."""
        try:
            if formats.is_parquet(path):
                return cls.of(str(path), formats.read_parquet(path))
            rows, delimiter = formats.read_rows(path, key)
        except OSError as error:
            raise RadlockError(f"{path}: cannot be read: {error.strerror}.") from None
        numbered = [(number, row) for number, row in enumerate(rows, 1) if any(map(str.strip, row))]
        keyed = (
            at for at, (_, row) in enumerate(numbered[:_TITLE_ROWS]) if plain_name(key or "") in map(plain_name, row)
        )
        start = next(keyed, 0) if key else 0
        if len(numbered) < start + 2:
            raise RadlockError(f"{path}: has no rows below a header.")
        header, body = [cell.strip() for cell in numbered[start][1]], numbered[start + 1 :]
        while not header[-1]:
            header.pop()
        for number, row in body:
            if (len(row) < len(header) and delimiter) or any(map(str.strip, row[len(header) :])):
                raise RadlockError(
                    f"{path}, row {number}: has {counted(len(row), 'cell')}; the header has {len(header)}."
                )
        width = len(header)
        values = [row if len(row) == width else (row + [""] * width)[:width] for _, row in body]
        cells = pd.DataFrame(values, index=[number for number, _ in body], dtype="str")
        cells = cells.apply(lambda column: column.str.strip()).set_axis(header, axis=1)
        return cls(str(path), cells, decimal_commas=delimiter != ",")

    @classmethod
    def of(cls, name: str, frame: pd.DataFrame) -> "Sheet":
        if frame.empty:
            raise RadlockError(f"{name}: has no rows.")
        return cls(name, formats.frame_as_text(frame).set_axis(range(1, len(frame) + 1)))

    @property
    def columns(self) -> list[str]:
        return [name for name in self.cells.columns if name]

    def has(self, column: str) -> bool:
        return plain_name(column) in map(plain_name, self.columns)

    def where(self, keep: Any) -> "Sheet":
        return Sheet(self.name, self.cells[keep], self.decimal_commas)

    def text(self, column: str) -> pd.Series:
        exact = [name for name in self.columns if name == column]
        found = exact or [name for name in self.columns if plain_name(name) == plain_name(column)]
        if not found:
            raise RadlockError(f"{self.name}: has no column '{column}'. {suggest(column, self.columns)}")
        if len(found) > 1:
            raise RadlockError(f"{self.name}: has {len(found)} columns named '{column}'.")
        return self.cells[found[0]]

    def error(self, column: str, bad: Any, cause: str) -> RadlockError:
        values = self.text(column)[bad]
        rows = some(f"{row} ('{value:.40}')" for row, value in values.head(1000).items())
        return RadlockError(f"{self.name}, column '{column}', {'row' if len(values) == 1 else 'rows'} {rows}: {cause}")

    def required(self, column: str) -> pd.Series:
        values = self.text(column)
        if (empty := values.str.lower().isin(_MISSING | _PLACEHOLDERS)).any():
            raise self.error(column, empty, "a value is required in every row.")
        if (rounded := values.str.fullmatch(r"\d[.,]\d+[eE]\+\d+")).any():
            raise self.error(column, rounded, "a spreadsheet has rounded these ids. Export the column as text.")
        return values

    def ids(self, column: str) -> pd.Series:
        values = self.required(column)
        if (repeated := values.duplicated(keep=False)).any():
            raise self.error(column, repeated, "duplicate ids.")
        return values

    def labels(self, column: str) -> pd.Series:
        def label(text: str) -> int:
            return _LABELS[re.sub(r"[.,]0+$", "", text.lower())]

        return self._each(column, label, "a label is 1, 0, yes, no, true, false, or empty for unknown.").astype("Int8")

    def scores(self, column: str) -> pd.Series:
        """Finite numbers, and NaN where the cell is empty."""
        text = self.text(column)
        if self.decimal_commas:
            text = text.str.replace(",", ".")
        filled = text.where(text != "", "0").to_numpy(dtype=object)
        try:
            values = filled.astype(np.float64)
        except ValueError:
            values = np.array([_number_or_nan(each) for each in filled])
        if not np.isfinite(values).all():
            raise self.error(column, ~np.isfinite(values), "a score must be a finite number.")
        return pd.Series(values, index=text.index).where(text != "")

    def attribute(self, column: str, name: str) -> pd.Series:
        """`age` in years, `sex` as F or M where it is either, anything else as text; null where missing."""
        if name.lower() == "age":
            return self._each(column, _years, "an age is a number of years, or such as 058Y or 013M.").astype("float64")
        if name.lower() in {"sex", "gender"}:
            return self._each(column, lambda text: SEXES.get(text.lower(), text), "").astype("str")
        values = self._each(column, str, "").astype("str")
        spellings = pd.Series(values.dropna().unique(), dtype="str")
        if (clash := spellings[spellings.str.casefold().duplicated()]).any():
            raise self.error(column, values.isin(clash), "other rows spell this value in another letter case.")
        return values

    def _each(self, column: str, parse: Callable[[str], Any], rule: str) -> pd.Series:
        text, parsed, bad = self.text(column), {}, []
        for value in text.unique():
            try:
                parsed[value] = None if value.lower() in _MISSING else parse(value)
            except (KeyError, ValueError):
                bad.append(value)
        if bad:
            raise self.error(column, text.isin(bad), rule)
        return text.map(parsed)


def _number_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def _years(text: str) -> float:
    if not (match := re.fullmatch(r"(\d+(?:[.,]\d+)?) ?([ymwd]?)", text.lower())):
        raise ValueError(text)
    return float(match[1].replace(",", ".")) / _PER_YEAR[match[2]]
