"""A plan's conditions and groupings, applied to a table of items."""

import difflib
import operator
import re
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radlock.core.errors import RadlockError, some
from radlock.io.tables.demographics import SEXES
from radlock.io.tables.spaces import plain_spaces
from radlock.plan.selection import CROSS, Condition, Grouping

Mask = NDArray[np.bool_]
MAX_GROUPS = 200
_FEW = 4
"""Up to this many patients may each have a value of their own by chance."""
_BOUNDS = {"above": operator.gt, "at_least": operator.ge, "below": operator.lt, "at_most": operator.le}


def numbers(values: pd.Series) -> NDArray[np.float64]:
    """Return an attribute as numbers, with NaN where it is missing. Other text raises `RadlockError`."""
    parsed = pd.to_numeric(values, errors="coerce")
    if (bad := parsed.isna() & values.notna()).any():
        raise RadlockError(
            f"Attribute '{values.name}' is used as a number, but has the values {some(values[bad].unique())}."
        )
    return parsed.to_numpy(dtype=np.float64, na_value=np.nan)


def as_text(values: pd.Series) -> pd.Series:
    """Return an attribute as text, so that the number 1.0 reads as 1."""
    return values.map("{:.12g}".format, na_action="ignore").astype("str") if values.dtype.kind == "f" else values


def _comparable(text: str) -> str:
    """A plan's `Female` is the table's `F`, and its `1` the table's `1.0`."""
    text = SEXES.get(text.lower()) or plain_spaces(text)
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text).casefold()


def _among(values: pd.Series, listed: list[str]) -> Mask:
    text, name = as_text(values), str(values.name)
    present = {value: _comparable(value) for value in text.dropna().unique()}
    wanted = {_comparable(value) for value in listed}
    # A value may simply not occur. One that nearly does is more likely a slip, which would select nothing in silence.
    for absent in (value for value in wanted - set(present.values()) if not value[:1].isdigit()):
        if near := difflib.get_close_matches(absent, list(present.values()), n=1, cutoff=0.85):
            raise RadlockError(f"Attribute '{name}' is never '{absent}'. Did you mean '{near[0]}'?")
    return text.isin([value for value, plain in present.items() if plain in wanted]).to_numpy()


def meets(values: pd.Series, condition: Condition) -> Mask:
    """Return which values meet the condition. A missing value meets only `missing: true`."""
    recorded = values.notna().to_numpy()
    mask = ~recorded if condition.missing else recorded.copy()
    for listed, wanted in ((condition.one_of, True), (condition.none_of, False)):
        if listed is not None:
            mask &= recorded & (_among(values, listed) == wanted)
    if condition.outside:
        mask &= (numbers(values) < condition.outside[0]) | (numbers(values) > condition.outside[1])
    for name, compare in _BOUNDS.items():
        if (bound := getattr(condition, name)) is not None:
            mask &= compare(numbers(values), bound)
    return mask


def _require_no_identifier(items: pd.DataFrame, values: pd.Series, name: str, banded: bool) -> None:
    """A group of one patient has no interval, and its label would publish that patient's id."""
    distinct = values.nunique()
    for column, what in (("id", "item"), ("unit", "patient")):
        # The first rows nearly always show that there are more of them than groups.
        if column not in items or items[column].head(1000).nunique() > distinct or items[column].nunique() != distinct:
            continue
        # Another column, such as a record number, can name the same patients.
        is_alias = not banded and distinct > _FEW and len(set(zip(values, items[column], strict=True))) == distinct
        if is_alias or (as_text(values) == items[column]).all():
            raise RadlockError(
                f"Grouping '{name}' is by the {column}: each {what} would be a group, and be named in the results. "
                "Take it out of 'groups' (--group in compare), or group by something that patients share."
            )


def group_masks(items: pd.DataFrame, groups: dict[str, Grouping], name: str) -> dict[str, Mask]:
    """By label. An item that lacks the attribute is in none of them."""
    grouping = groups[name]
    if grouping.cross:
        first, second = (group_masks(items, groups, part).items() for part in grouping.cross)
        return {f"{a}{CROSS}{b}": one & other for (a, one), (b, other) in product(first, second)}
    values = items[grouping.attribute or name]
    _require_no_identifier(items, values, name, banded=bool(grouping.edges))
    if grouping.edges:
        band = np.where(values.notna(), np.searchsorted(grouping.edges, numbers(values), side="left"), -1)
        return {label: band == index for index, label in enumerate(grouping.bands(name))}
    text = as_text(values)
    levels = sorted(text.dropna().unique())
    if len(levels) > (
        MAX_GROUPS // 10 if pd.to_numeric(pd.Series(levels), errors="coerce").notna().all() else MAX_GROUPS
    ):
        raise RadlockError(f"Grouping '{name}' has {len(levels):,} different values. If it is a number, give edges.")
    return {f"{name}={level}": (text == level).to_numpy() for level in levels}
