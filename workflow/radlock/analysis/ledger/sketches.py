"""What the ledger keeps of the items and scores of an evaluation, in order to know them again after edits.

A sketch lets its reader test whether an id was evaluated, so it stays in the ledger and enters nothing public.
Sketches are stored: a change to how one is made must still recognise the old ones.
"""

import hashlib
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
LEVELS = 32
"""Scores are kept as this many bands of their ranks, which no increasing transformation changes."""
NO_SCORE = LEVELS
UNKNOWN = 2
"""Beside the labels 0 and 1."""
_CELLS = 2**15
_SAMPLED_ROWS = 256
_SAMPLED_VALUES = 96
_FEWEST_VALUES = 20
_SUFFIX = re.compile(r"\.(?:png|jpe?g|tiff?|dcm|dicom|nii(?:\.gz)?)$", re.IGNORECASE)


@dataclass(frozen=True)
class _Stored:
    def to_bytes(self) -> bytes:
        """Return the sketch as a compressed NumPy archive."""
        stream = io.BytesIO()
        np.savez_compressed(stream, **{name: getattr(self, name) for name in self.__dataclass_fields__})
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Read what `to_bytes` wrote."""
        with np.load(io.BytesIO(content)) as arrays:
            return cls(**arrays)


@dataclass(frozen=True)
class ItemSketch(_Stored):
    """Every evaluated item, in the order of its key."""

    keys: Keys
    findings: NDArray[np.str_]
    labels: NDArray[np.uint8]
    """A column per finding."""
    numbered: NDArray[np.bool_]
    """Whether the ids look like row numbers, which unrelated tables share."""


@dataclass(frozen=True)
class ScoreSketch(_Stored):
    """One model's scores on the items of an `ItemSketch`."""

    columns: NDArray[np.str_]
    bands: NDArray[np.uint8]
    """For each column in turn, the bands of the items that `kept` names."""
    rows: Keys
    """The smallest keys of whole rows of scores, to know items whose ids were replaced."""
    totals: Keys
    """A key for each column's values in any order, for the same purpose."""
    samples: NDArray[np.uint32] = field(default_factory=lambda: np.empty((0, 0), np.uint32))
    """A row per column, with keys of some items' scores, to know them where other columns have gone too."""


def kept(items: int, columns: int, column: int) -> slice:
    """Return which items' scores a sketch keeps in one column: of a large table a part, but one at least per item."""
    stride = min(columns, -(-items * columns // _CELLS))
    return slice(column % stride, items, stride)


class Items:
    """Items and their labels, in the order of their keys. `order` has their places in what was given."""

    def __init__(self, ids: pd.Series, labels: pd.DataFrame) -> None:
        names = _without_suffixes(ids.tolist())
        keys = _keys(names)
        self.order = np.argsort(keys, kind="stable")
        self.ids = pd.Index(ids.iloc[self.order])
        numbers = pd.to_numeric(pd.Series(names[:100], dtype=object), errors="coerce")
        self.sketch = ItemSketch(
            keys[self.order],
            np.array([name.casefold() for name in labels], str),
            labels.to_numpy(np.uint8, na_value=UNKNOWN)[self.order],
            np.array(numbers.notna().all() and numbers.max() <= max(10 * len(ids), 10_000)),
        )
        self._located: tuple[pd.Index, Any] | None = None

    def scores(self, tables: dict[str, pd.DataFrame]) -> "ItemScores":
        """Line up a model's tables, by prompt and indexed by id, with these items."""
        parts = [np.empty((len(self.ids), 0), np.float32)]
        for table in tables.values():
            # Models mostly share one order of rows.
            if self._located is None or not self._located[0].equals(table.index):
                self._located = table.index, table.index.get_indexer(self.ids)
            rows = self._located[1]
            if table.empty:
                continue
            values = np.empty((len(rows), table.shape[1]), np.float32, order="F")
            with np.errstate(over="ignore"):
                for at, (_, column) in enumerate(table.items()):
                    values[:, at] = column.to_numpy(np.float64).take(rows)
            values[rows < 0] = np.nan
            parts.append(values)
        names = [f"{prompt}/{name}".casefold() for prompt, table in tables.items() if len(table) for name in table]
        return ItemScores(names, parts[1] if len(parts) == 2 else np.hstack(parts))


@dataclass(frozen=True)
class ItemScores:
    """A model's scores, in the order of some `Items`."""

    columns: list[str]
    values: NDArray[np.float32]
    """In single precision, which other file formats keep."""

    def sketch(self) -> ScoreSketch:
        """Return what the ledger keeps."""
        items, columns = len(self.values), len(self.columns)
        parts = [_bands(self.values[kept(items, columns, column), column]) for column in range(columns)]
        smallest = np.sort(self.row_keys)[:_SAMPLED_ROWS]
        # The items are in the order of a hash, so the first are as good as a random sample.
        samples = _value_keys(self.values[:_SAMPLED_VALUES].T)
        return ScoreSketch(np.array(self.columns, str), np.concatenate(parts), smallest, self.totals, samples)

    @cached_property
    def bands(self) -> NDArray[np.uint8]:
        """The band of every score."""
        return np.column_stack([_bands(column) for column in self.values.T])

    @cached_property
    def are_ranks(self) -> bool:
        """Whether some column is evenly spaced, and so has the same values for any patients."""
        gaps = np.diff(np.sort(self.values, axis=0), axis=0)
        return bool(((gaps > 0) & np.isclose(gaps, gaps[:1], rtol=0.01)).all(axis=0).any())

    @cached_property
    def row_keys(self) -> Keys:
        """A key per item from its scores alone. None where scores are so coarse that strangers would share keys."""
        keys = pd.util.hash_array(self._squares[0])
        return keys if len(pd.unique(keys)) >= max(0.99 * len(keys), _FEWEST_VALUES) else keys[:0]

    @cached_property
    def totals(self) -> Keys:
        """A key per column that has enough different values to be told from another's."""
        varied = [len(pd.unique(column)) >= _FEWEST_VALUES for column in self.values[:1000].T]
        return self._squares[1][varied]

    @cached_property
    def rare_values(self) -> dict[str, tuple[NDArray[np.uint32], float]]:
        """By column, the sorted keys of the scores that one item has, and the chance that a stranger has one of them.

        A column of few values is left out. So is one that fills a grid, as ranks do: any patients would have those.
        """
        found = {}
        for name, column in zip(self.columns, self.values.T, strict=True):
            values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
            gaps, once = np.diff(values), values[counts == 1]
            if len(once) >= _FEWEST_VALUES and np.isclose(gaps, np.median(gaps), rtol=0.01, atol=0).mean() < 0.2:
                # Good and Turing's estimate, from the values that occur twice.
                found[name] = np.sort(_value_keys(once)), 2 * (int((counts == 2).sum()) + 1) / len(column)
        return found

    @cached_property
    def _squares(self) -> tuple[Keys, Keys]:
        """Sums by item and by column, which depend on every bit of the scores, and not on their order."""
        by_item, by_column = np.zeros(len(self.values), np.uint64), np.zeros(len(self.columns), np.uint64)
        for at, column in enumerate(self.values.T):
            squares = np.square(column.view(np.uint32), dtype=np.uint64)
            by_item += squares
            by_column[at] = squares.sum()
        return by_item, by_column


def _without_suffixes(ids: list[str]) -> list[str]:
    """An image is the same with and without its file's suffix, unless that is all that tells two apart."""
    stems = [_SUFFIX.sub("", name) for name in ids]
    return stems if len(set(stems)) == len(set(ids)) else ids


def _value_keys(values: NDArray[np.float32]) -> NDArray[np.uint32]:
    keys = pd.util.hash_array(values.ravel().view(np.uint32))
    return np.asarray(keys, np.uint32).reshape(values.shape)


def _keys(ids: Iterable[str]) -> Keys:
    # A spreadsheet drops leading zeros.
    plain = (name.lstrip("0").casefold().encode() for name in ids)
    return np.frombuffer(b"".join(hashlib.blake2b(name, digest_size=8).digest() for name in plain), "<u8")


def _bands(scores: NDArray[np.float32]) -> NDArray[np.uint8]:
    known = ~np.isnan(scores)
    _, value, counts = np.unique(scores[known], return_inverse=True, return_counts=True)
    middle_ranks = np.cumsum(counts) - counts / 2
    bands = np.full(len(scores), NO_SCORE, np.uint8)
    bands[known] = (middle_ranks * LEVELS // max(len(value), 1))[value]
    return bands
