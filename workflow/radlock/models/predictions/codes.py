"""Numbers among one finding's scores that look like codes for a failure, such as -1 or 999."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from radlock.models.predictions.suspicion import ENOUGH_VALUES, are_whole

Values = NDArray[np.float64]
Counts = NDArray[np.intp]

_FEW_CODES = 3
_MOST_CODES = 9
_TOP_GRADE = 10
_NINES = (9, 88, 97, 98, 99)
"""The usual codes that could also be percentages."""


def likely_codes(values: Values, signed: bool) -> list[float]:
    """Return, in rising order, the values that stand apart from all the scores, as -1 or 999 do among probabilities.

    `signed` says that negative scores are to be expected, as among logits. NaN and `FAILED` are passed over.
    """
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    codes: list[float] = []
    # Each sign is looked for among what the earlier ones left, since 999 would hide that -1 is out of range.
    for find in (_far_groups, _far_ends) if signed else (_far_groups, _out_of_range, _below_zero, _far_ends):
        if len(found := find(distinct, counts)):
            codes += list(found)
            others = ~np.isin(distinct, found)
            distinct, counts = distinct[others], counts[others]
    return sorted(codes)


def _far_groups(distinct: Values, counts: Counts) -> Values:
    """A few repeated whole numbers, at either end, far from all the scores: 998 and 999, or 99 among grades."""
    lowest, highest = distinct[:_MOST_CODES], distinct[::-1][:_MOST_CODES]
    below = _group_sizes(lowest, counts, lowest < 0)
    above = _group_sizes(highest, counts[::-1], (highest > 100) | (highest[:, None] == _NINES).any(axis=1))
    for low, high in sorted(product(below, above), key=sum, reverse=True):
        end = len(distinct) - high
        if not (low or high) or end - low < 2:
            continue
        first, last = distinct[low], distinct[end - 1]
        are_many = end - low >= ENOUGH_VALUES
        are_grades = 0 <= first < last <= _TOP_GRADE and last - first < 2 * (end - low) and are_whole(distinct[low:end])
        if not (are_many or (are_grades and 2 * counts[low:end].sum() > counts.sum())):
            continue
        # The low half of a symmetric rating is no farther from 0 than its high half.
        is_below = not low or distinct[low - 1] < min(first - (last - first), -last)
        # A sure model's percentages can leap from 12 to 99, but grades do not leap from 5 to 9.
        is_above = not high or distinct[end] > (last + 3 if are_grades else max(last + (last - first), 100))
        if is_below and is_above:
            return np.concatenate([distinct[:low], distinct[end:]])
    return distinct[:0]


def _group_sizes(outermost: Values, counts: Counts, could_be_code: NDArray[np.bool_]) -> list[int]:
    """How many of the outermost values could together be codes: none, or whole ones that repeat on average."""
    most = np.cumprod(could_be_code & (outermost == np.floor(outermost))).sum()
    return [size for size in range(most + 1) if counts[:size].sum() >= 2 * size]


def _out_of_range(distinct: Values, counts: Counts) -> Values:
    """A few values outside 0 to 1, or 0 to 100, where all the others are inside."""
    for top in (1, 100):
        beyond = (distinct < 0) | (distinct > top)
        if not 0 < beyond.sum() <= min(_MOST_CODES, len(distinct) - 1):
            continue
        inside, outside = distinct[~beyond], distinct[beyond]
        are_few, are_many = len(outside) <= _FEW_CODES, len(inside) >= ENOUGH_VALUES
        if are_whole(inside):
            # Grades go on where flags end, so only a value far from both is a code.
            found = len(outside) == 1 and not 0 < outside[0] < 9 * top and len(inside) > 1
        elif are_whole(outside):
            found = are_few or are_many
        else:
            found = are_few and are_many and bool((counts[beyond] > 1).all())
        if found:
            return outside
    return distinct[:0]


def _below_zero(distinct: Values, counts: Counts) -> Values:
    """A few repeated whole numbers just below a scale that starts at 0, wherever it ends: -1 and -2."""
    size = int(np.searchsorted(distinct, 0))
    negative, scores, rows = distinct[:size], distinct[size:], counts[:size].sum()
    if not (0 < size <= _MOST_CODES and rows >= 2 * size and len(scores) > 1 and are_whole(negative)):
        return distinct[:0]
    if scores[-1] == 1:
        # A rating from -2 to 2 whose top was never given is mostly negative. Flags with codes are not.
        return negative if 2 * rows < counts.sum() else distinct[:0]
    # A signed scale reaches about as far below 0 as above, or keeps its step of 5 or 10, or has a tail that thins out.
    is_symmetric = scores[-1] <= 2 * (size if len(scores) >= ENOUGH_VALUES else -negative[0])
    is_in_steps = not (distinct % 5).any()
    nearest, beyond = (counts[start : start + size].sum() for start in (size, 2 * size))
    is_tail = counts[0] <= _FEW_CODES and max(rows, nearest) < beyond
    return distinct[:0] if is_symmetric or is_in_steps or is_tail else negative


def _far_ends(distinct: Values, counts: Counts) -> Values:
    """On any scale: a repeated end that is farther from the other scores than they are from each other."""
    if len(distinct) <= ENOUGH_VALUES:
        return distinct[:0]
    gaps = {0: distinct[1] - distinct[0], -1: distinct[-1] - distinct[-2]}
    return distinct[[end for end, gap in gaps.items() if counts[end] > 1 and gap > distinct[-2] - distinct[1]]]
