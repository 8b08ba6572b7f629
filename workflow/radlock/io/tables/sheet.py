"""A user's table, kept as text until a column is asked for as ids, labels, scores or attributes."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from radlock.core.errors import RadlockError, counted, some, suggest
from radlock.core.faults import Faults
from radlock.core.notes import Note
from radlock.io.tables import arrays, formats
from radlock.io.tables.demographics import SEXES, names_a_band, names_an_age, unclear_sexes, with_one_spelling
from radlock.io.tables.formats import plain_name as plain_name
from radlock.io.tables.headers import below_header
from radlock.io.tables.spaces import with_one_spacing
from radlock.plan.layout import Array

T = TypeVar("T")
MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", "."}
_NO_VALUE = {"unknown", "none", "missing", "-", "?"}
_ROUNDED_ID = r"\d([.,]\d+)?[eE]\+\d+"
_ROWS_SHOWN = 5
LABELS = {"1": 1, "yes": 1, "y": 1, "true": 1, "0": 0, "no": 0, "n": 0, "false": 0}
_PER_YEAR = {"": 1, "y": 1, "m": 12, "w": 365.25 / 7, "d": 365.25}
_AGE = r"(\d+(?:[.,]\d+)?(?:e[+-]?\d\d?)?)\s?(|y|yrs?|years?|m|months?|w|weeks?|d|days?)"
_COMMA_NUMBER = r"[+-]?\d*,\d+([eE][+-]?\d+)?"
_THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}"


@dataclass(frozen=True)
class Sheet:
    """A table whose methods each return a column as one type, or stop with the cells that are not of it."""

    name: str
    cells: pd.DataFrame
    """Stripped text, or floats where the source had them, indexed by the row's number in the file."""
    decimal_commas: bool = False
    """Whether 1,234 is sure to be a little over one."""
    withheld: Mapping[str, str] = field(default_factory=dict)
    """The columns that could not be read or made, each with the message that asking for it raises."""
    source_rows: Mapping[str, pd.Series] = field(default_factory=dict)
    """For a column that came from a long table: each cell's row in the file, or 0 if it only fills a gap."""
    lists: list[str] | None = None
    """For JSON, whose columns are named by their paths: the lists within its records that have no columns."""
    emptied: frozenset[str] = frozenset()
    """The columns that `without` has been through, in which a value may since have taken another meaning."""
    steps: tuple[Note, ...] = ()
    """What was done to the file's rows and columns, for the cohort flow."""
    _known: dict[tuple[str, str], Any] = field(default_factory=dict, init=False, repr=False, compare=False)
    """What has been worked out for a column, since every model's scores are matched with the same labels."""

    @classmethod
    def read(
        cls, path: Path, key: str | None = None, footer: int | str | None = None, records: str | None = None
    ) -> "Sheet":
        """Read a table in any format. The header is the first row that has the column `key`.

        `footer` and `records` are those of a layout, and are refused for a format that has no such thing.
        """
        try:
            if arrays.is_array_file(path):
                sheet = cls.of_arrays(path, None, key)
            elif formats.is_parquet(path):
                sheet = cls.of(str(path), formats.read_parquet(path))
            elif isinstance(rows := formats.read_rows(path, key, records), formats.Grid):
                cells, dropped = below_header(path, rows, key, footer)
                sheet = cls(str(path), cells, decimal_commas=rows.delimiter == ";")
                sheet = sheet.after(f"Footer dropped: {counted(dropped, 'row')}") if dropped else sheet
            else:
                sheet = replace(cls.of(str(path), rows.cells), lists=rows.lists)
        except OSError as error:
            raise RadlockError(f"{path}: cannot be read: {error.strerror}.") from None
        if (footer and not sheet.steps) or (records and sheet.lists is None):
            raise RadlockError(f"{path}: a layout's 'records' is for JSON, and its 'footer' for CSV or xlsx.")
        return sheet

    @classmethod
    def of_arrays(cls, path: Path, array: Array | None, key: str | None) -> "Sheet":
        """Read an .npy or .npz file, as `arrays.read_arrays` describes."""
        table, withheld = arrays.read_arrays(path, array, key)
        return replace(cls.of(str(path), table), withheld=withheld)

    @classmethod
    def of(cls, name: str, frame: pd.DataFrame) -> "Sheet":
        """Return a data frame as a sheet, which messages will call `name`."""
        if frame.empty:
            raise RadlockError(f"{name}: has no rows.")
        frame = frame.set_axis(range(1, len(frame) + 1))
        columns = [formats.as_cells(frame.iloc[:, index]) for index in range(frame.shape[1])]
        return cls(name, pd.concat(columns, axis=1, keys=[str(column).strip() for column in frame]))

    @property
    def columns(self) -> list[str]:
        """The names of the columns that have one, in the file's order."""
        return list(self._names)

    @cached_property
    def _names(self) -> list[str]:
        return [name for name in self.cells.columns.tolist() if name]

    def named(self, column: str) -> list[str]:
        """Return the columns that a name fits: exactly, or else by `plain_name`, or else as the end of a JSON path."""
        plain, columns = plain_name(column), self._names
        return (
            [column] * columns.count(column)
            or [name for name in columns if plain_name(name) == plain]
            or [name for name in columns if self.lists is not None and plain_name(name).endswith(f".{plain}")]
        )

    def has(self, column: str) -> bool:
        """Say whether the name fits any column."""
        return bool(self.named(column))

    def after(self, step: Note | str) -> "Sheet":
        """Return the table with a step added. One whose count could tell of a few patients is passed as a note."""
        return replace(self, steps=(*self.steps, Note("text", {"text": step}) if isinstance(step, str) else step))

    def with_columns(self, columns: Mapping[str, pd.Series]) -> "Sheet":
        """Return the table with these columns, in place of any that have the same `plain_name`."""
        replaced = set(map(plain_name, columns))
        kept = self.cells.loc[:, [plain_name(name) not in replaced for name in self.cells.columns]]
        cells = pd.concat([kept, pd.DataFrame(dict(columns), index=kept.index)], axis=1)
        withheld = {name: why for name, why in self.withheld.items() if plain_name(name) not in replaced}
        return replace(self, cells=cells, withheld=withheld)

    def with_made(self, makers: Mapping[str, Callable[[], pd.Series]]) -> "Sheet":
        """Return the table with the column that each function makes. One that stops has its column withheld."""
        columns, withheld = {}, {}
        for name, make in makers.items():
            try:
                columns[name] = make()
            except RadlockError as error:
                columns[name], withheld[name] = pd.Series("", index=self.cells.index, dtype="str"), str(error)
        made = self.with_columns(columns)
        return replace(made, withheld={**made.withheld, **withheld})

    def without(self, unknown: Mapping[str, list[str]]) -> "Sheet":
        """Return the table with these values of each column emptied, whatever their letter case."""
        cells = self.cells.copy(deep=False)
        for column, listed in unknown.items():
            if column in self.emptied:
                continue
            text = self.text(column)
            is_listed = (
                _without_point_zero(text).str.lower().isin([value.lower().removesuffix(".0") for value in listed])
            )
            cells[self.raw(column).name] = text.mask(is_listed, "")
        return replace(self, cells=cells, emptied=self.emptied | set(unknown))

    def with_numbers(self, columns: list[str], key: str) -> "Sheet":
        """Return the table with floats in those of the columns, other than `key`, that hold only finite numbers."""
        cells, texts = self.cells.copy(deep=False), set(self.cells.select_dtypes(exclude="floating").columns)
        if not (columns := [name for name in columns if name in texts and plain_name(name) != plain_name(key)]):
            return self
        for column in columns:
            text = cells[column]
            with suppress(pa.ArrowInvalid):
                numbers = pa.array(text.mask(text == "")).cast(pa.float64())
                if pc.all(pc.is_finite(numbers)).as_py():
                    cells[column] = numbers.to_numpy(zero_copy_only=False)
        return replace(self, cells=cells)

    def where(self, keep: Any) -> "Sheet":
        """Return the rows that the mask keeps, under their numbers in the file."""
        return replace(self, cells=self.cells[keep])

    def text(self, column: str) -> pd.Series:
        """Return a column as stripped text, which is empty where the cell is."""
        cells = self.raw(column)
        return formats.cells_as_text(cells) if cells.dtype.kind == "f" else cells

    def raw(self, column: str) -> pd.Series:
        """Return a column as it is kept, or refuse a name that fits no column or several."""
        found = self.named(column)
        if not found:
            usable = [name for name in self.columns if name not in self.withheld]
            raise RadlockError(f"{self.name}: has no column '{column}'. {suggest(column, usable)}")
        if len(found) > 1:
            paths = f" Name one by its path: {some(found)}." if self.lists is not None else ""
            raise RadlockError(f"{self.name}: has {len(found)} columns named '{column}'.{paths}")
        if found[0] in self.withheld:
            raise RadlockError(self.withheld[found[0]])
        return self.cells[found[0]]

    def error(self, column: str, bad: Any, cause: str) -> RadlockError:
        """Make the error for a column's `bad` cells, which shows the first few and counts the rest."""
        values = self.text(column)[bad]
        if (sources := self.source_rows.get(self.named(column)[0])) is not None:
            values = values.set_axis(sources[values.index])
        rows = ", ".join(f"{row} ('{value:.40}')" for row, value in values.head(_ROWS_SHOWN).items())
        if len(values) > _ROWS_SHOWN:
            rows += f" and {len(values) - _ROWS_SHOWN:,} more ({len(values):,} in all)"
        return RadlockError(f"{self.name}, column '{column}', {'row' if len(values) == 1 else 'rows'} {rows}: {cause}")

    def _once(self, make: Callable[[str], T], column: str) -> T:
        if (key := (make.__name__, column)) not in self._known:
            self._known[key] = make(column)
        known: T = self._known[key]
        return known

    def learn_from(self, other: "Sheet", column: str) -> None:
        """Take over what another sheet has worked out for a column, if it has the same cells in the same rows."""
        if self.raw(column).equals(other.raw(column)):
            self._known.update({key: known for key, known in other._known.items() if key[1] == column})

    def distinct(self, column: str) -> int:
        """Return how many different values a column has."""
        return self._once(self._distinct, column)

    def _distinct(self, column: str) -> int:
        return int(self.raw(column).nunique())

    def distinct_at_first(self, column: str) -> int:
        """Return the same for the first thousand rows, which is quick."""
        return self._once(self._distinct_at_first, column)

    def _distinct_at_first(self, column: str) -> int:
        return int(self.raw(column).iloc[:1000].nunique())

    def required(self, column: str) -> pd.Series:
        """Return a column that has a value in every row."""
        return self._once(self._required, column).copy(deep=False)

    def _required(self, column: str) -> pd.Series:
        values, faults = self.text(column), Faults()
        if (empty := values.str.lower().isin(MISSING | _NO_VALUE)).any():
            faults.add(str(self.error(column, empty, "a value is required in every row.")))
        if values.str.contains("+", regex=False).any() and (rounded := values.str.fullmatch(_ROUNDED_ID)).any():
            faults.add(str(self.error(column, rounded, "a program has rounded these ids. Export the column as text.")))
        faults.stop()
        return _without_point_zero(values)

    def keys(self, column: str) -> pd.Series:
        """Return a column as the ids that it stands for, whether or not they are fit to be ids."""
        return _without_point_zero(self.text(column))

    def ids(self, column: str, remedy: str = "") -> pd.Series:
        """Return a column that has a different value in every row. `remedy` ends the message if it has not."""
        with suppress(RadlockError):
            if self._once(self._are_unique, column):
                return self.required(column)
        values, faults = self.keys(column), Faults()
        with faults.gathered():
            self.required(column)
        if (repeated := values.duplicated(keep=False)).any():
            # Those that `required` refuses are not counted twice.
            repeated &= ~(values.str.lower().isin(MISSING | _NO_VALUE) | values.str.fullmatch(_ROUNDED_ID))
        if repeated.any():
            faults.add(str(self.error(column, repeated, f"duplicate ids. {remedy}".strip())))
        faults.stop()
        return values

    def _are_unique(self, column: str) -> bool:
        return bool(self.required(column).nunique() == len(self.cells))

    def labels(self, column: str) -> pd.Series:
        """Return a column as 1, 0, or null where the cell is empty, and refuse any other value."""
        return self.coded(column, LABELS, "a label is 1, 0, yes, no, true, false, or empty for unknown.")

    def coded(self, column: str, meanings: Mapping[str, int | None], rule: str) -> pd.Series:
        """Return each cell's meaning. An empty cell is null, unless `meanings` has the empty text."""

        def meaning(text: str) -> int | None:
            return meanings[re.sub(r"(?<=\d)[.,]0+$", "", text.lower())]

        return self._each(column, meaning, rule, meanings.get("")).astype("Int8")

    def years(self, column: str) -> pd.Series:
        """Return the year of each cell in a column of years or dates."""
        return self._each(column, _year, "expected a year, or a date such as 20140915.").astype("float64")

    def scores(self, column: str) -> pd.Series:
        """Finite numbers, and NaN where the cell is empty."""
        cells = self.raw(column)
        if cells.dtype.kind == "f":
            values = cells.to_numpy()
            empty = np.isnan(values)
        else:
            text, empty = self.decimals(column), (cells == "").to_numpy()
            try:
                values = pa.array(text.mask(empty)).cast(pa.float64()).to_numpy(zero_copy_only=False)
            except pa.ArrowInvalid:
                values = np.array([_number_or_nan(each) for each in text])
        if (bad := ~(np.isfinite(values) | empty)).any():
            raise self.error(column, bad, "a score must be a finite number, or empty for no output.")
        return pd.Series(values, index=cells.index, copy=False)

    def decimals(self, column: str) -> pd.Series:
        """Return the text, with each number's decimal comma as a point and its minus sign in ASCII."""
        text = self.text(column).str.replace("\N{MINUS SIGN}", "-")
        if not text.str.contains(",", regex=False).any() or not (commas := text.str.fullmatch(_COMMA_NUMBER)).any():
            return text
        if (points := text.str.fullmatch(r"[+-]?\d*\.\d+([eE][+-]?\d+)?")).any():
            fewer = min(commas, points, key=sum)
            raise self.error(column, fewer, "the column has both decimal points and decimal commas. Use one.")
        if not self.decimal_commas and text[commas].str.fullmatch(_THOUSANDS).all():
            raise self.error(column, commas, "the comma may mark decimals or thousands. Write 1.234 or 1234.")
        return text.mask(commas, text.str.replace(",", "."))

    def attribute(self, column: str, name: str) -> pd.Series:
        """Return `age` in years, `sex` as F or M where it is either, anything else as text; null where missing.

        Under any other name, a column that spells a sex in two ways becomes F and M too, and one of ages with
        units, such as `PatientAge`, becomes years. Values that differ only in their spaces are one.
        """
        if name.lower() == "age" or self._has_ages_with_units(column, name):
            return self._each(column, _age, "an age is a number of years, or such as 058Y or 013M.").astype("float64")
        is_sex, text = name.lower() in {"sex", "gender"}, self.text(column)
        values = self._each(column, _sex if is_sex else partial(unicodedata.normalize, "NFC"), "").astype("str")
        values = with_one_spelling(with_one_spacing(values), column, name)
        if unclear := unclear_sexes(values, column, name):
            raise self.error(
                column,
                values.isin(unclear),
                "may be a sex that other rows spell another way. Use one spelling, or list a code for a missing value "
                "under 'unknown' (--unknown in compare).",
            )
        spellings = pd.Series(values.dropna().unique(), dtype="str")
        if len(spellings) and _are_numbers(spellings):
            # So that a group is called the same whether its code went through floating point or not.
            return self.decimals(column).str.replace(r"\.0+$", "", regex=True).where(values.notna())
        if not is_sex and (letters := text == "NA").any():
            if self._writes_na_for_missing():
                raise self.error(
                    column,
                    letters,
                    "NA may be a value here, but marks missing numbers elsewhere in the table. "
                    "Empty these cells if they are missing, or spell the value out.",
                )
            values = values.mask(letters, "NA")
        if (clash := spellings[spellings.str.casefold().duplicated()]).any():
            raise self.error(column, values.isin(clash), "other rows spell this value in another letter case.")
        return values

    def _has_ages_with_units(self, column: str, name: str) -> bool:
        if not names_an_age(column, name) or names_a_band(column, name):
            return False
        ages = [re.fullmatch(_AGE, each) for each in self.text(column).str.lower().unique() if each not in MISSING]
        return any(age and age[2] for age in ages) and ages.count(None) < len(ages) / 2

    def _writes_na_for_missing(self) -> bool:
        for _, cells in self.cells.items():
            if cells.dtype.kind != "f" and (cells == "NA").any():
                others = pd.Series(cells[~cells.str.lower().isin(MISSING)].unique(), dtype="str")
                if len(others) and _are_numbers(others):
                    return True
        return False

    def _each(self, column: str, parse: Callable[[str], Any], rule: str, missing: Any = None) -> pd.Series:
        text, parsed, bad = self.text(column), {}, []
        codes, distinct = pd.factorize(text)
        for value in distinct:
            try:
                parsed[value] = missing if value.lower() in MISSING else parse(value)
            except (KeyError, ValueError):
                bad.append(value)
        if bad:
            raise self.error(column, text.isin(bad), rule)
        return pd.Series(distinct, name=text.name).map(parsed).take(codes).set_axis(text.index)


def _without_point_zero(values: pd.Series) -> pd.Series:
    """Whole numbers that went through floating point."""
    return values.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True) if values.str.endswith(".0").any() else values


def _number_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def _are_numbers(text: pd.Series) -> bool:
    return bool(text.str.fullmatch("[+\N{MINUS SIGN}-]?\\d*[.,]?\\d+([eE][+-]?\\d+)?").all())


def _sex(text: str) -> str | None:
    return SEXES.get(text.lower(), text)


def _year(text: str) -> int:
    if not (match := re.fullmatch(r"(\d{4})(-?\d\d-?\d\d)?([.,]0+)?", text)):
        raise ValueError(text)
    return int(match[1])


def _age(text: str) -> float:
    if not (match := re.fullmatch(_AGE, text.lower())):
        raise ValueError(text)
    return float(match[1].replace(",", ".")) / _PER_YEAR[match[2][:1]]
