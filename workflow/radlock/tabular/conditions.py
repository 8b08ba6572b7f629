"""A plan's conditions and groupings, applied to a table of items."""

import operator
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radlock.core.errors import RadlockError, some
from radlock.plan.selection import CROSS, Condition, Grouping

Mask = NDArray[np.bool_]
MAX_GROUPS = 200
_BOUNDS = {"above": operator.gt, "at_least": operator.ge, "below": operator.lt, "at_most": operator.le}


def numbers(values: pd.Series) -> NDArray[np.float64]:
    parsed = pd.to_numeric(values, errors="coerce")
    if (bad := parsed.isna() & values.notna()).any():
        raise RadlockError(
            f"Attribute '{values.name}' is used as a number, but has the values {some(values[bad].unique())}."
        )
    return parsed.to_numpy(dtype=np.float64, na_value=np.nan)


def as_text(values: pd.Series) -> pd.Series:
    return values.map("{:.12g}".format, na_action="ignore").astype("str") if values.dtype.kind == "f" else values


def meets(values: pd.Series, condition: Condition) -> Mask:
    recorded = values.notna().to_numpy()
    mask = ~recorded if condition.missing else recorded.copy()
    for listed, wanted in ((condition.one_of, True), (condition.none_of, False)):
        if listed is not None:
            text = as_text(values).str.casefold()
            mask &= recorded & (text.isin([value.casefold() for value in listed]).to_numpy() == wanted)
    for name, compare in _BOUNDS.items():
        if (bound := getattr(condition, name)) is not None:
            mask &= compare(numbers(values), bound)
    return mask


def group_masks(items: pd.DataFrame, groups: dict[str, Grouping], name: str) -> dict[str, Mask]:
    """By label. An item that lacks the attribute is in none of them."""
    grouping = groups[name]
    if grouping.cross:
        first, second = (group_masks(items, groups, part).items() for part in grouping.cross)
        return {f"{a}{CROSS}{b}": one & other for (a, one), (b, other) in product(first, second)}
    values = items[grouping.attribute or name]
    if grouping.edges:
        band = np.where(values.notna(), np.searchsorted(grouping.edges, numbers(values), side="left"), -1)
        return {label: band == index for index, label in enumerate(grouping.bands(name))}
    text = as_text(values)
    levels = sorted(text.dropna().unique())
    if len(levels) > (MAX_GROUPS // 10 if values.dtype.kind == "f" else MAX_GROUPS):
        raise RadlockError(f"Grouping '{name}' has {len(levels):,} different values. If it is a number, give edges.")
    return {f"{name}={level}": (text == level).to_numpy() for level in levels}
